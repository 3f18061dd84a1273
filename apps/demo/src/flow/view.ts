import { transfer } from "comlink";
import { EngineWorker } from "../runtime/engine-worker.ts";
import { find, prefersStillness } from "../ui/dom.ts";
import { formatCount } from "../ui/format.ts";
import { RunBar } from "../ui/run-bar.ts";
import type { Step } from "./engine.ts";
import { orbit } from "./orbit.ts";

const FLOW_TIME_PER_MILLISECOND = 0.0007;
/** Figures that changed at every frame could not be read. */
const REPORT_MILLISECONDS = 400;

/** The slider is logarithmic, with two significant digits. At its top, 100, it gives 20,000. */
function countAt(position: number): number {
  return Math.round(Number((20_000 ** (position / 100)).toPrecision(2)));
}

export function startFlow(view: HTMLElement): void {
  const canvas = find<HTMLCanvasElement>(view, "canvas");
  const slider = find<HTMLInputElement>(view, "[type=range]");
  const pause = find(view, ".pause");
  const worker = new EngineWorker("flow");
  const bar = new RunBar(view, () => refresh());
  const camera = orbit(canvas, () => refresh());
  const refresh = bar.refresher(() => (isPaused ? drawStill() : animate()));
  let isPaused = false;

  function report({ timing, moved }: Step): void {
    bar.clearError();
    bar.showTime(timing);
    for (const size of view.querySelectorAll(".signature var")) size.textContent = `${moved}`;
  }

  async function animate(): Promise<void> {
    let times: number[] = [];
    let previous = performance.now();
    let reported = 0;
    while (!view.hidden && !isPaused) {
      const now = performance.now();
      const { backend } = bar;
      const count = countAt(slider.valueAsNumber);
      const span = (now - previous) * FLOW_TIME_PER_MILLISECOND;
      const { timing, moved } = await bar.watch(
        worker.call((engine) => engine.step(backend, count, span, camera())),
      );
      previous = now;
      times = backend === bar.backend ? [...times, timing.milliseconds] : [];
      if (times.length === 0 || now - reported < REPORT_MILLISECONDS) continue;
      const milliseconds = times.reduce((sum, time) => sum + time) / times.length;
      report({ timing: { ...timing, milliseconds }, moved });
      times = [];
      reported = now;
    }
  }

  async function drawStill(): Promise<void> {
    if (view.hidden) return;
    const { backend } = bar;
    const count = countAt(slider.valueAsNumber);
    const step = await bar.watch(worker.call((engine) => engine.still(backend, count, camera())));
    if (backend === bar.backend) report(step);
  }

  function setPaused(paused: boolean): void {
    isPaused = paused;
    pause.textContent = paused ? "Play" : "Pause";
    refresh();
  }

  function showCount(): void {
    const count = formatCount(countAt(slider.valueAsNumber));
    find(view, "output").textContent = count;
    slider.ariaValueText = count;
    refresh();
  }

  const offscreen = canvas.transferControlToOffscreen();
  worker
    .call((engine) => engine.attach(transfer(offscreen, [offscreen])))
    .catch((error) => bar.showError(error));
  slider.oninput = showCount;
  pause.onclick = () => setPaused(!isPaused);
  // Coming back to the view changes its size too.
  new ResizeObserver(refresh).observe(canvas);
  setPaused(prefersStillness());
  showCount();
}
