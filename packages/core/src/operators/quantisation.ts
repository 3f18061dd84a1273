import { check } from "../errors.ts";
import { convGeometry } from "../geometry/convolution.ts";
import { matMulGeometry } from "../geometry/matmul.ts";
import {
  matrixScaleDims,
  mayBeScalar,
  packedProductGeometry,
  scaleGeometry,
} from "../geometry/quantisation.ts";
import { type AttributeSpec, dataType, flag, int, ints, maybe } from "../graph/attributes.ts";
import { input, like, optional } from "../graph/inputs.ts";
import { defineOperator, type Operand } from "../graph/operator.ts";
import type { DataType } from "../tensor/data-types.ts";
import { type Dims, sizeOf } from "../tensor/dims.ts";
import { checkCount, checkShape, checkSupported } from "./operands.ts";
import { windowAttributes } from "./window-attributes.ts";

/** Its position among the inputs of QLinearMatMul and QLinearConv. */
const Y_ZERO_POINT = 7;
const REAL: readonly DataType[] = ["float32", "float16", "bfloat16"];
const BYTE: readonly DataType[] = ["int8", "uint8"];
const EIGHT_BITS: readonly DataType[] = [
  ...BYTE,
  "float8e4m3fn",
  "float8e4m3fnuz",
  "float8e5m2",
  "float8e5m2fnuz",
];
const QUANTISED: readonly DataType[] = [
  ...EIGHT_BITS,
  "int16",
  "uint16",
  "int32",
  "int4",
  "uint4",
  "float4e2m1",
  "int2",
  "uint2",
];

/** A data type, or 0 to leave the choice to the inputs. */
function typeAmong(types: readonly DataType[]): AttributeSpec<DataType | 0> {
  const parse = (given: unknown) =>
    given === 0 ? 0 : types.find((type) => type === dataType().parse(given));
  return { expected: `the code of one of ${types.join(", ")}`, parse, fallback: 0 };
}

const granularity = { axis: int(1), block_size: int(0) };

function scaledShape(
  [x, scale, zero]: readonly [Operand, Operand, Operand | undefined],
  attributes: { axis: number; block_size: number },
): Dims[] {
  scaleGeometry(x.dims, scale.dims, attributes);
  if (zero && !(mayBeScalar(scale.dims) && mayBeScalar(zero.dims))) {
    checkShape(zero, scale.dims, "the zero point");
  }
  return [x.dims];
}

/**
 * It divides in float32, as all arithmetic on 16-bit floats does, unless `precision` names another
 * type.
 */
export const QuantizeLinear = defineOperator("QuantizeLinear", {
  attributes: {
    ...granularity,
    output_dtype: typeAmong(QUANTISED),
    precision: typeAmong([...REAL, "float64"]),
    saturate: flag(true),
  },
  inputs: [
    input("x", [...REAL, "int32"]),
    input("y_scale", [...REAL, "int32", "float8e8m0"]),
    optional("y_zero_point", QUANTISED),
  ],
  types([, , zero], { output_dtype }) {
    check(
      !zero || !output_dtype || zero.type === output_dtype,
      "output_dtype must be the type of the zero point",
    );
    return [zero?.type ?? (output_dtype || "uint8")];
  },
  shapes: scaledShape,
});

export const DequantizeLinear = defineOperator("DequantizeLinear", {
  attributes: { ...granularity, output_dtype: typeAmong(REAL) },
  inputs: [
    input("x", QUANTISED),
    input("x_scale", [...REAL, "float8e8m0"]),
    optional("x_zero_point", like("x")),
  ],
  types: ([, { type }], { output_dtype }) => [
    output_dtype || (type === "float8e8m0" ? "float32" : type),
  ],
  shapes: scaledShape,
});

export const DynamicQuantizeLinear = defineOperator("DynamicQuantizeLinear", {
  mixesRows: true,
  inputs: [input("x", ["float32"])],
  outputs: 3,
  types: () => ["uint8", "float32", "uint8"],
  shapes: ([x]) => [x.dims, [], []],
});

/** An operand, and then its scale and zero point as far as it has them. */
type Quantised = readonly [Operand, ...(Operand | undefined)[]];

function productShape([a, ...ofRows]: Quantised, [b, ...ofColumns]: Quantised): Dims {
  const geometry = matMulGeometry(a.dims, b.dims);
  for (const scale of ofRows) if (scale) matrixScaleDims(geometry.a, scale.dims, "rows");
  for (const scale of ofColumns) if (scale) matrixScaleDims(geometry.b, scale.dims, "columns");
  return geometry.output;
}

