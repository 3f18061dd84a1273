import { barChart } from "../ui/bars.ts";
import { element, fill, find, passFocus } from "../ui/dom.ts";
import { formatCount } from "../ui/format.ts";
import { RunBar } from "../ui/run-bar.ts";
import { Corpus } from "./corpus.ts";
import { Download, type LoadedModel } from "./download.ts";
import type { Vector } from "./engine.ts";
import { isModelCached } from "./hub.ts";

const SHOWN = 7;

function dot(first: Vector, second: Vector): number {
  return first.reduce((sum, value, index) => sum + value * second[index], 0);
}

export async function startSearch(view: HTMLElement): Promise<void> {
  const query = find<HTMLInputElement>(view, "[type=search]");
  const status = find(view, "[role=status]");
  const bar = new RunBar(view, () => search());
  const corpus = new Corpus(find(view, "details"), () => search());
  /** The backends agree on these, so a switch keeps them. */
  const vectors = new Map<string, Vector>();
  let model: LoadedModel | undefined;

  /** As a cloud in alphabetical order, which cannot be taken for an answer. */
  function showUnranked(note: string): void {
    const shown = corpus.sentences.toSorted().slice(0, SHOWN);
    const items = shown.map((sentence) => element("li", {}, sentence));
    const rest = corpus.sentences.length - shown.length;
    const more = rest > 0 && element("li", {}, `and ${formatCount(rest)} more`);
    fill(find(view, ".matches"), element("ul", { class: "chips unranked" }, ...items, more));
    status.textContent = note;
    bar.showTime(undefined);
  }

  /**
   * Gives up as soon as the list is edited or the query is emptied, since another search is then
   * waiting.
   */
  async function rank({ worker, origin }: LoadedModel): Promise<void> {
    const { sentences } = corpus;
    const isStale = () => sentences !== corpus.sentences || query.value.trim() === "";
    const unread = sentences.filter((sentence) => !vectors.has(sentence));
    // One sentence is read too quickly to be worth a flicker.
    if (unread.length > 1) showUnranked("");
    for (const [index, sentence] of unread.entries()) {
      status.textContent = `Reading sentence ${formatCount(index + 1)} of ${formatCount(unread.length)}…`;
      vectors.set(
        sentence,
        await bar.watch(worker.call((engine) => engine.embed(bar.backend, sentence))),
      );
      if (isStale()) return;
    }
    const { backend } = bar;
    const { vector, timing } = await bar.watch(
      worker.call((engine) => engine.embedTimed(backend, query.value)),
    );
    if (isStale() || backend !== bar.backend) return;
    const matches = sentences
      .map((label) => ({ label, share: dot(vector, vectors.get(label) as Vector) }))
      .sort((a, b) => b.share - a.share)
      .slice(0, SHOWN);
    fill(
      find(view, ".matches"),
      barChart(matches.map((match) => ({ ...match, figure: match.share.toFixed(2) }))),
    );
    status.textContent = `The closest of ${formatCount(sentences.length, "sentence")}. The model came from ${origin}.`;
    bar.showTime(timing);
  }

  const search = bar.refresher(async () => {
    if (corpus.sentences.length === 0) {
      return showUnranked("There are no sentences to search. Write some below.");
    }
    if (!model) {
      return showUnranked("Not ranked yet. Download the model to search these sentences.");
    }
    if (query.value.trim() === "") {
      return showUnranked("Not ranked yet. Type something to look for.");
    }
    await rank(model).catch((error) => {
      showUnranked("Not ranked.");
      throw error;
    });
  });

  const panel = find(view, ".download");
  const download = new Download(panel, (loaded) => {
    model = loaded;
    passFocus(panel, query);
    panel.hidden = true;
    search();
  });

  for (const example of view.querySelectorAll<HTMLElement>(".examples button")) {
    example.onclick = () => {
      query.value = example.textContent;
      search();
    };
  }
  query.oninput = search;
  search();
  if (await isModelCached()) download.start();
}
