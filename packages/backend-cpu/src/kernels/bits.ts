import { BitCast } from "@sardonyx/core/extra-operators";
import { BitShift, BitwiseAnd, BitwiseNot, BitwiseOr, BitwiseXor } from "@sardonyx/core/operators";
import {
  bytesOf,
  DATA_TYPES,
  fromBytes,
  isBigInteger,
  mapElements,
  zipElements,
} from "@sardonyx/core/plugin";
import { type Kernel, kernel } from "../kernel.ts";

/** JavaScript's bitwise operators take two bigints as they take two numbers. */
function bitwise(operator: typeof BitwiseAnd, combine: (a: number, b: number) => number): Kernel {
  return kernel(operator, ([a, b]) => [zipElements(a, b, a.type, combine)]);
}

export const bitsKernels = [
  bitwise(BitwiseAnd, (a, b) => a & b),
  bitwise(BitwiseOr, (a, b) => a | b),
  bitwise(BitwiseXor, (a, b) => a ^ b),
  kernel(BitwiseNot, ([x]) => [mapElements(x, x.type, (value: number | bigint) => ~value)]),

  kernel(BitShift, ([x, y], { direction }) => {
    const { bits } = DATA_TYPES[x.type];
    const isLeft = direction === "LEFT";
    if (isBigInteger(x.type)) {
      return [
        zipElements<bigint>(x, y, x.type, (a, by) =>
          by >= bits ? 0n : isLeft ? a << by : a >> by,
        ),
      ];
    }
    return [
      zipElements<number>(x, y, x.type, (a, by) => (by >= bits ? 0 : isLeft ? a << by : a >>> by)),
    ];
  }),

  kernel(BitCast, ([x], { to }) => [fromBytes(to, bytesOf(x), x.dims)]),
];
