import type { NodeTime, RunOptions } from "@sardonyx/core";
import { printable } from "@sardonyx/core/plugin";

interface Recording {
  runs: number;
  readonly milliseconds: Map<string, number>;
}

function labelOf({ node, operator, fused, backend }: NodeTime): string {
  return printable(`${[operator, ...fused].join("+")} on ${backend}  ${node}`);
}

/** Sums each node's time over the runs between `start` and `end`. */
export class Profiler {
  #recording: Recording | undefined;

  start(): void {
    this.#recording ??= { runs: 0, milliseconds: new Map() };
  }

  /** The option for a run that begins now. */
  get onProfile(): RunOptions["onProfile"] {
    const recording = this.#recording;
    if (!recording) return undefined;
    return (times) => {
      recording.runs++;
      for (const time of times) {
        const label = labelOf(time);
        recording.milliseconds.set(
          label,
          (recording.milliseconds.get(label) ?? 0) + time.milliseconds,
        );
      }
    };
  }

  /** Prints the nodes, slowest first. */
  end(): void {
    if (!this.#recording) return;
    const { runs, milliseconds } = this.#recording;
    this.#recording = undefined;
    const slowestFirst = [...milliseconds].sort(([, a], [, b]) => b - a);
    const lines = slowestFirst.map(
      ([label, time]) => `${time.toFixed(3).padStart(10)} ms  ${label}`,
    );
    console.log([`Profile of ${runs} ${runs === 1 ? "run" : "runs"}`, ...lines].join("\n"));
  }
}
