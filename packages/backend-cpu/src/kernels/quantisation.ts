import { type DataType, Tensor } from "@sardonyx/core";
import { DequantizeLinear, DynamicQuantizeLinear, QuantizeLinear } from "@sardonyx/core/operators";
import { cast, scaleGeometry } from "@sardonyx/core/plugin";
import { kernel } from "../kernel.ts";
import { floatsOf, newFloatTensor } from "../support/floats.ts";
import { dynamicRange, forEachScaled, quantise, valuesOf } from "../support/quantise.ts";

interface Granularity {
  readonly axis: number;
  readonly block_size: number;
}

const PER_TENSOR: Granularity = { axis: 0, block_size: 0 };

function divide(x: Tensor, scale: Tensor, granularity: Granularity, precision: DataType): Tensor {
  const [values, scales] = [x, scale].map((operand) => valuesOf(cast(operand, precision)));
  const [quotients, data] = newFloatTensor(precision === "float64" ? precision : "float32", x.dims);
  forEachScaled(scaleGeometry(x.dims, scale.dims, granularity), (index, at) => {
    data[index] = values[index] / scales[at];
  });
  return cast(quotients, precision);
}

function quantiseLinear(
  [x, scale, zero]: readonly [Tensor, Tensor, Tensor | undefined],
  attributes: Granularity & {
    output_dtype?: DataType | 0;
    precision?: DataType | 0;
    saturate?: boolean;
  },
): Tensor {
  const type = zero?.type ?? (attributes.output_dtype || "uint8");
  // float32 does not hold every int32.
  const precision = attributes.precision || (scale.type === "int32" ? "float64" : "float32");
  const quotients = valuesOf(divide(x, scale, attributes, precision));
  const zeros = zero && valuesOf(zero);
  const geometry = scaleGeometry(x.dims, scale.dims, attributes);
  return quantise({ type, dims: x.dims, saturate: attributes.saturate }, (result, shift) => {
    forEachScaled(geometry, (index, at) => {
      result[index] = shift(quotients[index], zeros?.[at] ?? 0);
    });
  });
}

export const quantisationKernels = [
  kernel(QuantizeLinear, (inputs, attributes) => [quantiseLinear(inputs, attributes)]),

  kernel(DequantizeLinear, ([x, scale, zero], attributes) => {
    const [values, scales, zeros] = [valuesOf(x), valuesOf(scale), zero && valuesOf(zero)];
    const [y, result] = newFloatTensor("float32", x.dims);
    forEachScaled(scaleGeometry(x.dims, scale.dims, attributes), (index, at) => {
      result[index] = Math.fround(values[index] - (zeros?.[at] ?? 0)) * scales[at];
    });
    return [cast(y, attributes.output_dtype || "float32")];
  }),

  kernel(DynamicQuantizeLinear, ([x]) => {
    const range = dynamicRange(floatsOf(x));
    const [scale, zero] = [
      new Tensor("float32", [range.scale], []),
      new Tensor("uint8", [range.zero], []),
    ];
    return [quantiseLinear([x, scale, zero], PER_TENSOR), scale, zero];
  }),
];
