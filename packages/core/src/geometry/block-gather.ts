import { check } from "../errors.ts";
import type { DataType } from "../tensor/data-types.ts";
import { type Dims, resolveAxis } from "../tensor/dims.ts";

interface BlockGatherAttributes {
  readonly gather_axis: number;
  readonly quantize_axis: number;
  readonly block_size: number;
  readonly bits: number;
}

/**
 * GatherBlockQuantized's table, which has several elements in each byte of its last axis if it is
 * uint8.
 */
export function blockGatherGeometry(
  data: { type: DataType; dims: Dims },
  attributes: BlockGatherAttributes,
) {
  const { bits, block_size } = attributes;
  const gathered = resolveAxis(attributes.gather_axis, data.dims.length);
  const quantised = resolveAxis(attributes.quantize_axis, data.dims.length);
  check([2, 4, 8].includes(bits), "bits must be 2, 4 or 8");
  check(block_size >= 0, "block_size must not be negative");
  const perByte = data.type === "uint8" ? 8 / bits : 1;
  const table = data.dims.with(-1, data.dims[data.dims.length - 1] * perByte);
  const block = block_size || Math.max(table[quantised], 1);
  const scales = table.with(quantised, Math.ceil(table[quantised] / block));
  const zeroPoints = scales.with(-1, Math.ceil(scales[scales.length - 1] / perByte));
  return { gathered, quantised, perByte, table, block, scales, zeroPoints };
}
