import { EngineWorker } from "../runtime/engine-worker.ts";
import { barTrack } from "../ui/bars.ts";
import { element, fill, find } from "../ui/dom.ts";
import { formatPercent } from "../ui/format.ts";
import { RunBar } from "../ui/run-bar.ts";
import { writeSample } from "./handwriting.ts";
import { Pad } from "./pad.ts";

const DIGITS = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9];

function showProbabilities(view: HTMLElement, probabilities: readonly number[]): void {
  const best = probabilities.indexOf(Math.max(...probabilities));
  find(view, ".answer strong").textContent = best < 0 ? "?" : `${best}`;
  find(view, ".answer span").textContent =
    best < 0 ? "Draw a digit" : `${formatPercent(probabilities[best])} sure`;
  const columns = DIGITS.map((digit) => {
    const probability = probabilities[digit] ?? 0;
    const attributes = {
      class: digit === best ? "best" : "",
      "aria-label": `${digit}: ${formatPercent(probability)}`,
    };
    return element("li", attributes, barTrack(probability), `${digit}`);
  });
  fill(find(view, ".columns"), ...columns);
}

export function startDigit(view: HTMLElement): void {
  const preview = find<HTMLCanvasElement>(view, "canvas").getContext(
    "2d",
  ) as CanvasRenderingContext2D;
  const worker = new EngineWorker("digit");
  const bar = new RunBar(view, () => recognise());
  /** Set while the pad holds a sample, which gives way as soon as the user draws. */
  let sample: AbortController | undefined;

  const recognise = bar.refresher(async () => {
    if (pad.strokes.length === 0) return showNothing();
    const { backend } = bar;
    const reading = worker.call((engine) => engine.read(backend, pad.strokes));
    const { probabilities, seen, timing } = await bar.watch(reading).catch((error) => {
      showNothing();
      throw error;
    });
    if (backend !== bar.backend) return;
    showProbabilities(view, [...probabilities]);
    preview.putImageData(seen, 0, 0);
    bar.showTime(timing);
  });
  const pad = new Pad(find(view, ".pad"), () => sample && clear(), recognise);

  function showNothing(): void {
    preview.reset();
    showProbabilities(view, []);
  }

  function clear(): void {
    sample?.abort();
    sample = undefined;
    pad.clear();
  }

  function showSample(): void {
    clear();
    sample = new AbortController();
    writeSample(pad, sample.signal);
  }

  find(view, ".clear").onclick = clear;
  find(view, ".sample").onclick = showSample;
  showNothing();
  showSample();
}
