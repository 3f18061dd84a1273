// The one shader behind MatMul and the convolutions. An invocation computes four columns of four
// rows, and writes each row to a layer of its own, so eight fetches feed 64 multiplications. Its
// loops test at the bottom, since a software renderer runs a body once more after a test at the top
// has failed.
import { reshapeView } from "@sardonyx/core/internal";
import {
  allAxes,
  broadcastView,
  type Dims,
  type Strided,
  sizeOf,
  type WindowAxis,
} from "@sardonyx/core/plugin";
import type { Uniforms } from "../gl/programs.ts";
import { LAYERS } from "../gl/texture.ts";
import { int, toBits } from "../glsl/types.ts";
import type { PlanBuilder } from "../plan/builder.ts";
import type { Storage, View } from "../plan/view.ts";
import { reshape } from "./copy.ts";
import { declareFormula, type Formula, keyOf, readOperands, viewsOf } from "./formula.ts";
import { shaderSource } from "./source.ts";
import { component, declareWalk, eachSet, findPlaces, LANES, walkInRows } from "./walk.ts";
import { perWindowAxis, windowCounters, windowTurns, windowUniforms } from "./window.ts";

interface ProductWindow {
  readonly axes: readonly WindowAxis[];
  /** As in ConvTranspose. */
  readonly isTransposed: boolean;
  /** Of `a`, along the window's axes. */
  readonly strides: readonly number[];
  /** Of `b`, from one tap to the next. */
  readonly tapStride: number;
}

interface Depth {
  readonly size: number;
  /** Of `b`. */
  readonly stride: number;
  /** In every plan the size is a multiple of four, and not 0. */
  readonly isInFours: boolean;
}

/** `declared` is the size as far as the model tells it. */
export function depthOf(size: number, stride: number, declared = Number.NaN): Depth {
  return { size, stride, isInFours: declared > 0 && declared % 4 === 0 };
}

export interface Product {
  /**
   * The dims of the result, perhaps with axes split or added. A window slides over the last ones.
   */
  readonly dims: Dims;
  readonly columnAxis: number;
  /**
   * For each result, where the first of its factors lie. `a` is aligned along the depth, and `b`
   * along the columns.
   */
  readonly a: View;
  readonly b: View;
  /** Without it, each column has a value of `a` to itself, as in a depthwise Conv. */
  readonly depth?: Depth;
  readonly window?: ProductWindow;
  /** Aligned along the columns. */
  readonly bias?: View;
}

/**
 * What follows a product in the same draw: a formula that also reads `value`. Its result has one
 * word.
 */
export type Epilogue = Formula;

export const NO_EPILOGUE: Epilogue = { type: "float32", operands: {}, body: "return value;" };

const ROWS = allAxes(LAYERS);

function eachRow(line: (row: number) => string): string {
  return ROWS.map(line).join("\n");
}

/** Sets `part0` to `part3`, from the four texels `a` and the texel `b`. */
function multiplication({ depth }: Product): string {
  const a = (row: number) => `a.${LANES[row]}`;
  if (!depth) {
    return `vec4 factors = B(b);\n${eachRow((row) => `vec4 part${row} = factors * A(${a(row)});`)}`;
  }
  // What lies beyond the depth may be NaN, so it is left out on both sides.
  const lineOfB = (lane: string) =>
    depth.isInFours ? `B(lines.${lane})` : `isWithin.${lane} ? B(lines.${lane}) : vec4(0)`;
  const fourOfA = (texel: string) =>
    depth.isInFours ? `A(${texel})` : `mix(vec4(0), A(${texel}), isWithin)`;
  return /* glsl */ `
${eachRow((row) => `vec4 part${row} = vec4(0);`)}
ivec4 lines = b + ivec4(0, 1, 2, 3) * depthStride;
int k = 0;
do {
  bvec4 isWithin = lessThan(4 * k + ivec4(0, 1, 2, 3), ivec4(depth));
  mat4 factors = mat4(${LANES.map(lineOfB)});
  ${eachRow((row) => `part${row} += factors * ${fourOfA(`${a(row)} + k`)};`)}
  lines += 4 * depthStride;
} while (4 * ++k < depth);`;
}

/** Declares `follow`, which moves the taps of the four rows along one axis of the window. */
function declareTaps({ isTransposed }: ProductWindow): string {
  const findPositions = isTransposed
    ? `ivec4 spread = corners - reach;
  ivec4 positions = max(spread, 0) / stride;
  hits &= ivec4(equal(positions * stride, spread));`
    : "ivec4 positions = corners + reach;";
  return /* glsl */ `
uniform ivec3 kernel, dilation, windowStride, inputSize, inputStride;
uniform int tapStride;
// For each row, "texels" has a texel of the input, and "hits" has 1 unless the tap misses the
// input.
void follow(
  inout ivec4 texels, inout ivec4 hits, ivec4 corners, int reach, int stride, int size, int gap
) {
  ${findPositions}
  texels += positions * gap;
  hits &= ivec4(lessThan(uvec4(positions), uvec4(size)));
}`;
}

/**
 * Sets `sum0` to `sum3`. `inRows` gives the GLSL for an operand's address in each row, as an ivec4.
 */
