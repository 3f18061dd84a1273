// Runs the open model, and shows what comes of it. It does one job at a time, and never shows a
// result under settings that it was not made with.
import { BACKEND_NAMES, type BackendName } from "../runtime/names.ts";
import { type Child, fill, find } from "../ui/dom.ts";
import { explain } from "../ui/messages.ts";
import { pressEnded } from "../ui/press.ts";
import { RunBar } from "../ui/run-bar.ts";
import type { Summary, Trial } from "./engine.ts";
import type { GivenFile } from "./files.ts";
import type { Labels } from "./labels.ts";
import type { OpenModel } from "./open-model.ts";
import type { Figure } from "./outputs/figures.ts";
import { showTrials } from "./panels/comparison.ts";
import { showFigure } from "./panels/figures.ts";
import { InputForm } from "./panels/input-form.ts";
import { showProfile } from "./panels/profile.ts";
import { describeModel, showPlacement, showStructure } from "./panels/structure.ts";
import type { Working } from "./panels/working.ts";

type Job = "run" | "compare";
/** A call to the engine, which fails if its job has been given up by the time that it answers. */
type Ask = OpenModel["call"];

/**
 * How long a job that is no longer wanted may go on. Ending it sooner costs opening the model
 * again.
 */
const GRACE_MILLISECONDS = 500;
const STOPPED = "Stopped. Press Run to start again.";

export class Bench {
  readonly #view: HTMLElement;
  readonly #working: Working;
  readonly #bar: RunBar;
  readonly #form: InputForm;
  readonly #waiting = new Set<Job>();
  #isWorking = false;
  #current?: { readonly job: Job; readonly wanted: AbortController };
  #model?: OpenModel;
  #labels?: Labels;
  #figures: readonly Figure[] = [];

  constructor(view: HTMLElement, working: Working) {
    this.#view = view;
    this.#working = working;
    this.#bar = new RunBar(view, () => this.#rerun());
    this.#form = new InputForm(find(view, "form"), () => this.#rerun());
    find(view, ".compare").onclick = () => this.#request("compare");
  }

  open(model: OpenModel, summary: Summary): void {
    this.close();
    this.#model = model;
    this.#form.adapt(summary);
    this.#show(".title h2", model.files.main.path);
    this.#show(".title p", describeModel(model.files, summary));
    this.#show(".structure", ...showStructure(summary));
    this.#view.classList.add("loaded");
    find(this.#view, ".title h2").focus();
    this.#request("run");
  }

  close(): void {
    this.stop();
    this.#model?.stop();
    this.#model = undefined;
    this.#view.classList.remove("loaded");
    this.#bar.clearError();
    this.#clearResult();
    this.#show(".placement");
  }

  stop(): void {
    const lacksResult = this.#current?.job === "run" || this.#waiting.has("run");
    this.#waiting.clear();
    if (this.#current) {
      this.#current.wanted.abort();
      this.#model?.stop();
    }
    if (!lacksResult) return;
    this.#clearResult();
    this.#bar.showError(STOPPED);
  }

  setPicture(picture: GivenFile | undefined): void {
    this.#form.setPicture(picture);
    this.#rerun();
  }

  setLabels(labels: Labels | undefined): void {
    this.#labels = labels;
    this.#showFigures(this.#figures);
  }

  #show(selector: string, ...children: Child[]): void {
    fill(find(this.#view, selector), ...children);
  }

  #showFigures(figures: readonly Figure[]): void {
    this.#figures = figures;
    this.#show(".figures", ...figures.map((figure) => showFigure(figure, this.#labels)));
  }

  #clearResult(): void {
    this.#showFigures([]);
    this.#show(".profile");
    this.#show(".trials", ...showTrials(new Map()));
    this.#bar.showTime(undefined);
  }

  /** The job under way may need minutes, so it is not waited for. */
  #rerun(): void {
    const outdated = this.#current;
    outdated?.wanted.abort();
    setTimeout(() => {
      if (outdated && outdated === this.#current) this.#model?.stop();
    }, GRACE_MILLISECONDS);
    this.#request("run");
  }

  async #request(job: Job): Promise<void> {
    this.#waiting.add(job);
    if (this.#isWorking) return;
    this.#isWorking = true;
    await pressEnded();
    while (this.#model && this.#waiting.size > 0) {
      this.#working.set("running", true);
      await this.#do(this.#waiting.has("run") ? "run" : "compare", this.#model);
      await pressEnded();
    }
    this.#waiting.clear();
    this.#working.set("running", false);
    this.#isWorking = false;
  }

  async #do(job: Job, model: OpenModel): Promise<void> {
    const wanted = new AbortController();
    this.#waiting.delete(job);
    this.#current = { job, wanted };
    const ask: Ask = async (request) => {
      wanted.signal.throwIfAborted();
      const answer = await model.call(request).finally(pressEnded);
      wanted.signal.throwIfAborted();
      return answer;
    };
    try {
      await (job === "run" ? this.#run(ask) : this.#compare(ask, wanted.signal));
    } catch (error) {
      if (wanted.signal.aborted) return;
      this.#clearResult();
      this.#bar.showError(error);
    } finally {
      this.#current = undefined;
    }
  }

  async #run(ask: Ask): Promise<void> {
    const { backend } = this.#bar;
    this.#bar.clearError();
    this.#show(".trials", ...showTrials(new Map()));
    this.#show(".placement");
    this.#show(".placement", ...showPlacement(await ask((engine) => engine.place(backend))));
    const choice = this.#form.read();
    const { figures, profile, timing } = await ask((engine) => engine.run(backend, choice));
    this.#showFigures(figures);
    this.#show(".profile", ...showProfile(profile));
    this.#bar.showTime(timing);
  }

  async #compare(ask: Ask, signal: AbortSignal): Promise<void> {
    const choice = this.#form.read();
    const trials = new Map<BackendName, Trial | string>();
    const showTrial = (name: BackendName, trial: Trial | string) => {
      this.#show(".trials", ...showTrials(trials.set(name, trial)));
    };
    await ask((engine) => engine.startComparison(choice));
    for (const name of BACKEND_NAMES) {
      signal.throwIfAborted();
      showTrial(name, "Running…");
      const describeFailure = (error: unknown) => (signal.aborted ? "Stopped" : explain(error));
      showTrial(name, await ask((engine) => engine.compare(name)).catch(describeFailure));
    }
  }
}
