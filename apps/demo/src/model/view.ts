// Takes the visitor's files, and hands the bench a model, a picture and labels. Each replaces the
// last only once it has proved good, so a wrong file costs nothing.
import { find, passFocus } from "../ui/dom.ts";
import { formatList } from "../ui/format.ts";
import { explain } from "../ui/messages.ts";
import { pressEnded } from "../ui/press.ts";
import { watchForStall } from "../ui/stall.ts";
import { Bench } from "./bench.ts";
import { FileSet } from "./file-set.ts";
import { type GivenFile, givenFile, likeliestLabels, type ModelFiles, partsOf } from "./files.ts";
import { readLabels } from "./labels.ts";
import { OpenModel } from "./open-model.ts";
import { FileList } from "./panels/file-list.ts";
import { Working } from "./panels/working.ts";
import { decodeBitmap } from "./picture.ts";
import { fetchSample } from "./samples.ts";

export class ModelView {
  readonly #view: HTMLElement;
  readonly #set = new FileSet();
  readonly #list: FileList;
  readonly #working: Working;
  readonly #bench: Bench;
  /** The opening or the download that is under way. */
  #attempt?: AbortController;
  /** The model that is being opened, or waits for more files. */
  #next?: GivenFile;
  #picture?: GivenFile;
  #labels?: GivenFile;

