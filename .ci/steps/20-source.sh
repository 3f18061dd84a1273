generated_checksums() {
  find packages/*/src packages/*/c -type f -path '*/generated/*' -exec sha256sum {} + | sort -k 2
}

step "Biome, tsc, knip, ruff and clang-format"
bun run --silent lint
bun run --silent typecheck
bun run --silent unused
git ls-files -z '*.py' | xargs -0 "$python/bin/ruff" check --no-cache
clang_format=$(cached clang-format "" make_environment clang-format=22.1)
git ls-files -z '*.c' '*.h' ':!*/generated/*' | xargs -0 "$clang_format/bin/clang-format" --dry-run --Werror

step "docs/operators.md and declined.txt are what the backends say"
bun run --silent docs:operators --check
bun run --silent declined --check

step "Size"
bun run --silent size

step "The kernel specification on Deno"
deno run --no-lock packages/kernel-spec/scripts/run-spec.ts

step "The committed wasm is what its sources build"
committed=$(generated_checksums)
PATH=$emscripten/bin:$PATH quietly bun run build:wasm
if ! diff <(echo "$committed") <(generated_checksums); then
  echo 'The generated files are out of date. Run "bun run build:wasm" with Emscripten 4.0.9, and commit them.' >&2
  exit 1
fi
