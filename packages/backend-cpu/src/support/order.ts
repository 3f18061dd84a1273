import type { Element } from "@sardonyx/core/plugin";

/** By code points, which is the order of the UTF-8 bytes, and not that of JavaScript's `<`. */
function compareStrings(a: string, b: string): number {
  let index = 0;
  while (index < a.length && a[index] === b[index]) index++;
  return (a.codePointAt(index) ?? -1) - (b.codePointAt(index) ?? -1);
}

/** A total, ascending order for sorting elements of one type. NaN comes last, and equals itself. */
export function compareElements(a: Element, b: Element): number {
  if (typeof a === "string" || typeof b === "string") {
    return compareStrings(a as string, b as string);
  }
  if (a < b) return -1;
  if (a > b) return 1;
  return Number(Number.isNaN(a)) - Number(Number.isNaN(b));
}
