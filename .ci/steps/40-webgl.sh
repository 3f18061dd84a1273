# On Chromium's software renderer. The zoo's larger models, and the tests again with cpu behind webgl, take too long here.
judge --browser --quiet --backends webgl --min 1150 "$tests"
judge --browser --backends webgl,cpu "$shared/cases" "$shared/models"
judge --browser --backends webgl "$zoo"/{squeezenet,mobilenet-v2,minilm,flow-map}
