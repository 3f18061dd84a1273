import {
  Abs,
  Add,
  Cast,
  Clip,
  Conv,
  Div,
  Erf,
  Gelu,
  HardSigmoid,
  HardSwish,
  LeakyRelu,
  MatMul,
  Mul,
  Neg,
  Relu,
  Sigmoid,
  Sub,
  Swish,
  Tanh,
  Transpose,
} from "@sardonyx/core/operators";
import { allAxes, type Dims } from "@sardonyx/core/plugin";
import type { Draft, DraftValue, Family } from "../draft.ts";
import { drawBroadcastable } from "./operands.ts";

type Link = (x: DraftValue) => DraftValue;

/** Their slopes are at most about 1, so rounding does not grow along a chain. */
const GENTLE = [
  Relu,
  Relu,
  Sigmoid,
  Tanh,
  Gelu,
  Swish,
  HardSwish,
  HardSigmoid,
  LeakyRelu,
  Erf,
  Abs,
  Neg,
];

function activate(draft: Draft, x: DraftValue): DraftValue {
  if (draft.chance(6)) return draft.op(Clip, [x, draft.scalar(-0.25), draft.scalar(0.5)]);
  if (draft.chance(8)) return draft.op(Mul, [x, draft.op(Sigmoid, [x])]);
  return draft.op(draft.pick(GENTLE), [x]);
}

function withScalar(draft: Draft, x: DraftValue): DraftValue {
  const scalar = draft.scalar(draft.pick([0.5, -1.5, 2]));
  if (draft.chance(4)) return draft.op(Div, [x, scalar]);
  return draft.op(draft.pick([Mul, Mul, Add, Sub]), draft.shuffle([x, scalar]));
}

/**
 * Applies links in turn. Now and then a value in the middle is an output too, or is read again at
 * the end.
 */
function chain(draft: Draft, first: DraftValue, links: readonly Link[]): DraftValue[] {
  const outputs: DraftValue[] = [];
  const readAgain: DraftValue[] = [];
  let value = first;
  for (const link of links) {
    if (draft.chance(4)) (draft.chance() ? outputs : readAgain).push(value);
    value = link(value);
  }
  return [...outputs, readAgain.reduce((sum, earlier) => draft.op(Add, [sum, earlier]), value)];
}

/**
 * Some of a bias, a residual and an activation. By default the bias has a value for each column.
 */
export function withEpilogue(
  draft: Draft,
  y: DraftValue,
  biasDims: Dims = y.dims.slice(-1),
): DraftValue[] {
  const links: Link[] = [
    (x) => draft.op(Add, draft.shuffle([x, draft.weight(biasDims)])),
    (x) =>
      draft.op(
        Add,
        draft.shuffle([x, draft.feed(draft.chance(4) ? drawBroadcastable(draft, y.dims) : y.dims)]),
      ),
    (x) => activate(draft, x),
    (x) => withScalar(draft, x),
  ];
  return chain(
    draft,
    y,
    links.filter(() => !draft.chance(3)),
  );
}

/** A product whose result has the dims of its input, and the dims of a bias for it. */
function drawProduct(draft: Draft): { x: DraftValue; product: Link; biasDims: number[] } {
  const channels = draft.int(1, 34);
  if (draft.chance()) {
    const x = draft.feed([...draft.list(draft.int(0, 1), () => 2), draft.size(1, 14), channels]);
    const product: Link = (input) =>
      draft.op(MatMul, [input, draft.filter([channels, channels], channels)]);
    return { x, product, biasDims: [channels] };
  }
  const x = draft.feed([draft.size(1, 2), channels, draft.size(1, 10), draft.size(1, 10)]);
  const product: Link = (input) => {
    const [size, group] = [draft.pick([1, 3]), draft.pick([1, 1, channels])];
    const w = draft.filter(
      [channels, channels / group, size, size],
      (channels / group) * size * size,
    );
    const bias = draft.chance() ? draft.weight([channels]) : undefined;
    return draft.op(Conv, [input, w, bias], { group, auto_pad: "SAME_UPPER" });
  };
  return { x, product, biasDims: [channels, 1, 1] };
}

/**
 * Conv or MatMul, and then what a backend may fold into its epilogue, in the usual order or in any.
 */
export const fusable: Family = (draft) => {
  // Some of these convolutions are for Winograd's algorithm.
  draft.tolerance = { absolute: 2e-4, relative: 2e-5 };
  const { x, product, biasDims } = drawProduct(draft);
  const residual = () => {
    if (draft.chance()) return draft.chance() ? x : product(x);
    return draft.feed(draft.chance(4) ? drawBroadcastable(draft, x.dims) : x.dims);
  };
  const epilogue: Link[] = [
    (y) => draft.op(Add, draft.shuffle([y, draft.weight(biasDims)])),
    (y) => draft.op(Add, draft.shuffle([y, residual()])),
    (y) => activate(draft, y),
    (y) => withScalar(draft, y),
  ];
  const block = () =>
    (draft.chance() ? draft.shuffle(epilogue) : epilogue).filter(() => !draft.chance(4));
  return chain(draft, product(x), draft.chance(3) ? [...block(), product, ...block()] : block());
};

const CAST_TYPES = [
  "bool",
  "int8",
  "uint8",
  "int16",
  "uint16",
  "int32",
  "uint32",
  "int64",
  "uint64",
  "float16",
  "bfloat16",
  "float64",
] as const;

/** A Cast to float32 that starts a chain, of a tensor that may not lie in row-major order. */
export const castChain: Family = (draft) => {
  const x = draft.feed(draft.dims(0, 4), draft.pick(CAST_TYPES));
  const moved = draft.chance(3)
    ? draft.op(Transpose, [x], { perm: draft.shuffle(allAxes(x.dims.length)) })
    : x;
  return withEpilogue(draft, draft.op(Cast, [moved], { to: "float32" }));
};

export const unaryChain: Family = (draft) => {
  const link: Link = (x) => (draft.chance(3) ? withScalar(draft, x) : activate(draft, x));
  const x = draft.feed(draft.dims(0, 4), "float32", { min: -3, max: 3 });
  return chain(
    draft,
    link(x),
    draft.list(draft.int(1, 5), () => link),
  );
};
