import { digitModelUrl, flowModelUrl, sevenUrl } from "../assets.ts";
import { EngineWorker } from "../runtime/engine-worker.ts";
import { BACKEND_NAMES, type BackendName } from "../runtime/names.ts";
import { type Child, fill, find } from "../ui/dom.ts";
import { linesOf } from "../ui/format.ts";
import { RunBar } from "../ui/run-bar.ts";
import type { Trial } from "./engine.ts";
import { type GivenFile, type ModelFiles, sortFiles } from "./files.ts";
import { showTrials } from "./panels/comparison.ts";
import { showFigure } from "./panels/figures.ts";
import { InputForm } from "./panels/input-form.ts";
import { showProfile } from "./panels/profile.ts";
import { describeModel, showPlacement, showStructure } from "./panels/structure.ts";

type ModelWorker = EngineWorker<"model">;
type Job = "run" | "compare";

const SAMPLES: Record<string, Record<string, string>> = {
  digits: { "digits.onnx": digitModelUrl, "seven.png": sevenUrl },
  flow: { "flow.onnx": flowModelUrl },
};

function fetchSample(name: string): Promise<GivenFile[]> {
  const files = Object.entries(SAMPLES[name]).map(async ([path, url]) => {
    return { path, data: await (await fetch(url)).blob() };
  });
  return Promise.all(files);
}

export class ModelView {
  readonly #view: HTMLElement;
  readonly #bar: RunBar;
  readonly #form: InputForm;
  readonly #jobs = new Set<Job>();
  readonly #work: () => void;
  /** Each model gets a worker of its own, so that stopping it frees everything at once. */
  #worker?: ModelWorker;
  #files?: ModelFiles;
  #half?: GivenFile;
  #labels: string[] = [];

  constructor(view: HTMLElement) {
    this.#view = view;
    this.#bar = new RunBar(view, () => this.#switchBackend());
    this.#form = new InputForm(find(view, "form"), () => this.#request("run"));
    this.#work = this.#bar.refresher(() => this.#doJobs());

    find(view, ".compare").onclick = () => this.#request("compare");
    find(view, ".stop").onclick = () => {
      this.#jobs.clear();
      this.#worker?.stop("Stopped. Press Run to start again.");
    };
    for (const button of view.querySelectorAll<HTMLButtonElement>(".samples button")) {
      button.onclick = () => this.take(fetchSample(button.value));
    }
    for (const picker of view.querySelectorAll<HTMLInputElement>("[type=file]")) {
      picker.onchange = () => {
        this.take([...(picker.files ?? [])].map((data) => ({ path: data.name, data })));
        picker.value = "";
      };
    }
  }

  /** Takes a model, a picture and labels, together or one after another. */
  async take(given: GivenFile[] | Promise<GivenFile[]>): Promise<void> {
    try {
      const { model, half, picture, labels } = sortFiles(await given, this.#half);
      this.#half = half;
      if (model && this.#files) this.#close();
      this.#files = model ?? this.#files;
      if (picture) this.#form.setPicture(picture);
      if (labels) this.#labels = linesOf(await labels.data.text());
      if (half) {
        throw new Error(`A Darknet network is a .cfg and a .weights file. Now give the other, for ${half.path}.`);
      }
      this.#show(".hint", !this.#files && `Now give a model, to use with ${(picture ?? labels)?.path}.`);
      this.#request("run");
    } catch (error) {
      this.#bar.showError(error);
    }
  }

  #show(selector: string, ...children: Child[]): void {
    fill(find(this.#view, selector), ...children);
  }

  #close(): void {
    this.#worker?.stop("Another model was given.");
    this.#jobs.clear();
    this.#labels = [];
    this.#view.classList.remove("loaded");
    for (const selector of [".figures", ".profile", ".placement"]) this.#show(selector);
  }

  #request(job: Job): void {
    this.#jobs.add(job);
    this.#work();
  }

  /** A slow backend may need minutes, so its work is stopped and not waited for. */
  #switchBackend(): void {
    if (this.#view.classList.contains("busy")) this.#worker?.stop("Another backend was chosen.");
    this.#request("run");
  }

  async #doJobs(): Promise<void> {
    if (!this.#files || this.#jobs.size === 0) return;
    this.#view.classList.add("busy");
    try {
      const worker = this.#worker && !this.#worker.isStopped ? this.#worker : await this.#open(this.#files);
      if (this.#jobs.delete("run")) await this.#run(worker);
      if (this.#jobs.delete("compare")) await this.#compare(worker);
    } finally {
      this.#view.classList.remove("busy");
    }
  }

  async #open(files: ModelFiles): Promise<ModelWorker> {
    const worker = new EngineWorker("model");
    this.#worker = worker;
    try {
      const summary = await worker.call((engine) => engine.open(files));
      // After a stop, the same model is opened again, and the user's choices stay.
      if (this.#view.classList.contains("loaded")) return worker;
      this.#form.adapt(summary);
      this.#show(".title h2", files.main.path);
      this.#show(".title p", describeModel(files, summary));
      this.#show(".structure", ...showStructure(summary));
      this.#view.classList.add("loaded");
      find(this.#view, ".title h2").focus();
      return worker;
    } catch (cause) {
      worker.stop("The model is not open.");
      const { message } = cause as Error;
      const advice = message.includes("externalData") ? "\nOn this page, give that file together with the model." : "";
      throw new Error(`${files.main.path} was not opened.\n${message}${advice}`, { cause });
    }
  }

  async #run(worker: ModelWorker): Promise<void> {
    const { backend } = this.#bar;
    this.#show(".trials", ...showTrials(new Map()));
    this.#show(".placement");
    try {
      this.#show(".placement", ...showPlacement(await worker.call((engine) => engine.place(backend))));
      const choice = this.#form.read();
      const { figures, profile, timing } = await worker.call((engine) => engine.run(backend, choice));
      this.#show(".figures", ...figures.map((figure) => showFigure(figure, this.#labels)));
      this.#show(".profile", ...showProfile(profile));
      this.#bar.showTime(timing);
    } catch (error) {
      for (const selector of [".figures", ".profile"]) this.#show(selector);
      throw error;
    }
  }

  async #compare(worker: ModelWorker): Promise<void> {
    const choice = this.#form.read();
    const trials = new Map<BackendName, Trial | string>();
    await worker.call((engine) => engine.startComparison(choice));
    for (const name of BACKEND_NAMES) {
      this.#show(".trials", ...showTrials(trials.set(name, "Running…")));
      trials.set(name, await worker.call((engine) => engine.compare(name)).catch((error) => error.message));
    }
    this.#show(".trials", ...showTrials(trials));
  }
}
