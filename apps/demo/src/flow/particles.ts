import { type Feeds, Tensor } from "@sardonyx/core";

/** The limits that scripts/train-flow.py trains within. */
const RADIUS = 1.9;
const LONGEST_TIME = 0.05;

const SHELL = { width: 1.4, height: 1.05 };
const MOST_PARTICLES = 20_000;
/** The share of particles that start afresh in each unit of time, so that the picture never settles. */
const REBIRTH_RATE = 0.03;

/** The particles' state. Only the network moves them. */
export class Particles {
  /** x, y and z of each, before and after the last step. */
  readonly before = new Float32Array(3 * MOST_PARTICLES);
  readonly after = new Float32Array(3 * MOST_PARTICLES);
  /** How many took the last step, and how much of the flow's time it spanned. */
  count = 0;
  span = 0;
  /** Each particle lives at its own pace, so each is fed its own time. */
  readonly #paces = Float32Array.from({ length: MOST_PARTICLES }, () => 0.6 + 0.4 * Math.random());

  constructor() {
    for (let index = 0; index < MOST_PARTICLES; index++) this.#place(index);
  }

  /** Asks where the first `count` particles will be after `span`. */
  feeds(count: number, span: number): Feeds {
    this.count = count;
    this.span = Math.min(span, LONGEST_TIME);
    for (let index = 0; index < count; index++) {
      const [x, y, z] = [this.after[3 * index], this.after[3 * index + 1], this.after[3 * index + 2]];
      const isInside = x * x + y * y + z * z < RADIUS ** 2;
      if (!isInside || Math.random() < REBIRTH_RATE * this.span) this.#place(index);
    }
    const times = this.#paces.subarray(0, count).map((pace) => pace * this.span);
    return {
      positions: new Tensor("float32", this.after.subarray(0, 3 * count), [count, 3]),
      times: new Tensor("float32", times, [count, 1]),
    };
  }

  moveTo(positions: Float32Array): void {
    this.before.set(this.after.subarray(0, positions.length));
    this.after.set(positions);
  }

  /** Puts a particle somewhere on a shell about the flow's centre. */
  #place(index: number): void {
    const angle = 2 * Math.PI * Math.random();
    const height = 2 * Math.random() - 1;
    const ring = SHELL.width * Math.sqrt(1 - height ** 2);
    this.after.set([ring * Math.cos(angle), ring * Math.sin(angle), SHELL.height * height], 3 * index);
  }
}
