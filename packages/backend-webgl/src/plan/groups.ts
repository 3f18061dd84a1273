import type { DataType } from "@sardonyx/core";
import {
  type Group,
  isScalar,
  isWide,
  lastNodeOf,
  outerValues,
  type PreparedGroup,
  prepareTrees,
  type Tree,
} from "@sardonyx/core/internal";
import type { Segment } from "@sardonyx/core/plugin";
import { glslType, scalar } from "../glsl/types.ts";
import { expressionOf, hasFormula } from "../kernels/elementwise.ts";
import { kernelOf } from "../kernels.ts";
import type { Formula } from "../shaders/formula.ts";
import { map } from "../shaders/map.ts";
import { NO_EPILOGUE } from "../shaders/product.ts";
import type { SegmentPlanner } from "./segment-planner.ts";
import type { Storage } from "./view.ts";

/**
 * With a product's own, these stay within the texture units and uniforms that every WebGL 2 has.
 */
const MOST_TEXTURES = 6;
const MOST_TAIL_NODES = 12;

function fits(group: Group): boolean {
  if (group.head && isWide(lastNodeOf(group).outputs[0].type as DataType)) return false;
  const textures = outerValues(group).filter((outer) => !isScalar(outer));
  return textures.length <= MOST_TEXTURES && group.tail.length <= MOST_TAIL_NODES;
}

function formulaOf({ type, operands, scalars, steps }: Tree<Storage>): Formula {
  const uniforms = Object.fromEntries(
    Object.entries(scalars).map(([name, tensor]) => [name, scalar(tensor)]),
  );
  const statements = steps.map(({ name, node, inputs }) => {
    return `${glslType(node.outputs[0].type as DataType)} ${name} = ${expressionOf(node, inputs)};`;
  });
  return {
    type,
    operands,
    uniforms,
    body: `${statements.join("\n")}\nreturn ${steps[steps.length - 1].name};`,
  };
}

export function prepareGroups(segment: Segment): PreparedGroup<SegmentPlanner>[] {
  const backend = { hasFormula, kernelOf, fits, formulaOf, noEpilogue: () => NO_EPILOGUE, map };
  return prepareTrees<Storage, SegmentPlanner, Formula>(segment, backend);
}
