has_shared "webgl: trained models" || return 0

judge --browser --backends webgl,cpu "$shared/cases" "$shared/faults" "$shared/models"
judge --browser --backends webgl "$zoo"/{squeezenet,mobilenet-v2,efficientnet-b0,vit-tiny,minilm,flow-map}
