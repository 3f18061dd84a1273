// A walk tells each invocation where its elements lie in every operand. Its sizes and strides are
// uniforms.

import { mergeAxes } from "@sardonyx/core/internal";
import { allAxes, type Dims, MAX_RANK, type Strided } from "@sardonyx/core/plugin";
import type { Uniform, Uniforms } from "../gl/programs.ts";

export const LANES = ["x", "y", "z", "w"];

/** Addresses are worked out four at a time, in an ivec4. */
function setsOf(count: number): number[] {
  return allAxes(Math.ceil(Math.max(count, 1) / 4));
}

/** The GLSL for operand `index` in one of a walk's numbered ivec4, such as `at` or `gaps`. */
export function component(vector: string, index: number): string {
  return `${vector}${index >> 2}.${LANES[index & 3]}`;
}

/** Uniforms `name0`, `name1` and so on, with a number for each operand in each of the `rows`. */
export function perOperand(name: string, rows: readonly (readonly number[])[]): Uniforms {
  const uniforms: Record<string, Uniform> = {};
  for (const set of setsOf(rows[0].length)) {
    const values: number[] = [];
    for (const row of rows) {
      for (let lane = 0; lane < 4; lane++) values.push(row[4 * set + lane] ?? 0);
    }
    uniforms[name + set] = { type: "ivec4", values };
  }
  return uniforms;
}

/** A line of GLSL for each of the ivec4 that hold the addresses of so many operands. */
export function eachSet(operands: number, line: (set: number) => string, separator = " "): string {
  return setsOf(operands).map(line).join(separator);
}

/**
 * A place is an address in each operand. `gaps` lie between the lanes of a place, and `steps`
 * between turns.
 */
export function declareWalk(operands: number): string {
  return /* glsl */ `
uniform int innerAxes;
uniform int sizes[${MAX_RANK}];
${eachSet(operands, (set) => `uniform ivec4 strides${set}[${MAX_RANK}], outerStrides${set};`)}
${eachSet(operands, (set) => `uniform ivec4 offsets${set}, gaps${set}, steps${set};`)}`;
}

/**
 * Statements that declare `place0_at`, `place1_at` and so on: the places that have these numbers in
 * the walk.
 */
export function findPlaces(operands: number, numbers: readonly string[]): string {
  const each = (line: (index: number) => string) => allAxes(numbers.length).map(line).join("\n");
  const advance = (index: number, by: string, strides: string) => {
    return eachSet(operands, (set) => `place${index}_at${set} += ${by} * ${strides}${set};`);
  };
  return /* glsl */ `
${each((index) => `int number${index} = ${numbers[index]};`)}
${each((index) => eachSet(operands, (set) => `ivec4 place${index}_at${set} = offsets${set};`))}
int axis = 0;
do {
  int size = sizes[axis];
  ${eachSet(operands, (set) => `ivec4 stride${set} = strides${set}[axis];`)}
  ${each((index) => `int rest${index} = number${index} / size;`)}
  ${each((index) => advance(index, `(number${index} - rest${index} * size)`, "stride"))}
  ${each((index) => `number${index} = rest${index};`)}
} while (++axis < innerAxes);
${each((index) => advance(index, `number${index}`, "outerStrides"))}`;
}

/** Neighbouring axes that each operand steps through with one stride. */
interface Run {
  readonly size: number;
  readonly strides: readonly number[];
}

/** From the innermost out. */
export function runsOf(sizes: Dims, order: readonly number[], operands: readonly Strided[]): Run[] {
  const { dims, strides } = mergeAxes(sizes, order, operands);
  return dims
    .map((size, axis) => ({ size, strides: strides.map((ofOperand) => ofOperand[axis]) }))
    .reverse();
}

/** `runs` has the innermost first. Each step takes `lanes` elements of that one. */
export function walkUniforms(
  runs: readonly Run[],
  operands: readonly Strided[],
  lanes: number,
): Uniforms {
  // A walk has at least one inner axis and an outermost one.
  const single = { size: 1, strides: operands.map(() => 0) };
  const [inner = single, second = single, ...others] = runs;
  const outer = [second, ...others];
  const strides = [
    inner.strides.map((stride) => stride * lanes),
    ...outer.map((run) => run.strides),
  ];
  return {
    innerAxes: { type: "int", values: [outer.length] },
    sizes: {
      type: "int",
      values: [Math.ceil(inner.size / lanes), ...outer.map(({ size }) => size)],
    },
    ...perOperand("strides", strides),
    ...perOperand("outerStrides", strides.slice(-1)),
    ...perOperand("offsets", [operands.map(({ offset }) => offset)]),
    ...perOperand("gaps", [inner.strides]),
  };
}

export interface Walk {
  readonly uniforms: Uniforms;
  /** How the results lie: in rows that are padded to a multiple of four. */
  readonly result: Strided;
  /** With that padding. */
  readonly elements: number;
}

/**
 * Walks `dims` four elements at a time, with the axes nested in `order`. A row of the result is as
 * many inner axes as every operand lets it merge, or with `isolatesInner` the innermost alone.
 */
export function walkInRows(
  dims: Dims,
  order: readonly number[],
  operands: readonly Strided[],
  isolatesInner = false,
) {
  const runs = runsOf(dims, isolatesInner ? order.slice(0, -1) : order, operands);
  if (isolatesInner) {
    const inner = order[order.length - 1];
    runs.unshift({ size: dims[inner], strides: operands.map(({ strides }) => strides[inner]) });
  }
  const { result, elements } = paddedRows(dims, order, runs[0]?.size ?? 1);
  return { uniforms: walkUniforms(runs, operands, 4), result, elements } satisfies Walk;
}

/** The layout whose innermost axes, `rowSize` elements in all, are padded to a multiple of four. */
export function paddedRows(
  dims: Dims,
  order: readonly number[],
  rowSize: number,
): Omit<Walk, "uniforms"> {
  const strides = dims.map(() => 0);
  let elements = 1;
  for (const axis of order.toReversed()) {
    strides[axis] = elements;
    elements *= dims[axis];
    if (elements === rowSize) elements = 4 * Math.ceil(elements / 4);
  }
  return { result: { dims, strides, offset: 0 }, elements: 4 * Math.ceil(elements / 4) };
}
