# On Deno and Mesa, which is several times as fast as Chromium's software renderer. The judge needs
# Deno's own binary.
export PATH=$PWD/node_modules/deno:$PATH
if has_shared "webgpu: trained models"; then
  judge --host deno --backends webgpu,cpu "$shared/cases" "$shared/faults" "$shared/models"
  judge --host deno --backends webgpu "$zoo"/{squeezenet,minilm-int8,flow-map}
fi

step "The command line on webgpu"
digits=(packages/sardonyx/assets/digits.onnx packages/sardonyx/assets/seven.png --backends webgpu)
for command in run diff; do quietly deno run --allow-all --no-lock packages/sardonyx/bin/sardonyx.js "$command" "${digits[@]}"; done

step "The example of GPU buffers, on Deno and on Dawn"
[[ $(timeout 60 deno run --allow-all --no-lock examples/gpu-buffers.ts) == "It is a 1." ]]
[[ $(timeout 60 bun examples/gpu-buffers.ts) == "It is a 1." ]]
