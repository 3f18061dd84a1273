import { type DataType, Tensor } from "@sardonyx/core";
import { cast, DATA_TYPES, type Dims, generate, isBigInteger, sizeOf } from "@sardonyx/core/plugin";

export interface Range {
  readonly min: number;
  readonly max: number;
}

/**
 * A linear congruential generator. Elements are not drawn from fast-check: shrinking thousands of
 * them finds nothing.
 */
function uniformSource(seed: number): () => number {
  let state = Math.imul(seed + 1, 0x9e3779b9);
  return () => {
    state = (Math.imul(state, 1664525) + 1013904223) | 0;
    return (state >>> 0) / 2 ** 32;
  };
}

/**
 * By default floats are from -1 to 1, and integers are a mix of small ones, which tie, and ones of
 * any size.
 */
export function randomTensor(type: DataType, dims: Dims, seed: number, range?: Range): Tensor {
  const uniform = uniformSource(seed);
  const { kind, bits } = DATA_TYPES[type];
  if (kind === "bool") return generate(type, dims, () => Math.round(uniform()));
  if (kind === "float") {
    const { min, max } = range ?? { min: -1, max: 1 };
    const floats = new Float32Array(sizeOf(dims));
    for (let index = 0; index < floats.length; index++) {
      floats[index] = min + (max - min) * uniform();
    }
    return cast(new Tensor("float32", floats, dims), type);
  }
  const whole = (min: number, max: number) => min + Math.floor((max - min + 1) * uniform());
  const word = () => whole(0, 2 ** 32 - 1);
  const anyBits = () => {
    const [high, low] = [word(), word()];
    return bits === 64
      ? BigInt.asIntN(64, (BigInt(high) << 32n) | BigInt(low))
      : (low << (32 - bits)) >> (32 - bits);
  };
  const next = () =>
    range ? whole(range.min, range.max) : uniform() < 0.7 ? whole(-4, 4) : anyBits();
  return generate(type, dims, isBigInteger(type) ? () => BigInt(next()) : next);
}
