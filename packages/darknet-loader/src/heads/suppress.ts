import { Tensor } from "@sardonyx/core";
import type { onnx } from "@sardonyx/onnx-loader/proto";
import { type Declaration, GraphBuilder } from "../graph-builder.ts";
import type { NmsOptions } from "../options.ts";
import type { Candidates } from "./decode.ts";

/** Each has one row for each detection, best first. */
export interface Detections {
  readonly boxes: string;
  readonly scores: string;
  readonly classes: string;
  readonly images: string;
}

/** Keeps the ratios of empty boxes from being 0 / 0. */
const TINY = 1e-12;

function column(graph: GraphBuilder, rows: string, index: number): string {
  return graph.op("Gather", [rows, new Tensor("int64", [index], [])], { axis: 1 });
}

/** `picks` has rows of image, class and candidate, and `byClass` is [batch, classes, count]. */
function gatherDetections(
  graph: GraphBuilder,
  boxes: string,
  byClass: string,
  picks: string,
): Detections {
  const unsorted = graph.op("GatherND", [byClass, picks]);
  const [scores, order] = graph.ops("TopK", [unsorted, graph.op("Shape", [unsorted])], {}, 2);
  const sorted = graph.op("Gather", [picks, order]);
  return {
    boxes: graph.op("GatherND", [boxes, graph.op("Gather", [sorted, [0, 2]], { axis: 1 })]),
    scores,
    classes: column(graph, sorted, 1),
    images: column(graph, sorted, 0),
  };
}

/**
 * For each box: its IoU with `one`, less a power of how far their centres are apart within the box
 * around both.
 */
function distanceIou(graph: GraphBuilder, boxes: string, one: string, exponent: number): string {
  const [[starts, ends], [start, end]] = [boxes, one].map((corners) =>
    graph.ops("Split", [corners], { axis: 1 }, 2),
  );
  const minus = (a: string, b: string) => graph.op("Sub", [a, b]);
  const ratio = (a: string, b: string) => graph.op("Div", [a, graph.op("Max", [b, TINY])]);
  const area = (sides: string) => graph.op("ReduceProd", [sides], { axes: [1], keepdims: 0 });
  const squaredLength = (sides: string) =>
    graph.op("ReduceSumSquare", [sides], { axes: [1], keepdims: 0 });

  const shared = area(
    graph.op("Relu", [minus(graph.op("Min", [ends, end]), graph.op("Max", [starts, start]))]),
  );
  const union = minus(
    graph.op("Add", [area(minus(ends, starts)), area(minus(end, start))]),
    shared,
  );
  const diagonal = minus(graph.op("Max", [ends, end]), graph.op("Min", [starts, start]));
  const apart = graph.scale(
    minus(graph.op("Add", [starts, ends]), graph.op("Add", [start, end])),
    0.5,
  );
  return minus(
    ratio(shared, union),
    graph.op("Pow", [ratio(squaredLength(apart), squaredLength(diagonal)), exponent]),
  );
}

/**
 * One turn of the Loop: the `leader` removes worse detections, and the best of those that are left
 * leads next.
 */
function suppressionStep(
  all: Detections,
  ranks: string,
  threshold: number,
  exponent: number,
): onnx.GraphProto {
  const body = new GraphBuilder("nms/step");
  const ofLeader = (values: string) => body.op("Gather", [values, "leader"]);
  const isWorse = body.op("Greater", [ranks, "leader"]);
  const overlaps = distanceIou(body, all.boxes, ofLeader(all.boxes), exponent);
  const isRemoved = [
    isWorse,
    body.op("Equal", [all.images, ofLeader(all.images)]),
    body.op("Equal", [all.classes, ofLeader(all.classes)]),
    body.op("Greater", [overlaps, threshold]),
  ].reduce((both, condition) => body.op("And", [both, condition]));
  const stillKept = body.op("And", ["kept", body.op("Not", [isRemoved])]);
  const waiting = body.op("Where", [body.op("And", [stillKept, isWorse]), 1, 0]);
  const anyWaits = body.op("Greater", [body.op("ReduceMax", [waiting], { keepdims: 0 }), 0]);

  const proceeds: Declaration = { name: "proceeds", type: "bool", dims: [] };
  const kept: Declaration = { name: "kept", type: "bool", dims: ["candidates"] };
  const leader: Declaration = { name: "leader", type: "int64", dims: [1] };
  return body.finish(
    [{ name: "turn", type: "int64", dims: [] }, proceeds, kept, leader],
    [
      { ...proceeds, name: "still_proceeds", value: anyWaits },
      { ...kept, name: "still_kept", value: stillKept },
      { ...leader, name: "next_leader", value: body.op("ArgMax", [waiting]) },
    ],
  );
}

/**
 * ONNX's NonMaxSuppression knows only IoU, so this is a Loop, with one turn for each detection that
 * survives.
 */
function suppressByDistance(
  graph: GraphBuilder,
  all: Detections,
  threshold: number,
  exponent: number,
): Detections {
  const count = graph.op("Size", [all.scores]);
  const [zero, one] = [0, 1].map((value) => new Tensor("int64", [value], []));
  const ranks = graph.op("Range", [zero, count, one]);
  const everyOne = graph.op("Equal", [ranks, ranks]);
  const body = suppressionStep(all, ranks, threshold, exponent);
  const [survivors] = graph.ops(
    "Loop",
    [count, new Tensor("bool", [1], []), everyOne, [0]],
    { body },
    2,
  );
  const pick = (values: string) => graph.op("Compress", [values, survivors], { axis: 0 });
  return {
    boxes: pick(all.boxes),
    scores: pick(all.scores),
    classes: pick(all.classes),
    images: pick(all.images),
  };
}

/** Greedy suppression within each class of each image. */
export function suppress(
  graph: GraphBuilder,
  { boxes, scores, count }: Candidates,
  { scoreThreshold, iouThreshold }: Required<NmsOptions>,
  distanceExponent?: number,
): Detections {
  const byClass = graph.op("Transpose", [scores], { perm: [0, 2, 1] });
  if (distanceExponent === undefined) {
    const thresholds = [iouThreshold, scoreThreshold].map(
      (value) => new Tensor("float32", [value]),
    );
    const picks = graph.op("NonMaxSuppression", [boxes, byClass, [count], ...thresholds]);
    return gatherDetections(graph, boxes, byClass, picks);
  }
  const picks = graph.op("Transpose", [
    graph.op("NonZero", [graph.op("Greater", [byClass, scoreThreshold])]),
  ]);
  return suppressByDistance(
    graph,
    gatherDetections(graph, boxes, byClass, picks),
    iouThreshold,
    distanceExponent,
  );
}
