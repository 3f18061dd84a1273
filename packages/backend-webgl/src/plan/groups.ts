// Fusion. A group is one node with a kernel, or a tree of elementwise nodes that may grow out of a product.
import type { DataType, Tensor } from "@sardonyx/core";
import { isParameter, type Node, type OperandOf, type Segment, sameDims, type Value } from "@sardonyx/core/plugin";
import type { Uniform } from "../gl/programs.ts";
import { glslType, scalar } from "../glsl/types.ts";
import { expressionOf, isElementwise } from "../kernels/elementwise.ts";
import { kernelOf } from "../kernels.ts";
import type { Formula } from "../shaders/formula.ts";
import { map } from "../shaders/map.ts";
import { type Epilogue, NO_EPILOGUE } from "../shaders/product.ts";
import { isWide } from "../words.ts";
import type { PlanBuilder } from "./builder.ts";
import type { View } from "./view.ts";

/** With a product's own, these stay within the texture units and uniforms that every WebGL 2 has. */
const MOST_TEXTURES = 6;
const MOST_LINKS = 12;

export interface Group {
  /** The head, if there is one, and then the links. Only the last one's outputs are read from outside. */
  readonly nodes: readonly Node[];
  readonly head: Node | undefined;
  /** The elementwise nodes, each after those that it reads. */
  readonly links: readonly Node[];
}

/** What is known of a segment's values in one plan. */
export interface Scope {
  readonly operandOf: OperandOf;
  viewOf(value: Value): View;
}

function newGroup(head: Node | undefined, links: readonly Node[]): Group {
  return { nodes: head ? [head, ...links] : links, head, links };
}

/** What the links read from outside the group. */
function outerValues({ nodes, links }: Group): Value[] {
  const inputs = new Set(links.flatMap((link) => link.inputs));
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

function merged(source: Group, reader: Group): Group | undefined {
  const result = reader.links[reader.links.length - 1].outputs[0];
  const head = source.head ?? reader.head;
  const takesLinks = !source.head || (!reader.head && kernelOf(source.head).takesEpilogue?.(source.head));
  if (!takesLinks || (head && isWide(result.type as DataType))) return undefined;
  const group = newGroup(head, [...source.links, ...reader.links]);
  const textures = outerValues(group).filter((value) => !isUniform(value));
  return textures.length <= MOST_TEXTURES && group.links.length <= MOST_LINKS ? group : undefined;
}

/** A group runs where its last node stood, since by then all that it reads is ready. */
export function groupNodes(segment: Segment): Group[] {
  const byLastNode = new Map<Node | undefined, Group>();
  for (const node of segment.nodes) {
    let group = isElementwise(node) ? newGroup(undefined, [node]) : newGroup(node, []);
    for (const input of group.head ? [] : node.inputs) {
      const source =
        input && segment.soleReader(input) === node && !isRepeated(input, node) && byLastNode.get(input.producer);
      const larger = source && merged(source, group);
      if (!larger) continue;
      byLastNode.delete(input.producer);
      group = larger;
    }
    byLastNode.set(node, group);
  }
  return [...byLastNode.values()];
}

/** The links as one formula, in which the head's result is called `product`. */
function formulaOf(group: Group, scope: Scope): Formula {
  const names = new Map<Value | undefined, string>(group.head && [[group.head.outputs[0], "product"]]);
  const operands: Record<string, View> = {};
  const uniforms: Record<string, Uniform> = {};
  for (const [index, value] of outerValues(group).entries()) {
    names.set(value, `x${index}`);
    if (isUniform(value)) uniforms[`x${index}`] = scalar(value.constant as Tensor);
    else operands[`x${index}`] = scope.viewOf(value);
  }
  const statements = group.links.map((link, index) => {
    const [output] = link.outputs;
    names.set(output, `y${index}`);
    const inputs = link.inputs.map((input) => names.get(input));
    return `${glslType(output.type as DataType)} y${index} = ${expressionOf(link, inputs)};`;
  });
  const type = group.links[statements.length - 1].outputs[0].type as DataType;
  return { type, operands, uniforms, body: `${statements.join("\n")}\nreturn y${statements.length - 1};` };
}

function emitHead(plan: PlanBuilder, head: Node, scope: Scope, epilogue: Epilogue): View[] {
  const inputs = head.inputs.map((input, index) =>
    input && !isParameter(head, index) ? scope.viewOf(input) : undefined,
  );
  return kernelOf(head).emit(plan, inputs, {
    node: head,
    attributes: head.attributes,
    known: head.inputs.map((input) => input && scope.operandOf(input).constant),
    shapes: head.outputs.map((output) => scope.operandOf(output).dims),
    epilogue,
  });
}

/** Returns the outputs of the group's last node. */
export function emitGroup(plan: PlanBuilder, group: Group, scope: Scope): View[] {
  const { head, links } = group;
  if (head && links.length === 0) return emitHead(plan, head, scope, NO_EPILOGUE);
  const formula = formulaOf(group, scope);
  const { dims } = scope.operandOf(links[links.length - 1].outputs[0]);
  if (!head) return [map(plan, dims, formula)];
  if (sameDims(scope.operandOf(head.outputs[0]).dims, dims)) return emitHead(plan, head, scope, formula);
  // These shapes broadcast the product, which the model's own did not show.
  const [product] = emitHead(plan, head, scope, NO_EPILOGUE);
  return [map(plan, dims, { ...formula, operands: { ...formula.operands, product } })];
}
