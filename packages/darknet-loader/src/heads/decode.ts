import { Tensor } from "@sardonyx/core";
import { generate } from "@sardonyx/core/plugin";
import type { GraphBuilder } from "../graph-builder.ts";
import type { Shape } from "../layers/layer.ts";
import { BOX_FIELDS, type Head } from "./head.ts";

export interface Candidates {
  /** [batch, count, 4]: left, top, right and bottom, as fractions of the input. */
  readonly boxes: string;
  /** [batch, count, classes] */
  readonly scores: string;
  readonly count: number;
  readonly classes: number;
}

/** Where each cell's centre lies when its x and y are 0, as fractions of the input. */
function cellOrigins({ height, width }: Shape, centreScale: number): Tensor {
  const shift = (centreScale - 1) / 2;
  return generate("float32", [height * width, 1, 2], (index) => {
    const cell = Math.floor(index / 2);
    const isX = index % 2 === 0;
    return isX ? ((cell % width) - shift) / width : (Math.floor(cell / width) - shift) / height;
  });
}

/** The candidates come by row, then by column, then by anchor, as in Darknet. */
export function decodeHead(
  graph: GraphBuilder,
  head: Head,
  raw: string,
  grid: Shape,
  image: Shape,
): Candidates {
  const { classes, anchorCount, centreScale, hasNewCoords, classOperator } = head;
  const cells = grid.height * grid.width;
  const channelsLast = graph.op("Transpose", [raw], { perm: [0, 2, 3, 1] });
  const fields = graph.reshape(channelsLast, [cells, anchorCount, BOX_FIELDS + classes]);
  const [xy, wh, objectness, classValues] = graph.ops(
    "Split",
    [fields, [2, 2, 1, classes]],
    { axis: 3 },
    4,
  );
  const squashed = (value: string) => (hasNewCoords ? value : graph.op("Sigmoid", [value]));

  const cellSize = new Tensor("float32", [centreScale / grid.width, centreScale / grid.height]);
  const centres = graph.op("Add", [
    graph.op("Mul", [squashed(xy), cellSize]),
    cellOrigins(grid, centreScale),
  ]);

  const { width, height } = head.anchorUnit === "cell" ? grid : image;
  const factor = hasNewCoords ? 4 : 1;
  const halfAnchors = head
    .anchors()
    .map((side, index) => (factor * side) / (index % 2 === 0 ? width : height) / 2);
  const growth = hasNewCoords ? graph.op("Mul", [wh, wh]) : graph.op("Exp", [wh]);
  const halves = graph.op("Mul", [growth, new Tensor("float32", halfAnchors, [anchorCount, 2])]);
  const corners = graph.concat(
    [graph.op("Sub", [centres, halves]), graph.op("Add", [centres, halves])],
    3,
  );

  const chances = classOperator ? graph.op(classOperator, [classValues]) : classValues;
  const scores = graph.op("Mul", [chances, squashed(objectness)]);
  const count = cells * anchorCount;
  return {
    boxes: graph.reshape(corners, [count, 4]),
    scores: graph.reshape(scores, [count, classes]),
    count,
    classes,
  };
}
