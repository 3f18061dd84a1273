step "The demo: its static files, and every view in Chromium"
bun run --silent --cwd apps/demo bundle
SARDONYX_HUB_CACHE=$cache/hub bun run --silent --cwd apps/demo e2e
