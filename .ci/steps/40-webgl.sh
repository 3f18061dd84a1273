has_shared "webgl: ONNX's tests" || return 0

# On Chromium's software renderer. With cpu behind webgl they would take as long again, which is
# left out.
judge --browser --quiet --backends webgl --min 1150 "$tests"
