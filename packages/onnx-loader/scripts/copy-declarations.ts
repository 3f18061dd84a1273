// tsc does not copy declaration files, and the types of the subpaths refer to these.
import { cpSync } from "node:fs";

for (const file of ["generated/onnx.d.ts", "proto/protobuf-reader.d.ts"]) {
  cpSync(new URL(`../src/${file}`, import.meta.url), new URL(`../dist/${file}`, import.meta.url));
}
