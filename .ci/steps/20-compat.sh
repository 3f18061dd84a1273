if has_shared "compat: trained models through sardonyx/ort"; then
  judge --runtime sardonyx/ort "$shared/cases" "$shared/models"
fi

compare() {
  timeout 600 bun test/models/compare.js --python "$python" --cache "$cache/models" --rounds 0 "$@" > /dev/null
}

step "Transformers.js and a Piper voice, against onnxruntime-node"
compare minilm:fp32 minilm:q8 whisper:fp32 piper:fp32
compare --browser minilm:fp32 minilm:q8
compare --browser --provider webgpu minilm:q8

step "The Transformers.js example"
cd examples/transformers
[[ $(timeout 300 bun search.js | sed --quiet 2p) == *"The train"* ]]
[[ $(timeout 300 node by-global.js) == "[ 1, 384 ]"* ]]

make_builder() {
  make_python_with "$1" onnxruntime-genai==0.18.0 && "$1/bin/pip" install --quiet onnx-ir==1.2.0
}

export_smollm2() {
  local builder
  builder=$(cached builder "$python" make_builder) || return 1
  # The toolchain's onnx needs a newer C++ library than the system's, which a wheel would load
  # first.
  LD_LIBRARY_PATH=$python/lib "$builder/bin/python" -m onnxruntime_genai.models.builder -m HuggingFaceTB/SmolLM2-135M-Instruct -o "$1" -c "$1/hub" \
    -p int4 -e cpu --extra_options hf_token=false op_types_to_quantize=MatMul/Gather accuracy_level=4 &&
    "$python/bin/hf" download HuggingFaceTB/SmolLM2-135M-Instruct config.json generation_config.json --local-dir "$1" &&
    rm -rf "$1/hub"
}

step "A language model from the model builder, in the chat and through Transformers.js"
smollm2=$(cached smollm2 "$(declare -f make_builder export_smollm2)" export_smollm2)
[[ $(timeout 120 bun ../chat.ts "$smollm2" <<< "What is the capital of France?") == *Paris* ]]
[[ $(timeout 120 bun generate.js "$smollm2") == *Paris* ]]
