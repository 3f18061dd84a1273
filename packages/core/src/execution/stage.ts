// A stage is the nodes whose shapes all follow from the shapes of its inputs, and from the contents
// of a few. So they are planned together, once for each set of those, and the plans are cached.

import type {
  DeviceBuffer,
  OperandOf,
  Plan,
  PreparedSegment,
  Segment,
  StartedBackend,
} from "../backends/contract.ts";
import { type Fact, factOf, isParameter, type Node, type Value } from "../graph/typed-graph.ts";
import { type Dims, sameDims } from "../tensor/dims.ts";
import { copyOf } from "../tensor/elements.ts";
import { footprintOf } from "../tensor/memory.ts";
import { borrowing, Unread } from "../tensor/stored.ts";
import type { Tensor } from "../tensor/tensor.ts";
import {
  type Extension,
  extend,
  fitsTotals,
  type Growth,
  GrowthSites,
  NO_GROWTH,
  planExtensions,
  plannedFact,
} from "./growth.ts";
import { Lru } from "./lru.ts";
import { orderByBackend } from "./order.ts";
import type { Placement } from "./place.ts";
import { Planner } from "./planner.ts";
import { Resident } from "./resident.ts";
import type { RunControl } from "./run-control.ts";
import type { RunValues } from "./run-values.ts";
import { buildSegment, dataInputsOf } from "./segment.ts";
import { ShapeRules } from "./shape-rules.ts";

/**
 * The budget of a stage's plans grows with its nodes, so that of a session is bounded by the size
 * of its model.
 */
const PLAN_BYTES_PER_NODE = 128 * 1024;
const LEAST_PLAN_BYTES = 2 ** 20;
const MOST_PLAN_BYTES = 64 * 2 ** 20;
const MOST_SHARE_OF_MEMORY = 1 / 32;
/** How many plans are kept if a backend does not say what they hold. */
const UNMEASURED_PLANS = 16;
/** What core itself holds for each node of a plan. */
const FACT_BYTES = 64;

export interface PlacedSegment extends Segment {
  readonly owner: StartedBackend;
  /** The values that nothing needs after it, in this stage or a later one. */
  readonly lastUses: Value[];
  prepared?: PreparedSegment;
}

export interface PlanSettings {
  readonly memoryLimit: number;
  /** Sees the sizes that each segment is planned for. */
  readonly onPlan?: (segment: PlacedSegment, factOf: (value: Value) => Fact) => void;
}

export interface StagePlan {
  /** One for each segment. */
  readonly plans: readonly Plan[];
  /** The results of shape arithmetic that are read as data. */
  readonly evaluated: ReadonlyMap<Value, Tensor>;
  /** One for each cache that grows in place. */
  readonly extensions: readonly Extension[];
}

/** Tells apart all contents, -0 and 0 included. */
function contentsKey({ data }: Tensor): string {
  return JSON.stringify(
    Array.from(data as ArrayLike<unknown>, (item) => (Object.is(item, -0) ? "-0" : String(item))),
  );
}

function disposePlans(plans: readonly Plan[]): void {
  for (const plan of plans) plan.dispose?.();
}

export class Stage {
  readonly reads: readonly Value[];
  readonly writes: readonly Value[];
  /** The inputs whose contents the plans depend on. */
  readonly parameters = new Set<Value>();
  readonly segments: readonly PlacedSegment[];
  readonly #rules: ShapeRules;
  readonly #growthSites: GrowthSites;
  readonly #readOnHost: readonly Value[];
  readonly #exported: readonly Value[];
  readonly #plans: Lru<StagePlan>;
  readonly #onPlan: PlanSettings["onPlan"];
  /**
   * The newest plan and the dims that it reads, if they are all that it depends on. Comparing beats
   * making a key.
   */
  #newest: { readonly plan: StagePlan; readonly shapes: readonly Dims[] } | undefined;

