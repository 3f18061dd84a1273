has_shared "judge: ONNX's tests and trained models on wasm and cpu, and irregular pictures" || return 0

# The judge fails unless every case passes that it does not excuse.
judge --backends wasm,cpu "$shared/models"
judge --backends cpu "$shared/models"
judge --backends wasm,cpu --browser "$shared/models"
judge --backends wasm "$shared/models"
judge --backends wasm "$zoo"

for cases in "$tests" "$shared/cases" "$shared/faults"; do
  judge --backends cpu "$cases"
  judge --backends wasm,cpu "$cases"
  judge --backends wasm,cpu --threads 2 "$cases"
done

step "Irregular pictures decode as in Pillow"
bun test/fixtures/check-pictures.ts "$shared/odd-pictures"

judge --quiet --backends wasm,cpu "$random_graphs"
