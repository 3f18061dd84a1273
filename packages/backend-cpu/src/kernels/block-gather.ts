import type { Tensor } from "@sardonyx/core";
import { blockGatherGeometry, GatherBlockQuantized } from "@sardonyx/core/extra-operators";
import {
  broadcastView,
  bytesOf,
  DATA_TYPES,
  denseView,
  fromElements,
  numbersOf,
  sizeOf,
  stridesOf,
} from "@sardonyx/core/plugin";
import { kernel } from "../kernel.ts";
import { floatsOf, newFloatTensor } from "../support/floats.ts";
import { fieldOf, valuesOf } from "../support/quantise.ts";

/**
 * A function from an index to the value of that element. It unpacks no more than is asked for:
 * tables are large.
 */
function elementReader(tensor: Tensor, bits: number): (index: number) => number {
  const codes = new Uint8Array(2 ** bits).map((_, code) => code);
  const values = valuesOf(fromElements(tensor.type, codes, [codes.length]));
  const bytes = bytesOf(tensor);
  const perByte = 8 / bits;
  return (index) => values[fieldOf(bytes, Math.floor(index / perByte), index % perByte, bits)];
}

export const blockGatherKernels = [
  kernel(GatherBlockQuantized, ([data, indices, scales, zeros], attributes, [dims]) => {
    const { gathered, quantised, perByte, table, block, ...shapes } = blockGatherGeometry(
      data,
      attributes,
    );
    const bits = DATA_TYPES[data.type].bits / perByte;
    const levelAt = elementReader(data, bits);
    const defaultZero = data.type === "uint8" ? 2 ** (bits - 1) : 0;
    const zeroAt = zeros ? elementReader(zeros, bits) : () => defaultZero;
    const scaleStrides = broadcastView(denseView(scales.dims), shapes.scales).strides;
    const zeroStrides = stridesOf(
      shapes.zeroPoints.with(-1, shapes.zeroPoints[table.length - 1] * perByte),
    );

    const dequantised = (index: number) => {
      let [scale, zero] = [0, 0];
      for (
        let axis = table.length - 1, rest = index;
        axis >= 0;
        rest = Math.floor(rest / table[axis--])
      ) {
        const place = Math.floor((rest % table[axis]) / (axis === quantised ? block : 1));
        scale += place * scaleStrides[axis];
        zero += place * zeroStrides[axis];
      }
      return (levelAt(index) - zeroAt(zero)) * floatsOf(scales)[scale];
    };

    const [y, result] = newFloatTensor(scales.type, dims);
    const [size, sliceSize] = [table[gathered], sizeOf(table, gathered + 1)];
    const picks = numbersOf(indices).map((index) => (index < 0 ? index + size : index));
    for (let slice = 0; slice * sliceSize < result.length; slice++) {
      const pick = picks[slice % picks.length];
      if (pick < 0 || pick >= size) continue;
      const start = (Math.floor(slice / picks.length) * size + pick) * sliceSize;
      for (let at = 0; at < sliceSize; at++) {
        result[slice * sliceSize + at] = dequantised(start + at);
      }
    }
    return [y];
  }),
];
