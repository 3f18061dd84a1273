// For Bun, Deno and Node. The arguments name backends.
import { readFile } from "node:fs/promises";
import process from "node:process";
import { classify } from "./classify.js";

const names = process.argv.slice(2);
const options = names.length > 0 ? { backends: names } : {};
console.log(
  JSON.stringify(await classify("public/digits.onnx", await readFile("public/seven.png"), options)),
);
