judge --backends wasm,cpu "$shared/models"
judge --backends cpu "$shared/models"
judge --backends wasm,cpu --browser "$shared/models"
judge --backends wasm "${float_models[@]/#/$zoo/}"
