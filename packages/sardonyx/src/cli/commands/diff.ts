import { diffBackends, type NodeDifference } from "@sardonyx/core/diff";
import { quote } from "@sardonyx/core/plugin";
import { UsageError } from "../arguments.ts";
import type { Command } from "../command.ts";
import { formatElement, plural, section, table } from "../format.ts";
import {
  adviseOnFailure,
  gatherInputs,
  INPUT_FLAGS,
  INPUT_HELP,
  printInputs,
  readInputRequest,
} from "../inputs/gather.ts";
import { load, readSessionOptions } from "../model.ts";
import { readToleranceFlags, TOLERANCE_FLAGS } from "../tolerance.ts";

function printDifference({
  node,
  operator,
  value,
  message,
  elements,
  onlyWhenFused,
}: NodeDifference): string[] {
  return [
    `The first difference is in ${operator} at node ${quote(node)}.`,
    `  Value ${quote(value)}: ${message}.`,
    ...(elements ? [`  The largest difference is ${formatElement(elements.largest)}.`] : []),
    ...(onlyWhenFused ? ["  It shows only when this node is fused with those before it."] : []),
  ];
}

export const diff: Command = {
  name: "diff",
  summary: "Run a model on two backends, and name the first node whose results differ",
  operands: "MODEL [INPUT...]",
  details: [
    ...INPUT_HELP,
    "Inputs that are not given are random.",
    "It compares --backends with --reference, which also runs the nodes that they lack.",
    "A float may be off by atol + rtol * |expected| + scale * max |expected|.",
  ],
  flags: {
    reference: { value: "NAMES", help: "The backends that are taken to be right (default cpu)" },
    ...TOLERANCE_FLAGS,
    scale: { value: "X", help: "Default 1e-4" },
    random: { help: "Make the inputs that are not given random, as they are by default" },
    ...INPUT_FLAGS,
  },

  async execute(args) {
    const reference = args.list("reference") ?? ["cpu"];
    if (reference.includes("")) {
      throw new UsageError("--reference takes names between commas, such as wasm,cpu.");
    }
    const options = { ...readSessionOptions(args), ...readToleranceFlags(args), reference };
    const request = readInputRequest(args);
    const model = await load(args.operands[0], args);
    const inputs = await gatherInputs(model, request, true);
    const { difference, placement } = await diffBackends(model, inputs.feeds, options).catch(
      adviseOnFailure(inputs),
    );

    const counts = Object.entries(placement).map(([backend, count]) => [
      backend,
      plural(count, "node"),
    ]);
    return {
      json: { inputs: inputs.summary, reference, placement, difference: difference ?? null },
      lines: [
        ...printInputs(inputs),
        ...section(`Compared with ${reference.join(", ")}`, table(counts, [1])),
        "",
        ...(difference ? printDifference(difference) : ["Every node agrees."]),
      ],
      failed: difference !== undefined,
    };
  },
};
