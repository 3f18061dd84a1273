import type { Segment } from "../backends/contract.ts";
import { isParameter, type Node, type Value } from "../graph/typed-graph.ts";

/** The inputs whose contents a kernel reads, and which are not constants. */
export function dataInputsOf(node: Node): Value[] {
  return node.inputs.filter(
    (input, index): input is Value => !!input && !input.constant && !isParameter(node, index),
  );
}

/**
 * `stageNodes` are the nodes that are planned along with these: the Shape nodes among them need no
 * contents.
 */
export function buildSegment(nodes: readonly Node[], stageNodes: ReadonlySet<Node>): Segment {
  const members = new Set(nodes);
  const contentReaders = (value: Value) =>
    [...value.readers].filter((reader) => !(reader.operator.measure && stageNodes.has(reader)));
  const leaves = (value: Value) =>
    value.isOutput || contentReaders(value).some((reader) => !members.has(reader));
  const isOwn = (value: Value) => members.has(value.producer as Node);

  const inputs = [...new Set(nodes.flatMap(dataInputsOf))].filter((value) => !isOwn(value));
  const outputs = new Set(nodes.flatMap((node) => node.outputs).filter(leaves));
  const needed = new Set(outputs);
  const expiring = nodes.toReversed().map((node) => {
    const last = [...new Set([...dataInputsOf(node), ...node.outputs])].filter(
      (value) => isOwn(value) && !needed.has(value),
    );
    for (const value of last) needed.add(value);
    return last;
  });
  const soleReader = (value: Value) => {
    const readers = contentReaders(value);
    return readers.length === 1 && isOwn(value) && !outputs.has(value) ? readers[0] : undefined;
  };
  return { nodes, inputs, outputs: [...outputs], expiring: expiring.reverse(), soleReader };
}
