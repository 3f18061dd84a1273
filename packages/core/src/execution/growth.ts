// Which nodes of a stage extend a cache in place, and what that means for its plans.
//
// Where lengths are data, as they are in GroupQueryAttention, nothing in the stage need know a
// cache's length. Such a stage is elastic: it is planned for the capacities, so one plan serves
// until they grow.

import type { DeviceBuffer, Segment, StartedBackend } from "../backends/contract.ts";
import type { Operand } from "../graph/operator.ts";
import { factOf, type Node, type TypedGraph, type Value } from "../graph/typed-graph.ts";
import { Append, isGrowingConcat } from "../operators/append.ts";
import { Attend } from "../operators/attend.ts";
import { isDataType, isFloat } from "../tensor/data-types.ts";
import { type Dims, resolveAxis } from "../tensor/dims.ts";
import { Tensor } from "../tensor/tensor.ts";
import { Cache, capacityFor } from "./cache.ts";
import type { Planner } from "./planner.ts";
import { Resident } from "./resident.ts";
import type { RunValues } from "./run-values.ts";

const APPENDED_AXIS = 2;

/** A node that can extend a cache. */
interface Site {
  readonly id: number;
  readonly node: Node;
  readonly owner: StartedBackend;
  readonly past: Value;
  readonly present: Value;
  /** Only for `Append`. */
  readonly lengths?: { readonly lasts: Value; readonly total: Value };
}

/** What a plan does at a site. */
export interface Extension {
  readonly axis: number;
  readonly added: number;
  readonly capacity: number;
}

/** The sites that grow in place in one run. */
export interface Growth {
  readonly sites: readonly Site[];
  /**
   * In an elastic run, the dims that each past is planned for. A total is there too, without dims.
   */
  readonly planned: ReadonlyMap<Value, Dims | undefined>;
}

export const NO_GROWTH: Growth = { sites: [], planned: new Map() };

function isGrowingAppend({ operator, inputs: [past], outputs }: Node): boolean {
  return operator === Append && !!past && !past.producer && !past.constant && outputs[0].isOutput;
}

function isWhole({ outputs }: Node): boolean {
  return outputs.every(({ type }) => isDataType(type) && !isFloat(type));
}

/**
 * The values that the lengths of the caches follow from. Empty if any of those is a float or a
 * container.
 */
function findLengthValues(nodes: readonly Node[]): Set<Value | undefined> {
  const needed = new Set(nodes.filter(isGrowingAppend).flatMap(({ inputs }) => inputs.slice(2)));
  for (const node of needed.size > 0 ? nodes.toReversed() : []) {
    if (!node.outputs.some((output) => needed.has(output))) continue;
    if (!isWhole(node)) return new Set();
    for (const input of node.inputs) if (!input?.constant) needed.add(input);
  }
  return needed;
}

/** The nodes that compute the lengths of the caches. */
export function findLengthSources({ nodes }: TypedGraph): Node[] {
  return [...findLengthValues(nodes)].flatMap((value) => value?.producer ?? []);
}

/**
 * The few nodes that turn an attention mask into lengths and positions. The mask grows with every
 * token, so they make a stage of their own.
 */
export function findLengthNodes({ nodes }: TypedGraph): Set<Node> {
  const needed = findLengthValues(nodes);
  if (needed.size === 0) return new Set();
  const early = new Set<Node>();
  const isEarly = (input: Value | undefined) => !input?.producer || early.has(input.producer);
  const isMask = (input: Value | undefined) => !!input && !input.producer && needed.has(input);
  for (const node of nodes) {
    const isNeeded = node.outputs.some((output) => needed.has(output));
    const followsMask = node.inputs.some(
      (input) => isMask(input) || (early.has(input?.producer as Node) && !needed.has(input)),
    );
    if (isNeeded || (followsMask && isWhole(node) && node.inputs.every(isEarly))) early.add(node);
  }
  return early;
}

function totalOf({ lengths }: Site, values: RunValues): number {
  return (values.tensor(lengths?.total as Value).host as Tensor).data[0] as number;
}

export class GrowthSites {
  readonly #sites: readonly Site[];
  readonly #isElastic: boolean;
  /** What must be on the host before `choose`. */
  readonly lengths: ReadonlySet<Value>;

