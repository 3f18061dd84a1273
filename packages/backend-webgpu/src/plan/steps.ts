// A plan's dispatches as the list that a run replays. A system resets a GPU that is busy with one
// submit for two seconds, so a dispatch is cut into steps, and the steps are grouped into submits,
// of a bounded cost.

import { Tensor } from "@sardonyx/core";
import { roundUp } from "../gpu/flags.ts";
import { CHECK_WORD, FIRST_GROUP_WORD } from "../shaders/assemble.ts";
import type { Dispatch } from "./builder.ts";

/** A weak integrated GPU takes about a tenth of a second for this many multiplications. */
const MOST_SUBMIT_COST = 2 ** 31;
/** WebGPU's default limit along one axis of a grid. */
const MOST_GROUPS = 65_535;
/** Likewise for the alignment of a uniform binding. */
const RECORD_ALIGNMENT = 256;

export interface Step {
  readonly dispatch: Dispatch;
  readonly groups: number;
  readonly cost: number;
  /** Where its uniforms start in the plan's. */
  readonly offset: number;
  /** The bind groups that it has used lately, with their buffers. */
  readonly bound: { readonly buffers: readonly GPUBuffer[]; readonly group: GPUBindGroup }[];
}

export function toSteps(dispatches: readonly Dispatch[], numberOf: (dispatch: Dispatch) => number) {
  const steps: Step[] = [];
  const firstGroups: number[] = [];
  let offset = 0;
  let bytes = 0;
  for (const dispatch of dispatches) {
    const groupCost = dispatch.cost / dispatch.groups;
    const span = Math.max(Math.min(Math.floor(MOST_SUBMIT_COST / groupCost), MOST_GROUPS), 1);
    for (let first = 0; first < dispatch.groups; first += span) {
      const groups = Math.min(span, dispatch.groups - first);
      steps.push({ dispatch, groups, cost: groups * groupCost, offset, bound: [] });
      firstGroups.push(first);
      // A binding also covers the unused end of its table, which overlaps the next records.
      bytes = Math.max(bytes, offset + dispatch.uniformBytes);
      offset += roundUp(4 * dispatch.uniforms.length, RECORD_ALIGNMENT);
    }
  }

  const words = new Int32Array(bytes / 4);
  for (const [index, { dispatch, offset: start }] of steps.entries()) {
    words.set(dispatch.uniforms, start / 4);
    words[start / 4 + FIRST_GROUP_WORD] = firstGroups[index];
    words[start / 4 + CHECK_WORD] = numberOf(dispatch);
  }
  return { steps, uniforms: new Tensor("int32", words) };
}

/** Runs of steps. With `byNodes`, no run has steps of different nodes. */
export function toSubmits(steps: readonly Step[], byNodes = false): Step[][] {
  const submits: Step[][] = [];
  let cost = 0;
  for (const step of steps) {
    const last = submits.at(-1);
    cost += step.cost;
    if (
      last &&
      cost <= MOST_SUBMIT_COST &&
      !(byNodes && last[0].dispatch.nodes !== step.dispatch.nodes)
    ) {
      last.push(step);
    } else {
      submits.push([step]);
      cost = step.cost;
    }
  }
  return submits;
}

/** A thread's turns take time one after another, however few threads there are. */
const MOST_SERIAL_TURNS = 2 ** 15;

/**
 * Cuts a sequence that must be taken in order into ranges that are each short enough for one
 * dispatch.
 */
export function spansOf(
  length: number,
  costOfOne: number,
  turnsOfOne: number,
): [first: number, end: number][] {
  const span = Math.max(
    Math.floor(Math.min(MOST_SUBMIT_COST / costOfOne, MOST_SERIAL_TURNS / turnsOfOne)),
    1,
  );
  const count = Math.max(Math.ceil(length / span), 1);
  return Array.from({ length: count }, (_, index) => [
    index * span,
    Math.min((index + 1) * span, length),
  ]);
}
