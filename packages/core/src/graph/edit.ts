import { Builder } from "./builder.ts";
import { isUsed, type Node, type TypedGraph, type Value } from "./typed-graph.ts";

/** Returns what replaces each output of a node, or nothing to leave the node alone. */
export type Rewrite = (
  node: Node,
  build: Builder,
) => Value | readonly (Value | undefined)[] | undefined;

/** Points every reader of a value at another value. */
export function replaceValue(graph: TypedGraph, old: Value, replacement: Value): void {
  if (old === replacement) return;
  for (const reader of old.readers) {
    for (const [index, input] of reader.inputs.entries()) {
      if (input === old) reader.inputs[index] = replacement;
    }
    replacement.readers.add(reader);
  }
  old.readers.clear();
  if (!old.isOutput) return;
  for (const [index, output] of graph.outputs.entries()) {
    if (output === old) graph.outputs[index] = replacement;
  }
  old.isOutput = false;
  replacement.isOutput = true;
}

/** Unlinks a node if nothing uses its outputs, and then the nodes that only it needed. */
export function unlinkIfDead(node: Node): void {
  const candidates = [node];
  for (let next = candidates.pop(); next; next = candidates.pop()) {
    if (next.outputs.some(isUsed)) continue;
    for (const input of next.inputs) {
      if (input?.readers.delete(next) && input.producer) candidates.push(input.producer);
    }
  }
}

export function dropDeadNodes(graph: TypedGraph): void {
  for (const node of graph.nodes) unlinkIfDead(node);
  graph.nodes = graph.nodes.filter((node) => node.outputs.some(isUsed));
}

/** Drops the graph's other outputs, and the nodes that only they need. */
export function keepOutputs(graph: TypedGraph, positions: readonly number[]): void {
  const kept = positions.map((position) => graph.outputs[position]);
  for (const output of graph.outputs) output.isOutput = false;
  for (const output of kept) output.isOutput = true;
  graph.outputs.splice(0, graph.outputs.length, ...kept);
  dropDeadNodes(graph);
}

/** Offers each node to a rewrite once, producers first. Returns whether anything changed. */
export function applyRewrite(graph: TypedGraph, rewrite: Rewrite): boolean {
  const nodes: Node[] = [];
  let hasChanged = false;
  for (const node of graph.nodes) {
    const build = new Builder(node);
    const result = rewrite(node, build);
    if (!result) {
      nodes.push(node);
      for (const unwanted of build.nodes) unlinkIfDead(unwanted);
      continue;
    }
    hasChanged = true;
    for (const added of build.nodes) nodes.push(added);
    for (const [index, replacement] of [result].flat().entries()) {
      if (replacement && node.outputs[index]) replaceValue(graph, node.outputs[index], replacement);
    }
    unlinkIfDead(node);
  }
  graph.nodes = nodes;
  if (hasChanged) dropDeadNodes(graph);
  return hasChanged;
}
