// tsc does not copy declaration files, and the types of the subpaths refer to this one.
import { cpSync } from "node:fs";

cpSync(new URL("../src/generated/onnx.d.ts", import.meta.url), new URL("../dist/generated/onnx.d.ts", import.meta.url));
