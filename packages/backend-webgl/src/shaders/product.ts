// The one shader behind MatMul and the convolutions. An invocation computes four columns of four rows, and writes each
// row to a layer of its own, so eight fetches feed 64 multiplications.
import { allAxes, broadcastView, type Dims, type Strided, sizeOf, type WindowAxis } from "@sardonyx/core/plugin";
import type { Uniforms } from "../gl/programs.ts";
import { LAYERS } from "../gl/texture.ts";
import { int, toBits } from "../glsl/types.ts";
import type { PlanBuilder } from "../plan/builder.ts";
import { reshapedView, type Storage, type View } from "../plan/view.ts";
import { reshape } from "./copy.ts";
import { declareFormula, type Formula, keyOf, readOperands, storagesOf } from "./formula.ts";
import { declareTexture, shaderSource } from "./source.ts";
import { component, declareWalk, LANES, walkInRows } from "./walk.ts";
import { perWindowAxis, windowCounters, windowUniforms } from "./window.ts";

export interface ProductWindow {
  readonly axes: readonly WindowAxis[];
  /** As in ConvTranspose. */
  readonly isTransposed: boolean;
  /** Of `a`, along the window's axes. */
  readonly strides: readonly number[];
  /** Of `b`, from one tap to the next. */
  readonly tapStride: number;
}

export interface Product {
  /** The dims of the result, perhaps with axes split or added. A window slides over the last ones. */
  readonly dims: Dims;
  readonly columnAxis: number;
  /** For each result, where the first of its factors lie. `a` is aligned along the depth, and `b` along the columns. */
  readonly a: View;
  readonly b: View;
  /** With the stride of `b` along it. Without a depth, each column has a value of `a` to itself, as in a depthwise Conv. */
  readonly depth?: { readonly size: number; readonly stride: number };
  readonly window?: ProductWindow;
  readonly bias?: View;
}

/** What follows a product in the same draw: a formula that also reads `product`. Its result has one word. */
export type Epilogue = Formula;

export const NO_EPILOGUE: Epilogue = { type: "float32", operands: {}, body: "return product;" };

const ROWS = allAxes(LAYERS);

function eachRow(line: (row: number) => string): string {
  return ROWS.map(line).join("\n");
}

/** Sets `part0` to `part3`, from the texels `a0` to `a3` and `b`. */
function multiplication({ depth }: Product): string {
  if (!depth) return `vec4 factors = B(b);\n${eachRow((row) => `vec4 part${row} = factors * A(a${row});`)}`;
  return /* glsl */ `
${eachRow((row) => `vec4 part${row} = vec4(0);`)}
int fours = depth >> 2;
for (int k = 0; k < fours; k++) {
  int first = b + 4 * k * depthStride;
  mat4 factors = mat4(B(first), B(first + depthStride), B(first + 2 * depthStride), B(first + 3 * depthStride));
  ${eachRow((row) => `part${row} += factors * A(a${row} + k);`)}
}
// What lies beyond the depth may be NaN, so it is masked on both sides.
int rest = depth & 3;
if (rest > 0) {
  int first = b + 4 * fours * depthStride;
  uvec4 mask = uvec4(0) - uvec4(lessThan(ivec4(0, 1, 2, 3), ivec4(rest)));
  mat4 factors = mat4(B(first), rest > 1 ? B(first + depthStride) : vec4(0), rest > 2 ? B(first + 2 * depthStride) : vec4(0), vec4(0));
  ${eachRow((row) => `part${row} += factors * uintBitsToFloat(a_texel(a${row} + fours) & mask);`)}
}`;
}

/** Sets `sum0` to `sum3`. `at` gives the GLSL for an operand's address in a row. */
function summation(product: Product, at: (name: string, row: number) => string): string {
  const { window } = product;
  if (!window) {
    return /* glsl */ `
${eachRow((row) => `int a${row} = ${at("a", row)} >> 2;`)}
${multiplication(product)}
${eachRow((row) => `vec4 sum${row} = part${row};`)}`;
  }
  const cornerOf = (row: number) => `ivec3(${["corner0", "corner1", "corner2"].map((name) => at(name, row))})`;
  return /* glsl */ `
${eachRow((row) => `vec4 sum${row} = vec4(0);`)}
ivec3 tap = ivec3(0);
for (int left = kernel.x * kernel.y * kernel.z; left > 0; left--) {
  ${eachRow((row) => `int offset${row} = tapOffset(${cornerOf(row)}, tap * dilation);`)}
  ${window.isTransposed ? `if (${ROWS.map((row) => `offset${row} != OUTSIDE`).join(" || ")})` : ""} {
    ${eachRow((row) => `int a${row} = (${at("a", row)} + offset${row}) >> 2;`)}
    ${multiplication(product)}
    ${eachRow((row) => `sum${row} += offset${row} == OUTSIDE ? vec4(0) : part${row};`)}
  }
  b += tapStride;
  tap = nextTap(tap);
}`;
}

