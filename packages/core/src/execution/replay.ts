// Where a loop's body is one segment and its shapes stay the same, the backend runs many turns of
// one plan by itself.

import type { Plan, Turns, TurnsResult } from "../backends/contract.ts";
import type { Iteration, RunValue } from "../graph/control-flow.ts";
import type { Value } from "../graph/typed-graph.ts";
import { footprintOf } from "../tensor/memory.ts";
import { narrow } from "../tensor/parts.ts";
import type { Tensor } from "../tensor/tensor.ts";
import type { Program } from "./program.ts";
import { type Live, Resident, retain } from "./resident.ts";
import type { RunControl } from "./run-control.ts";
import { RunValues } from "./run-values.ts";
import type { Stage } from "./stage.ts";

/** Turns are replayed in batches, which bounds the memory of their slices and stacks. */
const MOST_TURNS = 4096;
const MOST_BATCH_BYTES = 2 ** 22;
/** A loop that a condition ends may be short, so its batches start small. */
const FEWEST_TURNS = 16;

/** What some turns have done. */
export interface Progress {
  readonly count: number;
  /** The receiver must release these. */
  readonly carried: Live[];
  /** Stacked on a new first axis. */
  readonly scans: Tensor[];
}

/** Runs the next batch of turns. */
export type Replay = (firstTurn: number, carried: readonly Live[]) => Promise<Progress>;

/** How a body's values flow from turn to turn. */
interface Wiring {
  readonly inputs: readonly Value[];
  /** The inputs that are carried, and the results that they take. */
  readonly carried: readonly Value[];
  readonly results: readonly Value[];
  readonly scans: readonly Value[];
  readonly sliced: ReadonlyMap<Value, (firstTurn: number, count: number) => Tensor>;
}

function wire({ graph: { inputs, outputs } }: Program, iteration: Iteration): Wiring {
  const carried = iteration.inputs.flatMap((input, index) =>
    "initial" in input ? [inputs[index]] : [],
  );
  const sliced = new Map(
    iteration.inputs.flatMap((input, index) =>
      "slices" in input ? [[inputs[index], input.slices] as const] : [],
    ),
  );
  return {
    inputs,
    carried,
    results: outputs.slice(0, carried.length),
    scans: outputs.slice(carried.length),
    sliced,
  };
}

/** Whether every turn has the same plan, and the segment computes all that changes. */
function isReplayable(stage: Stage, { carried, results, scans, sliced }: Wiring): boolean {
  const [{ outputs }] = stage.segments;
  const changing = carried.filter((input, index) => results[index] !== input);
  const isSteady = (result: Value, index: number) =>
    result === carried[index] || result.constant || result.producer;
  const decidesPlan = (input: Value) => stage.parameters.has(input);
  return (
    results.every(isSteady) &&
    scans.every((scan) => outputs.includes(scan)) &&
    ![...changing, ...sliced.keys()].some(decidesPlan)
  );
}

/** `inputs` are those of the next turn. Undefined if the turns must run one by one. */
export async function findReplay(
  body: Program,
  iteration: Iteration,
  inputs: readonly RunValue[],
  control: RunControl,
): Promise<Replay | undefined> {
  const program = body.specialisedFor(inputs);
  const stage = program.soleStage;
  const wiring = wire(program, iteration);
  if (stage?.segments.length !== 1 || !isReplayable(stage, wiring)) return undefined;
  if (stage.segments[0].nodes.some(({ operator }) => operator.isDynamic)) return undefined;

  const values = new RunValues();
  try {
    for (const [index, input] of wiring.inputs.entries()) values.set(input, inputs[index]);
    for (const parameter of stage.parameters) await values.tensor(parameter).fetch();
    const { plans, evaluated } = stage.planFor(values, control);
    if (!plans[0].runTurns) return undefined;
    const fixed = new Map<Value, RunValue>([
      ...wiring.inputs.map((input, at) => [input, inputs[at]] as const),
      ...evaluated,
    ]);
    return replayer(stage, plans[0], { ...wiring, fixed }, iteration, control);
  } finally {
    values.freeAll();
  }
}

function replayer(
  { segments: [segment] }: Stage,
  plan: Plan,
  wiring: Wiring & { readonly fixed: ReadonlyMap<Value, RunValue> },
  { mostTurns, hasCondition }: Iteration,
  control: RunControl,
): Replay {
  const { owner, inputs, outputs } = segment;
  const positionOf = (result: Value | undefined) =>
    outputs.includes(result as Value) ? outputs.indexOf(result as Value) : undefined;
  const roleOf = (input: Value) =>
    wiring.sliced.has(input)
      ? "sliced"
      : (positionOf(wiring.results[wiring.carried.indexOf(input)]) ?? "fixed");
  const roles: Omit<Turns, "count"> = {
    inputs: inputs.map(roleOf),
    areStacked: outputs.map((output) => wiring.scans.includes(output)),
    condition: hasCondition ? positionOf(wiring.results[0]) : undefined,
  };
  // Until a batch has shown what a turn takes, it may be much.
  let batchTurns = 1;

  return async (firstTurn, carried) => {
    const count = Math.min(batchTurns, mostTurns - firstTurn);
    const values = new RunValues();
    try {
      const buffers = [];
      for (const input of inputs) {
        const index = wiring.carried.indexOf(input);
        values.set(
          input,
          wiring.sliced.get(input)?.(firstTurn, count) ??
            carried[index] ??
            (wiring.fixed.get(input) as RunValue),
        );
        if (!values.tensor(input).isWithinReach(owner.device)) await values.tensor(input).fetch();
        buffers.push(values.tensor(input).bufferOn(owner));
      }
      const ran = (await plan.runTurns?.(
        buffers,
        { ...roles, count },
        control.optionsFor(owner.backend.name),
      )) as TurnsResult;
      for (const [index, buffer] of ran.outputs.entries()) {
        values.set(outputs[index], Resident.onDevice(owner, buffer));
      }

      const scans: Tensor[] = [];
      for (const scan of wiring.scans) scans.push(await values.tensor(scan).fetch());
      const lastOf = (result: Value, index: number): RunValue => {
        if (!outputs.includes(result)) return carried[index];
        const stack = scans[wiring.scans.indexOf(result)];
        return stack
          ? narrow(stack, 0, ran.count - 1, 1).reshape(stack.dims.slice(1))
          : values.tensor(result);
      };
      const stacks = [...scans, ...buffers.filter((_, index) => roles.inputs[index] === "sliced")];
      const turnBytes = stacks.reduce((sum, stack) => sum + footprintOf(stack), 0) / ran.count;
      const wanted =
        roles.condition === undefined
          ? MOST_TURNS
          : Math.min(Math.max(4 * count, FEWEST_TURNS), MOST_TURNS);
      batchTurns = Math.max(
        Math.min(
          wanted,
          Math.floor(Math.min(MOST_BATCH_BYTES, control.memoryLimit / 16) / turnBytes),
        ),
        1,
      );
      return { count: ran.count, carried: wiring.results.map(lastOf).map(retain), scans };
    } finally {
      values.freeAll();
    }
  };
}
