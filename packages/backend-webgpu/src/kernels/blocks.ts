// Weights that are quantised in blocks. They stay packed as the model has them, and are scaled as
// they are read.

import type { DataType } from "@sardonyx/core";
import {
  blockGatherGeometry,
  counterAlong,
  ExpertMatMul,
  FLOAT,
  GatherBlockQuantized,
  typeSet,
} from "@sardonyx/core/internal";
import { MatMulNBits } from "@sardonyx/core/operators";
import {
  check,
  DATA_TYPES,
  denseView,
  describeInput,
  packedProductGeometry,
  type Strided,
} from "@sardonyx/core/plugin";
import { kernel } from "../kernel.ts";
import type { PlanBuilder } from "../plan/builder.ts";
import type { View } from "../plan/view.ts";
import { dense, reshape } from "../shaders/copy.ts";
import { map } from "../shaders/map.ts";
import { multiply, type Product } from "../shaders/product.ts";
import { call, four, repeat } from "../wgsl/types.ts";
import { sliceStarts, spreadIndices } from "./gather.ts";

/**
 * The terms that a thread of a narrow product takes at a time. They share a scale, and fill whole
 * words.
 */
const SPAN = 16;

/** Rows of weights, each for one column of a product. All the views are dense. */
interface Blocks {
  readonly bits: number;
  readonly blockSize: number;
  /** In each row: the levels, with any padding, and the blocks. */
  readonly length: number;
  readonly blocks: number;
  readonly levels: View;
  readonly scales?: View;
  /** Packed as the levels are, each row into whole bytes, or else floats. */
  readonly zeros?: View;
  /** The block of each term, if they do not come in order. */
  readonly groups?: View;
}

/** Bytes as the fields that they hold. */
function asFields(view: View, bits: number): View {
  return view.type === "uint8" ? { ...view, type: `uint${bits}` as DataType } : view;
}

/** Sums the span's terms before it scales them, and reads each word once. */
function spanOf({ bits }: Blocks): Product["span"] {
  const perWord = 32 / bits;
  const body = /* wgsl */ `let block = first / BLOCK_SIZE;
  let zeros = zerosOf(block);
  var sums = vec4f();
  for (var word = 0; word < ${SPAN / perWord}; word++) {
    let at = vec4u(weightRows() * (u.rowLength / ${perWord}) + first / ${perWord} + word);
    let words = vec4(${repeat(4, (lane) => `levels_word(at[${lane}]),`)});
    for (var field = 0; field < ${perWord}; field++) {
      let k = first + word * ${perWord} + field;
      if (k < u.depth) {
        sums += left(k).x * (vec4f(extractBits(words, u32(field) * ${bits}u, ${bits}u)) - zeros);
      }
    }
  }
  return sums * scalesOf(block);`;
  return { size: SPAN, body };
}

/**
 * The right side of a product. `firstRow` is the WGSL for the row of the weights that column 0
 * takes.
 */
function blockFactors(weights: Blocks, firstRow: string) {
  const { bits, blockSize, length, blocks, levels, scales, zeros, groups } = weights;
  const zeroLength = zeros?.type === "uint8" ? (Math.ceil((blocks * bits) / 8) * 8) / bits : blocks;
  const code = /* wgsl */ `
const BLOCK_SIZE = ${blockSize};
fn weightRows() -> vec4i { return ${firstRow} + columns; }
fn scalesOf(block: i32) -> vec4f {
  let at = weightRows() * u.blocks + block;
  return ${scales ? four("scales", "at") : "vec4f(1)"};
}
fn zerosOf(block: i32) -> vec4f {
  let at = weightRows() * u.zeroLength + block;
  return vec4f(${zeros ? four("zeros", "at") : 2 ** (bits - 1)});
}`;
  const namedBlock = /* wgsl */ `groups_at(k);
  if (block < 0 || block >= u.blocks) { reportFault(widen_i32(block), u.blocks); }`;
  const right = /* wgsl */ `let block = ${groups ? namedBlock : "k / BLOCK_SIZE;"}
  let at = weightRows() * u.rowLength + k;
  return (vec4f(${four("levels", "at")}) - zerosOf(block)) * scalesOf(block);`;
  return {
    code,
    right,
    reads: {
      levels: asFields(levels, bits),
      scales,
      zeros: zeros && asFields(zeros, bits),
      groups,
    },
    uniforms: { rowLength: length, blocks, zeroLength },
    span: groups || blockSize % SPAN > 0 ? undefined : spanOf(weights),
    check: groups && (() => check(false, `g_idx must be from 0 to ${blocks - 1}`)),
  } satisfies Partial<Product>;
}

function allDense(plan: PlanBuilder, views: readonly (View | undefined)[]): (View | undefined)[] {
  return views.map((view) => view && dense(plan, view));
}

const READ_ROWS = /* wgsl */ `let at = start.a + rows * u.rowStride + k * u.leftStride;
return ${four("a", "at")};`;