export const MatMulInteger = defineOperator("MatMulInteger", {
  inputs: [
    input("A", BYTE),
    input("B", BYTE),
    optional("a_zero_point", like("A")),
    optional("b_zero_point", like("B")),
  ],
  types: () => ["int32"],
  shapes: ([a, b, aZero, bZero]) => [productShape([a, aZero], [b, bZero])],
});

export const QLinearMatMul = defineOperator("QLinearMatMul", {
  inputs: [
    input("a", EIGHT_BITS),
    input("a_scale", REAL),
    input("a_zero_point", like("a")),
    input("b", EIGHT_BITS),
    input("b_scale", like("a_scale")),
    input("b_zero_point", like("b")),
    input("y_scale", like("a_scale")),
    input("y_zero_point", EIGHT_BITS),
  ],
  types: (inputs) => [inputs[Y_ZERO_POINT].type],
  shapes([a, aScale, aZero, b, bScale, bZero, yScale, yZero]) {
    const { batch, rows, columns } = matMulGeometry(a.dims, b.dims);
    for (const { dims } of [yScale, yZero]) {
      matrixScaleDims([...batch, rows, columns], dims, "rows");
    }
    return [productShape([a, aScale, aZero], [b, bScale, bZero])];
  },
});

const convAttributes = { ...windowAttributes, group: int(1), kernel_shape: maybe(ints()) };

function checkConvScales(
  single: readonly (Operand | undefined)[],
  [w, ...ofFilters]: Quantised,
): void {
  for (const scale of single) checkCount(scale, 1, "a scale or zero point of x or y");
  for (const scale of ofFilters) {
    if (scale && !mayBeScalar(scale.dims)) {
      checkShape(scale, [w.dims[0]], "a scale or zero point of w");
    }
  }
}

export const ConvInteger = defineOperator("ConvInteger", {
  attributes: convAttributes,
  inputs: [
    input("x", BYTE),
    input("w", BYTE),
    optional("x_zero_point", like("x")),
    optional("w_zero_point", like("w")),
  ],
  types: () => ["int32"],
  shapes([x, w, xZero, wZero], attributes) {
    checkConvScales([xZero], [w, wZero]);
    return [convGeometry(x.dims, w.dims, attributes).output];
  },
});

export const QLinearConv = defineOperator("QLinearConv", {
  attributes: convAttributes,
  inputs: [
    input("x", BYTE),
    input("x_scale", ["float32"]),
    input("x_zero_point", like("x")),
    input("w", BYTE),
    input("w_scale", ["float32"]),
    input("w_zero_point", like("w")),
    input("y_scale", ["float32"]),
    input("y_zero_point", BYTE),
    optional("B", ["int32"]),
  ],
  types: (inputs) => [inputs[Y_ZERO_POINT].type],
  shapes([x, xScale, xZero, w, wScale, wZero, yScale, yZero, bias], attributes) {
    checkConvScales([xScale, xZero, yScale, yZero], [w, wScale, wZero]);
    checkShape(bias, [w.dims[0]], "the bias");
    return [convGeometry(x.dims, w.dims, attributes).output];
  },
});

/** `accuracy_level` only permits coarser arithmetic, so it is ignored. */
export const MatMulNBits = defineOperator("MatMulNBits", {
  domain: "com.microsoft",
  attributes: {
    K: int(),
    N: int(),
    bits: int(4),
    block_size: int(),
    accuracy_level: int(0),
    weight_prepacked: int(0),
  },
  inputs: [
    input("A", REAL),
    input("B", ["uint8"]),
    input("scales", like("A")),
    optional("zero_points", ["uint8", ...REAL]),
    optional("g_idx", ["int32"]),
    optional("bias", like("A")),
  ],
  shapes([a, b, scales, zeros, groups, bias], attributes, node) {
    checkSupported(node, !attributes.weight_prepacked, "weight_prepacked");
    const { depth, columns, blocks, weightBytes, zeroPointBytes, output } = packedProductGeometry(
      a.dims,
      attributes,
    );
    checkCount(b, columns * weightBytes, "B");
    checkCount(scales, columns * blocks, "scales");
    checkCount(zeros, columns * (zeros?.type === "uint8" ? zeroPointBytes : blocks), "zero_points");
    check(
      !(groups && sizeOf(groups.dims) < depth),
      "g_idx must name a block for each of the K rows",
    );
    checkCount(bias, columns, "bias");
    return [output];
  },
});
