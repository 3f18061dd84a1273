// Fusion. A group is one node with a kernel, or a tree of elementwise nodes that may grow out of a product.
import type { DataType, Tensor } from "@sardonyx/core";
import {
  type Bindings,
  type FusionPolicy,
  type Group,
  groupNodes,
  lastNodeOf,
  nodesOf,
  type PreparedGroup,
} from "@sardonyx/core/internal";
import { isParameter, type Node, type Segment, sameDims, type Value } from "@sardonyx/core/plugin";
import type { Uniform } from "../gl/programs.ts";
import { glslType, scalar } from "../glsl/types.ts";
import type { Kernel } from "../kernel.ts";
import { expressionOf, hasFormula } from "../kernels/elementwise.ts";
import { kernelOf } from "../kernels.ts";
import type { Formula } from "../shaders/formula.ts";
import { map } from "../shaders/map.ts";
import { type Epilogue, NO_EPILOGUE } from "../shaders/product.ts";
import { isWide } from "../words.ts";
import type { SegmentPlanner } from "./segment-planner.ts";
import type { Storage, View } from "./view.ts";

/** With a product's own, these stay within the texture units and uniforms that every WebGL 2 has. */
const MOST_TEXTURES = 6;
const MOST_TAIL_NODES = 12;

/** What the tail reads from outside the group. */
function outerValues(group: Group): Value[] {
  const nodes = nodesOf(group);
  const inputs = new Set(group.tail.flatMap((node) => node.inputs));
  return [...inputs].filter((input): input is Value => !!input && !nodes.includes(input.producer as Node));
}

function isUniform({ constant }: Value): boolean {
  return constant?.size === 1;
}

/** Whether a value is known to be broadcast by its reader, who would then compute each element many times. */
function isRepeated({ dims }: Value, { outputs: [{ dims: target }] }: Node): boolean {
  if (!dims || !target) return false;
  return dims.length < target.length || dims.some((size, axis) => size === 1 && target[axis] !== 1);
}

const TREES: FusionPolicy = {
  canFuse: hasFormula,
  canJoin(source, reader, value) {
    const last = lastNodeOf(reader);
    const joined = { head: source.head ?? reader.head, tail: [...source.tail, ...reader.tail] };
    if (isRepeated(value, last) || (joined.head && isWide(last.outputs[0].type as DataType))) return false;
    if (source.head && !kernelOf(source.head)?.takesEpilogue?.(source.head)) return false;
    const textures = outerValues(joined).filter((outer) => !isUniform(outer));
    return textures.length <= MOST_TEXTURES && joined.tail.length <= MOST_TAIL_NODES;
  },
};

/** The tail as one formula, in which the head's result is called `product`. */
function formulaOf(group: Group, bindings: Bindings<Storage>): Formula {
  const names = new Map<Value | undefined, string>(group.head && [[group.head.outputs[0], "product"]]);
  const operands: Record<string, View> = {};
  const uniforms: Record<string, Uniform> = {};
  for (const [index, value] of outerValues(group).entries()) {
    names.set(value, `x${index}`);
    if (isUniform(value)) uniforms[`x${index}`] = scalar(value.constant as Tensor);
    else operands[`x${index}`] = bindings.viewOf(value);
  }
  const statements = group.tail.map((link, index) => {
    const [output] = link.outputs;
    names.set(output, `y${index}`);
    const inputs = link.inputs.map((input) => names.get(input));
    return `${glslType(output.type as DataType)} y${index} = ${expressionOf(link, inputs)};`;
  });
  const type = group.tail[statements.length - 1].outputs[0].type as DataType;
  return { type, operands, uniforms, body: `${statements.join("\n")}\nreturn y${statements.length - 1};` };
}

function emitHead(plan: SegmentPlanner, head: Node, epilogue: Epilogue): View[] {
  const { bindings } = plan;
  const inputs = head.inputs.map((input, index) =>
    input && !isParameter(head, index) ? bindings.viewOf(input) : undefined,
  );
  return (kernelOf(head) as Kernel).emit(plan, inputs, {
    node: head,
    attributes: head.attributes,
    known: head.inputs.map((input) => input && bindings.operandOf(input).constant),
    shapes: head.outputs.map((output) => bindings.operandOf(output).dims),
    epilogue,
  });
}

/** Returns the outputs of the group's last node. */
function emitFused(plan: SegmentPlanner, group: Group): View[] {
  const { bindings } = plan;
  const { head, tail } = group;
  if (head && tail.length === 0) return emitHead(plan, head, NO_EPILOGUE);
  const formula = formulaOf(group, bindings);
  const { dims } = bindings.operandOf(lastNodeOf(group).outputs[0]);
  if (!head) return [map(plan, dims, formula)];
  if (sameDims(bindings.operandOf(head.outputs[0]).dims, dims)) return emitHead(plan, head, formula);
  // These shapes broadcast the product, which the model's own did not show.
  const [product] = emitHead(plan, head, NO_EPILOGUE);
  return [map(plan, dims, { ...formula, operands: { ...formula.operands, product } })];
}

export function prepareGroups(segment: Segment): PreparedGroup<SegmentPlanner>[] {
  return groupNodes(segment, TREES).map((group) => ({
    nodes: nodesOf(group),
    emit(plan) {
      const { outputs } = lastNodeOf(group);
      for (const [index, view] of emitFused(plan, group).entries()) plan.bindings.bind(outputs[index], view);
    },
  }));
}
