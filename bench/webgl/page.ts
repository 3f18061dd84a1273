// The page's script. It ends with `data-state` on the body set to "done" or "failed".
import { messageOf } from "@sardonyx/core/plugin";
import { figure, markdownTable, times } from "../report/table.ts";
import { median, medianRatio } from "../statistics.ts";
import { MODELS } from "./models.ts";
import { race } from "./race.ts";

const HEADINGS = ["Model", "Sardonyx", "onnxruntime-web", "with `pack`", "vs the faster"];
const rounds = Number(new URLSearchParams(location.search).get("rounds") ?? 9);
const [button, status, output] = ["button", "[role=status]", "pre"].map((name) => {
  return document.querySelector(name) as HTMLButtonElement;
});

function rendererName(): string {
  const gl = document.createElement("canvas").getContext("webgl2");
  return gl?.getParameter(gl.getExtension("WEBGL_debug_renderer_info")?.UNMASKED_RENDERER_WEBGL ?? gl.RENDERER);
}

/** Resolves to the least ratio, which is above 1 if Sardonyx won every race. */
async function measure(): Promise<number> {
  const rows = [HEADINGS];
  const notes = [`Renderer: ${rendererName()}`];
  const ratios: number[] = [];
  for (const [model, title] of Object.entries(MODELS)) {
    const results = await race(model, rounds, (activity) => {
      status.textContent = `${title}: ${activity}`;
    });
    const [own, ...peers] = results.map((result) => result.times);
    const ratio = Math.min(...peers.filter((peer) => peer.length > 0).map((peer) => medianRatio(peer, own)));
    ratios.push(Number.isFinite(ratio) ? ratio : 0);
    rows.push([title, ...results.map((result) => figure(median(result.times), " ms")), times(ratio)]);
    for (const { name, failure } of results) if (failure) notes.push(`${name} failed on ${title}: ${failure}`);
    output.textContent = `${markdownTable(rows)}\n\n${notes.map((note) => `- ${note}`).join("\n")}`;
  }
  return Math.min(...ratios);
}

button.onclick = async () => {
  button.disabled = true;
  try {
    document.body.dataset.ratio = `${await measure()}`;
    status.textContent = "Done.";
    document.body.dataset.state = "done";
  } catch (error) {
    status.textContent = messageOf(error);
    document.body.dataset.state = "failed";
  }
  button.disabled = false;
};
