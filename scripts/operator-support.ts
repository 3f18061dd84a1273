// Finds out which types of an operator a backend runs, by creating sessions for its spec cases in
// every allowed type.
import { cpuBackend } from "@sardonyx/backend-cpu";
import {
  type Backend,
  type DataType,
  type Graph,
  InferenceSession,
  registerBackend,
  SardonyxError,
  Tensor,
} from "@sardonyx/core";
import { cast, type InputSpec, type Operator } from "@sardonyx/core/plugin";
import { CASES } from "../packages/kernel-spec/src/cases.ts";
import { modelOf } from "../packages/kernel-spec/src/run-spec.ts";
import type { SpecCase } from "../packages/kernel-spec/src/spec.ts";

/** "removed" means that a rewrite leaves nothing to run. */
type Route = "kernel" | "expansion" | "removed";
type Outcome = Route | "declined" | "invalid";

export interface Support {
  /** Empty for an operator without inputs. */
  readonly type: string;
  readonly route: Route;
  /** The backend declines some cases of this type. */
  readonly isPartial: boolean;
}

function listedTypes({ accepts }: InputSpec): readonly DataType[] {
  return Array.isArray(accepts) ? accepts : [];
}

/** The input whose type the table shows: the first that has a choice, or else the first. */
export function mainInputOf({ inputs }: Operator): InputSpec | undefined {
  return inputs.find((spec) => listedTypes(spec).length > 1 && !spec.isParameter) ?? inputs[0];
}

/**
 * The case with its main input in another type, and with it the inputs that share its type. None if
 * it is omitted.
 */
function retyped(testCase: SpecCase, main: InputSpec, type: DataType): SpecCase[] {
  const specs = testCase.operator.inputs;
  const oldType = testCase.inputs[specs.indexOf(main)]?.type;
  if (!oldType) return [];
  const follows = (spec: InputSpec | undefined): boolean => {
    if (!spec || spec === main) return spec === main;
    const { accepts } = spec;
    return (
      typeof accepts === "object" &&
      "like" in accepts &&
      follows(specs.find(({ name }) => name === accepts.like))
    );
  };
  const inputs = testCase.inputs.map((given, index) => {
    if (!(given instanceof Tensor) || !follows(specs[index] ?? specs.at(-1))) return given;
    // Words are not numbers, and no value matters here.
    return cast(
      given.type === "string" ? new Tensor("uint8", new Uint8Array(given.size), given.dims) : given,
      type,
    );
  });
  return [{ ...testCase, inputs }];
}

/** The case as a lookup: its first input is a constant table, and its second is fed. */
function asLookup(testCase: SpecCase): Graph {
  const { graph } = modelOf(testCase, "constant");
  const [table, fed] = testCase.inputs;
  if (!(table instanceof Tensor && fed instanceof Tensor)) return graph;
  const constants = new Map(graph.constants).set("input0", table);
  constants.delete("input1");
  return { ...graph, constants, inputs: [{ name: "input1", type: fed.type, dims: fed.dims }] };
}

async function outcomeOf(testCase: SpecCase, backend: string, graph: Graph): Promise<Outcome> {
  const { name, expand } = testCase.operator;
  try {
    await using session = await InferenceSession.create(graph, { backends: [backend] });
    const nodes = session.explain();
    if (nodes.some(({ operator }) => operator === name)) return "kernel";
    return expand && nodes.length > 0 ? "expansion" : "removed";
  } catch (error) {
    if (!(error instanceof SardonyxError)) throw error;
    return error.code === "UNSUPPORTED_MODEL" ? "declined" : "invalid";
  }
}

/** Cases by the type of their main input. */
function casesByType(operator: Operator, cases: readonly SpecCase[]): [string, SpecCase[]][] {
  const main = mainInputOf(operator);
  if (main && listedTypes(main).length > 1) {
    return listedTypes(main).map((type) => [
      type,
      cases.flatMap((testCase) => retyped(testCase, main, type)),
    ]);
  }
  return [...Map.groupBy(cases, ({ inputs }): string => inputs[0]?.type ?? "")];
}

/** Undefined if the operator has no valid case to try it with. */
export async function findSupport(
  operator: Operator,
  backend: Backend,
): Promise<Support[] | undefined> {
  const valid = CASES.filter(
    (testCase) => testCase.operator === operator && "expected" in testCase,
  );
  if (valid.length === 0) return undefined;
  // Only its `supports` is asked, so it can have the device that costs nothing to start.
  registerBackend({ ...backend, start: cpuBackend.start });
  const found: Support[] = [];
  for (const [type, cases] of casesByType(operator, valid)) {
    const outcomes = new Set<Outcome>();
    for (const testCase of cases) {
      const outcome = await outcomeOf(testCase, backend.name, modelOf(testCase, "constant").graph);
      outcomes.add(outcome);
      const isLookup =
        outcome === "declined" &&
        (await outcomeOf(testCase, backend.name, asLookup(testCase))) === "kernel";
      if (isLookup) outcomes.add("kernel");
    }
    const route = (["kernel", "expansion", "removed"] as const).find((candidate) =>
      outcomes.has(candidate),
    );
    if (route) found.push({ type, route, isPartial: outcomes.has("declined") });
  }
  // A Cast to the same type is removed, which says nothing of the backend's Cast.
  const run = found.filter(({ route }) => route !== "removed");
  return run.length > 0 ? run : found;
}
