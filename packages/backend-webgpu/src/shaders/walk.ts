// A walk finds where an element lies in each of several operands, from its number in row-major
// order. Its sizes and strides are rows of a uniform table, so a new shape needs no new shader.

import { mergeAxes } from "@sardonyx/core/internal";
import { allAxes, type Dims, type Strided } from "@sardonyx/core/plugin";
import { repeat } from "../wgsl/types.ts";

export interface Walk {
  readonly dims: Dims;
  /** Each has a stride for each of the dims. The keys are the fields of the shader's `Place`. */
  readonly operands: Readonly<Record<string, Pick<Strided, "strides" | "offset">>>;
}

/**
 * Axes of size 1 are left out, and a tensor has 2^30 elements at most. One more row has the
 * offsets.
 */
const MOST_ROWS = 31;

/** A row is a size and a stride for each operand, in whole vec4i. */
function vectorsPerRow({ operands }: Walk): number {
  return Math.ceil((Object.keys(operands).length + 1) / 4);
}

export function mostVectorsOf(walk: Walk): number {
  return MOST_ROWS * vectorsPerRow(walk);
}

/**
 * The first row has the number of axes and the offsets. The axes follow, from the innermost out.
 */
export function tableOf(walk: Walk): number[] {
  const operands = Object.values(walk.operands) as Strided[];
  const sizes = walk.dims.includes(0) ? [] : walk.dims;
  const { dims, strides } = mergeAxes(sizes, allAxes(sizes.length), operands);
  const axes = dims
    .map((size, axis) => [size, ...strides.map((ofOperand) => ofOperand[axis])])
    .reverse();
  const rows = [
    [axes.length, ...operands.map(({ offset }) => offset)],
    ...(axes.length > 0 ? axes : [[1]]),
  ];
  const length = 4 * vectorsPerRow(walk);
  return rows.flatMap((row) => row.concat(new Array(length - row.length).fill(0)));
}

/** Declares `name_place(number)`, whose result has an address for each operand. */
export function declareWalk(name: string, walk: Walk): string {
  const fields = Object.keys(walk.operands);
  const vectors = vectorsPerRow(walk);
  const advance = (by: string) =>
    repeat(vectors, (part) => `at${part} += i32(${by}) * u.table[entry + ${part}];`);
  const addresses = fields.map((_, index) => `at${(index + 1) >> 2}[${(index + 1) % 4}]`);
  return /* wgsl */ `
struct ${name}_Place { ${fields.map((field) => `${field}: i32`).join(", ")} }
fn ${name}_place(number: i32) -> ${name}_Place {
  ${repeat(vectors, (part) => `var at${part} = u.table[u.${name}_walk + ${part}];`)}
  var entry = u.${name}_walk + ${vectors};
  var rest = u32(number);
  for (var axes = at0.x; axes > 1; axes--) {
    let size = u32(u.table[entry].x);
    let outer = rest / size;
    ${advance("rest - outer * size")}
    rest = outer;
    entry += ${vectors};
  }
  ${advance("rest")}
  return ${name}_Place(${addresses.join(", ")});
}`;
}
