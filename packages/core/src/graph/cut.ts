import { quote, SardonyxError } from "../errors.ts";
import type { Graph, GraphNode } from "./graph.ts";
import { Dependencies } from "./order.ts";

const MOST_SUGGESTIONS = 5;

function unknownValue(name: string, known: readonly string[], { outputs }: Graph): SardonyxError {
  const alike = known
    .filter((other) => name && other.toLowerCase().includes(name.toLowerCase()))
    .slice(0, MOST_SUGGESTIONS);
  const advice =
    alike.length > 0
      ? `Did you mean ${alike.map(quote).join(" or ")}?`
      : `The model's outputs are ${outputs.map((output) => quote(output.name)).join(", ")}.`;
  return new SardonyxError(
    "INVALID_ARGUMENT",
    `There is no output ${quote(name)}, nor a value of that name. ${advice}`,
  );
}

/** The part of a model that computes the named values, which may be any of its top graph. */
export function cutGraph(model: Graph, names: readonly string[]): Graph {
  const defined = [
    ...model.inputs.map(({ name }) => name),
    ...model.constants.keys(),
    ...model.nodes.flatMap((node) => node.outputs),
  ];
  const unknown = names.find((name) => !name || !defined.includes(name));
  if (unknown !== undefined) throw unknownValue(unknown, defined, model);

  const dependencies = new Dependencies();
  const needed = new Set(names);
  const nodes: GraphNode[] = [];
  for (const node of dependencies.sorted(model.nodes).reverse()) {
    if (!node.outputs.some((name) => name && needed.has(name))) continue;
    for (const name of [...node.inputs, ...dependencies.capturesOf(node)]) needed.add(name);
    nodes.push(node);
  }
  return {
    inputs: model.inputs.filter(({ name }) => needed.has(name)),
    outputs: [...new Set(names)].map(
      (name) => model.outputs.find((output) => output.name === name) ?? { name },
    ),
    constants: new Map([...model.constants].filter(([name]) => needed.has(name))),
    nodes: nodes.reverse(),
  };
}
