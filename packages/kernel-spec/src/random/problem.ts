import type { Graph, Tensor } from "@sardonyx/core";
import { describeType, elementsOf } from "@sardonyx/core/plugin";
import { EXACT, findDifference, type Tolerance } from "../compare.ts";
import { Draft, type DraftValue, type Draw, type Family } from "./draft.ts";

/** A model, and the feeds of several runs of one session. */
export interface Problem {
  readonly graph: Graph;
  readonly runs: readonly Record<string, Tensor>[];
  readonly tolerance: Tolerance;
  /** The model as text. */
  readonly listing: string;
}

const MOST_LISTED_VALUES = 16;
const OTHER_SHAPES = 2;

function listModel({ constants, feeds, nodes }: Draft, outputs: readonly DraftValue[]): string {
  const valuesOf = (tensor: Tensor) => {
    const isShort = tensor.size <= (tensor.type === "int64" ? MOST_LISTED_VALUES : 1);
    return isShort ? ` ${[...elementsOf(tensor)].join(", ")}` : "";
  };
  return [
    ...[...feeds].map(([name, { type, dims }]) => `${name} = fed ${type} of rank ${dims.length}`),
    ...[...constants].map(
      ([name, tensor]) => `${name} = ${describeType(tensor)}${valuesOf(tensor)}`,
    ),
    ...nodes.map(
      (node) =>
        `${node.outputs} = ${node.operator}(${node.inputs}) ${JSON.stringify(node.attributes)}`,
    ),
    `return ${outputs.map(({ name }) => name)}`,
  ].join("\n");
}

/**
 * Builds a model, and then builds it again with the same choices and other sizes. Wherever the same
 * model comes out, its feeds are another run, and the sizes that differ become symbolic.
 */
export function drawProblem(family: Family, draw: Draw): Problem {
  const choices: number[] = [];
  const build = () => {
    let used = 0;
    const choose: Draw = (min, max) => {
      if (used === choices.length) choices.push(draw(min, max));
      return Math.min(Math.max(choices[used++], min), max);
    };
    const draft = new Draft(choose, draw);
    const outputs = [...new Set(family(draft))];
    return { draft, outputs, listing: listModel(draft, outputs) };
  };
  const first = build();
  const { feeds, constants, nodes, tolerance } = first.draft;
  const isSameModel = ({ draft, listing }: typeof first) =>
    listing === first.listing &&
    [...draft.constants].every(
      ([name, tensor]) => !findDifference(tensor, constants.get(name) as Tensor, EXACT),
    );
  const others = Array.from({ length: OTHER_SHAPES }, build).filter(isSameModel);
  const runs = [first, ...others].map(({ draft }) => Object.fromEntries(draft.feeds));
  // The first shapes come again at the end, to meet a cached plan in memory that others have used.
  runs.push(runs[0]);

  const inputs = [...feeds].map(([name, { type, dims }]) => {
    const declared = dims.map((size, axis) =>
      runs.every((run) => run[name].dims[axis] === size) ? size : "?",
    );
    return { name, type, dims: declared };
  });
  const outputs = first.outputs.map(({ name }) => ({ name }));
  return { graph: { inputs, outputs, constants, nodes }, runs, tolerance, listing: first.listing };
}
