import type { WindowAxis } from "@sardonyx/core/plugin";
import type { Uniforms } from "./uniforms.ts";

/**
 * What a convolution or a pooling tells its shader of each axis, as `u.input0`, `u.input1` and so
 * on.
 */
export function windowUniforms(
  window: readonly WindowAxis[],
  inputStrides: readonly number[],
): Uniforms {
  const entries = window.flatMap((axis, index) => {
    const fields = Object.entries({ ...axis, gap: inputStrides[index] });
    return fields.map(([name, value]) => [`${name}${index}`, value]);
  });
  return Object.fromEntries(entries.sort(([a], [b]) => (a < b ? -1 : 1)));
}
