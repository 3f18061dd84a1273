// What the expansions of onnxruntime's operators share.

import { check } from "../../errors.ts";
import type { Builder } from "../../graph/builder.ts";
import type { Operand, Operator } from "../../graph/operator.ts";
import type { Value } from "../../graph/typed-graph.ts";
import type { DataType } from "../../tensor/data-types.ts";
import { allAxes, type Dims, UNKNOWN } from "../../tensor/dims.ts";
import { plus } from "../attention-parts.ts";
import { Cast } from "../cast.ts";
import { deriveRange, deriveSizes } from "../derive.ts";
import { Equal } from "../logic.ts";
import { Expand, Transpose } from "../movement.ts";
import { checkShape } from "../operands.ts";
import { ReduceSum } from "../reduce.ts";

export const domain = "com.microsoft";
export const BYTE: readonly DataType[] = ["int8", "uint8"];
/** The floats that are all float32 once they are widened, so that an expansion may mix them. */
export const WIDENED: readonly DataType[] = ["float32", "float16", "bfloat16"];

/** The rules of an operator that is nothing but its expansion. */
export const expanded = { domain, isAlwaysExpanded: true } as const;

/** Another name for an operator, by default its own name in onnxruntime's domain. */
export function alias(original: Operator, name = original.name): Operator {
  return {
    ...original,
    ...expanded,
    name,
    expand: (build, inputs, attributes) => [build.op(original, inputs, attributes)],
  };
}

export function toChannelsFirst(build: Builder, image: Value, rank: number): Value {
  return build.op(Transpose, [image], { perm: [0, rank - 1, ...allAxes(rank - 1).slice(1)] });
}

export function toChannelsLast(build: Builder, image: Value, rank: number): Value {
  return build.op(Transpose, [image], { perm: [0, ...allAxes(rank).slice(2), 1] });
}

/** The dims of the result of BERT's first layer, and of its counts of words. */
export function embeddedDims(inputs: readonly (Operand | undefined)[]): Dims[] {
  const [ids, segmentIds, words, positions, segments, gamma, beta, mask] = inputs;
  const { dims } = ids as Operand;
  check(dims.length === 2, "input_ids must have 2 axes");
  const width = (words as Operand).dims[1];
  for (const table of [words, positions, segments]) {
    checkShape(table, [UNKNOWN, width], "each embedding");
  }
  for (const vector of [gamma, beta]) checkShape(vector, [width], "gamma and beta");
  for (const perToken of [segmentIds, mask]) checkShape(perToken, dims, "segment_ids and mask");
  return [[...dims, width], [dims[0]]];
}

type Embedding = "words" | "positions" | "segments";

/** The sum that BERT's first layer normalises. `lookUp` gives the rows of a table. */
export function sumOfEmbeddings(
  build: Builder,
  ids: { readonly words: Value; readonly positions?: Value; readonly segments?: Value },
  lookUp: (table: Embedding, rows: Value) => Value,
): Value {
  const positions = ids.positions ?? deriveRange(build, [ids.words], (dims) => dims[1]);
  const placed = plus(build, lookUp("words", ids.words), lookUp("positions", positions));
  return plus(build, placed, ids.segments && lookUp("segments", ids.segments));
}

/** The number of ones in each row of a mask. Without a mask, it is 0. */
export function countWords(build: Builder, ids: Value, mask: Value | undefined): Value {
  if (!mask) {
    return build.op(Expand, [
      build.scalar(ids, 0),
      deriveSizes(build, 1, [ids], (dims) => [dims[0]]),
    ]);
  }
  const isWord = build.op(Cast, [build.op(Equal, [mask, build.scalar(mask, 1)])], { to: "int32" });
  return build.op(ReduceSum, [isWord, build.ints([1])], { keepdims: false });
}
