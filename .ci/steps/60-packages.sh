step "The public API is as recorded"
bun run --silent api --check

step "The packages are fit to publish, and run wherever they are installed"
oldest_node=$(cached node "" make_environment nodejs=20.19)
install_debian firefox-esr
SARDONYX_PACK_CACHE=$cache/pack SARDONYX_NODE=$oldest_node/bin/node bun run --silent test:install
