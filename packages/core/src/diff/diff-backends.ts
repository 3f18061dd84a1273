import { SardonyxError } from "../errors.ts";
import type { Graph, GraphNode } from "../graph/graph.ts";
import { nameOf } from "../graph/order.ts";
import type { Feeds } from "../session/feeds.ts";
import { checkSessionOptions, type SessionOptions } from "../session/options.ts";
import { InferenceSession } from "../session/session.ts";
import type { HostValue } from "../tensor/tensor.ts";
import { compareValues, type Mismatch, type Tolerance } from "./compare.ts";
import { Prefixes } from "./prefixes.ts";

/** A value in the middle of a model carries the rounding of all before it. */
const DEFAULT_SCALE = 1e-4;

/** `backends` are those under test. The nodes that they lack run on the reference. */
export interface DiffOptions extends SessionOptions, Tolerance {
  /** The backends that are taken to be right. Left out: cpu. */
  readonly reference?: readonly string[];
}

export interface NodeDifference extends Mismatch {
  readonly node: string;
  readonly operator: string;
  /** The value that differs. */
  readonly value: string;
  /**
   * It differs only while the values before it are not outputs, so the fault may lie in a node that
   * is fused with it.
   */
  readonly onlyWhenFused: boolean;
}

export interface DiffReport {
  /** Undefined if the backends agree. */
  readonly difference: NodeDifference | undefined;
  /** How many nodes each backend ran on the side under test, after rewriting. */
  readonly placement: Record<string, number>;
}

type Finding = Mismatch & { readonly value: string };
type Comparer = (graph: Graph) => Promise<Finding | undefined>;

async function withSession<T>(
  graph: Graph,
  options: SessionOptions,
  use: (session: InferenceSession) => T,
) {
  const session = await InferenceSession.create(graph, options);
  try {
    return await use(session);
  } finally {
    await session.release();
  }
}

function countPlacement(session: InferenceSession): Record<string, number> {
  const counts = new Map<string, number>();
  for (const { backend } of session.explain()) counts.set(backend, (counts.get(backend) ?? 0) + 1);
  return Object.fromEntries(counts);
}

function blame(node: GraphNode, finding: Finding, onlyWhenFused: boolean): NodeDifference {
  return { node: nameOf(node), operator: node.operator, onlyWhenFused, ...finding };
}

/**
 * If the first `length` nodes differ as they are fused, it bisects to a node that makes a prefix
 * begin to differ.
 */
async function findFusedFault(prefixes: Prefixes, length: number, compare: Comparer) {
  let finding = length > 0 ? await compare(prefixes.upTo(length)) : undefined;
  if (!finding) return undefined;
  let [right, wrong] = [0, length];
  while (wrong - right > 1) {
    const middle = (right + wrong) >> 1;
    const found = await compare(prefixes.upTo(middle));
    if (found) [wrong, finding] = [middle, found];
    else right = middle;
  }
  return blame(prefixes.nodes[wrong - 1], finding, true);
}

async function findFirstFault(
  prefixes: Prefixes,
  compare: Comparer,
): Promise<NodeDifference | undefined> {
  const { nodes } = prefixes;
  const finding = await compare(prefixes.exposed());
  if (!finding) return findFusedFault(prefixes, nodes.length, compare);
  const index = nodes.findIndex(({ outputs }) => outputs.includes(finding.value));
  return (await findFusedFault(prefixes, index, compare)) ?? blame(nodes[index], finding, false);
}

/**
 * Runs a loaded model on two choices of backends, and names the first node whose results differ.
 */
export async function diffBackends(
  model: Graph,
  feeds: Feeds,
  options: DiffOptions = {},
): Promise<DiffReport> {
  checkSessionOptions(options);
  const { backends, reference = ["cpu"], rtol, atol, scale = DEFAULT_SCALE, ...shared } = options;
  const { signal } = shared;
  if (!Array.isArray(reference) || reference.length === 0) {
    throw new SardonyxError(
      "INVALID_ARGUMENT",
      'Option "reference" must be a list of names, such as ["cpu"].',
    );
  }
  const tested = { ...shared, backends: backends && [...backends, ...reference] };
  const trusted = { ...shared, backends: reference };
  // It comes first, so that a bad model is refused as it stands.
  const placement = await withSession(model, tested, countPlacement);

  const quiet = { onWarning: () => {} };
  const difference = await findFirstFault(new Prefixes(model), async (graph) => {
    const run = (session: InferenceSession) => session.run<HostValue>(feeds, { signal });
    const expected = await withSession(graph, { ...trusted, ...quiet }, run);
    const actual = await withSession(graph, { ...tested, ...quiet }, run);
    for (const { name } of graph.outputs) {
      const mismatch = compareValues(actual[name], expected[name], { rtol, atol, scale });
      if (mismatch) return { value: name, ...mismatch };
    }
    return undefined;
  });
  return { difference, placement };
}
