if has_shared "native: ONNX's tests and trained models"; then
  judge --backends native,cpu "$tests" "$shared/cases" "$shared/faults"
  judge --quiet --backends native,cpu --threads 2 "$random_graphs"
  judge --backends native "$zoo" "$shared/models"
fi

step "The kernels under AddressSanitizer, with AVX-512 emulated, and as NEON under qemu"
install_debian gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user
simde=$(cached simde "" make_environment simde=0.8.2)
builds=$(mktemp --directory)
trap 'rm -r "$builds"' EXIT
bun packages/backend-native/scripts/build-checks.ts "$builds" "$simde/include"
# These builds are slow, so they get fewer random models.
RANDOM_SCALE=0.4 SARDONYX_CHECK_BUILDS=$builds ASAN_OPTIONS=detect_leaks=0 LD_PRELOAD=$(gcc -print-file-name=libasan.so) \
  bun test --only-failures packages/simd/test/{spec,random}.test.ts
