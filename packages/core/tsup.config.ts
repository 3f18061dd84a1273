import { library } from "../../tsup.base.ts";

const ENTRIES = ["index", "operators", "extra-operators", "plugin", "internal", "diff"];

// Bundlers keep or drop a chunk whole. As entries, the definitions that simd runs get chunks apart
// from the other definitions on demand, which an app with only the wasm backend leaves out.
const APART = ["detection", "loss", "signal", "structure", "windows", "ml/forest-scores"].map(
  (name) => `operators/${name}`,
);

const sources = (names: readonly string[]) => names.map((name) => `src/${name}.ts`);

export default [
  // The two builds run at once, so neither may clean away the other's files.
  library(sources([...ENTRIES, ...APART]), { clean: ["!server/**"] }),
  // A server runs the files as they are, and pays for each at every start.
  library(sources(ENTRIES), {
    outDir: "dist/server",
    inject: ["src/whole.ts"],
    esbuildOptions(options) {
      options.ignoreAnnotations = true;
    },
  }),
];
