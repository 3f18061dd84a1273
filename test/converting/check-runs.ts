// Runs each model that convert-all.ts converted beside its original, on the case's inputs.
//
// usage: bun check-runs.ts OUT [--runtime onnxruntime-node] [--strict] [--verbose]
// It fails if outputs differ without a reason. With --strict, every model must run and agree.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { compareValues } from "@sardonyx/core/diff";
import { cast, elementsOf } from "@sardonyx/core/plugin";
import { decodeValue } from "@sardonyx/onnx-loader";
import { CONVERSION_NAMES } from "@sardonyx/onnx-loader/convert";
import { InferenceSession, loadModel, Tensor } from "sardonyx";

/** What a conversion may cost, as a share of an output's largest value. */
const SCALES = { "int64-to-int32": 1e-6, "float16-to-float32": 4e-3, "float32-to-float16": 2e-2 };
const RANDOM = /^(Bernoulli|Multinomial|Random)/;
/** Where a rounded value falls on the other side of a threshold, any output can change. */
const DISCONTINUOUS =
  /^(Arg|Cast|Ceil|DynamicQuantize|Equal|Floor|Greater|Less|Mod$|NonMax|Round|TopK)/;

const flag = { type: "boolean" };
const options = { runtime: { type: "string" }, strict: flag, verbose: flag };
const { values: args, positionals } = parseArgs({ options, allowPositionals: true });
// onnxruntime-node cannot read the Float16Arrays that it makes where the host has them.
if (args.runtime) globalThis.Float16Array = undefined;
const peer = args.runtime && (await import(args.runtime));

function mapTensors(value, change) {
  if (Array.isArray(value)) return value.map((item) => mapTensors(item, change));
  if (value?.dims) return change(value);
  if (value === null || value instanceof Map) return value;
  return Object.fromEntries(
    Object.entries(value).map(([name, item]) => [name, mapTensors(item, change)]),
  );
}

async function run(path, feeds) {
  const settings = peer
    ? { intraOpNumThreads: 1, logSeverityLevel: 4 }
    : { backends: ["wasm", "cpu"], threads: 1 };
  const session = await (peer ?? { InferenceSession }).InferenceSession.create(path, settings);
  try {
    if (!peer) return await session.run(feeds);
    const outputs = await session.run(
      mapTensors(feeds, (x) => new peer.Tensor(x.type, elementsOf(x), x.dims)),
    );
    return mapTensors(outputs, ({ type, data, dims }) => new Tensor(type, data, dims));
  } finally {
    await session.release();
  }
}

/**
 * Both models get values that both types can hold, so that only the conversion can make a
 * difference.
 */
async function runOriginal(folder, convert) {
  const model = await loadModel(join(folder, "model.onnx"));
  const feeds = {};
  for (const [index, { name, type }] of model.inputs
    .filter(({ name }) => !model.constants.has(name))
    .entries()) {
    const value = decodeValue(
      readFileSync(join(folder, `test_data_set_0/input_${index}.pb`)),
      type,
    );
    feeds[name] = mapTensors(value, (x) => cast(convert(x), x.type));
  }
  return { model, feeds, expected: convert(await run(join(folder, "model.onnx"), feeds)) };
}

async function judge(folder, conversion) {
  const [source, target] = conversion.split("-to-");
  const convert = (values) => mapTensors(values, (x) => (x.type === source ? cast(x, target) : x));
  const original = await runOriginal(join(folder, "source"), convert).catch((error) => error);
  if (original instanceof Error) return ["not run, as the original does not", original.message];

  const { model, feeds, expected } = original;
  const actual = await run(join(folder, `${conversion}.onnx`), convert(feeds)).catch(
    (error) => error,
  );
  if (actual instanceof Error) return ["FAULTY", actual.message];
  const tolerance = { rtol: 0, atol: 0, scale: SCALES[conversion] };
  const mismatch = Object.keys(expected)
    .map((name) => compareValues(actual[name], expected[name], tolerance))
    .find(Boolean);
  if (!mismatch) return ["same"];
  const has = (operators) => model.nodes.some(({ operator }) => operators.test(operator));
  const isExcused = has(RANDOM) || (source !== "int64" && has(DISCONTINUOUS));
  return [isExcused ? "different, by chance or at a threshold" : "FAULTY", mismatch.message];
}

const counts = new Map();
for (const name of readdirSync(positionals[0]).sort()) {
  const folder = join(positionals[0], name);
  for (const conversion of CONVERSION_NAMES.filter((conversion) =>
    existsSync(join(folder, `${conversion}.onnx`)),
  )) {
    const [verdict, detail] = await judge(folder, conversion);
    const line = `${conversion}: ${verdict}`;
    counts.set(line, (counts.get(line) ?? 0) + 1);
    const fails = verdict === "FAULTY" || (args.strict && verdict !== "same");
    if (fails) process.exitCode = 1;
    if (fails || (args.verbose && detail)) console.log(`${name}, ${line}: ${detail.slice(0, 200)}`);
  }
}
for (const line of [...counts.keys()].sort()) {
  console.log(line.replace(": ", `: ${counts.get(line)} `));
}
if (counts.size === 0) process.exitCode = 1;
