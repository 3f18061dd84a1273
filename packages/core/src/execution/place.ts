import type { StartedBackend } from "../backends/contract.ts";
import { registeredBackends } from "../backends/registry.ts";
import { quote, SardonyxError } from "../errors.ts";
import { describeNode } from "../graph/describe.ts";
import { graphsIn, type Node, type TypedGraph } from "../graph/typed-graph.ts";
import { findShapeArithmetic } from "./shape-arithmetic.ts";

export interface Refusal {
  readonly backend: string;
  readonly reason: string;
}

export interface Placement {
  /** Undefined if core runs the node, or if every backend declined it. */
  readonly owner: StartedBackend | undefined;
  readonly declined: readonly Refusal[];
}

export function placeNode(node: Node, backends: readonly StartedBackend[]): Placement {
  const declined: Refusal[] = [];
  for (const owner of node.operator.run ? [] : backends) {
    const verdict = owner.backend.supports(node);
    if (verdict === true) return { owner, declined };
    declined.push({ backend: owner.backend.name, reason: verdict });
  }
  return { owner: undefined, declined };
}

/** Gives each node to the first backend that supports it. Shape arithmetic is left out. */
export function place(graph: TypedGraph, backends: readonly StartedBackend[]): Map<Node, Placement> {
  const planned = findShapeArithmetic(graph);
  return new Map(graph.nodes.filter((node) => !planned.has(node)).map((node) => [node, placeNode(node, backends)]));
}

/** The placements of a graph and of all its bodies. */
export function placeAll(graph: TypedGraph, backends: readonly StartedBackend[]): [Node, Placement][] {
  return graphsIn(graph).flatMap((part) => [...place(part, backends)]);
}

interface Gap {
  /** Such as `ArgMax (opset 12) at node "pool"`. */
  readonly node: string;
  readonly reason: string;
}

/** One line for each operator and reason, so that a hundred like nodes do not hide another. */
function listGaps(gaps: readonly Gap[]): string[] {
  const groups = new Map<string, Gap[]>();
  for (const gap of gaps) {
    const key = `${gap.node.split(" ")[0]} ${gap.reason.replace(/\[[^\]]*\]/g, "")}`;
    const group = groups.get(key) ?? [];
    group.push(gap);
    groups.set(key, group);
  }
  return [...groups.values()].map(([{ node, reason }, ...others]) => {
    return `  ${node}${others.length > 0 ? ` and ${others.length} more` : ""}: ${reason}.`;
  });
}

function advice(refused: readonly Node[], chosen: readonly string[]): string {
  const supportsAll = registeredBackends()
    .filter((backend) => !chosen.includes(backend.name) && refused.every((node) => backend.supports(node) === true))
    .sort((a, b) => b.priority - a.priority)
    .map(({ name }) => name);
  if (supportsAll.length === 0) return "";
  const subject = supportsAll.length === 1 ? "Backend" : "Backends";
  const verb = supportsAll.length === 1 ? "supports" : "support";
  const option = [...chosen, supportsAll[0]].map(quote).join(", ");
  const object = refused.length === 1 ? "it" : "them";
  return `\n${subject} ${supportsAll.map(quote).join(" and ")} ${verb} ${object}: pass backends: [${option}].`;
}

/** Throws one error that lists every node that cannot run. `unknown` describes those whose operator has no definition. */
export function checkSupport(graph: TypedGraph, unknown: readonly string[], backends: readonly StartedBackend[]): void {
  const refused = placeAll(graph, backends).filter(([node, { owner }]) => !owner && !node.operator.run);
  if (refused.length === 0 && unknown.length === 0) return;
  const lines = listGaps([
    ...unknown.map((node) => ({ node, reason: "no registered backend knows this operator" })),
    ...refused.map(([node, { declined }]) => ({
      node: describeNode(node),
      reason: declined.map(({ reason }) => reason).join("; "),
    })),
  ]);
  const chosen = backends.map(({ backend }) => backend.name);
  const operators = `${lines.length} operator${lines.length === 1 ? "" : "s"}`;
  const names = chosen.map(quote).join(" and ");
  const lack = chosen.length === 1 ? `backend ${names} lacks` : `backends ${names} lack`;
  const refusedNodes = refused.map(([node]) => node);
  const remedy = unknown.length === 0 ? advice(refusedNodes, chosen) : "";
  throw new SardonyxError("UNSUPPORTED_MODEL", `Model needs ${operators} that ${lack}:\n${lines.join("\n")}${remedy}`);
}
