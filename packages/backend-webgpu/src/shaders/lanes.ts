// The shader behind reductions and normalisations. A lane is the elements that differ only on some
// axes. A team works on each: a whole workgroup if lanes are long, and one thread if they are short
// or lie side by side.

import type { DataType } from "@sardonyx/core";
import { identityOf } from "@sardonyx/core/internal";
import { allAxes, broadcastView, denseView, type Strided, sizeOf } from "@sardonyx/core/plugin";
import { ELEMENT_COST, type PlanBuilder } from "../plan/builder.ts";
import { isView, type View } from "../plan/view.ts";
import { acrossWorkgroup, type Joining, joined } from "./across.ts";
import type { Piece } from "./assemble.ts";
import { scalar, type Uniform } from "./uniforms.ts";
import type { Walk } from "./walk.ts";

export const LANE_THREADS = 128;
const LONGEST_SHORT_LANE = 32;
/** So many lanes fill a GPU with a thread for each. */
const MANY_LANES = 8192;
/** Longer lanes are cut into parts, where the kernel can join those. */
const LONGEST_PART = 8192;
const MOST_PARTS = 1024;

const IDENTITIES = { max: "larger", min: "smaller" } as const;

export function lengthOf({ dims }: Strided, axes: readonly number[]): number {
  return sizeOf(axes.map((axis) => dims[axis]));
}

export function countPartsOf(length: number): number {
  return Math.max(Math.min(Math.ceil(length / LONGEST_PART), MOST_PARTS), 1);
}

/**
 * Writes the body of such a shader, in which `lane` is the lane's number and `isLeader` holds in
 * one thread of its team. With `parts`, each part of a lane counts as a lane.
 */
export class Lanes {
  readonly #plan: PlanBuilder;
  readonly #x: View;
  readonly #axes: readonly number[];
  readonly #operands: Record<string, Strided>;
  readonly #parts: number;
  readonly #functions = new Set<string>();
  readonly #uniforms: Record<string, Uniform> = {};
  #passes = 0;

  /** The `others` broadcast to `x`. */
  constructor(
    plan: PlanBuilder,
    x: View,
    axes: readonly number[],
    others: Record<string, View | undefined> = {},
    parts = 1,
  ) {
    const given = Object.entries(others).filter((entry): entry is [string, View] => !!entry[1]);
    this.#plan = plan;
    this.#x = x;
    this.#axes = axes.toSorted((a, b) => a - b);
    this.#operands = { x, flatIndex: denseView(x.dims), ...Object.fromEntries(given) };
    this.#parts = parts;
  }

  /**
   * Runs statements for each element `x`, at its `index` in the lane and its `flatIndex` in the
   * whole.
   */
  each(
    statements: string,
    range = "var index = first + member; index < end; index += u.team",
  ): string {
    const loads = Object.entries(this.#operands).map(([name, operand]) => {
      const address = `start.${name} + along.${name}`;
      return `let ${name} = ${isView(operand) ? `${name}_at(${address})` : address};`;
    });
    this.#passes++;
    return /* wgsl */ `
  for (${range}) {
    let along = along_place(index);
    ${loads.join("\n")}
    ${statements}
  }`;
  }

  /** The uniform that a joining starts from. */
  identity(joining: Joining, type: DataType): string {
    const combination = joining === "max" || joining === "min" ? IDENTITIES[joining] : joining;
    this.#uniforms[`${combination}_${type}`] = scalar(identityOf(combination, type));
    return `u.${combination}_${type}`;
  }

  /** Declares the variable `name`: the total of a term over the lane. */
  fold(name: string, joining: Joining, term = "x", type = this.#x.type): string {
    const across = acrossWorkgroup(this.#plan.traits, LANE_THREADS, joining, type);
    this.#functions.add(across.code);
    return /* wgsl */ `
  var ${name} = ${this.identity(joining, type)};
  ${this.each(`${name} = ${joined(joining, type, name, term)};`)}
  if (u.team > 1) { ${name} = ${across.name}(thread, ${name}); }`;
  }

  dispatch(body: string, ...pieces: Piece[]): void {
    const { dims, strides } = this.#x;
    const kept = allAxes(dims.length).filter((axis) => !this.#axes.includes(axis));
    const length = lengthOf(this.#x, this.#axes);
    const span = Math.ceil(length / this.#parts);
    const lanes = lengthOf(this.#x, kept) * this.#parts;
    const liesAcross = !this.#axes.some((axis) => dims[axis] > 1 && strides[axis] === 1);
    const isAlone =
      span <= LONGEST_SHORT_LANE || (liesAcross && lanes >= MANY_LANES && span <= LONGEST_PART);
    const team = isAlone ? 1 : LANE_THREADS;
    const code = /* wgsl */ `${[...this.#functions].join("")}
fn run(group: i32, thread: i32) {
  let lane = select(group, group * ${LANE_THREADS} + thread, u.team == 1);
  let member = thread % u.team;
  let isLeader = member == 0 && lane < u.lanes;
  let start = lane_place(lane / u.parts);
  let first = lane % u.parts * u.span;
  let end = select(0, min(first + u.span, u.laneLength), lane < u.lanes);
  ${body}
}`;
    const views = Object.entries(this.#operands).filter((entry): entry is [string, View] =>
      isView(entry[1]),
    );
    const own: Piece = {
      code,
      reads: Object.fromEntries(views),
      uniforms: { lanes, team, span, parts: this.#parts, laneLength: length, ...this.#uniforms },
      walks: { lane: this.#walkOver(kept, true), along: this.#walkOver(this.#axes, false) },
    };
    const work = {
      threads: LANE_THREADS,
      groups: Math.ceil((lanes * team) / LANE_THREADS),
      cost: lanes * (span * this.#passes + team) * ELEMENT_COST,
      turns: 2 * this.#passes * Math.ceil(span / team),
    };
    this.#plan.dispatch(work, own, ...pieces);
  }

  #walkOver(axes: readonly number[], hasOffsets: boolean): Walk {
    const { dims } = this.#x;
    const operands = Object.entries(this.#operands).map(([name, operand]) => {
      const { strides, offset } = broadcastView(operand, dims);
      return [
        name,
        { strides: axes.map((axis) => strides[axis]), offset: hasOffsets ? offset : 0 },
      ];
    });
    return { dims: axes.map((axis) => dims[axis]), operands: Object.fromEntries(operands) };
  }
}
