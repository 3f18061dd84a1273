import {
  Abs,
  Add,
  Cast,
  Ceil,
  Cos,
  Div,
  Equal,
  Erf,
  Exp,
  Floor,
  Gelu,
  Greater,
  GreaterOrEqual,
  HardSigmoid,
  HardSwish,
  LeakyRelu,
  Less,
  LessOrEqual,
  Log,
  Max,
  Min,
  Mod,
  Mul,
  Neg,
  Pow,
  PRelu,
  Reciprocal,
  Relu,
  Round,
  Sigmoid,
  Sign,
  Sin,
  Softplus,
  Sqrt,
  Sub,
  Swish,
  Tanh,
  Where,
} from "@sardonyx/core/operators";
import { isFloat } from "@sardonyx/core/plugin";
import { EXACT } from "../../compare.ts";
import type { Family } from "../draft.ts";
import { drawBroadcastable, drawType } from "./operands.ts";

const BINARY = [Add, Sub, Mul, Div, Mod, Pow, Max, Min, PRelu];
const COMPARISONS = [Equal, Less, LessOrEqual, Greater, GreaterOrEqual];
const ROUNDINGS = [Abs, Neg, Floor, Ceil, Round, Sign];
const CURVES = [Sqrt, Reciprocal, Exp, Log, Erf, Sin, Cos, Tanh, Sigmoid, Softplus];
const ACTIVATIONS = [Relu, LeakyRelu, HardSigmoid, HardSwish, Swish, Gelu];

export const arithmetic: Family = (draft) => {
  const operator = draft.pick([...BINARY, ...BINARY, ...COMPARISONS]);
  const type = drawType(draft);
  const dims = draft.dims(0, 5);
  const a = draft.feed(operator === PRelu ? dims : drawBroadcastable(draft, dims), type);
  const b = draft.weight(drawBroadcastable(draft, dims), type);
  const attributes = operator === Mod ? { fmod: isFloat(type) || draft.chance() } : {};
  return [draft.op(operator, operator !== PRelu && draft.chance() ? [b, a] : [a, b], attributes)];
};

export const unaryMaths: Family = (draft) => {
  draft.tolerance = { absolute: 1e-6, relative: 1e-5 };
  const operator = draft.pick([...ROUNDINGS, ...CURVES, ...ACTIVATIONS]);
  const max = draft.pick([1, 0.01, 6, 80]);
  const x = draft.feed(draft.dims(0, 3), draft.chance(8) ? "float16" : "float32", {
    min: -max,
    max,
  });
  return [
    draft.op(operator, [x], operator === Gelu && draft.chance() ? { approximate: "tanh" } : {}),
  ];
};

export const casts: Family = (draft) => {
  draft.tolerance = EXACT;
  const [from, to] = draft.list(2, () => (draft.chance(8) ? "bool" : drawType(draft)));
  const max = draft.pick([2, 300, 1e10]);
  const x = draft.feed(draft.dims(0, 3), from, isFloat(from) ? { min: -max, max } : undefined);
  return [draft.op(Cast, [x], { to })];
};

export const where: Family = (draft) => {
  draft.tolerance = EXACT;
  const type = drawType(draft);
  const dims = draft.dims(0, 5);
  const [x, y] = draft.list(2, () => draft.weight(drawBroadcastable(draft, dims), type));
  return [draft.op(Where, [draft.feed(drawBroadcastable(draft, dims), "bool"), x, y])];
};
