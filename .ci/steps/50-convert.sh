has_shared "convert: Darknet networks, and conversions of every test model" || return 0

export ORT_DISABLE_TELEMETRY=1
scratch=$(mktemp --directory)
trap 'wait; rm -r "$scratch"' EXIT

convert() {
  quietly bun packages/sardonyx/bin/sardonyx.js convert "$@"
}

# Lays out one conversion of a case as convert-all.ts does.
convert_case() {
  local folder=$scratch/named/${2##*/}
  convert "$2/model.onnx" "--$1" -o "$folder/$1.onnx"
  ln --symbolic "$2" "$folder/source"
}

check_every_model() {
  bun test/converting/convert-all.ts "$scratch/all" "$tests" "$shared/cases" "$shared/models"
  "$python/bin/python" test/converting/check_models.py "$scratch/all"
  bun test/converting/check-runs.ts "$scratch/all"
}

# It takes longest, so it has the second core.
check_every_model &> "$scratch/sweep.txt" &
sweep=$!

for network in "$shared"/darknet/*/; do
  copy=$scratch/darknet/$(basename "$network")
  convert "$network/model.cfg" "$network/model.weights" --raw-heads -o "$copy/model.onnx"
  cp --recursive --no-preserve=mode "$network"/{data.json,test_data_set_0} "$copy"
done
judge "$scratch/darknet"
judge --runtime onnxruntime-node "$scratch/darknet"

step "yolo-fastest with --nms finds the person"
yolo=$shared/darknet/yolo-fastest
convert "$yolo/model.cfg" "$yolo/model.weights" --nms -o "$scratch/nms.onnx"
bun test/converting/check-detections.ts "$scratch/nms.onnx" "$yolo"

step "Converted models pass onnx.checker, and give the original outputs in onnxruntime-node"
convert_case int64-to-int32 "$zoo/clip-text"
convert_case int64-to-int32 "$zoo/minilm"
convert_case float16-to-float32 "$shared/models/squeezenet-fp16"
"$python/bin/python" test/converting/check_models.py "$scratch/named"
bun test/converting/check-runs.ts "$scratch/named" --runtime onnxruntime-node --strict

step "Every test model, decoded and encoded, and after each conversion"
wait "$sweep" || failed=1
cat "$scratch/sweep.txt"
[[ ! ${failed-} ]]
