has_shared "webgl: trained models" || return 0

judge --browser --backends webgl,cpu "$shared/cases" "$shared/faults" "$shared/models"
judge --browser --backends webgl "$zoo"/{squeezenet,mobilenet-v2,efficientnet-b0,resnet-50,vit-tiny,minilm,clip-text,flow-map}
