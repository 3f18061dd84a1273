import { BACKEND_LABELS, BACKEND_NAMES, type BackendName } from "../../runtime/names.ts";
import { barTrack } from "../../ui/bars.ts";
import { element } from "../../ui/dom.ts";
import { formatNumber, formatTime } from "../../ui/format.ts";
import { describeBackends } from "../../ui/run-bar.ts";
import type { Trial } from "../engine.ts";

/** A backend's trial, or a message in its place. */
export type Trials = ReadonlyMap<BackendName, Trial | string>;

function describeDifference({ difference }: Trial): string {
  if (difference === undefined) return "The reference";
  if (difference === 0) return "Identical outputs";
  return typeof difference === "number"
    ? `Differs by at most ${formatNumber(difference)}`
    : difference;
}

export function showTrials(trials: Trials): HTMLElement[] {
  const times = [...trials.values()].flatMap((trial) =>
    typeof trial === "string" ? [] : trial.timing.milliseconds,
  );
  return BACKEND_NAMES.map((name) => {
    const trial = trials.get(name) ?? "Not run yet";
    const heading = element("b", {}, BACKEND_LABELS[name]);
    if (typeof trial === "string") {
      return element(
        "li",
        {},
        heading,
        element("strong", {}, "–"),
        barTrack(0),
        element("small", {}, trial),
      );
    }
    const { milliseconds, backends } = trial.timing;
    const helpers = describeBackends(backends.filter((backend) => backend !== name));
    return element(
      "li",
      {},
      heading,
      element("strong", {}, formatTime(milliseconds)),
      barTrack(milliseconds / Math.max(...times)),
      element("small", {}, describeDifference(trial), helpers && `, with some nodes on ${helpers}`),
    );
  });
}
