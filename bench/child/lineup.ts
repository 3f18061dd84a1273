import type { InferenceSession } from "sardonyx";
import { runAndCheck } from "../cases.ts";
import { type ByRuntime, type Contender, open } from "../runtimes.ts";
import { type Job, messageOf, note } from "./protocol.ts";

function noteFallbacks(session: InferenceSession): void {
  const slow = session.explain().filter(({ backend }) => backend === "cpu");
  const operators = new Set(slow.map(({ operator }) => operator));
  if (operators.size > 0) note(`Sardonyx ran ${[...operators].join(", ")} on its cpu backend`);
}

/**
 * Opens the job's runtimes and checks their results. A peer that fails is left out; if Sardonyx
 * does, the job fails.
 */
export async function openChecked(job: Job, dataSets = [0]): Promise<Contender[]> {
  const { folder, threads, runtimes, backend } = job;
  const contenders: Contender[] = [];
  for (const name of runtimes) {
    try {
      const contender = await open(name, folder, threads, backend);
      for (const dataSet of dataSets) await runAndCheck(contender, folder, dataSet);
      if (name === "sardonyx") noteFallbacks(contender.session as InferenceSession);
      contenders.push(contender);
    } catch (error) {
      if (name === "sardonyx") throw error;
      note(`${name} is left out: ${messageOf(error)}`);
    }
  }
  return contenders;
}

export function byRuntime<T>(contenders: readonly Contender[], values: readonly T[]): ByRuntime<T> {
  return Object.fromEntries(contenders.map(({ name }, index) => [name, values[index]]));
}
