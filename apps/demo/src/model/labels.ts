// Fits a list of labels to a model's classes. A list that is off by one line names every class
// wrongly.
import { formatCount } from "../ui/format.ts";
import { type GivenFile, nameOf } from "./files.ts";

export interface Labels {
  readonly file: GivenFile;
  /** With the blank ones, except those at the end. */
  readonly lines: readonly string[];
}

export interface Naming {
  /** By class. A class without one is shown by its number. */
  readonly names: readonly string[];
  /** Which file is in use, and how. */
  readonly note: string;
  readonly isWarning?: boolean;
}

const BACKGROUND = /^[\W_]*(\d+\W+)?(background|dummy)/i;

export async function readLabels(file: GivenFile): Promise<Labels> {
  const text = (await file.data.text()).trimEnd();
  return { file, lines: text === "" ? [] : text.split(/\r\n?|\n/).map((line) => line.trim()) };
}

/** `classes` is undefined if the outputs do not tell how many there are. */
export function fitLabels(
  { file, lines }: Labels,
  classes: number | undefined,
  hasBackground = false,
): Naming {
  const source = nameOf(file.path);
  const fitted = (names: readonly string[], how = "") => ({
    names,
    note: `Labels from ${source}${how}.`,
  });
  const written = lines.filter((line) => line !== "");
  const startsWithBackground = BACKGROUND.test(written[0] ?? "");

  if (classes === undefined) {
    return fitted(lines, ", unchecked: the model does not say how many classes it has");
  }
  if (written.length === classes) {
    return fitted(written, lines.length > classes ? ", without its blank lines" : "");
  }
  if (startsWithBackground && written.length === classes + 1) {
    return fitted(
      written.slice(1),
      `, without the first of its ${formatCount(written.length)}, “${written[0]}”`,
    );
  }
  if (lines.length === classes) {
    return fitted(lines, ", where a blank line is a class without a name");
  }
  if (hasBackground && !startsWithBackground && written.length === classes - 1) {
    return fitted(["background", ...written], ", after class 0, the background");
  }
  const counts = `${source} has ${formatCount(written.length, "label")}, but the model has ${formatCount(classes)}`;
  return {
    names: [],
    note: `${counts} ${classes === 1 ? "class" : "classes"}, so numbers are shown.`,
    isWarning: true,
  };
}
