import type { OperandOf, Plan, PreparedSegment, Segment, StartedBackend } from "../backends/contract.ts";
import { factOf, isParameter, type Node, type Value } from "../graph/typed-graph.ts";
import { copyOf } from "../tensor/elements.ts";
import type { Tensor } from "../tensor/tensor.ts";
import { Lru } from "./lru.ts";
import type { Placement } from "./place.ts";
import { Planner } from "./planner.ts";
import type { RunControl } from "./run-control.ts";
import type { RunValues } from "./run-values.ts";
import { buildSegment, dataInputsOf } from "./segment.ts";
import type { Step } from "./step.ts";

const CACHED_PLANS = 16;

interface Part {
  readonly owner: StartedBackend;
  readonly segment: Segment;
  /** The values that it is the last part of the stage to need, and that nothing needs after the stage. */
  readonly expiring: Value[];
  prepared?: PreparedSegment;
}

interface StagePlan {
  /** One for each part. */
  readonly plans: readonly Plan[];
  /** The results of shape arithmetic that are read as data. */
  readonly evaluated: readonly (readonly [Value, Tensor])[];
}

/** Tells apart all contents, -0 and 0 included. */
function contentsKey({ data }: Tensor): string {
  return JSON.stringify(Array.from(data as ArrayLike<unknown>, (item) => (Object.is(item, -0) ? "-0" : String(item))));
}

/** Nodes whose shapes all follow from the shapes of their inputs, and from the contents of a few. They share a plan. */
export class Stage implements Step {
  readonly reads: readonly Value[];
  readonly writes: readonly Value[];
  readonly #nodes: readonly Node[];
  readonly #placements: ReadonlyMap<Node, Placement>;
  /** The inputs whose contents the plan depends on. */
  readonly #parameters = new Set<Value>();
  readonly #exported: readonly Value[];
  readonly #parts: Part[] = [];
  readonly #plans = new Lru<StagePlan>(CACHED_PLANS, ({ plans }) => disposePlans(plans));

  /** The nodes that have no placement are shape arithmetic. */
  constructor(nodes: readonly Node[], placements: ReadonlyMap<Node, Placement>) {
    this.#nodes = nodes;
    this.#placements = placements;
    const members = new Set(nodes);
    const reads = new Set<Value>();
    for (const node of nodes) {
      const readsContents = !placements.has(node) && !node.operator.measure;
      for (const [index, input] of node.inputs.entries()) {
        if (!input || input.constant || members.has(input.producer as Node)) continue;
        reads.add(input);
        if (readsContents || isParameter(node, index)) this.#parameters.add(input);
      }
    }
    this.reads = [...reads];

    const placed = nodes.filter((node) => placements.has(node));
    const readAsData = new Set(placed.flatMap(dataInputsOf));
    const leaves = (value: Value) => value.isOutput || [...value.readers].some((reader) => !members.has(reader));
    const evaluated = nodes.filter((node) => !placements.has(node)).flatMap((node) => node.outputs);
    this.#exported = evaluated.filter((value) => readAsData.has(value) || leaves(value));
    this.#cutIntoParts(placed, members, (value) => reads.has(value) || leaves(value));
    this.writes = [...this.#exported, ...this.#parts.flatMap(({ segment }) => segment.outputs)];
  }

  #cutIntoParts(placed: readonly Node[], members: ReadonlySet<Node>, outlives: (value: Value) => boolean): void {
    const ownerOf = (node: Node) => this.#placements.get(node)?.owner as StartedBackend;
    for (let start = 0, end = 1; start < placed.length; end++) {
      const owner = ownerOf(placed[start]);
      if (end < placed.length && ownerOf(placed[end]) === owner) continue;
      this.#parts.push({ owner, segment: buildSegment(placed.slice(start, end), members), expiring: [] });
      start = end;
    }
    const neededLater = new Set<Value>();
    for (const { segment, expiring } of this.#parts.toReversed()) {
      for (const input of segment.inputs) {
        if (!neededLater.has(input) && !outlives(input)) expiring.push(input);
        neededLater.add(input);
      }
    }
  }

  get readsAtOnce(): boolean {
    return this.#parts.length <= 1;
  }

  prepare(): void {
    for (const part of this.#parts) part.prepared ??= part.owner.device.prepare(part.segment);
  }

  async run(values: RunValues, control: RunControl): Promise<void> {
    for (const value of this.#parameters) if (!values.isOnHost(value)) await values.download(value);
    const { plans, evaluated } = this.#plans.obtain(this.#keyOf(values), () => this.#plan(values, control));
    for (const [value, tensor] of evaluated) values.setHost(value, tensor);

    for (const [index, { owner, segment, expiring }] of this.#parts.entries()) {
      const { device, backend } = owner;
      for (const input of segment.inputs) {
        if (!values.isOnHost(input) && !values.bufferOn(device, input)) await values.download(input);
      }
      const inputs = segment.inputs.map((input) => values.bufferOn(device, input) ?? values.upload(device, input));
      const outputs = await plans[index].run(inputs, control.optionsFor(backend.name));
      for (const [position, buffer] of outputs.entries()) values.addBuffer(segment.outputs[position], device, buffer);
      for (const value of expiring) values.free(value);
      // A backend pauses only within a segment, and a long run may be made of short ones.
      const paused = control.pause();
      if (paused) await paused;
    }
  }

  #keyOf(values: RunValues): string {
    let key = "";
    for (const value of this.reads) key += `${values.describe(value).dims};`;
    for (const value of this.#parameters) key += contentsKey(values.host(value) as Tensor);
    return key;
  }

  #plan(values: RunValues, control: RunControl): StagePlan {
    const planner = new Planner(control.memoryLimit);
    for (const value of this.reads) {
      planner.set(
        value,
        this.#parameters.has(value) ? factOf(copyOf(values.host(value) as Tensor)) : values.describe(value),
      );
    }
    for (const node of this.#nodes) planner.visit(node, this.#placements.has(node) ? "dims" : "contents");
    for (const node of this.#nodes) planner.checkOutputsFit(node);
    this.prepare();
    const plans: Plan[] = [];
    try {
      for (const { prepared } of this.#parts)
        plans.push((prepared as PreparedSegment).plan(planner.factOf as OperandOf));
    } catch (error) {
      disposePlans(plans);
      throw error;
    }
    return { plans, evaluated: this.#exported.map((value) => [value, planner.factOf(value).constant as Tensor]) };
  }
}

function disposePlans(plans: readonly Plan[]): void {
  for (const plan of plans) plan.dispose?.();
}