  constructor(view: HTMLElement) {
    this.#view = view;
    this.#working = new Working(view, () => (this.#attempt ? this.#cancel() : this.#bench.stop()));
    this.#bench = new Bench(view, this.#working);
    this.#list = new FileList(find(view, ".dropzone"), {
      use: (file) => this.#act(() => this.#use(file)),
      remove: (files) => this.#act(() => this.#remove(files)),
    });

    const picturePicker = find<HTMLInputElement>(view, ".pick input");
    const removePicture = find(view, ".random");
    removePicture.onclick = () => {
      passFocus(removePicture, picturePicker);
      this.#act(() => this.#remove(this.#picture ? [this.#picture] : []));
    };
    for (const button of view.querySelectorAll<HTMLButtonElement>(".samples button")) {
      button.onclick = () =>
        this.take(this.#stoppable((signal) => fetchSample(button.value, signal)));
    }
    for (const picker of view.querySelectorAll<HTMLInputElement>("[type=file]")) {
      picker.onchange = () => {
        const files = [...(picker.files ?? [])].map((data) => givenFile(data.name, data));
        picker.value = "";
        if (files.length > 0) {
          this.take(picker === picturePicker ? [{ ...files[0], kind: "picture" }] : files);
        }
      };
    }
  }

  /** Takes any files, together or one after another. */
  take(given: GivenFile[] | Promise<GivenFile[]>): Promise<void> {
    return this.#act(async () => {
      const files = await given;
      if (files.length === 0) throw new Error("There are no files in what was dropped.");
      const picture = files.find(({ kind }) => kind === "picture");
      const isBadPicture = picture && !(await this.#tryToUse(picture));
      this.#set.add(isBadPicture ? files.filter((file) => file !== picture) : files);
      const labels = likeliestLabels(files);
      if (labels) await this.#tryToUse(labels);
      // Failing all else, it may be a model by another name. If not, the loader says what it is.
      const mayBeModel = !this.#attempt && files.every(({ kind }) => kind === "unknown");
      const model = this.#set.modelFor(files) ?? (mayBeModel ? files[0] : undefined);
      if (model) await this.#open(model);
    });
  }

  /** Does what the visitor asked for, and shows how the files then stand. */
  async #act(action: () => void | Promise<void>): Promise<void> {
    find(this.#view, ".refusal").textContent = "";
    try {
      await action();
    } catch (error) {
      this.#refuse(error);
    }
    this.#showFiles();
    // A file may have been given from far down the page.
    this.#view
      .querySelector(".refusal:not(:empty), .hint:not(:empty)")
      ?.scrollIntoView({ block: "nearest" });
  }

  #refuse(error: unknown): void {
    const wasCancelled = error instanceof DOMException && error.name === "AbortError";
    if (!wasCancelled) find(this.#view, ".refusal").textContent = explain(error);
  }

  #showFiles(): void {
    const isInUse = (file: GivenFile) =>
      this.#set.isOpen(file) || file === this.#picture || file === this.#labels;
    this.#list.show(this.#set.files, isInUse);
    find(this.#view, ".hint").textContent = this.#hint();
  }

  /** What the visitor must do before there is a model to run, if anything. */
  #hint(): string {
    const { files, open } = this.#set;
    const next = this.#next && this.#set.gather(this.#next);
    if (next && "missing" in next) {
      return `To open ${next.main.path}, add ${formatList(next.missing)}.`;
    }
    if (open || next || files.length === 0) return "";
    const listsModel = files.some(({ kind }) => kind === "onnx" || kind === "cfg");
    return listsModel ? "Press Use beside a model, or give another." : "Now give a model.";
  }

  async #use(file: GivenFile): Promise<void> {
    if (file.kind === "picture") await this.#usePicture(file);
    else if (file.kind === "labels") await this.#useLabels(file);
    else await this.#open(file);
  }

  /** One bad file does not hold up the others that came with it. */
  async #tryToUse(file: GivenFile): Promise<boolean> {
    try {
      await this.#use(file);
      return true;
    } catch (error) {
      this.#refuse(error);
      return false;
    }
  }

  async #usePicture(picture: GivenFile | undefined): Promise<void> {
    if (picture) (await decodeBitmap(picture)).close();
    this.#picture = picture;
    this.#bench.setPicture(picture);
  }

  async #useLabels(file: GivenFile | undefined): Promise<void> {
    this.#bench.setLabels(file && (await readLabels(file)));
    this.#labels = file;
  }

  async #remove(files: readonly GivenFile[]): Promise<void> {
    const isRemoved = (file: GivenFile | undefined) => file !== undefined && files.includes(file);
    const { open } = this.#set;
    const next = this.#next && this.#set.gather(this.#next);
    const awaited = next && ("missing" in next ? [next.main] : partsOf(next));
    this.#set.remove(files);
    if (awaited?.some(isRemoved)) this.#cancel();
    if (isRemoved(this.#picture)) this.#usePicture(undefined);
    if (isRemoved(this.#labels)) this.#useLabels(undefined);
    if (!open || this.#set.open) return;
    this.#bench.close();
    // Without one of its other files, a model waits for a replacement.
    if (!isRemoved(open.main)) await this.#open(open.main);
  }

  #cancel(): void {
    this.#attempt?.abort();
    this.#next = undefined;
  }

  /** Does work that Stop ends, as does the next such work. */
  async #stoppable<Result>(work: (signal: AbortSignal) => Promise<Result>): Promise<Result> {
    this.#attempt?.abort();
    const attempt = new AbortController();
    this.#attempt = attempt;
    this.#working.set("opening", true);
    try {
      const showStall = (isStalled: boolean) => this.#working.setStalled(isStalled);
      return await watchForStall(() => work(attempt.signal), showStall);
    } finally {
      if (attempt === this.#attempt) this.#attempt = undefined;
      this.#working.set("opening", this.#attempt !== undefined);
    }
  }

  #open(file: GivenFile): Promise<void> {
    const earlier = this.#next;
    return this.#stoppable(async (signal) => {
      this.#next = file;
      this.#showFiles();
      try {
        // Only a first try shows which other files a model names.
        let files = this.#set.gather(file);
        while (!("missing" in files)) {
          if (await this.#tryToOpen(files, signal)) return;
          files = this.#set.gather(file);
        }
      } catch (error) {
        // A model that waited for files goes on asking for them.
        if (!signal.aborted) {
          this.#next = earlier && this.#set.lacksFiles(earlier) ? earlier : undefined;
        }
        throw error;
      }
    });
  }

  /** False if the model turns out to name other files. */
  async #tryToOpen(files: ModelFiles, signal: AbortSignal): Promise<boolean> {
    const model = new OpenModel(files);
    signal.onabort = () => model.stop();
    const opened = await model.open().catch((cause) => {
      signal.throwIfAborted();
      const kept =
        files.main.kind === "unknown"
          ? "\nIt stays in the list, in case a model keeps its data in it."
          : "";
      throw new Error(`${files.main.path} was not opened.\n${explain(cause)}${kept}`, { cause });
    });
    await pressEnded();
    signal.throwIfAborted();
    if ("locations" in opened) {
      model.stop();
      this.#set.setLocations(files.main, opened.locations);
      return false;
    }
    if (this.#labels && this.#set.isLeftBehind(this.#labels, files)) this.#useLabels(undefined);
    this.#next = undefined;
    this.#set.setOpen(files);
    this.#bench.open(model, opened);
    return true;
  }
}
