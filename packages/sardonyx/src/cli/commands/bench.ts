import type { Feeds, InferenceSession, NodeTime } from "../../index.ts";
import type { Command } from "../command.ts";
import { formatTime, plural, section, table } from "../format.ts";
import { groupBy } from "../group.ts";
import {
  adviseOnFailure,
  gatherInputs,
  INPUT_FLAGS,
  INPUT_HELP,
  printInputs,
  readInputRequest,
} from "../inputs/gather.ts";
import { readSessionOptions, withSession } from "../model.ts";

const DEFAULT_SECONDS = 2;
const DEFAULT_NODES = 5;
/**
 * Engines optimise code only once it is hot. This share of the runs or the time is spent on that
 * first.
 */
const WARM_UP_SHARE = 0.2;
const MOST_PROFILES = 5;

async function timeRuns(
  session: InferenceSession,
  feeds: Feeds,
  runs: number,
  seconds: number,
): Promise<number[]> {
  const times: number[] = [];
  const deadline = performance.now() + 1000 * seconds;
  do {
    const start = performance.now();
    await session.run(feeds);
    times.push(performance.now() - start);
  } while (times.length < runs && performance.now() < deadline);
  return times;
}

function quantile(values: readonly number[], share: number): number {
  return Float64Array.from(values).sort()[Math.ceil(share * (values.length - 1))];
}

function totalTime(nodes: readonly NodeTime[]): number {
  return nodes.reduce((sum, { milliseconds }) => sum + milliseconds, 0);
}

/**
 * The median of several profiles by their total, so that one pause does not skew it. Slowest nodes
 * come first.
 */
async function typicalProfile(
  session: InferenceSession,
  feeds: Feeds,
  count: number,
): Promise<NodeTime[]> {
  const profiles: NodeTime[][] = [];
  while (profiles.length < count) profiles.push(await session.profile(feeds));
  profiles.sort((a, b) => totalTime(a) - totalTime(b));
  return profiles[count >> 1].sort((a, b) => b.milliseconds - a.milliseconds);
}

function byOperator(nodes: readonly NodeTime[]) {
  const groups = groupBy(nodes, ({ operator, backend }) => `${operator} ${backend}`).map(
    (group) => ({
      operator: group[0].operator,
      backend: group[0].backend,
      nodes: group.length,
      milliseconds: totalTime(group),
    }),
  );
  return groups.sort((a, b) => b.milliseconds - a.milliseconds);
}

function printProfile(nodes: readonly NodeTime[], listed: number): string[] {
  const total = totalTime(nodes) || 1;
  const cost = (milliseconds: number) => [
    formatTime(milliseconds),
    `${((100 * milliseconds) / total).toFixed(1)}%`,
  ];
  const operatorRows = byOperator(nodes).map(({ operator, backend, nodes, milliseconds }) => [
    ...cost(milliseconds),
    operator,
    backend,
    plural(nodes, "node"),
  ]);
  const nodeRows = nodes
    .slice(0, listed)
    .map(({ node, operator, fused, milliseconds }) => [
      ...cost(milliseconds),
      [operator, ...fused].join("+"),
      node,
    ]);
  return [
    ...section("Operators", table(operatorRows, [0, 1])),
    ...section("Slowest nodes", table(nodeRows, [0, 1])),
  ];
}

export const bench: Command = {
  name: "bench",
  summary: "Time a model, as a whole and by operator",
  operands: "MODEL [INPUT...]",
  details: [...INPUT_HELP, "The inputs that are not given are random."],
  flags: {
    seconds: {
      value: "S",
      help: `Time runs for this long (default ${DEFAULT_SECONDS}, without --runs)`,
    },
    runs: { value: "N", help: "Time this many runs" },
    nodes: { value: "N", help: `List the N slowest nodes (default ${DEFAULT_NODES})` },
    ...INPUT_FLAGS,
  },

  async execute(args) {
    const options = readSessionOptions(args);
    const request = readInputRequest(args);
    const runs = args.wholeNumber("runs") ?? Infinity;
    const seconds = args.amount("seconds") ?? (args.has("runs") ? Infinity : DEFAULT_SECONDS);
    const listed = args.wholeNumber("nodes", 0) ?? DEFAULT_NODES;

    const started = performance.now();
    const loaded = performance.now();
    return withSession(args.operands[0], args, options, async (session, model) => {
      const setUp = { load: loaded - started, create: performance.now() - loaded };
      const inputs = await gatherInputs(model, request, true);
      const [first] = await timeRuns(session, inputs.feeds, 1, 0).catch(adviseOnFailure(inputs));
      await timeRuns(session, inputs.feeds, runs * WARM_UP_SHARE, seconds * WARM_UP_SHARE);
      const times = await timeRuns(session, inputs.feeds, runs, seconds);
      const nodes = await typicalProfile(
        session,
        inputs.feeds,
        Math.min(MOST_PROFILES, times.length),
      );

      const [min, median, p90] = [0, 0.5, 0.9].map((share) => quantile(times, share));
      const spread = `median of ${plural(times.length, "run")}; min ${formatTime(min)}, p90 ${formatTime(p90)}`;
      const rows = [
        ["load", formatTime(setUp.load)],
        ["create", formatTime(setUp.create)],
        ["first run", formatTime(first)],
        ["steady run", formatTime(median), spread],
      ];
      const milliseconds = { ...setUp, first, min, median, p90 };
      return {
        json: {
          inputs: inputs.summary,
          runs: times.length,
          milliseconds,
          operators: byOperator(nodes),
          nodes,
        },
        lines: [
          ...printInputs(inputs),
          ...section("Times", table(rows, [1])),
          ...printProfile(nodes, listed),
        ],
      };
    });
  },
};