  /** The nodes that have no placement are shape arithmetic. */
  constructor(
    nodes: readonly Node[],
    placements: ReadonlyMap<Node, Placement>,
    { memoryLimit, onPlan }: PlanSettings,
  ) {
    this.#onPlan = onPlan;
    const members = new Set(nodes);
    const reads = new Set<Value>();
    for (const node of nodes) {
      const readsContents = !placements.has(node) && !node.operator.measure;
      for (const [index, input] of node.inputs.entries()) {
        if (!input || input.constant || members.has(input.producer as Node)) continue;
        reads.add(input);
        if (readsContents || isParameter(node, index)) this.parameters.add(input);
      }
    }
    this.reads = [...reads];
    this.#rules = new ShapeRules(nodes, (node) => !placements.has(node));

    const placed = nodes.filter((node) => placements.has(node));
    const readAsData = new Set(placed.flatMap(dataInputsOf));
    const leaves = (value: Value) =>
      value.isOutput || [...value.readers].some((reader) => !members.has(reader));
    const evaluated = nodes.filter((node) => !placements.has(node)).flatMap((node) => node.outputs);
    this.#exported = evaluated.filter((value) => readAsData.has(value) || leaves(value));

    const runs = orderByBackend(placed, (node) => placements.get(node)?.owner as StartedBackend);
    this.segments = runs.map(({ owner, nodes: own }) => ({
      ...buildSegment(own, members),
      owner,
      lastUses: [],
    }));
    this.#findLastUses((value) => reads.has(value) || leaves(value));
    this.#growthSites = new GrowthSites(members, this.segments);
    this.#readOnHost = [...this.parameters, ...this.#growthSites.lengths];
    this.writes = [...this.#exported, ...this.segments.flatMap(({ outputs }) => outputs)];

    const wanted = Math.min(
      Math.max(nodes.length * PLAN_BYTES_PER_NODE, LEAST_PLAN_BYTES),
      MOST_PLAN_BYTES,
    );
    const budget = Math.min(wanted, memoryLimit * MOST_SHARE_OF_MEMORY);
    const weigh = ({ plans, evaluated: tensors }: StagePlan) => {
      let bytes = nodes.length * FACT_BYTES;
      for (const tensor of tensors.values()) bytes += footprintOf(tensor);
      for (const { footprint = 0 } of plans) bytes += footprint;
      const isMeasured = plans.every(({ footprint }) => footprint !== undefined);
      return Math.max(bytes / budget, isMeasured ? 0 : 1 / UNMEASURED_PLANS);
    };
    this.#plans = new Lru(1, ({ plans }) => disposePlans(plans), weigh);
  }

  #findLastUses(outlives: (value: Value) => boolean): void {
    const neededLater = new Set<Value>();
    for (const { inputs, lastUses } of this.segments.toReversed()) {
      for (const input of inputs) {
        if (!neededLater.has(input) && !outlives(input)) lastUses.push(input);
        neededLater.add(input);
      }
    }
  }

  /** Packs the weights. */
  prepare(segments = this.segments): void {
    for (const segment of segments) segment.prepared ??= segment.owner.device.prepare(segment);
  }

  dispose(): void {
    this.#plans.clear();
    this.#newest = undefined;
  }

