import type { Tensor } from "@sardonyx/core";
import {
  blameNode,
  checkRoom,
  describeType,
  footprintOf,
  isParameter,
  type Node,
  type OperandOf,
  type Plan,
  type Segment,
  type Value,
} from "@sardonyx/core/plugin";
import type { Kernel } from "./kernel.ts";
import { findKernel } from "./kernels.ts";

export interface Memory {
  readonly limit: number;
  /** The bytes of the buffers that core holds. */
  inUse: number;
}

/** For each node, the bytes of the segment's own values that are alive while it runs. */
function demandsOf({ nodes, expiring }: Segment, operandOf: OperandOf): number[] {
  let bytes = 0;
  return nodes.map((node, index) => {
    // A graph's output is copied for the caller.
    for (const output of node.outputs) {
      bytes += footprintOf(operandOf(output)) * (output.isOutput ? 2 : 1);
    }
    const demand = bytes;
    for (const value of expiring[index]) bytes -= footprintOf(operandOf(value));
    return demand;
  });
}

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

export function planSegment(segment: Segment, operandOf: OperandOf, memory: Memory): Plan<Tensor> {
  const steps = segment.nodes.map((node) => planNode(node, operandOf));
  const demands = demandsOf(segment, operandOf);
  const checkMemory = () => {
    const index = demands.findIndex((demand) => memory.inUse + demand > memory.limit);
    if (index < 0) return;
    const node = segment.nodes[index];
    const output = describeType(operandOf(node.outputs[0]));
    try {
      checkRoom(
        memory.inUse + demands[index],
        memory.limit,
        () => `its output, ${output}, with the other tensors in use,`,
      );
    } catch (error) {
      throw blameNode(error, node, node.inputs);
    }
  };
  return {
    async run(inputs, { pause, onTime }) {
      checkMemory();
      const values = new Map(segment.inputs.map((input, index) => [input, inputs[index]]));
      for (const [index, step] of steps.entries()) {
        const paused = pause();
        if (paused) await paused;
        const start = performance.now();
        step(values);
        onTime?.([segment.nodes[index]], performance.now() - start);
        for (const value of segment.expiring[index]) values.delete(value);
      }
      const outputs = segment.outputs.map((output) => values.get(output) as Tensor);
      for (const output of outputs) memory.inUse += footprintOf(output);
      return outputs;
    },
  };
}