  constructor(
    members: ReadonlySet<Node>,
    segments: readonly (Segment & { readonly owner: StartedBackend })[],
  ) {
    const readersOf = (value: Value) => [...value.readers].filter((reader) => members.has(reader));
    const dataReadersOf = (value: Value) =>
      readersOf(value).filter(({ operator }) => !operator.measure);
    const isGiven = (value: Value | undefined) => !members.has(value?.producer as Node);
    let count = 0;
    this.#sites = segments.flatMap(({ nodes, owner }) =>
      nodes.flatMap((node): Site[] => {
        const [past, fresh, lasts, total] = node.inputs as Value[];
        const [present] = node.outputs;
        const grows =
          isGrowingConcat(node) || (isGrowingAppend(node) && isGiven(lasts) && isGiven(total));
        if (!grows || !owner.device.resize || past === fresh || dataReadersOf(past).length > 1) {
          return [];
        }
        if (!dataReadersOf(present).every((reader) => nodes.includes(reader))) return [];
        return [{ id: count++, node, owner, past, present, lengths: lasts && { lasts, total } }];
      }),
    );
    const appends = this.#sites.filter(({ lengths }) => lengths);
    this.lengths = new Set(appends.flatMap(({ lengths }) => Object.values(lengths ?? {})));
    const ignoresLength = ({ operator, inputs: [, , , visible, bias, lasts] }: Node) =>
      operator === Attend && !!lasts && !visible && !bias;
    this.#isElastic = appends.every(({ past, present, lengths }) => {
      const isTotalPrivate = dataReadersOf(lengths?.total as Value).every((reader) =>
        appends.some(({ node }) => node === reader),
      );
      return (
        isTotalPrivate && readersOf(past).length === 1 && readersOf(present).every(ignoresLength)
      );
    });
  }

  /**
   * A past that nothing else holds comes from the host. It is worth a cache only if that saves
   * planning.
   */
  choose(values: RunValues, allowsAppends = true): Growth {
    if (this.#sites.length === 0) return NO_GROWTH;
    const isRegular =
      allowsAppends && this.#sites.every((site) => !site.lengths || endsAtTotal(site, values));
    const isElastic = isRegular && this.#isElastic;
    const sites = this.#sites.filter(({ past, lengths }) => {
      const { isShared } = values.tensor(past);
      return lengths ? isElastic || (isRegular && isShared) : isShared;
    });
    const planned = new Map<Value, Dims | undefined>();
    for (const site of isElastic ? sites : []) {
      if (!site.lengths) continue;
      const { type, dims } = values.tensor(site.past);
      const capacity = capacityFor(
        { type, dims: dims.with(APPENDED_AXIS, totalOf(site, values)) },
        APPENDED_AXIS,
      );
      planned.set(site.past, dims.with(APPENDED_AXIS, capacity)).set(site.lengths.total, undefined);
    }
    return { sites, planned };
  }
}

/** Whether no item of the batch is shorter than the total, and the past is not longer. */
function endsAtTotal(site: Site, values: RunValues): boolean {
  const [lasts, total] = Object.values(site.lengths ?? {}).map(
    (value) => values.tensor(value).host as Tensor,
  );
  const { dims } = values.tensor(site.past);
  if (total.size !== 1 || dims.length !== 4 || dims[APPENDED_AXIS] > totalOf(site, values)) {
    return false;
  }
  return (lasts.data as Int32Array).every((last) => last + 1 === total.data[0]);
}

/**
 * What an elastic plan takes a past or a total to be. With a total of 0, each result is as long as
 * its past.
 */
export function plannedFact({ type, dims }: Resident, plannedDims: Dims | undefined): Operand {
  return plannedDims
    ? { type, dims: plannedDims }
    : (factOf(new Tensor("int32", [0], dims)) as Operand);
}

/** Tells the backends which values lie in a cache. The planner has all shapes by now. */
export function planExtensions({ sites, planned }: Growth, planner: Planner): Extension[] {
  return sites.map(({ node, past, present, lengths }) => {
    const [before, fresh, after] = [past, node.inputs[1] as Value, present].map(
      planner.factOf,
    ) as Operand[];
    const axis = lengths
      ? APPENDED_AXIS
      : resolveAxis(node.attributes.axis as number, after.dims.length);
    const capacity = planned.has(past) ? after.dims[axis] : capacityFor(after, axis);
    const storedDims = after.dims.with(axis, capacity);
    planner.set(past, { ...before, storedDims } as Operand);
    planner.set(present, { ...after, storedDims } as Operand);
    return { axis, added: fresh.dims[axis], capacity };
  });
}

/**
 * Whether the fresh rows of every `Append` start just where its past ends. Only a plan knows their
 * number.
 */
export function fitsTotals(
  { sites }: Growth,
  extensions: readonly Extension[],
  values: RunValues,
): boolean {
  return sites.every((site, index) => {
    return (
      !site.lengths ||
      values.tensor(site.past).dims[APPENDED_AXIS] + extensions[index].added ===
        totalOf(site, values)
    );
  });
}

/**
 * The next version of a past that is within the owner's reach. Its new rows are still to be
 * written. A cache whose buffer is `inUse` by another site is copied, since growing it might free
 * that buffer.
 */
export function extend(
  past: Resident,
  owner: StartedBackend,
  { axis, added, capacity }: Extension,
  inUse: ReadonlySet<DeviceBuffer | undefined>,
): Resident {
  const length = past.dims[axis];
  const own =
    past.cache?.owner === owner && past.cache.axis === axis && past.cache.buffer
      ? past.cache
      : undefined;
  const cache =
    own?.isNewest(length) && !inUse.has(own.buffer)
      ? own
      : new Cache(owner, own?.buffer ?? past.bufferOn(owner), axis, length, capacity);
  cache.extend(length + added, capacity);
  return Resident.inCache(cache, { type: past.type, dims: past.dims.with(axis, length + added) });
}
