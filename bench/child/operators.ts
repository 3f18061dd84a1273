import { type DataType, Tensor } from "@sardonyx/core";
import { compareValues } from "@sardonyx/core/diff";
import { cast } from "@sardonyx/core/plugin";
import type { InferenceSession } from "sardonyx";
import { buildModel } from "../operators/model.ts";
import type { Row } from "../operators/row.ts";
import { ROWS } from "../operators/rows.ts";
import {
  type Contender,
  openBytes,
  type RuntimeName,
  type Value,
  type Values,
} from "../runtimes.ts";
import { type Job, messageOf, note } from "./protocol.ts";
import { alternate, timeBlock } from "./timing.ts";

/** The first that runs a row gives the result that the others are held to. */
const ENTRANTS = {
  node: ["onnxruntime-node"],
  web: ["onnxruntime-web"],
  wasm: ["sardonyx", "wasm"],
  native: ["sardonyx", "native"],
} as const satisfies Record<string, readonly [RuntimeName, string?]>;

export type Entrant = keyof typeof ENTRANTS;

const DEFAULT_TOLERANCE = 1e-3;
const WARM_UP_ROUNDS = 3;
const BLOCK_MILLISECONDS = 10;

function asDoubles({ type, data, dims }: Value): Tensor {
  return cast(new Tensor(type as DataType, data, dims), "float64");
}

function check({ tolerance }: Row, outputs: Values, reference: Values): void {
  for (const [name, expected] of Object.entries(reference)) {
    const isExact = tolerance === undefined && !expected.type.startsWith("float");
    const allowed = isExact ? { scale: 0, rtol: 0 } : { scale: tolerance ?? DEFAULT_TOLERANCE };
    const mismatch = compareValues(asDoubles(outputs[name]), asDoubles(expected), allowed);
    if (mismatch) throw new Error(`wrong output: ${mismatch.message}`);
  }
}

async function timeRow(row: Row, rounds: number) {
  const { bytes, feeds } = buildModel(row);
  const opened: Contender[] = [];
  const runs = new Map<Entrant, () => Promise<Values>>();
  let reference: Values | undefined;
  for (const [entrant, [runtime, backend]] of Object.entries(ENTRANTS)) {
    try {
      const contender = await openBytes(runtime, bytes, backend);
      opened.push(contender);
      const own = Object.entries(feeds).map(([name, tensor]) => [
        name,
        contender.tensor(tensor as Value),
      ]);
      const run = contender.run.bind(contender, Object.fromEntries(own));
      const outputs = await run();
      reference ??= outputs;
      check(row, outputs, reference);
      runs.set(entrant as Entrant, run);
    } catch (error) {
      // A peer that lacks a kernel, or disagrees, shows as a gap in the table.
      if (runtime === "sardonyx") note(`${row.name} failed on ${backend}: ${messageOf(error)}`);
    }
  }
  const turn = (run: () => Promise<unknown>) => timeBlock(run, BLOCK_MILLISECONDS);
  await alternate([...runs.values()], turn, { rounds: WARM_UP_ROUNDS, threads: 1 });
  const times = await alternate([...runs.values()], turn, { rounds, threads: 1 });
  const session = opened.find(({ name }) => name === "sardonyx")?.session as
    | InferenceSession
    | undefined;
  const usesCpu = session?.explain().some(({ backend }) => backend === "cpu");
  for (const contender of opened) await contender.release();
  const milliseconds: Partial<Record<Entrant, number[]>> = {};
  for (const [index, entrant] of [...runs.keys()].entries()) milliseconds[entrant] = times[index];
  return { name: row.name, usesCpu, milliseconds };
}

/** Times some rows of the sweep, on one thread. */
export async function operators({
  rows,
  rounds,
}: Job & { readonly rows: readonly number[]; readonly rounds: number }) {
  const results = [];
  for (const index of rows) results.push(await timeRow(ROWS[index], rounds));
  return results;
}
