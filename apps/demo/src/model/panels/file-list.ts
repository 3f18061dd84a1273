import { element, fill, find } from "../../ui/dom.ts";
import { formatBytes, formatCount } from "../../ui/format.ts";
import { type GivenFile, KINDS, type Kind } from "../files.ts";

interface FileActions {
  use(file: GivenFile): void;
  remove(files: readonly GivenFile[]): void;
}

/** A dropped folder may hold a whole data set. */
const MOST_LISTED = 100;

const ROLES: Record<Kind, readonly [idle: string, inUse: string]> = {
  onnx: ["model", "open model"],
  cfg: ["model", "open model"],
  weights: ["weights", "its weights"],
  data: ["model data", "its data"],
  labels: ["labels", "chosen labels"],
  picture: ["picture", "chosen picture"],
  unknown: ["not used", "in use"],
};

/** The files that the visitor has given, with those in use marked. */
export class FileList {
  readonly #zone: HTMLElement;
  readonly #list: HTMLElement;
  readonly #removeAll: HTMLElement;
  readonly #actions: FileActions;
  #listed: readonly GivenFile[] = [];

  constructor(zone: HTMLElement, actions: FileActions) {
    this.#zone = zone;
    this.#list = find(zone, ".files");
    this.#removeAll = find(zone, ".remove-all");
    this.#actions = actions;
  }

  show(files: readonly GivenFile[], isInUse: (file: GivenFile) => boolean): void {
    const focused = [...this.#list.children].findIndex((row) =>
      row.contains(document.activeElement),
    );
    const hadFocus =
      focused >= 0 || (files.length === 0 && document.activeElement === this.#removeAll);
    const focusedFile = this.#listed[focused];

    const byKind = files.toSorted((a, b) => KINDS.indexOf(a.kind) - KINDS.indexOf(b.kind));
    this.#listed = byKind.filter((file, index) => index < MOST_LISTED || isInUse(file));
    const rows = this.#listed.map((file) => this.#row(file, isInUse(file)));
    const rest = files.length - rows.length;
    fill(this.#list, ...rows, rest > 0 && element("li", {}, `and ${formatCount(rest)} more`));
    this.#removeAll.hidden = files.length === 0;
    this.#removeAll.onclick = () => this.#actions.remove(files);

    if (!hadFocus) return;
    // The focus stays with its file, or else goes to the one that took its place.
    const row = rows[this.#listed.indexOf(focusedFile)] ?? rows[focused] ?? rows.at(-1);
    (row ? find(row, "button") : find(this.#zone, "[type=file]")).focus({ preventScroll: true });
  }

  #row(file: GivenFile, isInUse: boolean): HTMLElement {
    const { path, kind, data } = file;
    const use = element("button", { type: "button", "aria-label": `Use ${path}` }, "Use");
    use.onclick = () => this.#actions.use(file);
    const remove = element(
      "button",
      { type: "button", class: "remove", "aria-label": `Remove ${path}` },
      "×",
    );
    remove.onclick = () => this.#actions.remove([file]);
    const size = element("span", { class: "size" }, `${formatBytes(data.size)} · `);
    const details = element("small", {}, size, ROLES[kind][isInUse ? 1 : 0]);
    const canUse = !isInUse && kind !== "data" && kind !== "unknown";
    const name = element("span", {}, element("b", {}, path), " ", details);
    return element("li", { class: isInUse ? "in-use" : "" }, name, canUse && use, remove);
  }
}
