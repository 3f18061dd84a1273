// Recognises the outputs of the common detectors. Any others are shown as plain tensors, and never
// guessed at.
import type { Detection } from "sardonyx/image";

export interface Output {
  readonly name: string;
  readonly dims: readonly number[];
  readonly values: Float64Array;
}

interface Size {
  readonly width: number;
  readonly height: number;
}

/** Its box is in the input's pixels. */
type Candidate = Detection & { readonly label: number };

interface Candidates {
  readonly found: readonly Candidate[];
  /** Undefined if the model gives only each box's best class. */
  readonly classes?: number;
  /** Whether class 0 stands for no object. */
  readonly hasBackground?: boolean;
}

const LOWEST_SCORE = 0.25;
const YOLO_STRIDES = [8, 16, 32];
/** Boxes in fractions of the input may reach past its edges, but seldom this far. */
const LARGEST_FRACTION = 8;

function isProbability(value: number): boolean {
  return value >= 0 && value <= 1;
}

function bestClass(scores: Float64Array): { score: number; label: number } {
  const label = scores.reduce((best, score, index) => (score > scores[best] ? index : best), 0);
  return { score: scores[label], label };
}

function rowsOf(values: Float64Array, count: number, width: number): Float64Array[] {
  return Array.from({ length: count }, (_, row) => values.subarray(row * width, (row + 1) * width));
}

/**
 * Corners in an output named for boxes, and one score or a row of class scores for each: Darknet,
 * SSD and kin.
 */
function fromBoxesAndScores(
  outputs: readonly Output[],
  { width, height }: Size,
): Candidates | undefined {
  const boxes = outputs.find(
    ({ name, dims }) => /box/i.test(name) && dims.length >= 2 && dims.at(-1) === 4,
  );
  const scores = outputs.find(({ name }) => /score|conf/i.test(name));
  if (!boxes || !scores?.values.every(isProbability)) return undefined;
  const count = boxes.dims[boxes.dims.length - 2];
  if (scores.dims[boxes.dims.length - 2] !== count) return undefined;

  const scoresPerBox = scores.dims[boxes.dims.length - 1] ?? 1;
  const rows = rowsOf(scores.values, count, scoresPerBox);
  // Scores that always add up to 1 are a softmax whose first class is the background.
  const hasBackground = rows.every(
    (row) => row.length > 1 && Math.abs(row.reduce((a, b) => a + b) - 1) < 1e-2,
  );
  const labels = outputs.find(
    ({ name, dims }) => /label|class/i.test(name) && dims.at(-1) === count,
  );
  const found = rowsOf(boxes.values, count, 4)
    .map((box, index) => {
      const { score, label } = bestClass(rows[index].subarray(hasBackground ? 1 : 0));
      return { box, score, label: labels?.values[index] ?? label + Number(hasBackground) };
    })
    .filter(({ score }) => score >= (hasBackground ? 0.5 : LOWEST_SCORE));

  const inPixels = found.filter(({ box }) => box.some((corner) => corner > LARGEST_FRACTION));
  const scale = inPixels.length > found.length / 2 ? [1, 1] : [width, height];
  return {
    found: found.map((one) => ({
      ...one,
      box: one.box.map((corner, axis) => corner * scale[axis % 2]),
    })),
    classes: labels ? undefined : scoresPerBox,
    hasBackground,
  };
}

/**
 * One output of centres, sizes and scores, known by its length: a column for each cell, or three
 * rows for each.
 */
function fromYolo(
  [{ dims, values }]: readonly Output[],
  { width, height }: Size,
): Candidates | undefined {
  const cells = YOLO_STRIDES.reduce((sum, stride) => sum + (width / stride) * (height / stride), 0);
  const hasColumns = dims[2] === cells && dims[1] > 4;
  const hasRows = dims[1] === 3 * cells && dims[2] > 5;
  if (dims.length !== 3 || !(hasColumns || hasRows)) return undefined;

  const column = (cell: number) =>
    Float64Array.from({ length: dims[1] }, (_, row) => values[row * cells + cell]);
  const fields = hasRows
    ? rowsOf(values, dims[1], dims[2])
    : Array.from({ length: cells }, (_, cell) => column(cell));
  if (!fields.every((row) => row.subarray(4).every(isProbability))) return undefined;
  const firstScore = hasRows ? 5 : 4;
  const found = fields
    .map((row) => {
      const [x, y, across, down, objectness] = row;
      const { score, label } = bestClass(row.subarray(firstScore));
      const box = [x - across / 2, y - down / 2, x + across / 2, y + down / 2];
      return { box, label, score: hasRows ? score * objectness : score };
    })
    .filter(({ score }) => score >= LOWEST_SCORE);
  return { found, classes: fields[0].length - firstScore };
}

/**
 * The likely boxes of the first picture, before suppression. Undefined if the outputs are not a
 * detector's.
 */
export function readCandidates(outputs: readonly Output[], input: Size): Candidates | undefined {
  return outputs.length === 1 ? fromYolo(outputs, input) : fromBoxesAndScores(outputs, input);
}
