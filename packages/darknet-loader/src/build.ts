import type { onnx } from "@sardonyx/onnx-loader/proto";
import { type Declaration, GraphBuilder } from "./graph-builder.ts";
import { type Candidates, decodeHead } from "./heads/decode.ts";
import type { Head } from "./heads/head.ts";
import { suppress } from "./heads/suppress.ts";
import { dimsOfShape, type Layer, type Shape, sizeOfShape } from "./layers/layer.ts";
import { kindOf } from "./layers/table.ts";
import type { Network } from "./network.ts";
import { badArgument, type Settings } from "./options.ts";
import type { Weights } from "./weights.ts";

const INPUT = "input";
const BATCH = "batch";

type Output = Declaration & { readonly value: string };
type HeadLayer = Layer & { readonly head: Head };

export interface Files {
  readonly weights: Weights;
  readonly treeLines?: readonly string[];
}

function batchOf(name: string, value: string, dims: readonly number[]): Output {
  return { name, value, type: "float32", dims: [BATCH, ...dims] };
}

/** Builds the `wanted` layers and those that they read, and returns the outputs by layer. */
function buildLayers(
  graph: GraphBuilder,
  layers: readonly Layer[],
  wanted: readonly number[],
  files: Files,
): string[] {
  const needed = new Set(wanted);
  for (const index of needed) for (const source of layers[index]?.sources ?? []) needed.add(source);

  const { byLayer, header } = files.weights;
  const values: string[] = [];
  for (const { section, sources, kernel, build } of layers.filter((_, index) =>
    needed.has(index),
  )) {
    const owner = layers[kernel?.owner ?? section.index];
    if (owner.isUntrained) {
      throw owner.section.unsupported(
        "dontload=1 leaves it untrained, and the result depends on it",
        "dontload",
      );
    }
    graph.begin(`${section.index}_${kindOf(section)}`);
    const inputs = sources.map((source) => values[source] ?? INPUT);
    const weights = byLayer[owner.section.index];
    values[section.index] = build({ graph, inputs, weights, header, treeLines: files.treeLines });
  }
  return wanted.map((index) => values[index] ?? INPUT);
}

/** A classifier's scores are one row for each image, unless they are asked for raw. */
function lastOutput(
  graph: GraphBuilder,
  { layers }: Network,
  files: Files,
  isRaw: boolean,
): Output {
  const last = layers.findLast(({ section }) => kindOf(section) !== "cost") ?? layers[0];
  const [value] = buildLayers(graph, layers, [last.section.index], files);
  const isFlat = last.shape.isVector || (kindOf(last.section) === "softmax" && !isRaw);
  if (isFlat) return batchOf("output", graph.op("Flatten", [value]), [sizeOfShape(last.shape)]);
  return batchOf("output", value, dimsOfShape(last.shape));
}

function decodeHeads(
  graph: GraphBuilder,
  heads: readonly HeadLayer[],
  raw: string[],
  image: Shape,
): Candidates {
  const { classes } = heads[0].head;
  const decoded = heads.map(({ head, section, shape }, at) => {
    if (head.classes !== classes) {
      const problem = `classes=${head.classes} differs from the first head's ${classes}, so only raw heads can be output`;
      throw section.unsupported(problem, "classes");
    }
    graph.begin(`${section.index}_${kindOf(section)}`);
    return decodeHead(graph, head, raw[at], shape, image);
  });
  graph.begin("heads");
  const boxes = decoded.map((candidates) => candidates.boxes);
  const scores = decoded.map((candidates) => candidates.scores);
  return {
    boxes: graph.concat(boxes, 1),
    scores: graph.concat(scores, 1),
    count: decoded.reduce((sum, { count }) => sum + count, 0),
    classes,
  };
}

function headOutputs(
  graph: GraphBuilder,
  network: Network,
  heads: HeadLayer[],
  files: Files,
  settings: Settings,
): Output[] {
  const feeders = heads.flatMap(({ sources }) => sources);
  const raw = buildLayers(graph, network.layers, feeders, files);
  if (settings.rawHeads) {
    return heads.map(({ shape }, at) => batchOf(`head_${at}`, raw[at], dimsOfShape(shape)));
  }

  const candidates = decodeHeads(graph, heads, raw, network.input);
  const { boxes, scores, count, classes } = candidates;
  if (!settings.nms) {
    return [batchOf("boxes", boxes, [count, 4]), batchOf("scores", scores, [count, classes])];
  }

  graph.begin("nms");
  // As in Darknet, the last head says how all are suppressed.
  const detections = suppress(graph, candidates, settings.nms, heads.at(-1)?.head.distanceExponent);
  return [
    { name: "boxes", value: detections.boxes, type: "float32", dims: ["detections", 4] },
    { name: "scores", value: detections.scores, type: "float32", dims: ["detections"] },
    { name: "classes", value: detections.classes, type: "int64", dims: ["detections"] },
    { name: "batch_indices", value: detections.images, type: "int64", dims: ["detections"] },
  ];
}

export function buildGraph(network: Network, files: Files, settings: Settings): onnx.GraphProto {
  const graph = new GraphBuilder("network");
  const heads = network.layers.filter((layer): layer is HeadLayer => layer.head !== undefined);
  if (heads.length === 0 && settings.nms) {
    throw badArgument("There are no boxes to suppress: the cfg has no [yolo] or [region] section.");
  }
  const outputs =
    heads.length > 0
      ? headOutputs(graph, network, heads, files, settings)
      : [lastOutput(graph, network, files, settings.rawHeads)];
  return graph.finish([batchOf(INPUT, INPUT, dimsOfShape(network.input))], outputs);
}