  async run(values: RunValues, control: RunControl): Promise<void> {
    for (const value of this.#readOnHost) {
      if (!values.tensor(value).host) await values.tensor(value).fetch();
    }
    let growth = this.#growthSites.choose(values);
    let plan: StagePlan;
    try {
      plan = this.planFor(values, control, growth);
    } catch (error) {
      if (!(error instanceof Unread)) throw error;
      plan = await borrowing(() => this.planFor(values, control, growth));
    }
    if (!fitsTotals(growth, plan.extensions, values)) {
      growth = this.#growthSites.choose(values, false);
      plan = this.planFor(values, control, growth);
    }
    for (const [value, tensor] of plan.evaluated) values.set(value, tensor);

    /** For the past and the present of each cache that grows, its buffer. */
    const inPlace = new Map<Value, DeviceBuffer>();
    const inUse = new Set<DeviceBuffer>();
    for (const [index, { owner, past, present }] of growth.sites.entries()) {
      if (!values.tensor(past).isWithinReach(owner.device)) await values.tensor(past).fetch();
      const version = extend(values.tensor(past), owner, plan.extensions[index], inUse);
      values.set(present, version);
      const buffer = version.cache?.buffer as DeviceBuffer;
      inPlace.set(past, buffer).set(present, buffer);
      inUse.add(buffer);
    }

    for (const [index, { owner, inputs, outputs, lastUses }] of this.segments.entries()) {
      for (const input of inputs) {
        const tensor = values.tensor(input);
        if (!tensor.isWithinReach(owner.device)) await tensor.fetch();
        const uploading = !inPlace.has(input) && tensor.uploadWithPauses(owner, control.pause);
        if (uploading) await uploading;
      }
      const buffers = inputs.map(
        (input) => inPlace.get(input) ?? values.tensor(input).bufferOn(owner),
      );
      const results = await plan.plans[index].run(buffers, control.optionsFor(owner.backend.name));
      for (const [position, buffer] of results.entries()) {
        if (!inPlace.has(outputs[position])) {
          values.set(outputs[position], Resident.onDevice(owner, buffer));
        }
      }
      for (const value of lastUses) values.free(value);
      // A backend pauses only within a segment, and a long run may be made of short ones.
      const paused = control.pause();
      if (paused) await paused;
    }
  }

  /** The parameters among `values` must be on the host. */
  planFor(values: RunValues, control: RunControl, growth = NO_GROWTH): StagePlan {
    const { sites, planned } = growth;
    const dependsOnDimsAlone = sites.length === 0 && this.parameters.size === 0;
    const isSame = (dims: Dims, index: number) =>
      sameDims(dims, values.tensor(this.reads[index]).dims);
    if (dependsOnDimsAlone && this.#newest?.shapes.every(isSame)) return this.#newest.plan;

    let key = `${planned.size} ${sites.map(({ id }) => id)};`;
    for (const value of this.reads) key += `${planned.get(value) ?? values.tensor(value).dims};`;
    for (const value of this.parameters) {
      if (!planned.has(value)) key += contentsKey(values.tensor(value).host as Tensor);
    }
    const plan = this.#plans.obtain(key, () => this.#plan(values, control, growth));
    const shapeOf = (value: Value) => [...values.tensor(value).dims];
    this.#newest = dependsOnDimsAlone ? { plan, shapes: this.reads.map(shapeOf) } : undefined;
    return plan;
  }

  #factOf(value: Value, resident: Resident, { planned }: Growth): Fact {
    if (planned.has(value)) return plannedFact(resident, planned.get(value));
    if (this.parameters.has(value)) return factOf(copyOf(resident.host as Tensor));
    return { type: value.type, dims: resident.dims, constant: undefined };
  }

  #plan(values: RunValues, control: RunControl, growth: Growth): StagePlan {
    const planner = new Planner(control.memoryLimit);
    for (const value of this.reads) {
      planner.set(value, this.#factOf(value, values.tensor(value), growth));
    }
    this.#rules.apply(planner);
    const extensions = planExtensions(growth, planner);
    for (const segment of this.segments) this.#onPlan?.(segment, planner.factOf);
    this.prepare();
    const plans: Plan[] = [];
    try {
      for (const { prepared } of this.segments) {
        plans.push((prepared as PreparedSegment).plan(planner.factOf as OperandOf));
      }
    } catch (error) {
      disposePlans(plans);
      throw error;
    }
    const evaluated = new Map(
      this.#exported.map((value) => [value, planner.factOf(value).constant as Tensor]),
    );
    return { plans, evaluated, extensions };
  }
}
