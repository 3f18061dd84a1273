import { describe, expect, spyOn, test } from "bun:test";
import { cpuBackend } from "@sardonyx/backend-cpu";
import { wasmBackend } from "@sardonyx/backend-wasm";
import { diffBackends } from "@sardonyx/core/diff";
import { floats, graph, noise, open, valuesOf, withBackends } from "../helpers/sessions.ts";

const RELU = { inputs: ["x: float32[n]"], nodes: ["y = Relu(x)"] };
/** Only cpu has Det. */
const det = (dims) => ({
  inputs: [`x: float32[${dims}]`],
  nodes: ["a = Det(x)", "b = Det(x)", "y = Add(a, b)"],
});

const absent = (name, more = {}) => ({
  name,
  priority: 500,
  supports: () => true,
  start: () => Promise.reject(new Error("it is unplugged")),
  ...more,
});

async function openHeard(parts, backends, options = {}) {
  const heard = [];
  const onWarning = ({ code, message }) => heard.push(`${code}: ${message}`);
  return { heard, session: await open(parts, backends, { onWarning, ...options }) };
}

describe("an unknown option", () => {
  test.each([
    ["backend", "backends"],
    ["backendHint", "backends"],
    ["executionProviders", "backends"],
    ["numThreads", "threads"],
    ["intraOpNumThreads", "threads"],
    ["treads", "threads"],
    ["memorylimit", "memoryLimit"],
    ["external_data", "externalData"],
  ])("%s is reported with %s, and the session works", async (name, nearest) => {
    const { heard, session } = await openHeard(RELU, undefined, { [name]: 1 });
    expect(heard).toEqual([
      `UNKNOWN_OPTION: Option "${name}" of create is unknown, and has no effect. Did you mean "${nearest}"?`,
    ]);
    expect(valuesOf((await session.run({ x: floats([-1, 2]) })).y)).toEqual([0, 2]);
  });

  test("that is like none is reported with them all", async () => {
    const { heard } = await openHeard(RELU, undefined, { graphOptimizationLevel: "all" });
    expect(heard).toEqual([
      expect.stringContaining("The options are backends, optionalBackends, threads"),
    ]);
  });

  test("of run is reported once", async () => {
    const { heard, session } = await openHeard(RELU);
    for (let turn = 0; turn < 2; turn++) await session.run({ x: floats([1]) }, { output: ["y"] });
    expect(heard).toEqual([expect.stringMatching(/"output" of run .* Did you mean "outputs"\?/)]);
  });

  test("is not a loader's, an undefined one, or one of diffBackends", async () => {
    const { heard } = await openHeard(RELU, undefined, {
      cache: true,
      onProgress() {},
      backend: undefined,
    });
    const options = {
      backends: ["wasm"],
      reference: ["cpu"],
      rtol: 0.1,
      onWarning: (warning) => heard.push(warning),
    };
    await withBackends([wasmBackend], () => diffBackends(graph(RELU), { x: floats([1]) }, options));
    expect(heard).toEqual([]);
  });

  test("is printed once by default, as plain text", async () => {
    using warn = spyOn(console, "warn").mockImplementation(() => {});
    for (let turn = 0; turn < 2; turn++) await open(RELU, undefined, { "\u001b[2Jonce": 1 });
    expect(warn.mock.calls).toEqual([
      [expect.stringContaining('sardonyx: Option "\\u001b[2Jonce" of create')],
    ]);
  });
});

describe("a backend that cannot start", () => {
  test("is reported with its reason and what is lost", async () => {
    const backends = [absent("fast", { lossIfAbsent: "All is slower." }), wasmBackend];
    const { heard } = await openHeard(RELU, backends, { optionalBackends: ["fast"] });
    expect(heard).toEqual([
      'BACKEND_UNAVAILABLE: Backend "fast" is left out, since it cannot start: it is unplugged. All is slower.',
    ]);
  });

  test("is passed over in silence if it names no loss", async () => {
    const { heard } = await openHeard(RELU, [absent("rare"), wasmBackend], {
      optionalBackends: ["rare"],
    });
    expect(heard).toEqual([]);
  });
});

describe("a node on cpu", () => {
  const SLOW_DET = expect.stringMatching(
    /^SLOW_NODE: Det.* at node "a" runs on cpu, which is far slower: wasm has no/,
  );

  test("is reported by create, once for its operator, where the model declares it heavy", async () => {
    const { heard, session } = await openHeard(det("n, 256, 256"), [wasmBackend, cpuBackend]);
    expect(heard).toEqual([SLOW_DET]);
    await session.run({ x: noise([1, 256, 256]) });
    expect(heard).toHaveLength(1);
  });

  test("is reported by the first run that makes it heavy", async () => {
    const { heard, session } = await openHeard(det("n, 2, 2"), [wasmBackend, cpuBackend]);
    await session.run({ x: noise([10, 2, 2]) });
    expect(heard).toEqual([]);
    await session.run({ x: noise([20_000, 2, 2]) });
    expect(heard).toEqual([SLOW_DET]);
  });

  test("is reported where nothing better could start", async () => {
    const { heard } = await openHeard(det("256, 256"), [absent("rare"), cpuBackend], {
      optionalBackends: ["rare"],
    });
    expect(heard).toEqual([
      expect.stringContaining("rare is left out, since it cannot start: it is unplugged"),
    ]);
  });

  test("is not reported where cpu was the first choice", async () => {
    const { heard } = await openHeard(det("256, 256"), [cpuBackend, wasmBackend]);
    expect(heard).toEqual([]);
  });
});