/** It multiplies in float32 at every `accuracy_level`. */
const blockProduct = kernel(MatMulNBits, {
  types: /* @__PURE__ */ typeSet(["float32", "uint8", "int32"]),
  takesEpilogue: ({ inputs: [, , , , groups] }) => !groups,
  emit(plan, [x, b, ...others], { attributes, epilogue }) {
    const { bits, block_size: blockSize } = attributes;
    const { rows, depth, columns, blocks, output } = packedProductGeometry(x.dims, attributes);
    const a = reshape(plan, x, [rows, depth]);
    const [scales, zeros, groups, bias] = allDense(plan, others);
    const weights = {
      bits,
      blockSize,
      length: blocks * blockSize,
      blocks,
      levels: dense(plan, b),
      scales,
      zeros,
      groups,
    };
    const factors = blockFactors(weights, "0");
    const product: Product = {
      ...factors,
      batch: { dims: [], operands: { a } },
      rows,
      depth,
      columns,
      reads: { a, bias, ...factors.reads },
      uniforms: { rowStride: a.strides[0], leftStride: a.strides[1], ...factors.uniforms },
      left: READ_ROWS,
      complete: bias && "sum + bias_at(column)",
    };
    return [multiply(plan, product, output, epilogue)];
  },
});

/** Each choice of each token is a product of one row, so only the chosen experts are read. */
const expertProduct = kernel(ExpertMatMul, {
  types: /* @__PURE__ */ typeSet(["float32", "uint8", "int64"]),
  takesEpilogue: () => true,
  emit(
    plan,
    [x, experts, w, ...others],
    { attributes: { bits, block_size }, shapes: [dims], epilogue },
  ) {
    const [tokens, choices, columns] = dims;
    const depth = x.dims[2];
    const levels = dense(plan, w);
    const [scales, zeros, bias] = allDense(plan, others);
    const blockSize = block_size || Math.max(depth, 1);
    const floats = {
      code: "",
      right: `let at = (firstRow + columns) * u.depth + k;\nreturn ${four("levels", "at")};`,
      reads: { levels },
      uniforms: {},
    };
    const factors = bits
      ? blockFactors(
          { bits, blockSize, length: depth, blocks: depth / blockSize, levels, scales, zeros },
          "firstRow",
        )
      : floats;
    const a = { strides: [x.strides[0], x.dims[1] === 1 ? 0 : x.strides[1]], offset: x.offset };
    const product: Product = {
      ...factors,
      batch: { dims: [tokens, choices], operands: { a, experts } },
      rows: 1,
      depth,
      columns,
      isNarrow: true,
      code: `var<private> firstRow: i32;${factors.code}`,
      reads: { a: x, experts, bias, ...factors.reads },
      uniforms: { rowStride: 0, leftStride: x.strides[2], ...factors.uniforms },
      open: "firstRow = i32(experts_at(start.experts).x) * u.columns;",
      left: READ_ROWS,
      complete: bias && "sum + bias_at(firstRow + column)",
    };
    return [multiply(plan, product, dims, epilogue)];
  },
});

const blockGather = kernel(GatherBlockQuantized, {
  types: /* @__PURE__ */ typeSet(["uint8", "int4", "uint4"]),
  typedInput: 0,
  declines: (node) =>
    FLOAT.has(node.inputs[2].type as DataType)
      ? undefined
      : `${describeInput(node, 2)}; webgpu has ${FLOAT.name}`,
  emit(plan, [data, indices, scales, zeros], { attributes, shapes: [dims] }) {
    const { gathered, quantised, perByte, table, block, zeroPoints } = blockGatherGeometry(
      data,
      attributes,
    );
    const bits = DATA_TYPES[data.type].bits / perByte;
    const [ofLevels, ofZeros] = [
      table,
      zeroPoints.with(-1, zeroPoints[table.length - 1] * perByte),
    ].map(denseView);
    const starts = (view: Strided) => sliceStarts(view, gathered, indices, dims);
    const blockStarts = (view: Strided) =>
      starts({ ...view, strides: view.strides.with(quantised, 0) });
    const pickStride = ({ strides }: Strided) => (gathered === quantised ? 0 : strides[gathered]);
    const zero = zeros
      ? "f32(zeros_at(zeroStart + entry * u.zeroStride + block * u.zeroBlockStride))"
      : `${data.type === "uint8" ? 2 ** (bits - 1) : 0}`;
    const body = /* wgsl */ `let index = ${call("widen", indices.type, "pick")};
let wide = select(index, add_i64(index, widen_i32(u.size)), isNegative_i64(index));
if (!less_u64(wide, widen_i32(u.size))) { return 0.0; }
let entry = i32(wide.x);
let block = ${gathered === quantised ? "entry" : "along"} / u.block;
let scale = scales_at(scaleStart + entry * u.scaleStride + block * u.scaleBlockStride);
return (f32(levels_at(levelStart + entry * u.levelStride)) - ${zero}) * scale;`;
    const result = map(plan, dims, {
      type: "float32",
      operands: {
        pick: spreadIndices(indices, table.length - gathered - 1),
        along: starts(counterAlong(table, quantised)),
        levelStart: starts(ofLevels),
        scaleStart: blockStarts(scales),
        zeroStart: blockStarts(ofZeros),
      },
      reads: {
        levels: asFields(dense(plan, data), bits),
        scales,
        zeros: zeros && asFields(dense(plan, zeros), bits),
      },
      uniforms: {
        size: table[gathered],
        block,
        levelStride: ofLevels.strides[gathered],
        scaleStride: pickStride(scales),
        zeroStride: pickStride(ofZeros),
        scaleBlockStride: scales.strides[quantised],
        zeroBlockStride: ofZeros.strides[quantised],
      },
      body,
    });
    return [result];
  },
});

export const blockKernels = [blockProduct, expertProduct, blockGather];
