has_shared "webgl: ONNX's tests and trained models" || return 0

# On Chromium's software renderer. The ONNX tests with cpu behind webgl would take as long again, and are left out.
judge --browser --quiet --backends webgl --min 1150 "$tests"
judge --browser --backends webgl,cpu "$shared/cases" "$shared/faults" "$shared/models"
judge --browser --backends webgl "${float_models[@]/#/$zoo/}"
