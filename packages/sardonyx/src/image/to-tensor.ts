import { SardonyxError, Tensor } from "@sardonyx/core";
import { formatDims, newElements } from "@sardonyx/core/plugin";
import { invalid } from "../invalid.ts";
import { decodeImage, type ImageFile } from "./decode.ts";
import { boxInPicture, type Frame, framePicture } from "./frame.ts";
import { type ImageOptions, resolveOptions, type Settings } from "./options.ts";
import {
  type Box,
  checkPicture,
  describeArray,
  kindOfArray,
  type Picture,
  RGB,
  RGBA,
} from "./picture.ts";
import { PLANES, STORAGE, type Values, writePicture } from "./write-picture.ts";

export interface ImageTensor {
  /** A batch of one. */
  readonly tensor: Tensor;
  /**
   * Maps corners in the tensor's pixels, or with `normalised` in fractions of its sides, to the
   * upright picture's pixels. The box is clipped to the picture.
   */
  toPicture(box: ArrayLike<number>, options?: { readonly normalised?: boolean }): Box;
}

export interface ImageBatch {
  /** The pictures in their order, along the first axis. */
  readonly tensor: Tensor;
  /**
   * Each picture as a batch of one that shares the tensor's memory, with its own way back for
   * boxes.
   */
  readonly pictures: readonly ImageTensor[];
}

/** What `into` may be. The tensor's own data is always one of these. */
const ARRAYS = {
  float32: ["Float32Array"],
  float16: ["Uint16Array", "Float16Array"],
  uint8: ["Uint8Array", "Uint8ClampedArray"],
};

async function readPicture(source: Picture | ImageFile): Promise<Picture> {
  const { width, height, data } = (source ?? {}) as Partial<Picture>;
  if (width === undefined || height === undefined || data === undefined) {
    return decodeImage(source as ImageFile);
  }
  return checkPicture({ width, height, data }, [RGB, RGBA]);
}

function dimsOf(count: number, { x, y }: Frame, { layout, channels }: Settings): number[] {
  const depth = PLANES[channels].length;
  return layout === "nchw" ? [count, depth, y.size, x.size] : [count, y.size, x.size, depth];
}

function overlap(a: ArrayBufferView, b: Partial<ArrayBufferView> | undefined): boolean {
  const { buffer, byteOffset = 0, byteLength = 0 } = b ?? {};
  return (
    a.buffer === buffer &&
    a.byteOffset < byteOffset + byteLength &&
    byteOffset < a.byteOffset + a.byteLength
  );
}

function checkInto(
  into: ArrayBufferView | undefined,
  { type }: Settings,
  sources: readonly (Picture | ImageFile)[],
) {
  if (into === undefined) return;
  if (!ARRAYS[type].includes(kindOfArray(into))) {
    throw invalid(
      `Option "into" must be a ${ARRAYS[type].join(" or a ")} for type ${type}, not ${kindOfArray(into)}.`,
    );
  }
  // Rows are written while later ones are still to be read.
  if (sources.some((source) => overlap(into, (source as Picture)?.data ?? source))) {
    throw invalid('Option "into" must not share its bytes with a picture.');
  }
}

function valuesFor(
  dims: readonly number[],
  { type }: Settings,
  into: ArrayBufferView | undefined,
): Values {
  const size = dims.reduce((product, side) => product * side);
  const array = (into ?? newElements(type, size)) as Values;
  if (array.length === size) {
    return new STORAGE[type](array.buffer as ArrayBuffer, array.byteOffset, size);
  }
  throw invalid(
    `Option "into" needs ${size} values for dims ${formatDims(dims)}, but is ${describeArray(array)}.`,
  );
}

function draw(picture: Picture, frame: Frame, settings: Settings, values: Values): ImageTensor {
  writePicture(picture, frame, settings, values);
  return {
    tensor: new Tensor(settings.type, values, dimsOf(1, frame, settings)),
    toPicture: (box, { normalised = false } = {}) => boxInPicture(frame, box, normalised),
  };
}

/** Makes a model's input from ImageData, from RGB or RGBA bytes, or from a JPEG or PNG file. */
export async function imageToTensor(
  source: Picture | ImageFile,
  options: ImageOptions = {},
): Promise<ImageTensor> {
  const settings = resolveOptions(options);
  if (Array.isArray(source)) {
    throw invalid("A picture must not be an array. For a batch, use imagesToTensor.");
  }
  checkInto(options.into, settings, [source]);
  const picture = await readPicture(source);
  const frame = framePicture(picture, settings);
  return draw(
    picture,
    frame,
    settings,
    valuesFor(dimsOf(1, frame, settings), settings, options.into),
  );
}

/** Makes one input from several pictures, which must all come to the same size. */
export async function imagesToTensor(
  sources: readonly (Picture | ImageFile)[],
  options: ImageOptions = {},
): Promise<ImageBatch> {
  const settings = resolveOptions(options);
  if (!Array.isArray(sources) || sources.length === 0) {
    throw invalid("A batch must be an array of one picture or more.");
  }
  checkInto(options.into, settings, sources);
  const pictures: ImageTensor[] = [];
  let batch: { dims: number[]; values: Values } | undefined;
  // One at a time, so that only one decoded file is in memory.
  for (const [index, source] of [...sources].entries()) {
    const picture = await readPicture(source).catch((error) => {
      throw error instanceof SardonyxError
        ? invalid(`Picture ${index} of the batch: ${error.message}`, error)
        : error;
    });
    const frame = framePicture(picture, settings);
    const dims = dimsOf(sources.length, frame, settings);
    batch ??= { dims, values: valuesFor(dims, settings, options.into) };
    if (formatDims(dims) !== formatDims(batch.dims)) {
      const size = `${frame.x.size}x${frame.y.size}`;
      throw invalid(
        `Picture ${index} of the batch comes to ${size}, unlike the first. Give "width" and "height".`,
      );
    }
    const length = batch.values.length / sources.length;
    pictures.push(
      draw(picture, frame, settings, batch.values.subarray(index * length, (index + 1) * length)),
    );
  }
  return { tensor: new Tensor(settings.type, batch?.values as Values, batch?.dims), pictures };
}
