judge --runtime sardonyx/ort "$shared/cases" "$shared/models"

compare() {
  timeout 600 bun test/models/compare.js --python "$python" --cache "$cache/models" --rounds 0 "$@" > /dev/null
}

step "Transformers.js and a Piper voice, against onnxruntime-node"
compare minilm:fp32 minilm:q8 whisper:fp32 piper:fp32
compare --browser minilm:fp32 minilm:q8

step "The Transformers.js example"
cd examples/transformers
[[ $(timeout 300 bun search.js | sed --quiet 2p) == *"The train"* ]]
[[ $(timeout 300 node by-global.js) == "[ 1, 384 ]"* ]]
