const THREE_DIGITS = { maximumSignificantDigits: 3 };
const MOST_ITEMS = 4;

export function formatCount(count: number, noun?: string): string {
  const figure = count.toLocaleString("en");
  return noun ? `${figure} ${noun}${count === 1 ? "" : "s"}` : figure;
}

export function formatTime(milliseconds: number): string {
  if (milliseconds >= 1000) return `${(milliseconds / 1000).toLocaleString("en", THREE_DIGITS)} s`;
  if (milliseconds < 0.1) return `${milliseconds.toFixed(3)} ms`;
  return `${milliseconds.toFixed(milliseconds < 10 ? 2 : 1)} ms`;
}

export function formatBytes(bytes: number): string {
  if (bytes < 1e3) return `${bytes} B`;
  const [amount, unit] = bytes < 1e6 ? [bytes / 1e3, "kB"] : [bytes / 1e6, "MB"];
  return `${amount.toLocaleString("en", THREE_DIGITS)} ${unit}`;
}

export function formatPercent(share: number): string {
  return `${(100 * share).toFixed(1)}%`;
}

export function formatNumber(value: number): string {
  if (Number.isSafeInteger(value) || !Number.isFinite(value)) return `${value}`;
  const size = Math.abs(value);
  return size < 1e-3 || size >= 1e6 ? value.toExponential(1) : `${Number(value.toPrecision(4))}`;
}

export function formatList(items: readonly string[]): string {
  const rest = items.length - MOST_ITEMS;
  const shown = rest > 1 ? [...items.slice(0, MOST_ITEMS), `${formatCount(rest)} more`] : items;
  return new Intl.ListFormat("en-GB").format(shown);
}

/** The lines that are not blank, trimmed. */
export function linesOf(text: string): string[] {
  return text.match(/\S(.*\S)?/g) ?? [];
}
