import type { Tensor } from "@sardonyx/core";
import { MatMul } from "@sardonyx/core/operators";
import {
  broadcastView,
  cast,
  type Dims,
  denseView,
  elementsOf,
  fromElements,
  isFloat,
  matMulGeometry,
  newElements,
  sizeOf,
  walker,
} from "@sardonyx/core/plugin";
import { kernel } from "../kernel.ts";
import { floatsOf, newFloatTensor, newSums } from "../support/floats.ts";
import { addProduct } from "../support/product.ts";

type Geometry = ReturnType<typeof matMulGeometry>;

/**
 * Calls `visit` for each row of the result, with the offsets of that row, of its row of A and of
 * its matrix of B.
 */
function forEachRow(
  geometry: Geometry,
  visit: (row: number, aRow: number, bMatrix: number) => void,
): void {
  const { batch, rows, depth, columns } = geometry;
  const matricesOf = (dims: Dims) => walker(broadcastView(denseView(dims.slice(0, -2)), batch));
  const nextA = matricesOf(geometry.a);
  const nextB = matricesOf(geometry.b);
  const count = rows * columns > 0 ? sizeOf(batch) : 0;
  for (let matrix = 0; matrix < count; matrix++) {
    const aMatrix = nextA() * rows * depth;
    const bMatrix = nextB() * depth * columns;
    for (let row = 0; row < rows; row++) {
      visit((matrix * rows + row) * columns, aMatrix + row * depth, bMatrix);
    }
  }
}

export function multiplyFloats(a: Tensor, b: Tensor, geometry: Geometry): Tensor {
  const { depth, columns } = geometry;
  const [y, result] = newFloatTensor(a.type, geometry.output);
  const sums = newSums(columns);
  forEachRow(geometry, (row, aRow, bMatrix) => {
    const vector = { data: floatsOf(a), offset: aRow, rowStride: 1 };
    addProduct(
      sums.fill(0),
      vector,
      { data: floatsOf(b), offset: bMatrix, rowStride: columns },
      depth,
      columns,
    );
    result.set(sums, row);
  });
  return y;
}

/** In int64, whose low bits are the wrapped result of every other integer type. */
function multiplyIntegers(a: Tensor, b: Tensor, geometry: Geometry): Tensor {
  const { depth, columns, output } = geometry;
  const [left, right] = [a, b].map((operand) => elementsOf<bigint>(cast(operand, "int64")));
  const sums = newElements<bigint>("int64", sizeOf(output));
  forEachRow(geometry, (row, aRow, bMatrix) => {
    for (let inner = 0; inner < depth; inner++) {
      for (let column = 0; column < columns; column++) {
        sums[row + column] += left[aRow + inner] * right[bMatrix + inner * columns + column];
      }
    }
  });
  return cast(fromElements("int64", sums, output), a.type);
}

// Gemm runs as its expansion, in which constant weights are transposed once and not in every run.
export const matMulKernels = [
  kernel(MatMul, ([a, b]) => {
    const multiply = isFloat(a.type) ? multiplyFloats : multiplyIntegers;
    return [multiply(a, b, matMulGeometry(a.dims, b.dims))];
  }),
];
