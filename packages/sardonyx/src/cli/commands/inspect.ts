import { bytesOf, describeType, messageOf, sizeOf } from "@sardonyx/core/plugin";
import {
  type Graph,
  InferenceSession,
  type Model,
  type NodeExplanation,
  type SessionOptions,
  Tensor,
  type ValueInfo,
} from "../../index.ts";
import { UsageError } from "../arguments.ts";
import type { Command, Report } from "../command.ts";
import { declareModel } from "../declarations.ts";
import { formatBytes, plural, section, table } from "../format.ts";
import { groupBy } from "../group.ts";
import { load, readSessionOptions } from "../model.ts";

const LONGEST_PROPERTY = 100;

interface Placement {
  readonly placement: readonly NodeExplanation[];
  /** With the types and dims that the model leaves out, where they can be inferred. */
  readonly outputs: readonly ValueInfo[];
  /** Why the model cannot run. */
  readonly problem?: string;
}

function attributesOf({ nodes }: Graph): unknown[] {
  return nodes.flatMap(({ attributes = {} }) => Object.values(attributes).flat());
}

/** The graph, and the branches and loop bodies inside it. */
function allGraphs(graph: Graph): Graph[] {
  const subgraphs = attributesOf(graph).filter((value) =>
    Array.isArray((value as Partial<Graph>)?.nodes),
  );
  return [graph, ...(subgraphs as Graph[]).flatMap(allGraphs)];
}

function countOperators(graphs: readonly Graph[]): { operator: string; nodes: number }[] {
  const names = graphs.flatMap(({ nodes }) =>
    nodes.map((node) => (node.domain ? `${node.domain}.` : "") + node.operator),
  );
  return groupBy(names.sort(), (name) => name).map((group) => ({
    operator: group[0],
    nodes: group.length,
  }));
}

function measureWeights(graphs: readonly Graph[]) {
  const values = graphs.flatMap((graph) => [...graph.constants.values(), ...attributesOf(graph)]);
  const tensors = values.filter((value): value is Tensor => value instanceof Tensor);
  const byteLength = (tensor: Tensor) =>
    Array.isArray(tensor.data)
      ? new TextEncoder().encode(tensor.data.join("")).length
      : bytesOf(tensor).length;
  return groupBy(tensors, ({ type }) => type).map((group) => ({
    type: group[0].type,
    tensors: group.length,
    elements: group.reduce((sum, { dims }) => sum + sizeOf(dims), 0),
    bytes: group.reduce((sum, tensor) => sum + byteLength(tensor), 0),
  }));
}

async function place(model: Model, options: SessionOptions): Promise<Placement> {
  try {
    const session = await InferenceSession.create(model, options);
    const placement = session.explain();
    await session.release();
    return { placement, outputs: session.outputs };
  } catch (error) {
    return { placement: [], outputs: model.outputs, problem: messageOf(error) };
  }
}

/**
 * A model that cannot run here has types too: its program may register the operators that it lacks.
 */
async function declare(
  model: Model,
  inputs: readonly ValueInfo[],
  options: SessionOptions,
): Promise<Report> {
  const { outputs } = await place(model, { ...options, onWarning: () => {} });
  const defaulted = model.inputs.filter((input) => !inputs.includes(input));
  const lines = declareModel(inputs, defaulted, outputs);
  return { json: { types: `${lines.join("\n")}\n` }, lines };
}

function printMetadata({ irVersion, opsets, producer, props }: Model["metadata"]): string[] {
  const imports = Object.entries(opsets).map(
    ([domain, version]) => `${domain || "ai.onnx"} ${version}`,
  );
  const shorten = (text: string) =>
    text.length > LONGEST_PROPERTY ? `${text.slice(0, LONGEST_PROPERTY)}...` : text;
  return table([
    ["producer", producer || "unknown"],
    ["IR version", `${irVersion}`],
    ["opsets", imports.join(", ")],
    ...Object.entries(props).map((property) => property.map(shorten)),
  ]);
}

function printPlacement(placement: readonly NodeExplanation[]): string[] {
  const shares = groupBy(placement, ({ backend }) => backend).map((group) => [
    group[0].backend,
    plural(group.length, "node"),
  ]);
  const refusals = placement.flatMap(({ operator, declined }) =>
    declined.map((refusal) => ({ operator, ...refusal })),
  );
  const reasons = groupBy(refusals, ({ backend, reason }) => `${backend} ${reason}`).map(
    (group) => {
      const operators = [...new Set(group.map(({ operator }) => operator))].join(", ");
      return `  ${group[0].backend} declined ${plural(group.length, "node")} (${operators}): ${group[0].reason}`;
    },
  );
  return [...table(shares), ...reasons];
}

export const inspect: Command = {
  name: "inspect",
  summary: "Describe a model, and where its nodes run",
  operands: "MODEL",
  details: [
    "",
    "MODEL is a path or a URL. A model that cannot run is described too, with the reason and exit code 1.",
  ],
  flags: {
    nodes: { help: "List every node with its backend" },
    types: { help: "Print only TypeScript types, for InferenceSession.create<Inputs, Outputs>" },
  },

  async execute(args) {
    if (args.operands.length > 1) throw new UsageError("inspect takes one model.");
    const options = readSessionOptions(args);
    const model = await load(args.operands[0], args);
    const inputs = model.inputs.filter(({ name }) => !model.constants.has(name));
    if (args.has("types")) return declare(model, inputs, options);
    const graphs = allGraphs(model);
    const operators = countOperators(graphs);
    const weights = measureWeights(graphs);
    const { placement, outputs, problem } = await place(model, options);

    const signature = (values: readonly ValueInfo[]) =>
      table(values.map((value) => [value.name, describeType(value)]));
    const operatorRows = operators.map(({ operator, nodes }) => [`${nodes}`, operator]);
    const weightRows = weights.map(({ type, tensors, elements, bytes }) => [
      type,
      formatBytes(bytes),
      `${plural(elements, "value")} in ${plural(tensors, "tensor")}`,
    ]);
    const nodeRows = args.has("nodes")
      ? placement.map(({ backend, operator, node }) => [backend, operator, node])
      : [];
    return {
      json: { metadata: model.metadata, inputs, outputs, operators, weights, placement, problem },
      lines: [
        "Model",
        ...printMetadata(model.metadata),
        ...section("Inputs", signature(inputs)),
        ...section("Outputs", signature(outputs)),
        ...section("Operators", table(operatorRows, [0])),
        ...section("Weights", table(weightRows, [1])),
        ...section("Backends, after rewriting", printPlacement(placement)),
        ...section("Nodes", table(nodeRows)),
        ...section("It cannot run", problem?.split("\n").map((line) => `  ${line}`) ?? []),
      ],
      failed: problem !== undefined,
    };
  },
};
