// What a model leaves unsaid about its inputs, guessed from their names and dims. The command line
// and the demo share it.
import type { DataType, Graph, Tensor } from "@sardonyx/core";
import { cast, type Dims, generate, isFloat } from "@sardonyx/core/plugin";

export type DeclaredDims = readonly (number | string)[];

interface PictureAxes {
  readonly layout: "nchw" | "nhwc";
  readonly channels: number;
  readonly height: number;
  readonly width: number;
}

interface SizedInput {
  readonly name: string;
  readonly type: DataType;
  readonly dims: Dims;
}

export const UNNAMED = "?";
const BATCH = /batch|^[bn]$/i;
const SMALLEST_SIDE = 8;
/** A multiple of 32, which networks that halve a picture five times need. */
const USUAL_SIDE = 224;
const USUAL_LENGTH = 16;

/** Where the last three dims have room for a picture's channels, if anywhere. */
export function layoutOf(dims: DeclaredDims): PictureAxes["layout"] | undefined {
  for (const channels of [3, 1]) {
    if (dims.at(-3) === channels) return "nchw";
    if (dims.at(-1) === channels) return "nhwc";
  }
  return undefined;
}

/** Which axes hold channels, rows and columns, if the dims are likely those of a picture. */
export function pictureAxes(dims: DeclaredDims): PictureAxes | undefined {
  const layout = layoutOf(dims);
  if (!layout || (dims.length !== 3 && dims.length !== 4)) return undefined;
  const first = dims.length - 3;
  const [channels, height] = layout === "nchw" ? [first, first + 1] : [first + 2, first];
  const width = height + 1;
  // With three dims, a 1 is more likely a batch or a lone feature than a grey channel.
  if (dims.length === 3 && dims[channels] === 1) return undefined;
  const isSide = (size: number | string) =>
    typeof size === "string" ? !BATCH.test(size) : size >= SMALLEST_SIDE;
  return isSide(dims[height]) && isSide(dims[width])
    ? { layout, channels, height, width }
    : undefined;
}

/** A size that is likely to work for a symbolic dim. */
export function likelySize(dims: DeclaredDims, axis: number): number {
  const name = `${dims[axis]}`;
  if (/^past\w*$/i.test(name)) return 0;
  const picture = pictureAxes(dims);
  if (axis === picture?.height || axis === picture?.width) return USUAL_SIDE;
  return axis === 0 || name === UNNAMED || /batch/i.test(name) ? 1 : USUAL_LENGTH;
}

/** How many rows the smallest table has in which a Gather looks the input up, as token ids are. */
function countRows({ nodes, constants }: Graph, name: string): number | undefined {
  const counts = nodes
    .filter(({ operator, inputs }) => operator === "Gather" && inputs[1] === name)
    .flatMap(
      ({ inputs, attributes }) =>
        constants.get(inputs[0])?.dims.at(Number(attributes?.axis ?? 0)) ?? [],
    );
  return counts.length > 0 ? Math.min(...counts) : undefined;
}

function elementsFor(
  model: Graph,
  { name, type, dims }: SizedInput,
  random: () => number,
): (index: number) => number {
  const below = (limit: number) => () => Math.floor(random() * limit);
  if (/mask/i.test(name)) return () => 1;
  if (isFloat(type) || type === "string") return random;
  if (/token_type|segment/i.test(name)) return () => 0;
  if (/position/i.test(name)) return (index) => index % (dims.at(-1) ?? 1);
  const rows = countRows(model, name);
  if (rows) return below(type.endsWith("8") ? Math.min(rows, 128) : rows);
  // A lone integer is likely a count or a divisor, and a lone boolean a switch.
  if (dims.length <= 1 && (dims[0] ?? 1) === 1) return () => (type === "bool" ? 0 : 1);
  return below(type === "uint8" ? 256 : 2);
}

/**
 * Random where the model allows it: masks hide nothing, and indices stay in range. `random` gives 0
 * up to 1.
 */
export function randomInput(model: Graph, input: SizedInput, random: () => number): Tensor {
  return cast(generate("float32", input.dims, elementsFor(model, input, random)), input.type);
}
