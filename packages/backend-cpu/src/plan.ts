import type { Tensor } from "@sardonyx/core";
import {
  blameNode,
  isParameter,
  type Node,
  type OperandOf,
  type Plan,
  type Segment,
  type Value,
} from "@sardonyx/core/plugin";
import type { Kernel } from "./kernel.ts";
import { findKernel } from "./kernels.ts";

/** A function that reads a node's inputs from `values`, and adds its outputs to them. */
function planNode(node: Node, operandOf: OperandOf): (values: Map<Value, Tensor>) => void {
  const kernel = findKernel(node.operator) as Kernel;
  const shapes = node.outputs.map((output) => operandOf(output).dims);
  const known = node.inputs.map((input, index) => {
    return input && (isParameter(node, index) ? operandOf(input) : input).constant;
  });
  return (values) => {
    const inputs = node.inputs.map((input, index) => input && (known[index] ?? values.get(input)));
    try {
      const outputs = kernel.compute(inputs, node.attributes, shapes);
      for (const [index, output] of node.outputs.entries()) values.set(output, outputs[index]);
    } catch (error) {
      throw blameNode(error, node, inputs);
    }
  };
}

export function planSegment(segment: Segment, operandOf: OperandOf): Plan<Tensor> {
  const steps = segment.nodes.map((node) => planNode(node, operandOf));
  return {
    async run(inputs, { pause, onTime }) {
      const values = new Map(segment.inputs.map((input, index) => [input, inputs[index]]));
      for (const [index, step] of steps.entries()) {
        const paused = pause();
        if (paused) await paused;
        const start = performance.now();
        step(values);
        onTime?.([segment.nodes[index]], performance.now() - start);
        for (const value of segment.expiring[index]) values.delete(value);
      }
      return segment.outputs.map((output) => values.get(output) as Tensor);
    },
  };
}
