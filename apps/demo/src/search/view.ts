import { proxy } from "comlink";
import { EngineWorker } from "../runtime/engine-worker.ts";
import { barChart } from "../ui/bars.ts";
import { element, fill, find } from "../ui/dom.ts";
import { formatBytes, formatCount, linesOf } from "../ui/format.ts";
import { RunBar } from "../ui/run-bar.ts";
import type { Vector } from "./engine.ts";
import { isModelCached } from "./hub.ts";
import { SENTENCES } from "./sentences.ts";

const SHOWN = 7;

function dot(first: Vector, second: Vector): number {
  return first.reduce((sum, value, index) => sum + value * second[index], 0);
}

export async function startSearch(view: HTMLElement): Promise<void> {
  const query = find<HTMLInputElement>(view, "[type=search]");
  const corpus = find<HTMLTextAreaElement>(view, "textarea");
  const button = find<HTMLButtonElement>(view, ".download button");
  const progress = find<HTMLProgressElement>(view, "progress");
  const status = find(view, "[role=status]");
  const worker = new EngineWorker("search");
  const bar = new RunBar(view, () => search());
  /** The backends agree on these, so a switch keeps them. */
  const vectors = new Map<string, Vector>();
  /** Where the model came from, once it is loaded. */
  let origin: string | undefined;

  const search = bar.refresher(async () => {
    const sentences = [...new Set(linesOf(corpus.value))];
    if (!origin || query.value.trim() === "") {
      const items = sentences.slice(0, SHOWN).map((sentence) => element("li", {}, sentence));
      status.textContent = "";
      fill(find(view, ".matches"), element("ul", { class: "unranked" }, ...items));
      return;
    }
    for (const [index, sentence] of sentences.entries()) {
      if (vectors.has(sentence)) continue;
      status.textContent = `Reading sentence ${index + 1} of ${sentences.length}…`;
      vectors.set(sentence, await worker.call((engine) => engine.embed(bar.backend, sentence)));
    }
    const { vector, timing } = await worker.call((engine) => engine.embedTimed(bar.backend, query.value));
    const matches = sentences
      .map((label) => ({ label, share: dot(vector, vectors.get(label) as Vector) }))
      .sort((a, b) => b.share - a.share)
      .slice(0, SHOWN);
    fill(find(view, ".matches"), barChart(matches.map((match) => ({ ...match, figure: match.share.toFixed(2) }))));
    status.textContent = `The closest of ${formatCount(sentences.length, "sentence")}. The model came from ${origin}.`;
    bar.showTime(timing);
  });

  function showProgress({ loaded, total }: { loaded: number; total?: number }): void {
    if (total) progress.value = loaded / total;
    button.textContent = total ? `${formatBytes(loaded)} of ${formatBytes(total)}` : formatBytes(loaded);
  }

  async function load(): Promise<void> {
    const hadFocus = document.activeElement === button;
    bar.clearError();
    button.disabled = true;
    progress.hidden = false;
    try {
      const wasCached = await isModelCached();
      await worker.call((engine) => engine.load(proxy(showProgress)));
      origin = wasCached ? "this browser’s cache" : "the Hugging Face Hub";
      find(view, ".download").hidden = true;
      if (hadFocus) query.focus();
      search();
    } catch (error) {
      bar.showError(error);
      button.textContent = "Try again";
      button.disabled = false;
      progress.hidden = true;
    }
  }

  for (const example of view.querySelectorAll<HTMLElement>(".examples button")) {
    example.onclick = () => {
      query.value = example.textContent;
      search();
    };
  }
  corpus.value = SENTENCES.join("\n");
  corpus.oninput = search;
  query.oninput = search;
  button.onclick = load;
  search();
  if (await isModelCached()) load();
}
