import { check } from "../errors.ts";

export type Dims = readonly number[];

/**
 * A size that is not known yet. It is NaN, so that arithmetic on it stays unknown and every
 * comparison with it is false: one shape rule then serves both the analysis of a model and the
 * planning of a run.
 */
export const UNKNOWN = Number.NaN;

export function isKnown(dims: Dims | undefined): dims is Dims {
  return dims !== undefined && !dims.some(Number.isNaN);
}

/** Whether two sizes are both known and unequal. */
export function differ(a: number, b: number): boolean {
  return a < b || a > b;
}

/** Whether two shapes may turn out to be the same. */
export function mayMatch(a: Dims, b: Dims): boolean {
  return a.length === b.length && !a.some((size, axis) => differ(size, b[axis]));
}

/** Whether two shapes are known to be the same. */
export function sameDims(a: Dims, b: Dims): boolean {
  if (a.length !== b.length) return false;
  for (let axis = 0; axis < a.length; axis++) if (a[axis] !== b[axis]) return false;
  return true;
}

/**
 * The dims that hold whichever of these shapes a value has. Undefined if not even the rank does.
 */
export function commonDims(shapes: readonly (Dims | undefined)[]): Dims | undefined {
  const [first] = shapes;
  if (shapes.some((dims) => dims?.length !== first?.length)) return undefined;
  return first?.map((size, axis) =>
    shapes.every((dims) => dims?.[axis] === size) ? size : UNKNOWN,
  );
}

/** Undefined where the rank itself is unknown. */
export function unknownDims(rank: number): number[] | undefined {
  if (Number.isNaN(rank)) return undefined;
  checkRank(rank);
  return new Array<number>(rank).fill(UNKNOWN);
}

export const MAX_RANK = 32;

export function checkRank(rank: number): void {
  check(
    rank >= 0 && rank <= MAX_RANK,
    () => `a rank of ${rank} is outside the limits of 0 to ${MAX_RANK}`,
  );
}

/** The number of elements in the axes from `start` up to `end`. */
export function sizeOf(dims: Dims, start = 0, end = dims.length): number {
  let size = 1;
  for (let axis = start; axis < end; axis++) size *= dims[axis];
  return size;
}

/** Row-major strides, in elements. */
export function stridesOf(dims: Dims): number[] {
  const strides = dims.slice();
  for (let axis = dims.length - 1, stride = 1; axis >= 0; stride *= dims[axis--]) {
    strides[axis] = stride;
  }
  return strides;
}

export function allAxes(rank: number): number[] {
  const axes: number[] = [];
  for (let axis = 0; axis < rank; axis++) axes.push(axis);
  return axes;
}

/** Resolves a negative axis, which counts from the end. */
export function resolveAxis(axis: number, rank: number): number {
  check(axis >= -rank && axis < rank, () => `axis ${axis} is out of range for rank ${rank}`);
  return axis < 0 ? axis + rank : axis;
}

export function resolveAxes(axes: readonly number[], rank: number): number[] {
  const resolved = axes.map((axis) => resolveAxis(axis, rank));
  const repeats = resolved.some((axis, index) => resolved.indexOf(axis) !== index);
  check(!repeats, () => `axes [${axes.join(", ")}] name an axis twice`);
  return resolved;
}

/** Resolves a negative index, which counts from the end. */
export function resolveIndex(index: number | bigint, size: number): number {
  check(
    index >= -size && index < size,
    () => `index ${index} is out of range for an axis of size ${size}`,
  );
  return index < 0 ? Number(index) + size : Number(index);
}

export function withSize(dims: Dims, axis: number, size: number): number[] {
  const changed = [...dims];
  changed[axis] = size;
  return changed;
}

export function formatDims(dims: readonly (number | string)[]): string {
  return `[${dims.map((size) => (Number.isNaN(size) ? "?" : size)).join(", ")}]`;
}
