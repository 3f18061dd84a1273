import { check } from "../../errors.ts";
import { blockGatherGeometry } from "../../geometry/block-gather.ts";
import { checkBroadcastsTo } from "../../geometry/broadcast.ts";
import { matMulGeometry } from "../../geometry/matmul.ts";
import { flag, int } from "../../graph/attributes.ts";
import type { Builder } from "../../graph/builder.ts";
import { FLOAT, INDEX, input, like, optional } from "../../graph/inputs.ts";
import { defineOperator, type Operand } from "../../graph/operator.ts";
import type { Value } from "../../graph/typed-graph.ts";
import type { DataType } from "../../tensor/data-types.ts";
import { Tensor } from "../../tensor/tensor.ts";
import { Mul, Sub } from "../arithmetic.ts";
import { plus, reshape } from "../attention-parts.ts";
import { Cast } from "../cast.ts";
import { reshapeTo, ruledShape } from "../derive.ts";
import { Gather } from "../gather.ts";
import { MatMul } from "../matmul.ts";
import { Pad, Slice, Transpose } from "../movement.ts";
import { checkCount, checkShape } from "../operands.ts";
import {
  DequantizeLinear,
  DynamicQuantizeLinear,
  MatMulInteger,
  QuantizeLinear,
} from "../quantisation.ts";
import { LSTM, RoundingLSTM } from "../recurrent.ts";
import { alias, BYTE, domain } from "./parts.ts";

export const MicrosoftQuantizeLinear = alias(QuantizeLinear);
export const MicrosoftDequantizeLinear = alias(DequantizeLinear);

export const MatMulIntegerToFloat = defineOperator("MatMulIntegerToFloat", {
  domain,
  inputs: [
    input("A", BYTE),
    input("B", BYTE),
    input("a_scale", FLOAT),
    input("b_scale", like("a_scale")),
    optional("a_zero_point", like("A")),
    optional("b_zero_point", like("B")),
    optional("bias", like("a_scale")),
  ],
  types: ([, , scale]) => [scale.type],
  shapes: ([a, b]) => [matMulGeometry(a.dims, b.dims).output],
  expand(build, [a, b, aScale, bScale, aZero, bZero, bias], _, node) {
    const shape = ruledShape(build, node);
    const sums = build.op(Cast, [build.op(MatMulInteger, [a, b, aZero, bZero])], {
      to: aScale.type,
    });
    return [
      reshapeTo(
        build,
        plus(build, build.op(Mul, [sums, build.op(Mul, [aScale, bScale])]), bias),
        shape,
      ),
    ];
  },
});

export const DynamicQuantizeMatMul = defineOperator("DynamicQuantizeMatMul", {
  mixesRows: true,
  domain,
  inputs: [
    input("A", ["float32"]),
    input("B", BYTE),
    input("b_scale", like("A")),
    optional("b_zero_point", like("B")),
    optional("bias", like("A")),
  ],
  shapes: ([a, b]) => [matMulGeometry(a.dims, b.dims).output],
  expand(build, [x, b, bScale, bZero, bias]) {
    const [a, aScale, aZero] = build.ops(DynamicQuantizeLinear, [x], {}, 3);
    return [build.op(MatMulIntegerToFloat, [a, b, aScale, bScale, aZero, bZero, bias])];
  },
});

/**
 * Checks the weights `[directions, depth, gates]`, with a scale for each direction or for each of
 * its gates.
 */
function checkGateScales({ dims }: Operand, scale: Operand, zero: Operand): void {
  check(dims.length === 3, "W and R must have rank 3");
  for (const operand of [scale, zero]) {
    checkShape(
      operand,
      scale.dims.length === 1 ? [dims[0]] : [dims[0], dims[2]],
      "a scale or zero point",
    );
  }
}

/** As float32 in LSTM's layout, `[directions, gates, depth]`. */
function dequantiseGates(build: Builder, levels: Value, scale: Value, zero: Value): Value {
  const toFloat = (value: Value) => build.op(Cast, [value], { to: "float32" });
  const byGate = (value: Value) => reshape(build, value, [0, -1, 1]);
  const centred = build.op(Sub, [
    toFloat(build.op(Transpose, [levels], { perm: [0, 2, 1] })),
    byGate(toFloat(zero)),
  ]);
  return build.op(Mul, [centred, byGate(scale)]);
}

const { layout: _, ...quantisedLstmAttributes } = LSTM.attributes;