function declareTaps({ isTransposed }: ProductWindow): string {
  const findInput = isTransposed
    ? `ivec3 spread = corner - reach;
  ivec3 position = max(spread, 0) / windowStride;
  bool isMissed = position * windowStride != spread;`
    : `ivec3 position = corner + reach;
  bool isMissed = false;`;
  return /* glsl */ `
uniform ivec3 kernel, dilation, windowStride, inputSize, inputStride;
uniform int tapStride;
// No offset is odd, since rows start texels.
const int OUTSIDE = 1;

int tapOffset(ivec3 corner, ivec3 reach) {
  ${findInput}
  ivec3 offsets = position * inputStride;
  return isMissed || any(greaterThanEqual(uvec3(position), uvec3(inputSize))) ? OUTSIDE : offsets.x + offsets.y + offsets.z;
}

ivec3 nextTap(ivec3 tap) {
  return tap.z + 1 < kernel.z ? tap + ivec3(0, 0, 1) : tap.y + 1 < kernel.y ? ivec3(tap.x, tap.y + 1, 0) : ivec3(tap.x + 1, 0, 0);
}`;
}

function productSource(product: Product, epilogue: Epilogue, names: readonly string[]): string {
  const at = (name: string, row: number) => component(`place${row}.at`, names.indexOf(name));
  const { fetches, argumentsOf } = readOperands(epilogue);
  const results = LANES.map((lane, index) =>
    toBits(epilogue.type, `compute(${[`sum.${lane}`, ...argumentsOf(index)]})`),
  );
  const bias = `uintBitsToFloat(bias_four(${at("bias", 0)}, ${component("gaps", names.indexOf("bias"))}))`;
  return shaderSource(
    declareWalk(names.length),
    ...["a", "b", ...(product.bias ? ["bias"] : [])].map((name) => declareTexture(name, "float32")),
    declareFormula(epilogue, ["float product"]),
    product.window ? declareTaps(product.window) : "",
    /* glsl */ `
uniform int depth, depthStride;
layout(location = 0) out uvec4 results[${LAYERS}];

vec4 A(int texel) { return uintBitsToFloat(a_texel(texel)); }
vec4 B(int texel) { return uintBitsToFloat(b_texel(texel)); }

uvec4 finish(vec4 sum, Place place) {
  ${fetches}
  return uvec4(${results});
}

void main() {
  ${eachRow((row) => `Place place${row} = placeOf(ownTexel() + ${row} * target.z);`)}
  int b = ${at("b", 0)} >> 2;
  ${summation(product, at)}
  vec4 shift = ${product.bias ? bias : "vec4(0)"};
  ${eachRow((row) => `results[${row}] = finish(sum${row} + shift, place${row});`)}
}`,
  );
}

function uniformsOf({ depth, window }: Product): Uniforms {
  const ofDepth = depth && { depth: int(depth.size), depthStride: int(depth.stride / 4) };
  const ofWindow = window && {
    ...windowUniforms(window.axes),
    inputStride: perWindowAxis(window.strides, 0),
    tapStride: int(window.tapStride / 4),
  };
  return { ...ofDepth, ...ofWindow };
}

/** Draws a product and its epilogue. The result, and what the epilogue's operands broadcast to, is `outputDims`. */
export function drawProduct(plan: PlanBuilder, product: Product, epilogue: Epilogue, outputDims: Dims): View {
  const { dims, columnAxis, a, b, depth, window, bias } = product;
  const operands: Record<string, Strided> = {};
  for (const [name, operand] of Object.entries(epilogue.operands)) {
    operands[name] = reshapedView(broadcastView(operand, outputDims), dims) as Strided;
  }
  Object.assign(operands, { a, b }, bias && { bias }, window && windowCounters(dims, window.axes, window.isTransposed));

  // The axes along which `b` stays the same come first. A quarter of the texels further on is then another row.
  const others = allAxes(dims.length).filter((axis) => axis !== columnAxis);
  const rowAxes = others.filter((axis) => b.strides[axis] === 0 || dims[axis] === 1);
  const order = [...rowAxes, ...others.filter((axis) => !rowAxes.includes(axis)), columnAxis];
  const walk = walkInRows(dims, order, Object.values(operands), true);
  const rows = sizeOf(rowAxes.map((axis) => dims[axis]));
  const storage: Storage = { texels: (LAYERS * Math.ceil(rows / LAYERS) * walk.elements) / rows / 4, isLayered: true };

  const factors = Object.entries({ a, b, ...(bias && { bias }) });
  plan.draw({
    shader: {
      key: `product ${[!depth, window?.isTransposed, !bias]} ${keyOf(epilogue)}`,
      source: () => productSource(product, epilogue, Object.keys(operands)),
    },
    target: storage,
    textures: [...storagesOf(epilogue), ...factors.map(([name, view]): [string, Storage] => [name, view.storage])],
    uniforms: { ...walk.uniforms, ...uniformsOf(product), ...epilogue.uniforms },
  });
  return reshape(plan, { ...walk.result, type: epilogue.type, storage }, outputDims);
}
