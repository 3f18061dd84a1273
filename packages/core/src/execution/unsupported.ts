import type { Lineup } from "../backends/lineup.ts";
import { registeredBackends } from "../backends/registry.ts";
import { quote, SardonyxError } from "../errors.ts";
import { describeSource } from "../graph/analyse.ts";
import { describeNode } from "../graph/describe.ts";
import type { GraphNode } from "../graph/graph.ts";
import { runsInCore } from "../graph/operator.ts";
import type { TypedGraph } from "../graph/typed-graph.ts";
import { canRun } from "../rewrites/expand.ts";
import { adviceFor, REGISTER_CPU } from "./advice.ts";
import { placeAll } from "./place.ts";

const UNKNOWN_OPERATOR = "no registered backend knows this operator";

interface Gap {
  /** Such as `ArgMax (opset 12) at node "pool"`. */
  readonly node: string;
  readonly reason: string;
  /** The backends outside the session that can run it, best first. */
  readonly helpers: readonly string[];
}

function findGaps(graph: TypedGraph, { started, failed }: Lineup): Gap[] {
  const refused = placeAll(graph, started).filter(
    ([node, { owner }]) => !owner && !runsInCore(node.operator),
  );
  const tried = [...started, ...failed].map(({ backend }) => backend.name);
  const others = registeredBackends().filter(({ name }) => !tried.includes(name));
  others.sort((a, b) => b.priority - a.priority);
  return refused.map(([node, { declined }]) => {
    const missed = failed.filter(({ backend }) => canRun(node, [...started, backend]));
    const reasons = [
      ...declined.map(({ reason }) => reason),
      ...missed.map(({ backend, reason }) => `${backend.name} has it, but ${reason}`),
    ];
    const helpers = others
      .filter((backend) => canRun(node, [...started, backend]))
      .map(({ name }) => name);
    return { node: describeNode(node), reason: reasons.join("; "), helpers };
  });
}

/** For example `backend "cpu" lacks`, or `backends "wasm" and "cpu" lack`. */
function clause(subject: string, names: readonly string[], verb: string): string {
  const listed = names.map(quote).join(" and ");
  return names.length === 1 ? `${subject} ${listed} ${verb}s` : `${subject}s ${listed} ${verb}`;
}

/** One line for each operator and reason, so that a hundred like nodes do not hide another. */
function listGaps(gaps: readonly Gap[], namesHelpers: boolean): string[] {
  const groups = new Map<string, Gap[]>();
  for (const gap of gaps) {
    const key = `${gap.node.split(" ")[0]} ${gap.reason.replace(/\[[^\]]*\]/g, "")} ${gap.helpers}`;
    const group = groups.get(key) ?? [];
    group.push(gap);
    groups.set(key, group);
  }
  return [...groups.values()].map(([{ node, reason, helpers }, ...others]) => {
    const help =
      namesHelpers && helpers.length > 0 ? ` ${clause("Backend", helpers, "support")} it.` : "";
    return `  ${node}${others.length > 0 ? ` and ${others.length} more` : ""}: ${reason}.${help}`;
  });
}

/**
 * Throws one error that lists every node that cannot run. The operators of `unknown` have no
 * definition.
 */
export function checkSupport(
  graph: TypedGraph,
  unknown: readonly GraphNode[],
  lineup: Lineup,
): void {
  const gaps: Gap[] = [
    ...unknown.map((node) => ({
      node: describeSource(node),
      reason: UNKNOWN_OPERATOR,
      helpers: [],
    })),
    ...findGaps(graph, lineup),
  ];
  if (gaps.length === 0) return;
  const chosen = lineup.started.map(({ backend }) => backend.name);
  const remedies = gaps[0].helpers.filter((name) =>
    gaps.every(({ helpers }) => helpers.includes(name)),
  );
  const lines = listGaps(gaps, remedies.length === 0);
  const operators = lines.length === 1 ? "1 operator" : `${lines.length} operators`;
  let message = `Model needs ${operators} that ${clause("backend", chosen, "lack")}:\n${lines.join("\n")}`;
  if (remedies.length > 0) {
    const option = [...chosen, remedies[0]].map(quote).join(", ");
    const object = lines.length === 1 ? "it" : "them";
    message += `\n${clause("Backend", remedies, "support")} ${object}: pass backends: [${option}].`;
  }
  const advice = new Set(unknown.map(({ domain = "", operator }) => adviceFor(domain, operator)));
  const isHelpless = gaps.some(
    ({ reason, helpers }) => reason !== UNKNOWN_OPERATOR && helpers.length === 0,
  );
  if (isHelpless && !registeredBackends().some(({ name }) => name === "cpu")) {
    advice.add(REGISTER_CPU);
  }
  for (const line of advice) message += `\n${line}`;
  throw new SardonyxError("UNSUPPORTED_MODEL", message);
}
