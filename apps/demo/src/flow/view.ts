import { transfer } from "comlink";
import { EngineWorker } from "../runtime/engine-worker.ts";
import { find, prefersStillness } from "../ui/dom.ts";
import { formatCount } from "../ui/format.ts";
import { RunBar } from "../ui/run-bar.ts";
import { orbit } from "./orbit.ts";

const FLOW_TIME_PER_MILLISECOND = 0.0007;
/** Figures that changed at every frame could not be read. */
const REPORT_MILLISECONDS = 400;
/** While paused, a change runs this many frames, which is enough to draw the trails afresh. */
const FRAMES_OF_A_STILL = 45;

/** The slider is logarithmic, with two significant digits. At its top, 100, it gives 20,000. */
function countAt(position: number): number {
  return Math.round(Number((20_000 ** (position / 100)).toPrecision(2)));
}

export function startFlow(view: HTMLElement): void {
  const canvas = find<HTMLCanvasElement>(view, "canvas");
  const slider = find<HTMLInputElement>(view, "[type=range]");
  const pause = find(view, ".pause");
  const worker = new EngineWorker("flow");
  const bar = new RunBar(view, wake);
  const camera = orbit(canvas, wake);
  let isPaused = false;
  let framesOwed = 0;

  const animate = bar.refresher(async () => {
    let times: number[] = [];
    let previous = performance.now();
    let reported = 0;
    while (!view.hidden && (!isPaused || framesOwed > 0)) {
      const now = performance.now();
      const { backend } = bar;
      const count = countAt(slider.valueAsNumber);
      const span = (now - previous) * FLOW_TIME_PER_MILLISECOND;
      const { timing, moved } = await worker.call((engine) => engine.step(backend, count, span, camera()));
      previous = now;
      framesOwed--;
      times = backend === bar.backend ? [...times, timing.milliseconds] : [];
      if (times.length === 0 || (now - reported < REPORT_MILLISECONDS && framesOwed !== 0)) continue;
      bar.showTime({ ...timing, milliseconds: times.reduce((sum, time) => sum + time) / times.length });
      for (const size of view.querySelectorAll(".signature var")) size.textContent = `${moved}`;
      times = [];
      reported = now;
    }
  });

  function wake(): void {
    framesOwed = FRAMES_OF_A_STILL;
    animate();
  }

  function setPaused(paused: boolean): void {
    isPaused = paused;
    framesOwed = 0;
    pause.textContent = paused ? "Play" : "Pause";
    animate();
  }

  function showCount(): void {
    const count = formatCount(countAt(slider.valueAsNumber));
    find(view, "output").textContent = count;
    slider.ariaValueText = count;
    wake();
  }

  const offscreen = canvas.transferControlToOffscreen();
  worker.call((engine) => engine.attach(transfer(offscreen, [offscreen]))).catch((error) => bar.showError(error));
  slider.oninput = showCount;
  pause.onclick = () => setPaused(!isPaused);
  // Coming back to the view changes its size too.
  new ResizeObserver(wake).observe(canvas);
  setPaused(prefersStillness());
  showCount();
}
