# It sees the toolchain's onnx, with which the check writes its models.
make_triton_client() {
  "$python/bin/python" -m venv --system-site-packages "$1" && "$1/bin/pip" install --quiet "$2"
}

step "The server, with NVIDIA's tritonclient"
client=$(cached tritonclient "$python" make_triton_client 'tritonclient[http]==2.75.0')
for host in bun node "node_modules/deno/deno run --allow-all --no-lock --unstable-no-legacy-abort"; do
  read -r -a command <<< "$host"
  timeout 300 "$client/bin/python" test/serving/triton_client.py "$shared/models/ultraface-rfb-320" \
    "${command[@]}" packages/sardonyx/bin/sardonyx.js
done

step "Two replicas behind nginx, one of them stopped under load"
export PATH=$PATH:/usr/sbin
if ! command -v nginx > /dev/null; then
  quietly apt-get update
  quietly env DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends nginx
fi
ORT_DISABLE_TELEMETRY=1 timeout 300 bun test/serving/replicas.ts "$zoo/minilm"
