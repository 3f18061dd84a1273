// What the page does for either backend. It ends with `data-state` on the body set to "done" or
// "failed".
import { messageOf } from "@sardonyx/core/plugin";
import { figure, markdownTable, times } from "../report/table.ts";
import { median, medianRatio } from "../statistics.ts";
import { type GpuBackend, MODELS } from "./models.ts";
import { type Opener, race } from "./race.ts";

const rounds = Number(new URLSearchParams(location.search).get("rounds") ?? 9);
const [button, status, output] = ["button", "[role=status]", "pre"].map((name) => {
  return document.querySelector(name) as HTMLButtonElement;
});

/**
 * Resolves to the least ratio, which is above 1 if Sardonyx won every race. Its opener is the
 * first.
 */
async function measure(
  backend: GpuBackend,
  notes: string[],
  openers: Record<string, Opener>,
): Promise<number> {
  const rows = [["Model", ...Object.keys(openers), "Speed to the peer"]];
  const ratios: number[] = [];
  for (const [model, title] of Object.entries(MODELS[backend])) {
    const results = await race(model, openers, rounds, (activity) => {
      status.textContent = `${title}: ${activity}`;
    });
    const [own, ...peers] = results.map((result) => result.times);
    const ratio = Math.min(
      ...peers.filter((peer) => peer.length > 0).map((peer) => medianRatio(peer, own)),
    );
    ratios.push(Number.isFinite(ratio) ? ratio : 0);
    rows.push([
      title,
      ...results.map((result) => figure(median(result.times), " ms")),
      times(ratio),
    ]);
    for (const { name, failure } of results) {
      if (failure) notes.push(`${name} failed on ${title}: ${failure}`);
    }
    output.textContent = `${markdownTable(rows)}\n\n${notes.map((note) => `- ${note}`).join("\n")}`;
  }
  return Math.min(...ratios);
}

export function setUpPage(
  backend: GpuBackend,
  describeGpu: () => Promise<string[]>,
  openers: Record<string, Opener>,
): void {
  button.onclick = async () => {
    button.disabled = true;
    try {
      document.body.dataset.ratio = `${await measure(backend, await describeGpu(), openers)}`;
      status.textContent = "Done. The report below is Markdown, ready to paste.";
      document.body.dataset.state = "done";
    } catch (error) {
      status.textContent = messageOf(error);
      document.body.dataset.state = "failed";
    }
    button.disabled = false;
  };
}
