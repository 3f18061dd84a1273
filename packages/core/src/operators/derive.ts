// Shape arithmetic for expansions, written as plain functions of dims. A decoder is planned again
// for every token, so one node for a whole formula is also much cheaper than a node for each step
// of it.

import { OperandError } from "../errors.ts";
import type { Builder } from "../graph/builder.ts";
import { blameNode } from "../graph/describe.ts";
import { variadic } from "../graph/inputs.ts";
import { defineOperator, type Operand } from "../graph/operator.ts";
import { type Node, ownInputs, type Value } from "../graph/typed-graph.ts";
import type { DataType } from "../tensor/data-types.ts";
import { allAxes, type Dims, MAX_RANK, UNKNOWN } from "../tensor/dims.ts";
import { numbersOf } from "../tensor/elements.ts";
import { Tensor } from "../tensor/tensor.ts";
import { Gather } from "./gather.ts";
import { Range } from "./generate.ts";
import { Equal, Less, Where } from "./logic.ts";
import { Reshape, Shape, Size } from "./shape.ts";

type Formula<Result> = (...dims: Dims[]) => Result;

/** A node that core evaluates while it plans. */
function planned(
  build: Builder,
  result: Operand,
  sources: readonly Value[],
  formula: Formula<Dims>,
) {
  const operator = defineOperator("Shape", {
    inputs: [variadic("shapes", ["int64"])],
    types: () => [result.type],
    shapes: () => [result.dims],
    evaluate(shapes) {
      const numbers = formula(...shapes.map(numbersOf));
      return [new Tensor(result.type, numbers, result.dims.length > 0 ? [numbers.length] : [])];
    },
  });
  const shapes = sources.map((source) => build.op(Shape, [source]));
  return build.op(operator, shapes);
}

/**
 * It is a constant if the sizes that it needs are known, so a formula must let `UNKNOWN` spread to
 * its result.
 */
function derive(
  build: Builder,
  result: Operand,
  sources: readonly Value[],
  formula: Formula<Dims>,
): Value {
  const shapes = sources.map(({ dims }) => dims);
  try {
    const early = shapes.includes(undefined) ? undefined : formula(...(shapes as Dims[]));
    if (early?.every(Number.isFinite)) {
      return build.constant(new Tensor(result.type, early, result.dims));
    }
  } catch (error) {
    // The node reports it, if a run gets that far.
    if (!(error instanceof OperandError)) throw error;
  }
  return planned(build, result, sources, formula);
}

/** An int64 vector that follows from the dims of `sources`. */
export function deriveSizes(
  build: Builder,
  length: number,
  sources: readonly Value[],
  formula: Formula<Dims>,
): Value {
  return derive(build, { type: "int64", dims: [length] }, sources, formula);
}

export function deriveScalar(
  build: Builder,
  type: DataType,
  sources: readonly Value[],
  formula: Formula<number>,
) {
  return derive(build, { type, dims: [] }, sources, (...dims) => [formula(...dims)]);
}

/** The int32 vector from 0 up to a count that follows from the dims of `sources`. */
export function deriveRange(
  build: Builder,
  sources: readonly Value[],
  formula: Formula<number>,
): Value {
  return rangeTo(build, deriveScalar(build, "int32", sources, formula));
}

export function rangeTo(build: Builder, count: Value): Value {
  return build.op(Range, [build.scalar(count, 0), count, build.scalar(count, 1)]);
}

/** Reshapes to a target in which 0 is a size, and which may still have a -1. */
export function reshapeTo(build: Builder, x: Value, target: Value): Value {
  return build.op(Reshape, [x, target], { allowzero: true });
}

/**
 * The shape of a node's first output. The node's shape rule computes it, and so goes on checking
 * the inputs of each run after the node has been expanded. Build it first, so that its messages
 * come before those of the other parts. `checkMore` is for what the expansion had to assume. The
 * rule does not see the optional inputs in `unruled`.
 */
export function ruledShape(
  build: Builder,
  node: Node,
  checkMore?: (dims: (Dims | undefined)[]) => void,
  unruled: readonly (Value | undefined)[] = [],
): Value {
  const { operator, attributes, outputs } = node;
  const inputs = ownInputs(node, node.inputs).map((input) =>
    unruled.includes(input) ? undefined : input,
  );
  const given = inputs.filter((input) => input !== undefined);
  const result: Operand = { type: "int64", dims: [outputs[0].dims?.length ?? UNKNOWN] };
  return planned(build, result, given, (...shapes) => {
    const operands = inputs.map(
      (input) => input && { type: input.type as DataType, dims: shapes.shift() as Dims },
    );
    try {
      const dims = operator.shapes?.(operands, attributes, node)[0] as Dims;
      checkMore?.(operands.map((operand) => operand?.dims));
      return dims;
    } catch (error) {
      throw blameNode(error, node, operands);
    }
  });
}

/**
 * Looks up `indices` in a range, which makes them int32, and makes a run fail unless they all lie
 * in it.
 */
export function withinRange(build: Builder, indices: Value, range: Value): Value {
  // Gather would count a negative index from the end.
  const isNegative = build.op(Less, [indices, build.scalar(indices, 0)]);
  return build.op(Gather, [
    range,
    build.op(Where, [isNegative, build.scalar(indices, -(2 ** 31)), indices]),
  ]);
}

/**
 * The axes of `x` from `first` on, counted so that `first` may be negative, and so that its rank
 * need not be known.
 */
export function axesFrom(build: Builder, x: Value, first: number): Value {
  // However far out of range the axis is, the list stays short, and its reader refuses it.
  if (first < 0) {
    return build.ints(allAxes(Math.min(-first, MAX_RANK)).map((index) => first + index));
  }
  const rank = build.op(Size, [build.op(Shape, [x])]);
  return build.op(Range, [build.scalar(rank, first), rank, build.scalar(rank, 1)]);
}

/**
 * Spreads int64 `indices`, which have size 1 on `axis`, over `size` places of it. It is true where
 * the place is the index.
 */
export function marksOf(build: Builder, indices: Value, size: Value, axis: number): Value {
  const result: Operand = { type: "int64", dims: [indices.dims?.length ?? UNKNOWN] };
  const along = planned(build, result, [indices], (dims) => dims.map(() => 1).with(axis, -1));
  return build.op(Equal, [indices, build.op(Reshape, [rangeTo(build, size), along])]);
}
