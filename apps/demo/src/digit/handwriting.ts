import { nextFrame, prefersStillness } from "../ui/dom.ts";
import type { Pad } from "./pad.ts";

/** Digits in one stroke each, as SVG paths on the pad. */
const SAMPLES = [
  "M32 27C42 14 68 16 66 32C65 42 54 47 45 48C60 46 72 54 69 67C65 85 39 86 29 74",
  "M66 26C58 12 33 18 34 32C35 46 66 50 67 67C68 86 33 87 33 68C33 52 62 46 66 26",
  "M31 33C34 14 67 14 66 35C65 50 42 64 30 79C44 76 58 77 72 78",
  "M68 20L39 21L35 47C50 38 70 46 68 63C66 83 41 85 30 74",
  "M62 18C44 26 31 48 34 66C37 86 67 84 67 64C67 47 42 46 35 62",
  "M66 28C58 13 33 19 33 36C34 54 60 52 66 28C65 48 62 66 56 83",
];
const LENGTH_PER_MILLISECOND = 0.16;
const POINT_SPACING = 1.5;

let written = 0;

/** Writes the next sample on the pad, at the pace of a hand. */
export async function writeSample(pad: Pad, signal: AbortSignal): Promise<void> {
  const path = document.createElementNS("http://www.w3.org/2000/svg", "path");
  path.setAttribute("d", SAMPLES[written++ % SAMPLES.length]);
  const start = performance.now();
  const isAhead = (length: number) => length > (performance.now() - start) * LENGTH_PER_MILLISECOND;

  pad.clear();
  pad.press(path.getPointAtLength(0));
  for (let length = 0; length < path.getTotalLength(); length += POINT_SPACING) {
    while (isAhead(length) && !prefersStillness()) await nextFrame();
    if (signal.aborted) return;
    pad.moveTo(path.getPointAtLength(length));
  }
  pad.lift();
}
