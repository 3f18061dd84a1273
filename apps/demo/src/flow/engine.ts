import type { Feeds } from "@sardonyx/core";
import { loadModel } from "@sardonyx/onnx-loader";
import { flowModelUrl } from "../assets.ts";
import { LiveModel, type Timing } from "../runtime/live-model.ts";
import type { BackendName } from "../runtime/names.ts";
import { nextFrame } from "../ui/dom.ts";
import { type Camera, paint, repaint } from "./painter.ts";
import { Particles } from "./particles.ts";

export interface Step {
  readonly timing: Timing;
  /** How many particles the model moved. */
  readonly moved: number;
}

const TIMING_MILLISECONDS = 20;

const particles = new Particles();
let canvas: OffscreenCanvas;
let model: LiveModel | undefined;
/** The count and camera of what the canvas shows. */
let shown: string | undefined;

export function attach(target: OffscreenCanvas): void {
  canvas = target;
}

async function liveModel(): Promise<LiveModel> {
  model ??= new LiveModel(await loadModel(flowModelUrl));
  return model;
}

/** Moves `count` particles on by `span` of the flow's time, and draws them. */
export async function step(
  backend: BackendName,
  count: number,
  span: number,
  camera: Camera,
): Promise<Step> {
  const network = await liveModel();
  const { outputs, timing } = await network.run(backend, particles.feeds(0, count, span));
  const move = particles.advance(outputs.moved.data as Float32Array, span);
  // Painting within a frame keeps the browser's own drawing out of the next run's time.
  await nextFrame();
  paint(canvas, move, count, camera);
  shown = JSON.stringify([count, camera]);
  return { timing, moved: outputs.moved.dims[0] };
}

/** Draws `count` particles where they stand, and times a run whose result is not used. */
export async function still(backend: BackendName, count: number, camera: Camera): Promise<Step> {
  const network = await liveModel();
  const { outputs, timing } = await network.measure(
    backend,
    particles.feeds(0, count),
    TIMING_MILLISECONDS,
  );
  const move = async (feeds: Feeds) =>
    (await network.run(backend, feeds)).outputs.moved.data as Float32Array;
  await particles.trace(count, move);
  const wanted = JSON.stringify([count, camera]);
  if (wanted !== shown) repaint(canvas, particles.moves, count, camera);
  shown = wanted;
  return { timing, moved: outputs.moved.dims[0] };
}
