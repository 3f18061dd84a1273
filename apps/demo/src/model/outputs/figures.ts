// Decides how each output is best shown, and reduces it to what the page needs for that.
import { type HostValue, Tensor } from "@sardonyx/core";
import { cast, describeType, isFloat, valuesOf } from "@sardonyx/core/plugin";
import { type Box, nonMaxSuppression, type RankedClass, topK } from "sardonyx/image";
import { formatCount, formatNumber } from "../../ui/format.ts";
import type { FedPicture } from "../picture.ts";
import { type Output, readCandidates } from "./detections.ts";
import { drawHeatmap, drawImage, rangeOf } from "./pixels.ts";

export interface FoundBox {
  /** In the picture's pixels. */
  readonly box: Box;
  readonly score: number;
  readonly label: number;
}

/** What a list of labels must fit. */
interface Classes {
  readonly classes?: number;
  readonly hasBackground?: boolean;
}

type Drawing =
  | (Classes & {
      readonly kind: "boxes";
      readonly picture: ImageData;
      readonly boxes: readonly FoundBox[];
    })
  | (Classes & {
      readonly kind: "classes";
      readonly best: readonly RankedClass[];
      readonly picture?: ImageData;
    })
  | { readonly kind: "image" | "heatmap"; readonly picture: ImageData }
  | { readonly kind: "values"; readonly values: readonly string[] };

export type Figure = Drawing & { readonly title: string; readonly caption: string };

const MOST_LISTED = 24;
const MOST_BOXES = 50;
const TOP_CLASSES = 5;

function readOutput(name: string, tensor: Tensor): Output {
  return { name, dims: tensor.dims, values: cast(tensor, "float64").data as Float64Array };
}

function isNumeric(value: HostValue): value is Tensor {
  return value instanceof Tensor && value.type !== "string";
}

/** The items of a tensor, a sequence or a map, as text. */
function listItems(value: HostValue | number | bigint | string): string[] {
  const first = <Item>(items: ArrayLike<Item>): Item[] =>
    Array.prototype.slice.call(items, 0, MOST_LISTED);
  if (value instanceof Tensor) return first(valuesOf(value)).flatMap(listItems);
  if (Array.isArray(value)) return first(first(value).flatMap(listItems));
  if (value instanceof Map) {
    return first([...value]).map(([key, item]) => `${key}: ${listItems(item).join(", ")}`);
  }
  return [typeof value === "number" ? formatNumber(value) : `${value}`];
}

/**
 * Rows of scores are taken for classes if they add up to 1, are named so, or come from a picture.
 */
function rankClasses(
  { name, dims, values }: Output,
  picture: ImageData | undefined,
): Drawing | undefined {
  const item = dims.length > 1 ? dims.slice(1) : dims;
  const [classes, ...others] = item.filter((size) => size > 1);
  if (!classes || others.length > 0) return undefined;
  const scores = values.subarray(0, classes);
  const areProbabilities = scores.every((score) => score >= 0 && score <= 1);
  const addUp = areProbabilities && Math.abs(scores.reduce((a, b) => a + b) - 1) < 1e-2;
  const areFeatures = /embed|feature|pool|hidden/i.test(name);
  if (!addUp && !/logit|prob|score|class/i.test(name) && (areFeatures || !picture)) {
    return undefined;
  }
  return {
    kind: "classes",
    best: topK(scores, TOP_CLASSES, { softmax: !areProbabilities }),
    picture,
    classes,
  };
}

function drawTensor(tensor: Tensor, output: Output, picture: ImageData | undefined): Drawing {
  if (tensor.size === 0) return { kind: "values", values: [] };
  const classes = isFloat(tensor.type) && rankClasses(output, picture);
  if (classes) return classes;
  if (tensor.size <= MOST_LISTED) return { kind: "values", values: listItems(tensor) };
  const image = drawImage(output);
  return image
    ? { kind: "image", picture: image }
    : { kind: "heatmap", picture: drawHeatmap(output) };
}

function describeValues(values: Float64Array): string[] {
  const [low, high] = rangeOf(values);
  const notFinite = values.reduce((count, value) => count + Number(!Number.isFinite(value)), 0);
  return [
    ...(low < high ? [`from ${formatNumber(low)} to ${formatNumber(high)}`] : []),
    ...(notFinite > 0 ? [`${formatCount(notFinite)} NaN or infinite`] : []),
  ];
}

function figureOf(title: string, value: HostValue, picture: ImageData | undefined): Figure {
  if (!isNumeric(value)) {
    const values = listItems(value);
    const type = value instanceof Tensor ? describeType(value) : "not a tensor";
    const caption = values.length < MOST_LISTED ? type : `${type} · the first ${MOST_LISTED} items`;
    return { title, caption, kind: "values", values };
  }
  const output = readOutput(title, value);
  const caption = [describeType(value), ...describeValues(output.values)].join(" · ");
  return { title, caption, ...drawTensor(value, output, picture) };
}

function drawBoxes(outputs: [string, HostValue][], picture: FedPicture): Figure | undefined {
  const numeric = outputs.flatMap(([name, value]) =>
    isNumeric(value) ? [readOutput(name, value)] : [],
  );
  const candidates = readCandidates(numeric, picture);
  if (!candidates) return undefined;
  const { found, ...classes } = candidates;
  const kept = nonMaxSuppression(found, { iouThreshold: 0.45, limit: MOST_BOXES });
  const boxes = kept.map(({ box, score, label }) => ({
    box: picture.toPicture(box),
    score,
    label,
  }));
  const caption = `${formatCount(boxes.length, "object")}, after non-maximum suppression`;
  return {
    title: "Detections",
    caption,
    kind: "boxes",
    picture: picture.pixels,
    boxes,
    ...classes,
  };
}

export function drawOutputs(
  outputs: Record<string, HostValue>,
  picture: FedPicture | undefined,
): Figure[] {
  const entries = Object.entries(outputs);
  const figures = entries.map(([name, value]) => figureOf(name, value, picture?.pixels));
  const boxes = picture && drawBoxes(entries, picture);
  return boxes ? [boxes, ...figures] : figures;
}
