import { Tensor } from "@sardonyx/core";
import { loadModel } from "@sardonyx/onnx-loader";
import { digitModelUrl } from "../assets.ts";
import { LiveModel, type Timing } from "../runtime/live-model.ts";
import type { BackendName } from "../runtime/names.ts";
import type { Stroke } from "./pad.ts";

interface Reading {
  readonly probabilities: Float32Array;
  /** What the model was shown. */
  readonly seen: ImageData;
  readonly timing: Timing;
}

/** As in MNIST, which the model learnt from: a digit of 20 pixels, white on black, amid 28. */
const SIDE = 28;
const DIGIT_SIDE = 18;
const PEN = 2.4;
const TIMING_MILLISECONDS = 8;

let model: LiveModel | undefined;

function extentOf(values: readonly number[]): { centre: number; size: number } {
  const [low, high] = [Math.min(...values), Math.max(...values)];
  return { centre: (low + high) / 2, size: high - low };
}

/** Centres and scales the strokes, so that a small digit in a corner reads as well as any. */
function rasterise(strokes: readonly Stroke[]): ImageData {
  const points = strokes.flat();
  const across = extentOf(points.map(({ x }) => x));
  const down = extentOf(points.map(({ y }) => y));
  const scale = DIGIT_SIDE / Math.max(across.size, down.size, DIGIT_SIDE);

  const canvas = new OffscreenCanvas(SIDE, SIDE);
  const context = canvas.getContext("2d", {
    willReadFrequently: true,
  }) as OffscreenCanvasRenderingContext2D;
  context.fillRect(0, 0, SIDE, SIDE);
  context.translate(SIDE / 2, SIDE / 2);
  Object.assign(context, {
    strokeStyle: "#fff",
    lineWidth: PEN,
    lineCap: "round",
    lineJoin: "round",
  });
  for (const stroke of strokes) {
    context.beginPath();
    for (const { x, y } of stroke) {
      context.lineTo((x - across.centre) * scale, (y - down.centre) * scale);
    }
    context.stroke();
  }
  return context.getImageData(0, 0, SIDE, SIDE);
}

export async function read(backend: BackendName, strokes: readonly Stroke[]): Promise<Reading> {
  model ??= new LiveModel(await loadModel(digitModelUrl));
  const seen = rasterise(strokes);
  const levels = Float32Array.from(
    { length: SIDE * SIDE },
    (_, pixel) => seen.data[4 * pixel] / 255,
  );
  const pixels = new Tensor("float32", levels, [1, 1, SIDE, SIDE]);
  const { outputs, timing } = await model.measure(backend, { pixels }, TIMING_MILLISECONDS);
  return { probabilities: outputs.probabilities.data as Float32Array, seen, timing };
}
