import { broadcast, COMPUTABLE, laneStarts, tryReshape, typeSet } from "@sardonyx/core/internal";
import { MatMul, MatMulInteger, QLinearMatMul } from "@sardonyx/core/operators";
import { type Dims, matMulGeometry, matrixScaleDims, sizeOf } from "@sardonyx/core/plugin";
import { kernel } from "../kernel.ts";
import type { PlanBuilder } from "../plan/builder.ts";
import type { View } from "../plan/view.ts";
import { reshape } from "../shaders/copy.ts";
import type { Formula } from "../shaders/formula.ts";
import { map } from "../shaders/map.ts";
import { multiply, type Product } from "../shaders/product.ts";
import { call, four, wrapped, zeroOf } from "../wgsl/types.ts";
import { requantising } from "./quantisation.ts";

export const BYTES = /* @__PURE__ */ typeSet(["uint8", "int8"]);

/**
 * Stacks of matrices with the same leading axes. The zero points are spread as their factors are.
 */
interface Factors {
  readonly a: View;
  readonly b: View;
  readonly aZero?: View;
  readonly bZero?: View;
}

function stacked(plan: PlanBuilder, given: Factors): Factors {
  const geometry = matMulGeometry(given.a.dims, given.b.dims);
  const { batch, rows, depth, columns } = geometry;
  const { aZero, bZero } = given;
  const [left, right] = [
    [...batch, rows, depth],
    [...batch, depth, columns],
  ];
  return {
    a: broadcast(reshape(plan, given.a, geometry.a), left),
    b: broadcast(reshape(plan, given.b, geometry.b), right),
    aZero:
      aZero &&
      broadcast(reshape(plan, aZero, matrixScaleDims(geometry.a, aZero.dims, "rows")), left),
    bZero: bZero && broadcast(bZero, right),
  };
}

/** One tall product fills its tiles better than a stack of short ones. */
function withBatchAsRows(factors: Factors): Factors {
  const { a, b, aZero, bZero } = factors;
  const [depth, columns] = b.dims.slice(-2);
  const batch = b.dims.slice(0, -2);
  const isShared = (view?: View) =>
    !view || batch.every((size, axis) => size === 1 || view.strides[axis] === 0);
  const asMatrix = (view: View) => ({
    ...view,
    dims: [depth, columns],
    strides: view.strides.slice(-2),
  });
  const [tall, tallZero] = [a, aZero].map(
    (view) => view && tryReshape(view, [sizeOf(a.dims, 0, batch.length + 1), depth]),
  );
  if (!tall || (aZero && !tallZero) || !isShared(b) || !isShared(bZero) || depth === 0) {
    return factors;
  }
  return { a: tall, b: asMatrix(b), aZero: tallZero, bZero: bZero && asMatrix(bZero) };
}

/** The product of two operands of MatMul, which are floats or bytes. */
export function matrixProduct(plan: PlanBuilder, given: Factors): Product {
  const factors = withBatchAsRows(stacked(plan, given));
  const { a, b, aZero, bZero } = factors;
  const [rows, depth] = a.dims.slice(-2);
  const [down, across] = [a.dims.length - 2, a.dims.length - 1];
  const operands = Object.fromEntries(Object.entries(factors).filter(([, view]) => view));
  const isBytes = a.type !== "float32";
  const read = (name: string) => (isBytes ? `vec4i(${four(name, "at")})` : four(name, "at"));
  const zeros = {
    leftZero: aZero ? "aZero_at(start.aZero + row * u.aZeroStride)" : "0",
    rightZero: bZero ? "bZero_at(start.bZero + column * u.bZeroStride)" : "0",
  };
  return {
    batch: { dims: a.dims.slice(0, -2), operands },
    rows,
    depth,
    columns: b.dims[across],
    reads: operands,
    uniforms: {
      rowStride: a.strides[down],
      leftStride: a.strides[across],
      rightStride: b.strides[down],
      columnStride: b.strides[across],
      aZeroStride: aZero?.strides[down] ?? 0,
      bZeroStride: bZero?.strides[across] ?? 0,
    },
    left: `let at = start.a + rows * u.rowStride + k * u.leftStride;\nreturn ${read("a")};`,
    right: `let at = start.b + columns * u.columnStride + k * u.rightStride;\nreturn ${read("b")};`,
    bytes: isBytes ? { types: [a.type, b.type], ...zeros } : undefined,
  };
}

/** Integers of any width wrap. Such products are rare and small. */
function multiplyIntegers(plan: PlanBuilder, given: Factors, output: Dims): View {
  const { a, b } = stacked(plan, given);
  const { type } = a;
  const [down, across] = [a.dims.length - 2, a.dims.length - 1];
  const dims = a.dims.with(across, b.dims[across]);
  const term = call(
    "multiply",
    type,
    "a_at(row + k * u.leftStride)",
    "b_at(column + k * u.rightStride)",
  );
  const sums = map(plan, dims, {
    type,
    operands: { row: laneStarts(a, across, dims), column: laneStarts(b, down, dims) },
    reads: { a, b },
    uniforms: {
      depth: a.dims[across],
      leftStride: a.strides[across],
      rightStride: b.strides[down],
    },
    turns: a.dims[across],
    body: /* wgsl */ `var sum = ${zeroOf(type)};
for (var k = 0; k < u.depth; k++) { sum = ${call("add", type, "sum", term)}; }
return ${wrapped(type, "sum")};`,
  });
  return reshape(plan, sums, output);
}

function multiplyMatrices(
  plan: PlanBuilder,
  factors: Factors,
  dims: Dims,
  epilogue: Formula,
): View[] {
  return [multiply(plan, matrixProduct(plan, factors), dims, epilogue)];
}

export const matMulKernels = [
  kernel(MatMul, {
    types: COMPUTABLE,
    takesEpilogue: ({ outputs }) => outputs[0].type === "float32",
    emit: (plan, [a, b], { shapes: [dims], epilogue }) =>
      a.type === "float32"
        ? multiplyMatrices(plan, { a, b }, dims, epilogue)
        : [multiplyIntegers(plan, { a, b }, dims)],
  }),

  kernel(MatMulInteger, {
    types: BYTES,
    takesEpilogue: () => true,
    emit: (plan, [a, b, aZero, bZero], { shapes: [dims], epilogue }) =>
      multiplyMatrices(plan, { a, b, aZero, bZero }, dims, epilogue),
  }),

  kernel(QLinearMatMul, {
    types: /* @__PURE__ */ typeSet(["uint8", "int8", "float32"]),
    emit(plan, [a, aScale, aZero, b, bScale, bZero, yScale, yZero], { shapes: [dims] }) {
      const { batch, rows, columns } = matMulGeometry(a.dims, b.dims);
      const stack = [...batch, rows, columns];
      const perRow = (scale: View) =>
        reshape(plan, scale, matrixScaleDims(stack, scale.dims, "rows"));
      const epilogue = requantising(plan, [perRow(aScale), bScale, perRow(yScale)], perRow(yZero));
      const [result] = multiplyMatrices(plan, { a, b, aZero, bZero }, stack, epilogue);
      return [reshape(plan, result, dims)];
    },
  }),
];
