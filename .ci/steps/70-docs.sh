has_shared "docs: the code samples" || return 0

step "The code samples of the docs"
files=$(mktemp --directory)
trap 'rm -r "$files"' EXIT
# What the samples speak of as the reader's own files.
ln --symbolic "$PWD"/packages/sardonyx/assets/* "$shared"/pictures/*.jpg "$files"
ln --symbolic "$zoo/resnet-50/model.onnx" "$files/resnet.onnx"
ln --symbolic "$zoo/minilm/model.onnx" "$files/minilm.onnx"
for kind in cfg weights; do ln --symbolic "$shared/darknet/yolo-fastest/model.$kind" "$files/yolo.$kind"; done
seq --format 'class %g' 1000 > "$files/classes.txt"
PATH=$(triton_client)/bin:$PATH bun test/docs/run-samples.ts "$files"
