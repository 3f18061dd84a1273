// Builds what tests the kernels beyond this processor: build-checks.ts FOLDER SIMDE_INCLUDE_FOLDER
// It needs GCC, its cross-compiler for arm64, and the headers of SIMDe.
import { join } from "node:path";
import {
  ADDON_SOURCES,
  compile,
  INSTRUCTION_SETS,
  LINK_FLAGS,
  MACHINE_SOURCES,
} from "./compile.ts";

const [folder, simde] = process.argv.slice(2);
const { x64, arm64 } = INSTRUCTION_SETS;
const emulating = [...x64.avx2, "-DEMULATES_AVX512"];
const addon = { compiler: "gcc", sources: ADDON_SOURCES, linkFlags: LINK_FLAGS.linux };

await Promise.all([
  compile({
    ...addon,
    compiler: "gcc -fsanitize=address",
    instructionSets: x64,
    compileFlags: ["-O0"],
    output: join(folder, "sanitised.node"),
  }),
  compile({
    ...addon,
    instructionSets: {
      avx2: x64.avx2,
      avx512bw: emulating,
      avx512: [...emulating, "-DEMULATES_VNNI"],
    },
    compileFlags: ["-O0", "-DHAS_EMULATED_AVX512", "-Wno-psabi", "-isystem", simde],
    output: join(folder, "emulated.node"),
  }),
  compile({
    compiler: "aarch64-linux-gnu-gcc",
    sources: [join(import.meta.dirname, "../test/runner.c"), ...MACHINE_SOURCES],
    instructionSets: arm64,
    linkFlags: ["-static", "-pthread", "-lm"],
    output: join(folder, "neon-runner"),
  }),
]);