/** It rounds the input and the states where onnxruntime does, and then multiplies in float32. */
export const DynamicQuantizeLSTM = defineOperator("DynamicQuantizeLSTM", {
  mixesRows: true,
  domain,
  attributes: quantisedLstmAttributes,
  inputs: [
    input("X", ["float32"]),
    input("W", BYTE),
    input("R", like("W")),
    optional("B", like("X")),
    optional("sequence_lens", ["int32"]),
    optional("initial_h", like("X")),
    optional("initial_c", like("X")),
    optional("P", like("X")),
    input("W_scale", like("X")),
    input("W_zero_point", like("W")),
    input("R_scale", like("X")),
    input("R_zero_point", like("W")),
  ],
  outputs: 3,
  isAlwaysExpanded: true,
  shapes(
    [x, w, r, bias, lengths, hidden, cell, peepholes, wScale, wZero, rScale, rZero],
    attributes,
    node,
  ) {
    checkGateScales(w, wScale, wZero);
    checkGateScales(r, rScale, rZero);
    const weights = [w, r].map(
      ({ dims }): Operand => ({ type: "float32", dims: [dims[0], dims[2], dims[1]] }),
    );
    const inputs = [x, ...weights, bias, lengths, hidden, cell, peepholes];
    return LSTM.shapes?.(inputs, { ...attributes, layout: false }, node) ?? [];
  },
  expand(
    build,
    [x, w, r, bias, lengths, hidden, cell, peepholes, wScale, wZero, rScale, rZero],
    attributes,
  ) {
    const rounded = build.op(DequantizeLinear, build.ops(DynamicQuantizeLinear, [x], {}, 3));
    const weights = [
      dequantiseGates(build, w, wScale, wZero),
      dequantiseGates(build, r, rScale, rZero),
    ];
    return [
      ...build.ops(
        RoundingLSTM,
        [rounded, ...weights, bias, lengths, hidden, cell, peepholes],
        attributes,
        3,
      ),
    ];
  },
});

/** An index that is out of range gives zeros, as its schema says. */
export const GatherBlockQuantized = defineOperator("GatherBlockQuantized", {
  domain,
  attributes: { gather_axis: int(0), quantize_axis: int(1), block_size: int(128), bits: int(4) },
  inputs: [
    input("data", [
      "uint8",
      "int4",
      "uint4",
      "float4e2m1",
      "float8e4m3fn",
      "float8e4m3fnuz",
      "float8e5m2",
      "float8e5m2fnuz",
    ]),
    input("indices", INDEX),
    input("scales", ["float32", "float16", "bfloat16"]),
    optional("zero_points", like("data")),
  ],
  types: ([, , scales]) => [scales.type],
  shapes([data, indices, scales, zeros], attributes) {
    const geometry = blockGatherGeometry(data, attributes);
    if (data.type.startsWith("float")) {
      check(!zeros, "floats take no zero points");
      checkBroadcastsTo(scales.dims, geometry.scales, "scales");
    } else {
      checkShape(scales, geometry.scales, "scales");
      checkShape(zeros, geometry.zeroPoints, "zero_points");
    }
    return [geometry.table.toSpliced(geometry.gathered, 1, ...indices.dims)];
  },
});

const FP4_MAGNITUDES = [0, 1 / 192, 2 / 3, 1, 1 / 3, 1 / 2, 1 / 6, 1 / 4];

/**
 * What bitsandbytes' 4-bit codes stand for, by `quant_type`: FP4, and then the NormalFloat of the
 * QLoRA paper.
 */
const CODE_BOOKS = [
  [...FP4_MAGNITUDES, ...FP4_MAGNITUDES.map((magnitude) => -magnitude)],
  [
    -1, -0.6961928, -0.52507305, -0.39491749, -0.28444138, -0.18477343, -0.091050036, 0, 0.0795803,
    0.1609302, 0.2461123, 0.33791524, 0.44070983, 0.562617, 0.72295684, 1,
  ],
];

/** Constant weights are decoded once, to float32. */
export const MatMulBnb4 = defineOperator("MatMulBnb4", {
  domain,
  attributes: {
    K: int(),
    N: int(),
    block_size: int(),
    quant_type: int(),
    transB: flag(true),
    training_mode: flag(false),
  },
  inputs: [input("A", FLOAT), input("B", ["uint8"]), input("absmax", like("A"))],
  types([a], { K, N, block_size, quant_type }) {
    check(quant_type === 0 || quant_type === 1, "quant_type must be 0 or 1");
    check(
      K >= 0 && N >= 0 && block_size >= 16 && block_size % 2 === 0,
      "K, N or block_size is not a valid size",
    );
    return [a.type];
  },
  shapes([a, b, scales], { K, N, block_size, transB }) {
    checkCount(b, Math.ceil((N * K) / 2), "B");
    checkCount(scales, Math.ceil((N * K) / block_size), "absmax");
    return [matMulGeometry(a.dims, transB ? [K, N] : [N, K]).output];
  },
  expand(build, [a, b, scales], { K, N, block_size, quant_type, transB }, node) {
    const shape = ruledShape(build, node);
    const codes = CODE_BOOKS[quant_type];
    // The first code of a byte is in its high bits.
    const byByte = codes.flatMap((high) => codes.flatMap((low) => [high, low]));
    const table = build.constant(new Tensor(a.type as DataType, byByte, [256, 2]));
    const missing = (Math.ceil((N * K) / block_size) * block_size) / 2 - Math.ceil((N * K) / 2);
    const bytes = build.op(Pad, [reshape(build, b, [-1]), build.ints([0, missing])]);
    const levels = reshape(
      build,
      build.op(Gather, [table, build.op(Cast, [bytes], { to: "int32" })]),
      [-1, block_size],
    );
    const padded = reshape(build, build.op(Mul, [levels, reshape(build, scales, [-1, 1])]), [-1]);
    const weights = reshapeTo(
      build,
      build.op(Slice, [padded, build.ints([0]), build.ints([N * K])]),
      build.ints([N, K]),
    );
    return [
      reshapeTo(
        build,
        build.op(MatMul, [a, transB ? build.op(Transpose, [weights]) : weights]),
        shape,
      ),
    ];
  },
});
