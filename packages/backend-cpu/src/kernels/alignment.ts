import { Tensor } from "@sardonyx/core";
import { DynamicTimeWarping } from "@sardonyx/core/internal";
import { kernel } from "../kernel.ts";
import { floatsOf, newFloats } from "../support/floats.ts";

/** How a path enters a cell: the rows and columns that it has just advanced. */
const DIAGONAL = [1, 1];
const DOWN = [1, 0];
const ACROSS = [0, 1];

function cheapestPath(costs: Tensor): Tensor {
  const [rows, columns] = costs.dims.slice(-2);
  const own = floatsOf(costs);
  const totals = newFloats("float32", own.length);
  const totalAt = (row: number, column: number) => {
    if (row >= 0 && column >= 0) return totals[row * columns + column];
    return row === column ? 0 : Number.POSITIVE_INFINITY;
  };
  // Ties go across, as in Whisper's own code.
  const moveInto = (row: number, column: number) => {
    const [diagonal, above, left] = [DIAGONAL, DOWN, ACROSS].map(([up, back]) =>
      totalAt(row - up, column - back),
    );
    if (diagonal < above && diagonal < left) return DIAGONAL;
    return above < diagonal && above < left ? DOWN : ACROSS;
  };
  for (let cell = 0; cell < own.length; cell++) {
    const [row, column] = [Math.floor(cell / columns), cell % columns];
    const [up, back] = moveInto(row, column);
    totals[cell] = own[cell] + totalAt(row - up, column - back);
  }

  const path: [number, number][] = [];
  for (let [row, column] = [rows - 1, columns - 1]; row >= 0 && column >= 0; ) {
    path.push([row, column]);
    const [up, back] = moveInto(row, column);
    [row, column] = [row - up, column - back];
  }
  path.reverse();
  return new Tensor(
    "int32",
    [...path.map(([row]) => row), ...path.map(([, column]) => column)],
    [2, path.length],
  );
}

export const alignmentKernels = [kernel(DynamicTimeWarping, ([costs]) => [cheapestPath(costs)])];
