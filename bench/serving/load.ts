import type { Sample } from "./samples.ts";
import { MODEL_NAME } from "./servers.ts";

/** Far less than Retry-After asks, to keep the pressure on. */
const BACK_OFF_MILLISECONDS = 50;

export interface Tally {
  right: number;
  /** Answers of 503 with Retry-After. */
  refused: number;
  /** Everything else: a wrong output, another status, or no answer. */
  readonly faults: string[];
  /**
   * Of the right answers, but for each connection's first, which met a queue that was still
   * filling.
   */
  readonly milliseconds: number[];
  seconds: number;
}

async function ask(url: string, { request, isRight }: Sample): Promise<"right" | "refused"> {
  const response = await fetch(`${url}/v2/models/${MODEL_NAME}/infer`, {
    method: "POST",
    ...request,
  });
  if (response.ok) {
    if (isRight(response.headers, await response.arrayBuffer())) return "right";
    throw new Error("a wrong output");
  }
  const text = await response.text();
  if (response.status === 503 && response.headers.has("retry-after")) return "refused";
  throw new Error(`status ${response.status}: ${text}`);
}

/**
 * Each connection sends its next request when it has an answer, until `end` resolves, and at least
 * twice.
 */
export async function applyLoad(
  url: string,
  samples: readonly Sample[],
  connections: number,
  end: Promise<unknown>,
) {
  const tally: Tally = { right: 0, refused: 0, faults: [], milliseconds: [], seconds: 0 };
  let isOver = false;
  let sent = 0;

  async function keepAsking(): Promise<void> {
    for (let turn = 0; turn < 2 || !isOver; turn++) {
      const start = performance.now();
      const outcome = await ask(url, samples[sent++ % samples.length]).catch(
        (error: Error) => error,
      );
      if (outcome instanceof Error) tally.faults.push(outcome.message);
      else tally[outcome]++;
      if (outcome !== "right") await Bun.sleep(BACK_OFF_MILLISECONDS);
      else if (turn > 0) tally.milliseconds.push(performance.now() - start);
    }
  }

  const start = performance.now();
  const stopped = end.finally(() => {
    isOver = true;
  });
  await Promise.all([stopped, ...Array.from({ length: connections }, keepAsking)]);
  tally.seconds = (performance.now() - start) / 1000;
  return tally;
}
