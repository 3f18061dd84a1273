import { loadModel } from "@sardonyx/onnx-loader";
import { flowModelUrl } from "../assets.ts";
import { LiveModel, type Timing } from "../runtime/live-model.ts";
import type { BackendName } from "../runtime/names.ts";
import { nextFrame } from "../ui/dom.ts";
import { type Camera, paint } from "./painter.ts";
import { Particles } from "./particles.ts";

interface Step {
  readonly timing: Timing;
  /** How many particles the model moved. */
  readonly moved: number;
}

const particles = new Particles();
let canvas: OffscreenCanvas;
let model: LiveModel | undefined;

export function attach(target: OffscreenCanvas): void {
  canvas = target;
}

/** Moves `count` particles on by `span` of the flow's time, and draws them. */
export async function step(backend: BackendName, count: number, span: number, camera: Camera): Promise<Step> {
  model ??= new LiveModel(await loadModel(flowModelUrl));
  const { outputs, timing } = await model.run(backend, particles.feeds(count, span));
  particles.moveTo(outputs.moved.data as Float32Array);
  // Painting within a frame keeps the browser's own drawing out of the next run's time.
  await nextFrame();
  paint(canvas, particles, camera);
  return { timing, moved: outputs.moved.dims[0] };
}