function summation(product: Product, inRows: (name: string) => string): string {
  if (!product.window) {
    return /* glsl */ `
ivec4 a = ${inRows("a")} >> 2;
${multiplication(product)}
${eachRow((row) => `vec4 sum${row} = part${row};`)}`;
  }
  const loops = ["x", "y", "z"].map((axis, level) => {
    const sizes = `windowStride.${axis}, inputSize.${axis}, inputStride.${axis}`;
    const geometry = `tap${level} * dilation.${axis}, ${sizes}`;
    return /* glsl */ `
int tap${level} = 0;
do {
  ivec4 texels${level + 1} = texels${level}, hits${level + 1} = hits${level};
  follow(texels${level + 1}, hits${level + 1}, ${inRows(`corner${level}`)}, ${geometry});`;
  });
  return /* glsl */ `
${eachRow((row) => `vec4 sum${row} = vec4(0);`)}
ivec4 texels0 = ${inRows("a")} >> 2, hits0 = ivec4(1);${loops.join("")}
  ${product.window.isTransposed ? "if (hits3 != ivec4(0))" : ""} {
    ivec4 a = texels3;
    ${multiplication(product)}
    ${eachRow((row) => `sum${row} += mix(vec4(0), part${row}, bvec4(hits3.${LANES[row]}));`)}
  }
  b += tapStride;
} while (++tap2 < kernel.z);
} while (++tap1 < kernel.y);
} while (++tap0 < kernel.x);`;
}

function texturesOf({ a, b, bias }: Product, epilogue: Epilogue): Record<string, View> {
  return { a, b, ...(bias && { bias }), ...viewsOf(epilogue) };
}

/** `names` are those of the walk's operands. */
function productSource(product: Product, epilogue: Epilogue, names: readonly string[]): string {
  const at = (name: string, row = 0) => component(`place${row}_at`, names.indexOf(name));
  const inRows = (name: string) => `ivec4(${ROWS.map((row) => at(name, row))})`;
  const placeOf = (row: number) => eachSet(names.length, (set) => `place${row}_at${set}`, ", ");
  const numbers = ROWS.map((row) => `ownTexel() + ${row} * target.z`);
  const { fetches, argumentsOf } = readOperands(epilogue);
  const results = LANES.map((lane, index) => `compute(${[`sum.${lane}`, ...argumentsOf(index)]})`);
  return shaderSource(
    texturesOf(product, epilogue),
    declareWalk(names.length),
    declareFormula(epilogue, ["float value"]),
    product.window ? declareTaps(product.window) : "",
    /* glsl */ `
uniform int depth, depthStride;
layout(location = 0) out uvec4 results[${LAYERS}];

vec4 A(int texel) { return uintBitsToFloat(a_texel(texel)); }
vec4 B(int texel) { return uintBitsToFloat(b_texel(texel)); }

uvec4 finish(vec4 sum, ${eachSet(names.length, (set) => `ivec4 at${set}`, ", ")}) {
  ${fetches}
  return uvec4(${results.map((result) => toBits(epilogue.type, result))});
}

void shade() {
  ${findPlaces(names.length, numbers)}
  int b = ${at("b")} >> 2;
  ${summation(product, inRows)}
  vec4 shift = ${product.bias ? `uintBitsToFloat(bias_texel(${at("bias")} >> 2))` : "vec4(0)"};
  ${eachRow((row) => `results[${row}] = finish(sum${row} + shift, ${placeOf(row)});`)}
}`,
  );
}

function uniformsOf({ depth, window }: Product): Uniforms {
  const ofDepth = depth && { depth: int(depth.size), depthStride: int(depth.stride / 4) };
  const ofWindow = window && {
    ...windowUniforms(window.axes),
    inputStride: perWindowAxis(
      window.strides.map((stride) => stride / 4),
      0,
    ),
    tapStride: int(window.tapStride / 4),
  };
  return { ...ofDepth, ...ofWindow };
}

/**
 * Draws a product and its epilogue. The result, and what the epilogue's operands broadcast to, is
 * `outputDims`.
 */
export function drawProduct(
  plan: PlanBuilder,
  product: Product,
  epilogue: Epilogue,
  outputDims: Dims,
): View {
  const { dims, columnAxis, a, b, depth, window, bias } = product;
  const operands: Record<string, Strided> = {};
  for (const [name, operand] of Object.entries(epilogue.operands)) {
    operands[name] = reshapeView(broadcastView(operand, outputDims), dims) as Strided;
  }
  Object.assign(
    operands,
    { a, b },
    bias && { bias },
    window && windowCounters(dims, window.axes, window.isTransposed),
  );

  // The axes along which `b` and the bias stay the same come first. A quarter of the texels on is
  // then another row.
  const others = allAxes(dims.length).filter((axis) => axis !== columnAxis);
  const rowAxes = others.filter(
    (axis) => dims[axis] === 1 || (b.strides[axis] === 0 && !bias?.strides[axis]),
  );
  const order = [...rowAxes, ...others.filter((axis) => !rowAxes.includes(axis)), columnAxis];
  const walk = walkInRows(dims, order, Object.values(operands), true);
  const rows = sizeOf(rowAxes.map((axis) => dims[axis]));
  const storage: Storage = {
    texels: (LAYERS * Math.ceil(rows / LAYERS) * walk.elements) / rows / 4,
    isLayered: true,
  };

  plan.draw({
    shader: {
      key: `product ${[depth?.isInFours, window?.isTransposed, !bias]} ${keyOf(epilogue)}`,
      source: () => productSource(product, epilogue, Object.keys(operands)),
    },
    target: storage,
    textures: texturesOf(product, epilogue),
    uniforms: { ...walk.uniforms, ...uniformsOf(product), ...epilogue.uniforms },
    turns: windowTurns(window?.axes ?? [], Math.ceil((depth?.size ?? 0) / 4)),
  });
  return reshape(plan, { ...walk.result, type: epilogue.type, storage }, outputDims);
}
