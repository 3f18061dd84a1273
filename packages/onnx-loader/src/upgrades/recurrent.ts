import { GraphDraft } from "../graph/draft.ts";
import { Builder, each, type OldNode, type Upgrades } from "./old-node.ts";

function firstRecurrent(node: OldNode): void {
  // Whether the sequence is wanted shows in the list of outputs.
  node.take("output_sequence", "integer");
  // The first GRU schema misspelt its default, and some exporters wrote that out.
  if (node.attributes.direction === "foward") node.attributes.direction = "forward";
}

/**
 * The first Scan had a batch axis. It becomes a Scan over the batch, whose body scans one sequence.
 */
function batchedScan(node: OldNode): void {
  const body = node.takeRequired("body", "graph");
  const scanCount = node.takeRequired("num_scan_inputs", "integer");
  const directions = node.take("directions", "integers");
  const [lengths, ...operands] = node.inputs;
  const stateCount = operands.length - scanCount;
  if (scanCount < 1 || stateCount < 0) {
    throw node.fault(`it cannot scan ${scanCount} of ${operands.length} inputs`);
  }

  const batched = lengths ? [...operands, lengths] : operands;
  const items = batched.map(() => node.fresh());
  const named = (names: readonly string[]) => names.map((name) => ({ name }));
  const build = new Builder(new GraphDraft(node.draft.names, named(items)), node.origin);
  const [states, sequences] = [
    items.slice(0, stateCount),
    items.slice(stateCount, operands.length),
  ];
  const fit = lengths ? fitToLength(build, items[operands.length], sequences[0]) : undefined;

  const results = body.outputs.map(() => node.fresh());
  const attributes = {
    body,
    num_scan_inputs: scanCount,
    ...(directions && { scan_input_directions: directions }),
  };
  build.add(
    "Scan",
    [...states, ...(fit ? sequences.map(fit.cut) : sequences)],
    results,
    attributes,
  );
  const outputs = results.map((result, index) =>
    fit && index >= stateCount ? fit.pad(result) : result,
  );
  node.become("Scan", batched, {
    body: build.draft.finish(named(outputs)),
    num_scan_inputs: batched.length,
  });
}

/**
 * Cuts a sequence down to `length` steps, and pads a result with zeros to as many steps as `full`
 * has.
 */
function fitToLength(build: Builder, length: string, full: string) {
  const zero = build.ints([0]);
  const end = build.op("Reshape", [length, build.ints([1])]);
  const missing = build.op("Sub", [build.op("Shape", [full], { end: 1 }), end]);
  const pads = build.op("Concat", [zero, missing], { axis: 0 });
  return {
    cut: (sequence: string) => build.op("Slice", [sequence, zero, end, zero]),
    pad: (result: string) => build.op("Pad", [result, pads, "", zero]),
  };
}

export const recurrentUpgrades: Upgrades = {
  ...each("RNN GRU LSTM", [7, firstRecurrent]),
  Scan: [[9, batchedScan]],
};
