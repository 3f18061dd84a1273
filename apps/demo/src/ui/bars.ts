import { element } from "./dom.ts";

interface Bar {
  readonly label: string;
  /** From 0 to 1. */
  readonly share: number;
  readonly figure: string;
}

export function barTrack(share: number): HTMLElement {
  const track = element("span", { class: "track" });
  track.style.setProperty("--share", `${Math.max(0, share) || 0}`);
  return track;
}

/** A horizontal bar chart, with the first bar stressed. */
export function barChart(bars: readonly Bar[]): HTMLElement {
  const rows = bars.map(({ label, share, figure }) =>
    element(
      "li",
      {},
      element("span", {}, label),
      barTrack(share),
      element("span", { class: "figure" }, figure),
    ),
  );
  return element("ol", { class: "bars" }, ...rows);
}
