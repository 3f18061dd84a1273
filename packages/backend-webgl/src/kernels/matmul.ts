import { COMPUTABLE, laneStarts, transpose } from "@sardonyx/core/internal";
import { MatMul } from "@sardonyx/core/operators";
import { allAxes, broadcastView, type Dims, matMulGeometry } from "@sardonyx/core/plugin";
import { wrapped } from "../glsl/types.ts";
import { kernel } from "../kernel.ts";
import type { PlanBuilder } from "../plan/builder.ts";
import type { View } from "../plan/view.ts";
import { aligned, reshape } from "../shaders/copy.ts";
import { fold } from "../shaders/fold.ts";
import { map } from "../shaders/map.ts";
import { depthOf, drawProduct } from "../shaders/product.ts";

/** Integers wrap, which the product shader's floats cannot. */
function multiplyIntegers(plan: PlanBuilder, left: View, right: View, dims: Dims): View {
  const rank = right.dims.length;
  const swapped = transpose(right, [...allAxes(rank - 2), rank - 1, rank - 2]);
  const a = reshape(plan, left, left.dims.toSpliced(-1, 0, 1));
  const b = reshape(plan, swapped, swapped.dims.toSpliced(-2, 0, 1));
  const sums = fold(plan, [...dims, ...a.dims.slice(-1)], "add", {
    type: a.type,
    operands: { a, b },
    term: "multiply(a, b)",
  });
  return map(plan, sums.dims, {
    type: a.type,
    operands: { sums },
    body: `return ${wrapped(a.type, "sums")};`,
  });
}

export const matMulKernels = [
  kernel(MatMul, {
    types: COMPUTABLE,
    takesEpilogue: ({ outputs }) => outputs[0].type === "float32",
    emit(plan, [first, second], { node, epilogue }) {
      const geometry = matMulGeometry(first.dims, second.dims);
      const { batch, rows, depth, columns, output } = geometry;
      const [left, right] = [reshape(plan, first, geometry.a), reshape(plan, second, geometry.b)];
      const dims = [...batch, rows, columns];
      if (first.type !== "float32") {
        return [reshape(plan, multiplyIntegers(plan, left, right, dims), output)];
      }

      const [a, b] = [left, right].map((matrices) =>
        aligned(plan, matrices, allAxes(matrices.dims.length)),
      );
      const [rowAxis, columnAxis] = [dims.length - 2, dims.length - 1];
      const product = {
        dims,
        columnAxis,
        a: { ...a, ...laneStarts(broadcastView(a, dims), columnAxis, dims) },
        b: { ...b, ...laneStarts(broadcastView(b, dims), rowAxis, dims) },
        depth: depthOf(depth, b.strides[b.dims.length - 2], node.inputs[1]?.dims?.at(-2)),
      };
      return [drawProduct(plan, product, epilogue, output)];
    },
  }),
];
