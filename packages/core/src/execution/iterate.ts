// Runs the body of a Loop or a Scan. What is carried stays in its backend from turn to turn. Once a
// turn has left the shapes as they were, the rest are replayed by the backend, if it can.

import {
  dimsOf,
  type Iteration,
  type IterationResult,
  type RunValue,
} from "../graph/control-flow.ts";
import { checkSingle, ITEM_OVERHEAD_BYTES } from "../operators/containers.ts";
import { type Dims, sameDims } from "../tensor/dims.ts";
import { checkRoom, footprintOf } from "../tensor/memory.ts";
import { checkJoinable, concatenate } from "../tensor/parts.ts";
import type { Tensor } from "../tensor/tensor.ts";
import type { Program } from "./program.ts";
import { findReplay, type Progress, type Replay } from "./replay.ts";
import { type Live, type Resident, release, retain } from "./resident.ts";
import type { RunControl } from "./run-control.ts";

/** Gathers the results that are not carried, each as a list of stacks of turns. */
class Scans {
  readonly #stacks: Tensor[][] = [];
  readonly #memoryLimit: number;
  #turns = 0;
  #bytes = 0;

  constructor(memoryLimit: number) {
    this.#memoryLimit = memoryLimit;
  }

  /**
   * If the number of turns is known and all give the same shapes, the first one shows whether they
   * will fit.
   */
  add({ count, scans }: Progress, knownTurns: number): void {
    let bytes = 0;
    for (const [index, stack] of scans.entries()) {
      this.#stacks[index] ??= [];
      checkJoinable((this.#stacks[index][0] ?? stack).dims.slice(1), stack.dims.slice(1));
      this.#stacks[index].push(stack);
      bytes += footprintOf(stack) + ITEM_OVERHEAD_BYTES;
    }
    this.#bytes += bytes;
    this.#turns += count;
    const turns = Math.max(this.#turns, knownTurns);
    const total = this.#bytes + ((turns - this.#turns) * bytes) / count;
    checkRoom(total, this.#memoryLimit, () => `the outputs of ${turns} steps`);
  }

  get joined(): Tensor[] {
    return this.#stacks.map((stacks) => concatenate(stacks, 0));
  }
}

/** The body's inputs in one turn. */
function inputsAt(
  turn: number,
  { inputs }: Iteration,
  carried: readonly Live[],
  captures: readonly Live[],
): RunValue[] {
  let next = 0;
  const own = inputs.map((input) => {
    if ("initial" in input) return carried[next++];
    const slice = input.slices(turn, 1);
    return slice.reshape(slice.dims.slice(1));
  });
  return [...own, ...captures];
}

async function runTurn(
  body: Program,
  inputs: readonly RunValue[],
  carriedCount: number,
  control: RunControl,
): Promise<Progress> {
  const results = await body.run(inputs, control);
  try {
    const scans: Tensor[] = [];
    for (const result of results.slice(carriedCount) as Resident[]) {
      scans.push((await result.fetch()).reshape([1, ...result.dims]));
    }
    return { count: 1, carried: results.slice(0, carriedCount).map(retain), scans };
  } finally {
    for (const result of results) release(result);
  }
}

async function holds(condition: Resident): Promise<boolean> {
  checkSingle(condition, "the body's condition");
  return Boolean((await condition.fetch()).data[0]);
}

/** Replaces the first carried value, if it has other dims. */
async function reshapeCondition(carried: Live[], dims: Dims): Promise<void> {
  const condition = carried[0] as Resident;
  if (sameDims(condition.dims, dims)) return;
  checkSingle(condition, "the body's condition");
  carried[0] = retain((await condition.fetch()).reshape(dims));
  condition.release();
}

function haveSameShapes(before: readonly Live[], after: readonly Live[]): boolean {
  return before.every(
    (value, index) => dimsOf(value) && `${dimsOf(value)}` === `${dimsOf(after[index])}`,
  );
}

/** The caller must release what is carried out. */
export async function iterate(
  body: Program,
  iteration: Iteration,
  captures: readonly Live[],
  control: RunControl,
): Promise<IterationResult> {
  const { mostTurns, hasCondition, conditionDims } = iteration;
  const scans = new Scans(control.memoryLimit);
  let carried = iteration.inputs.flatMap((input) =>
    "initial" in input ? [retain(input.initial)] : [],
  );
  let replay: Replay | undefined;
  let mayReplay = !control.isProfiling;
  let turns = 0;
  try {
    while (turns < mostTurns && (!hasCondition || (await holds(carried[0] as Resident)))) {
      await control.pause();
      iteration.checkCarried?.(carried);
      const before = carried;
      const progress = replay
        ? await replay(turns, carried)
        : await runTurn(
            body,
            inputsAt(turns, iteration, carried, captures),
            carried.length,
            control,
          );
      carried = progress.carried;
      for (const value of before) release(value);
      turns += progress.count;
      scans.add(progress, hasCondition ? 0 : mostTurns);
      const startsReplay = mayReplay && turns < mostTurns && haveSameShapes(before, carried);
      if (conditionDims) await reshapeCondition(carried, conditionDims);
      if (!startsReplay) continue;
      mayReplay = false;
      replay = await findReplay(
        body,
        iteration,
        inputsAt(turns, iteration, carried, captures),
        control,
      );
    }
    return { turns, carried, scans: scans.joined };
  } catch (error) {
    for (const value of carried) release(value);
    throw error;
  }
}
