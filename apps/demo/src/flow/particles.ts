import { type Feeds, Tensor } from "@sardonyx/core";

/** One move of all the particles. */
export interface Move {
  /** x, y and z of each. They are the same for those that took no part. */
  readonly before: Float32Array;
  readonly after: Float32Array;
  /** How much of the flow's time it spanned. */
  span: number;
}

/** Runs the network, and gives the new positions. */
type Network = (feeds: Feeds) => Promise<Float32Array>;

/** The limits that scripts/train-flow.py trains within. */
const RADIUS = 1.9;
const LONGEST_TIME = 0.05;

const SHELL = { width: 1.4, height: 1.05 };
const MOST_PARTICLES = 20_000;
/**
 * The share of particles that start afresh in each unit of time, so that the picture never settles.
 */
const REBIRTH_RATE = 0.03;
/** Enough to draw the trails again while the particles stand still. */
const KEPT_MOVES = 20;
/** That of a frame at 60 Hz. */
const USUAL_SPAN = 0.012;

/** The particles' state. Only the network moves them. */
export class Particles {
  /** The latest moves, oldest first. */
  readonly moves: Move[];
  readonly #positions = new Float32Array(3 * MOST_PARTICLES);
  /** Each particle lives at its own pace, so each is fed its own time. */
  readonly #paces = Float32Array.from({ length: MOST_PARTICLES }, () => 0.6 + 0.4 * Math.random());
  /** How many have a trail in `moves`. */
  #traced = 0;

  constructor() {
    for (let index = 0; index < MOST_PARTICLES; index++) this.#place(index);
    this.moves = Array.from({ length: KEPT_MOVES }, () => ({
      before: this.#positions.slice(),
      after: this.#positions.slice(),
      span: USUAL_SPAN,
    }));
  }

  /** Asks where the particles from `start` up to `end` will be after `span`. */
  feeds(start: number, end: number, span = USUAL_SPAN): Feeds {
    const times = this.#paces
      .subarray(start, end)
      .map((pace) => pace * Math.min(span, LONGEST_TIME));
    return {
      positions: new Tensor("float32", this.#positions.subarray(3 * start, 3 * end), [
        end - start,
        3,
      ]),
      times: new Tensor("float32", times, [end - start, 1]),
    };
  }

  /** Takes the network's answer for the first particles as the latest move. */
  advance(moved: Float32Array, span: number): Move {
    const move = this.moves.shift() as Move;
    this.moves.push(move);
    move.span = Math.min(span, LONGEST_TIME);
    move.before.set(this.#positions);
    move.after.set(this.#positions);
    this.#record(move, 0, moved);
    this.#traced = moved.length / 3;
    return move;
  }

  /** Gives a trail to those of the first `count` that have none. The others stay where they are. */
  async trace(count: number, network: Network): Promise<void> {
    const start = this.#traced;
    if (count <= start) return;
    for (const move of this.moves) {
      this.#record(move, start, await network(this.feeds(start, count, move.span)));
    }
    this.#traced = count;
  }

  #record({ before, after, span }: Move, start: number, moved: Float32Array): void {
    const end = start + moved.length / 3;
    before.set(this.#positions.subarray(3 * start, 3 * end), 3 * start);
    after.set(moved, 3 * start);
    this.#positions.set(moved, 3 * start);
    for (let index = start; index < end; index++) {
      const [x, y, z] = [after[3 * index], after[3 * index + 1], after[3 * index + 2]];
      const isInside = x * x + y * y + z * z < RADIUS ** 2;
      if (!isInside || Math.random() < REBIRTH_RATE * span) this.#place(index);
    }
  }

  /** Puts a particle somewhere on a shell about the flow's centre. */
  #place(index: number): void {
    const angle = 2 * Math.PI * Math.random();
    const height = 2 * Math.random() - 1;
    const ring = SHELL.width * Math.sqrt(1 - height ** 2);
    this.#positions.set(
      [ring * Math.cos(angle), ring * Math.sin(angle), SHELL.height * height],
      3 * index,
    );
  }
}
