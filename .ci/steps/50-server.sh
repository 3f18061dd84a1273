has_shared "server: tritonclient, and replicas behind nginx" || return 0

step "The server, with NVIDIA's tritonclient"
client=$(triton_client)
for host in bun node "node_modules/deno/deno run --allow-all --no-lock --unstable-no-legacy-abort"; do
  read -r -a command <<< "$host"
  timeout 300 "$client/bin/python" test/serving/triton_client.py "$shared/models/ultraface-rfb-320" \
    "${command[@]}" packages/sardonyx/bin/sardonyx.js
done

step "Two replicas behind nginx, one of them stopped under load"
export PATH=$PATH:/usr/sbin
install_debian nginx
ORT_DISABLE_TELEMETRY=1 timeout 300 bun test/serving/replicas.ts "$zoo/minilm"
