// The files that the visitor has given. They come in any order, so a model's other files are looked
// for among them all.
import { type GivenFile, type ModelFiles, nameOf, partsOf } from "./files.ts";

/** A model's files, or else words for those that have yet to come. */
type Gathered = ModelFiles | { readonly main: GivenFile; readonly missing: readonly string[] };

function stemOf({ path }: GivenFile): string {
  return path.replace(/\.\w+$/, "");
}

export class FileSet {
  /** Oldest first. */
  #files: GivenFile[] = [];
  #open?: ModelFiles;
  /** The files that each model is known to name. The model that was tried last comes last. */
  readonly #locations = new Map<GivenFile, readonly string[]>();
  /** The files that came together with each. */
  readonly #batches = new WeakMap<GivenFile, readonly GivenFile[]>();

  get files(): readonly GivenFile[] {
    return this.#files;
  }

  get open(): ModelFiles | undefined {
    return this.#open;
  }

  isOpen(file: GivenFile): boolean {
    return this.#open !== undefined && partsOf(this.#open).includes(file);
  }

  /** Whether a file came with the open model, and so is not meant for the next. */
  isLeftBehind(file: GivenFile, { main }: ModelFiles): boolean {
    const batch = this.#batches.get(file) ?? [];
    return this.#open !== undefined && batch.includes(this.#open.main) && !batch.includes(main);
  }

  /**
   * A file replaces one of the same path, except that the open model keeps its own until the next
   * has opened.
   */
  add(given: readonly GivenFile[]): void {
    const paths = new Set(given.map(({ path }) => path));
    this.#files = [
      ...this.#files.filter((file) => !paths.has(file.path) || this.isOpen(file)),
      ...given,
    ];
    for (const file of given) this.#batches.set(file, given);
  }

  remove(files: readonly GivenFile[]): void {
    const removed = new Set(files);
    if (files.some((file) => this.isOpen(file))) this.#open = undefined;
    this.#files = this.#files.filter((file) => !removed.has(file));
    for (const file of files) this.#locations.delete(file);
  }

  setOpen(model: ModelFiles): void {
    this.#open = model;
    const paths = new Set(partsOf(model).map(({ path }) => path));
    this.remove(this.#files.filter((file) => paths.has(file.path) && !this.isOpen(file)));
  }

  setLocations(main: GivenFile, locations: readonly string[]): void {
    this.#locations.delete(main);
    this.#locations.set(main, locations);
  }

  /** The file to open, if the ones just given begin a model or add to one. */
  modelFor(given: readonly GivenFile[]): GivenFile | undefined {
    const first = (wanted: GivenFile["kind"]) => given.find(({ kind }) => kind === wanted);
    const names = new Set(given.map(({ path }) => nameOf(path)));
    const completed = [...this.#locations].findLast(
      ([main, locations]) =>
        this.#files.includes(main) && locations.some((location) => names.has(nameOf(location))),
    );
    return first("onnx") ?? first("cfg") ?? completed?.[0] ?? first("weights");
  }

  /** `file` is an ONNX model, or either half of a Darknet network. */
  gather(file: GivenFile): Gathered {
    const main = file.kind === "weights" ? this.#cfgFor(file) : file;
    if (!main) return { main: file, missing: ["its .cfg file"] };
    const weights = file.kind === "weights" ? file : this.#weightsFor(file);
    if (main.kind === "cfg" && !weights) return { main, missing: ["its .weights file"] };

    const named = new Map<string, GivenFile>();
    const missing: string[] = [];
    for (const location of this.#locations.get(main) ?? []) {
      const found = this.#fileAt(location, main);
      if (found) named.set(location, found);
      else missing.push(nameOf(location));
    }
    return missing.length > 0 ? { main, missing } : { main, weights, named };
  }

  /** Whether it is in the set, and cannot be opened until more files come. */
  lacksFiles(file: GivenFile): boolean {
    return this.#files.includes(file) && "missing" in this.gather(file);
  }

  #newest(
    kind: GivenFile["kind"],
    suits: (file: GivenFile) => boolean = () => true,
  ): GivenFile | undefined {
    return this.#files.findLast((file) => file.kind === kind && suits(file));
  }

  #namesake(kind: GivenFile["kind"], of: GivenFile): GivenFile | undefined {
    return this.#newest(kind, (file) => stemOf(file) === stemOf(of));
  }

  #cfgFor(weights: GivenFile): GivenFile | undefined {
    return this.#namesake("cfg", weights) ?? this.#newest("cfg");
  }

  /** Another network's weights may well load, and give nonsense, so a cfg waits for its own. */
  #weightsFor(main: GivenFile): GivenFile | undefined {
    if (main.kind !== "cfg") return undefined;
    const isEdited = this.#open?.main.path === main.path;
    const isFree = (weights: GivenFile) =>
      (isEdited || !this.isOpen(weights)) && !this.#namesake("cfg", weights);
    return this.#namesake("weights", main) ?? this.#newest("weights", isFree);
  }

  /**
   * A location is relative to the model's folder, but a file that is picked comes without its
   * folders.
   */
  #fileAt(location: string, main: GivenFile): GivenFile | undefined {
    const folder = main.path.slice(0, -nameOf(main.path).length);
    const exact = folder + location.replaceAll("\\", "/").replace(/^\.\//, "");
    const name = nameOf(location);
    const newest = (suits: (path: string) => boolean) =>
      this.#files.findLast(({ path }) => suits(path));
    return (
      newest((path) => path === exact || path === name) ?? newest((path) => nameOf(path) === name)
    );
  }
}
