import type { StartedBackend } from "../backends/contract.ts";
import type { Node } from "../graph/typed-graph.ts";
import { dataInputsOf } from "./segment.ts";

export interface Run {
  readonly owner: StartedBackend;
  readonly nodes: Node[];
}

/**
 * Orders a stage's nodes into few runs of one backend. A node joins the first run of its backend
 * that comes no earlier than its inputs. One that works only on constants joins the latest, so that
 * such results are not all alive from the start.
 */
export function orderByBackend(
  nodes: readonly Node[],
  ownerOf: (node: Node) => StartedBackend,
): Run[] {
  const members = new Set<Node | undefined>(nodes);
  const sourcesOf = (node: Node) => dataInputsOf(node).map(({ producer }) => producer);
  const runs: Run[] = [];
  const runsOfOwner = new Map<StartedBackend, number[]>();
  const positions = new Map<Node | undefined, number>();
  const constantOnly = new Set<Node | undefined>();

  for (const node of nodes) {
    const owner = ownerOf(node);
    const sources = sourcesOf(node);
    if (sources.every((source) => constantOnly.has(source))) constantOnly.add(node);
    const after = sources.map((source) =>
      members.has(source) ? (positions.get(source) as number) : 0,
    );
    const own = runsOfOwner.get(owner) ?? [];
    const ready = after.reduce((latest, position) => Math.max(latest, position), 0);
    const earliest = constantOnly.has(node) ? Math.max(ready, own.at(-1) ?? 0) : ready;
    const position = own[own.findLastIndex((candidate) => candidate < earliest) + 1] ?? runs.length;
    if (position === runs.length) {
      runs.push({ owner, nodes: [] });
      own.push(position);
      runsOfOwner.set(owner, own);
    }
    runs[position].nodes.push(node);
    positions.set(node, position);
  }
  return runs;
}
