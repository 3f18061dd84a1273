// Decodes and encodes the model of every case, and applies each conversion to it, for the two
// checks beside this file.
//
// usage: bun convert-all.ts OUT FOLDER...
// Each case gets a folder in OUT with the link "source", "copy.onnx", and "CONVERSION.onnx" for
// those that changed it.
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { SardonyxError } from "@sardonyx/core";
import { CONVERSION_NAMES, convertTypes } from "@sardonyx/onnx-loader/convert";
import { decodeModelProto, encodeModelProto, readModelProto } from "@sardonyx/onnx-loader/proto";

/** The only reasons for which a valid model may be refused. */
const FAIR_REFUSALS = /does not fit|works on a graph/;

const [out, ...folders] = process.argv.slice(2);
const glob = new Bun.Glob("**/model.onnx");
const paths = folders.flatMap((cwd) => [...glob.scanSync({ cwd, absolute: true })].sort());

let refusals = 0;
for (const [number, path] of paths.entries()) {
  const folder = join(out, `${number}-${basename(dirname(path))}`);
  mkdirSync(folder, { recursive: true });
  symlinkSync(dirname(path), join(folder, "source"));
  writeFileSync(join(folder, "copy.onnx"), encodeModelProto(decodeModelProto(readFileSync(path))));
  const { proto } = await readModelProto(path);
  const unchanged = encodeModelProto(proto);
  for (const name of CONVERSION_NAMES) {
    try {
      const bytes = encodeModelProto(convertTypes(proto, name).proto);
      if (Buffer.compare(bytes, unchanged) !== 0) {
        writeFileSync(join(folder, `${name}.onnx`), bytes);
      }
    } catch (error) {
      if (!(error instanceof SardonyxError && FAIR_REFUSALS.test(error.message))) {
        throw new Error(`${name} failed on ${path}`, { cause: error });
      }
      refusals++;
    }
  }
}
console.log(
  `${paths.length} models; ${refusals} of ${paths.length * CONVERSION_NAMES.length} conversions refused`,
);
