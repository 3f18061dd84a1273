import { library } from "../../tsup.base.ts";

const ENTRIES = ["index", "operators", "extra-operators", "plugin", "internal", "diff"];

// Bundlers keep or drop a chunk whole. As entries, the definitions that simd runs get chunks apart from the other
// definitions on demand, which an app with only the wasm backend leaves out.
const APART = ["detection", "loss", "signal", "structure", "windows", "ml/forest-scores"].map(
  (name) => `operators/${name}`,
);

export default library([...ENTRIES, ...APART].map((name) => `src/${name}.ts`));
