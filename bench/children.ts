// Runs each measurement in a process of its own on the chosen host, so that none inherits another's
// heap or code.

import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { readValues } from "./cases.ts";
import type { FreshJob, FreshResult } from "./child/fresh.ts";
import type { Answer, Job } from "./child/protocol.ts";
import type { Tasks } from "./child/steady.ts";
import { CHILD_ENVIRONMENT, hasModel } from "./models.ts";
import { CACHE, HOSTS, type Options } from "./options.ts";
import { RUNTIMES, type RuntimeName } from "./runtimes.ts";

type Settings<Task extends keyof Tasks> = Omit<Parameters<Tasks[Task]>[0], keyof Job> &
  Partial<Job>;
type Result<Task extends keyof Tasks> = Awaited<ReturnType<Tasks[Task]>>;

const TIME_LIMIT_MILLISECONDS = 300_000;

/**
 * Under `bun --conditions=@sardonyx/source`, the children get a bundle of the sources in place of
 * the build.
 */
export const FROM_SOURCE = import.meta.resolve("sardonyx").endsWith(".ts");

/** A measurement that fails gives undefined, and a note that says why. */
export class Children {
  /** Whether a measurement of Sardonyx failed. */
  failed = false;
  readonly #notes = new Set<string>();
  readonly #options: Options;
  readonly #scratch: string;

  constructor(options: Options) {
    this.#options = options;
    // Inside the workspace, from where every host finds the runtimes.
    mkdirSync(CACHE, { recursive: true });
    this.#scratch = mkdtempSync(join(CACHE, "bench-"));
    process.on("exit", () => rmSync(this.#scratch, { recursive: true }));
  }

  /** Node 20 runs no TypeScript. */
  async compile(): Promise<void> {
    await Bun.build({
      entrypoints: ["steady.ts", "fresh.ts"].map((file) =>
        join(import.meta.dirname, "child", file),
      ),
      outdir: this.#scratch,
      target: "node",
      splitting: true,
      conditions: FROM_SOURCE ? ["@sardonyx/source"] : [],
      external: FROM_SOURCE ? [] : ["sardonyx"],
    });
  }

  folderOf(model: string): string {
    return join(this.#options.cache, model);
  }

  /** By default with every runtime, on one thread. */
  measure<Task extends keyof Tasks>(task: Task, model: string, settings: Settings<Task>) {
    const job = { folder: this.folderOf(model), threads: 1, runtimes: RUNTIMES, ...settings };
    return this.#spawn<Result<Task>>("steady.js", model, job.runtimes, () => ({ task, job }));
  }

  /** For a task that builds its own model. */
  async measureWithoutFiles<Task extends keyof Tasks>(
    task: Task,
    model: string,
    job: Settings<Task>,
  ) {
    return this.#record(
      model,
      ["sardonyx"],
      await this.#ask<Result<Task>>("steady.js", { task, job }),
    );
  }

  /** Starts a process that loads one runtime and runs a model, on one thread. */
  measureFresh(runtime: RuntimeName, model: string, runs: number) {
    return this.#spawn<FreshResult>("fresh.js", model, [runtime], (): FreshJob => {
      const folder = this.folderOf(model);
      const inputs = readValues(folder, "input").map(({ type, dims, data }, index) => {
        const path = join(this.#scratch, `input-${index}`);
        writeFileSync(path, data);
        return { type, dims, path };
      });
      return { folder, threads: 1, runtimes: [runtime], inputs, runs, started: Date.now() };
    });
  }

  /** The notes since the last call. */
  takeNotes(): string[] {
    const notes = [...this.#notes];
    this.#notes.clear();
    return notes;
  }

  async #spawn<T>(
    entry: string,
    model: string,
    runtimes: readonly RuntimeName[],
    describeJob: () => object,
  ) {
    const answer: Answer<T> = hasModel(this.#options.cache, model)
      ? await this.#ask(entry, describeJob())
      : { notes: ["the model could not be made"] };
    return this.#record(model, runtimes, answer);
  }

  #record<T>(model: string, runtimes: readonly RuntimeName[], { result, notes }: Answer<T>) {
    const subject = runtimes.length === 1 ? `${model} on ${runtimes[0]}` : model;
    for (const note of notes) this.#notes.add(`${subject}: ${note}`);
    if (result === undefined && runtimes.includes("sardonyx")) this.failed = true;
    return result;
  }

  async #ask<T>(entry: string, job: object): Promise<Answer<T>> {
    const child = Bun.spawn(
      [...HOSTS[this.#options.host], join(this.#scratch, entry), JSON.stringify(job)],
      {
        env: CHILD_ENVIRONMENT,
        stderr: "pipe",
        timeout: TIME_LIMIT_MILLISECONDS,
        killSignal: "SIGKILL",
      },
    );
    const [output, errors] = await Promise.all(
      [child.stdout, child.stderr].map((pipe) => new Response(pipe).text()),
    );
    await child.exited;
    const answer = output.trimEnd().split("\n").at(-1);
    if (answer?.startsWith("{")) return JSON.parse(answer);
    const cause = child.signalCode
      ? `crashed or ran out of time (${child.signalCode})`
      : "gave no result";
    return { notes: [`the process ${cause} ${/^\w*error\b.*/im.exec(errors)?.[0] ?? ""}`.trim()] };
  }
}
