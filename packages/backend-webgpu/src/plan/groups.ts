import type { DataType } from "@sardonyx/core";
import {
  formatBytes,
  type Group,
  isScalar,
  outerValues,
  type PreparedGroup,
  prepareTrees,
  type Tree,
} from "@sardonyx/core/internal";
import { isParameter, type Node, type Segment, type Value } from "@sardonyx/core/plugin";
import type { Traits } from "../gpu/context.ts";
import { expressionOf, hasFormula } from "../kernels/elementwise.ts";
import { kernelOf } from "../kernels.ts";
import { type Formula, unchanged } from "../shaders/formula.ts";
import { map } from "../shaders/map.ts";
import { scalar } from "../shaders/uniforms.ts";
import type { SegmentPlanner } from "./segment-planner.ts";
import type { Storage } from "./view.ts";
import { countBindings } from "./weights.ts";

const MOST_TAIL_NODES = 16;

/** A view of a weight, such as a Slice by a symbolic size, binds all the parts of that weight. */
function partsBehind(value: Value, traits: Traits): number {
  let root = value;
  while (!root.constant && root.producer?.operator.view) root = root.producer.inputs[0] as Value;
  return root.constant ? countBindings(root.constant, traits) : 1;
}

function bindingsOf(values: readonly (Value | undefined)[], traits: Traits): number {
  return values.reduce((sum, value) => sum + (value ? partsBehind(value, traits) : 0), 0);
}

function dataInputsOf(node: Node | undefined): (Value | undefined)[] {
  return node?.inputs.filter((_, index) => !isParameter(node, index)) ?? [];
}

/** Why a shader cannot bind all the parts of a node's weights, if it cannot. */
export function declinesWeights(node: Node, traits: Traits): string | undefined {
  const inputs = dataInputsOf(node);
  const isSplit = inputs.some((input) => bindingsOf([input], traits) > 1);
  // Two more are for its result and its faults.
  if (!isSplit || bindingsOf(inputs, traits) + 2 <= traits.bindings) return undefined;
  return `its weights need more than the ${traits.bindings} buffers of ${formatBytes(traits.bufferBytes)} that a shader has`;
}

function formulaOf({ type, operands, scalars, steps }: Tree<Storage>): Formula {
  const uniforms = Object.fromEntries(
    Object.entries(scalars).map(([name, tensor]) => [name, scalar(tensor)]),
  );
  const statements = [
    ...Object.keys(scalars).map((name) => `let ${name} = u.${name};`),
    ...steps.map(({ name, node, inputs }) => `let ${name} = ${expressionOf(node, inputs)};`),
  ];
  return {
    type,
    operands,
    uniforms,
    body: `${statements.join("\n")}\nreturn ${steps[steps.length - 1].name};`,
  };
}

export function prepareGroups(segment: Segment, traits: Traits): PreparedGroup<SegmentPlanner>[] {
  const fits = (group: Group) => {
    const read = [
      ...dataInputsOf(group.head),
      ...outerValues(group).filter((outer) => !isScalar(outer)),
    ];
    return bindingsOf(read, traits) < traits.bindings && group.tail.length <= MOST_TAIL_NODES;
  };
  const noEpilogue = ({ outputs }: Node) => unchanged(outputs[0].type as DataType);
  return prepareTrees<Storage, SegmentPlanner, Formula>(segment, {
    hasFormula,
    kernelOf,
    fits,
    formulaOf,
    noEpilogue,
    map,
  });
}
