// Language models from onnxruntime-genai's model builder: their speed, their accuracy, and the
// memory of attention.

import { join } from "node:path";
import { readBandwidth } from "../bandwidth.ts";
import type { DecoderName } from "../child/decoders.ts";
import type { Speeds } from "../child/language.ts";
import { hasModel, installPeer, makeMissingModels } from "../models.ts";
import { ROOT } from "../options.ts";
import { proseTokens } from "../prose.ts";
import { figure, times } from "../report/table.ts";
import { median, medianRatio } from "../statistics.ts";
import { milliseconds, onThreads, type Section } from "./section.ts";

const [Q4, EXACT, FLOAT, GGUF] = [
  "smollm2-q4",
  "smollm2-q4-exact",
  "smollm2-float",
  "smollm2-gguf",
];
const LLAMA = join(ROOT, "bench/llama");
const COLUMNS: readonly DecoderName[] = [
  "native",
  "wasm",
  "node-llama-cpp",
  "onnxruntime-node",
  "onnxruntime-web",
];
const RATIOS = {
  "native vs llama": ["native", "node-llama-cpp"],
  "native vs node": ["native", "onnxruntime-node"],
  "wasm vs web": ["wasm", "onnxruntime-web"],
} as const;

const gigabytes = (bytes: number) => figure(bytes / 1e9, " GB/s");

function rowsOf(speeds: Speeds): string[][] {
  const rates = (["prompt", "decoding"] as const).map((phase) => [
    phase,
    ...COLUMNS.map((name) => figure(1000 / median(speeds[name]?.[phase] ?? []), "/s")),
    ...Object.values(RATIOS).map((names) => {
      const [own, peer] = names.map((name) => speeds[name]?.[phase]);
      return times(own && peer && medianRatio(peer.slice(0, own.length), own));
    }),
  ]);
  const traffic = COLUMNS.map((name) => {
    const { bytes = 0, decoding = [] } = speeds[name] ?? {};
    return gigabytes((1000 * bytes) / median(decoding));
  });
  return [...rates, ["bytes", ...traffic]];
}

export const language: Section = {
  title: "Language models, in tokens a second",
  models: [Q4, FLOAT],

  prepare(models, options) {
    makeMissingModels(options, models.includes(Q4) ? [...models, GGUF] : models);
    // Its optional packages are the builds for GPUs.
    if (models.includes(Q4)) installPeer(LLAMA, "--omit=optional");
  },

  async measure(children, models, { cache, threads: threadCounts, tokens, quick, rounds }) {
    const table = [["Model", "Threads", "Tokens", "Speed of", ...COLUMNS, ...Object.keys(RATIOS)]];
    const [notes, measurements]: [string[], object[]] = [[], []];
    const entry = join(LLAMA, "node_modules/node-llama-cpp/dist/index.js");
    const llama = hasModel(cache, GGUF)
      ? { entry, modelPath: join(cache, GGUF, "model.gguf") }
      : undefined;
    if (!llama && models.includes(Q4)) {
      notes.push(`node-llama-cpp is left out: ${GGUF} could not be made`);
    }

    for (const threads of threadCounts) {
      const bandwidth = await readBandwidth(threads);
      notes.push(`A read loop reaches ${gigabytes(bandwidth)} ${onThreads(threads)}`);
      for (const model of models) {
        const lengths = tokens ?? (quick ? [32] : model === Q4 ? [32, 512, 2048] : [32, 512]);
        const prose = proseTokens(cache, model, Math.max(...lengths));
        // Longer prompts would add minutes.
        const longestOnWeb = model === Q4 ? 256 : 512;
        const job = {
          threads,
          prose,
          lengths,
          rounds,
          longestOnWeb,
          llama: model === Q4 ? llama : undefined,
        };
        const results = await children.measure("language", model, job);
        for (const [index, length] of lengths.entries()) {
          const speeds = results?.[index] ?? {};
          table.push(...rowsOf(speeds).map((row) => [model, `${threads}`, `${length}`, ...row]));
          measurements.push({ model, threads, tokens: length, bandwidth, speeds });
        }
      }
    }
    return { table, notes, measurements };
  },
};

export const perplexity: Section = {
  title: "Perplexity",
  models: [EXACT, Q4],

  async measure(children, models, { cache, threads, tokens, quick }) {
    const columns = ["native", "wasm", "onnxruntime-node"] as const;
    const count = tokens ? Math.max(...tokens) : quick ? 64 : 512;
    const measurements = [];
    for (const model of models) {
      const job = { threads: Math.max(...threads), prose: proseTokens(cache, model, count) };
      const found = await children.measure("perplexity", model, job);
      measurements.push({ model, values: columns.map((name) => found?.[name] ?? Number.NaN) });
    }
    const rows = measurements.map(({ model, values }) => [
      model,
      `${count}`,
      ...values.map((value) => (value ? value.toFixed(3) : "-")),
    ]);
    if (measurements.length === 2) {
      const [exact, rounded] = measurements.map(({ values }) => values);
      rows.push([
        "difference",
        "",
        ...rounded.map((value, index) => figure(100 * (value / exact[index] - 1), "%")),
      ]);
    }
    return { table: [["Model", "Tokens", ...columns], ...rows], measurements };
  },
};

export const attention: Section = {
  title: "The memory of attention",
  models: ["grouped-attention"],
  /** The child builds the model. */
  prepare() {},

  async measure(children, [model], { threads: threadCounts, tokens: lengths, quick }) {
    const table = [["Backend", "Threads", "Tokens", "Peak memory", "Time"]];
    const measurements = [];
    const threads = Math.max(...threadCounts);
    for (const tokens of lengths ?? [quick ? 1024 : 8192]) {
      for (const backend of ["native", "wasm"]) {
        const found = await children.measureWithoutFiles("attention", model, {
          backend,
          threads,
          tokens,
        });
        const memory = figure(found && found.peakBytes / 1e6, " MB");
        table.push([backend, `${threads}`, `${tokens}`, memory, milliseconds(found?.milliseconds)]);
        measurements.push({ backend, threads, tokens, ...found });
      }
    }
    return { table, measurements };
  },
};
