import { check, quote } from "../errors.ts";
import { allAxes, type Dims, differ } from "../tensor/dims.ts";

/**
 * One label for each axis: its letter, or for an axis of the ellipsis a dot and its distance from
 * the last.
 */
export type Labels = readonly string[];

export interface EinsumGeometry {
  readonly terms: readonly Labels[];
  readonly output: Labels;
  /** The size of each label. Operands in which it is 1 broadcast to it. */
  readonly sizes: ReadonlyMap<string, number>;
}

const TERM = /^[a-z]*(\.\.\.[a-z]*)?$/i;

function spellOut(term: string, ellipsisRank: number): string[] {
  const [before, after] = term.split("...");
  const unnamed = allAxes(after === undefined ? 0 : ellipsisRank).map(
    (axis) => `.${ellipsisRank - axis}`,
  );
  return [...before, ...unnamed, ...(after ?? "")];
}

function labelSizes(terms: readonly Labels[], shapes: readonly Dims[]): Map<string, number> {
  const sizes = new Map<string, number>();
  for (const [index, labels] of terms.entries()) {
    for (const [axis, label] of labels.entries()) {
      const [size, other] = [shapes[index][axis], sizes.get(label) ?? 1];
      const name = label.startsWith(".") ? "an axis of the ellipsis" : `label "${label}"`;
      check(
        !differ(size, shapes[index][labels.indexOf(label)]),
        () => `the diagonal of ${name} is not square`,
      );
      check(
        size === 1 || other === 1 || !differ(size, other),
        () => `${name} has sizes ${other} and ${size}`,
      );
      sizes.set(label, other === 1 || (Number.isNaN(other) && size !== 1) ? size : other);
    }
  }
  return sizes;
}

/** NumPy's einsum. As in PyTorch, an ellipsis that the output lacks is summed. */
export function einsumGeometry(equation: string, shapes: readonly Dims[]): EinsumGeometry {
  const [left, right, ...rest] = equation.replaceAll(" ", "").split("->");
  const texts = left.split(",");
  const isValid = rest.length === 0 && [...texts, right ?? ""].every((term) => TERM.test(term));
  check(isValid, () => `equation ${quote(equation)} is malformed`);
  check(
    texts.length === shapes.length,
    () => `the equation has ${texts.length} terms for ${shapes.length} inputs`,
  );

  let ellipsisRank = 0;
  const terms = texts.map((term, index) => {
    const rank = shapes[index].length;
    const unnamed = rank - term.replace("...", "").length;
    check(
      term.includes(".") ? unnamed >= 0 : unnamed === 0,
      () => `term ${quote(term)} does not fit rank ${rank}`,
    );
    ellipsisRank = Math.max(ellipsisRank, unnamed);
    return spellOut(term, unnamed);
  });
  const sizes = labelSizes(terms, shapes);
  const singles = [...sizes.keys()].filter(
    (label) => label[0] !== "." && left.split(label).length === 2,
  );
  const output = spellOut(right ?? `...${singles.sort().join("")}`, ellipsisRank);
  const isOutputValid = output.every(
    (label, axis) => sizes.has(label) && output.indexOf(label) === axis,
  );
  check(isOutputValid, "each label of the output must be there once, and in an input too");
  return { terms, output, sizes };
}

/** Tells whether a label is needed after the term at `index`: by a later term, or by the output. */
export function isNeededAfter(
  { terms, output }: EinsumGeometry,
  index: number,
): (label: string) => boolean {
  return (label) =>
    output.includes(label) || terms.findLastIndex((labels) => labels.includes(label)) > index;
}
