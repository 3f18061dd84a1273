// Caches that grow in place must still behave as values.
import { describe, expect, test } from "bun:test";
import { cpuBackend } from "@sardonyx/backend-cpu";
import { createWasmBackend } from "@sardonyx/backend-wasm";
import { Tensor } from "@sardonyx/core";
import { cast } from "@sardonyx/core/plugin";
import {
  branches,
  failureOf,
  floats,
  graph,
  ints,
  open,
  scalar,
  valuesOf,
} from "../helpers/sessions.ts";

const HEADS = 2;
const SIZE = 3;
const ROWS = `float32[1, ${HEADS}, ?, ${SIZE}]`;
const STATE = ["keys", "values"];
const KEEP = { keep: ["newKeys", "newValues"] };

const upTo = (count, first = 1) => Array.from({ length: count }, (_, index) => first + index);

/** A cache with a row for each token, whose elements tell their head apart. */
function rowsOf(tokens) {
  const data = upTo(HEADS, 0).flatMap((head) =>
    tokens.flatMap((token) => Array(SIZE).fill(token + 1000 * head)),
  );
  return floats(data, [1, HEADS, tokens.length, SIZE]);
}

/**
 * The wasm backend, and what its device has been asked for. It refuses a buffer that has been
 * freed.
 */
function watchedWasm() {
  const inner = createWasmBackend({ name: "watched-wasm" });
  const log = { plans: 0, resizes: 0, buffers: new Set() };
  const made = (buffer) => log.buffers.add(buffer) && buffer;
  const watchPlan = (plan) => ({
    footprint: plan.footprint,
    dispose: () => plan.dispose(),
    async run(inputs, options) {
      expect(inputs.filter((buffer) => !log.buffers.has(buffer))).toEqual([]);
      return (await plan.run(inputs, options)).map(made);
    },
  });
  const start = async (...given) => {
    const device = await inner.start(...given);
    return {
      ...device,
      prepare(segment) {
        const prepared = device.prepare(segment);
        return {
          ...prepared,
          plan: (operandOf) => ++log.plans && watchPlan(prepared.plan(operandOf)),
        };
      },
      upload: (tensor) => made(device.upload(tensor)),
      resize: (...sizes) => ++log.resizes && made(device.resize(...sizes)),
      dispose(buffer) {
        expect(log.buffers.delete(buffer)).toBe(true);
        device.dispose(buffer);
      },
    };
  };
  return { log, backend: { ...inner, supports: (node) => inner.supports(node), start } };
}

/** Each adds `fresh` to both caches, and gives the mean of the values as `mean`. */
const GROUPED = [
  ["byToken = Transpose(fresh)", { perm: [0, 2, 1, 3] }],
  "merged = Reshape(byToken, mergedShape)",
  "q = Sub(merged, merged)",
  [
    "mean, newKeys, newValues = com.microsoft.GroupQueryAttention(q, merged, merged, keys, values, lasts, total)",
    { num_heads: HEADS, kv_num_heads: HEADS },
  ],
];
const CONCAT = [
  ["newKeys = Concat(keys, fresh)", { axis: 2 }],
  ["newValues = Concat(values, fresh)", { axis: -2 }],
  "mean = ReduceMean(newValues, two)",
];
const CONSTANTS = {
  mergedShape: ints([0, 0, HEADS * SIZE]),
  two: ints([2]),
  one: scalar(1, "int32"),
};
const RESULTS = ["mean", "newKeys", "newValues"];
const INPUTS = [
  ...[...STATE, "fresh"].map((name) => `${name}: ${ROWS}`),
  "lasts: int32[1]",
  "total: int32[]",
  "index: int64[1]",
];

/** A bad index makes a run fail after the caches have grown. */
function decoder(nodes) {
  const all = [...nodes, "picked = Gather(mean, index)"];
  return { inputs: INPUTS, constants: CONSTANTS, nodes: all, outputs: [...RESULTS, "picked"] };
}

/** As in Optimum's merged decoders. */
function inBranch(nodes) {
  const renamed = JSON.parse(
    JSON.stringify(nodes).replaceAll(/mean|newKeys|newValues/g, "$&Within"),
  );
  const body = { nodes: renamed, outputs: RESULTS.map((name) => `${name}Within`) };
  return [
    "isAny = GreaterOrEqual(total, one)",
    [`${RESULTS.join(", ")} = If(isAny)`, branches(body, body)],
  ];
}

const EMPTY = { newKeys: rowsOf([]), newValues: rowsOf([]) };

function feedsAfter({ newKeys, newValues }, tokens, index = 0) {
  const total = newKeys.dims[2] + tokens.length;
  const lengths = { lasts: new Tensor("int32", [total - 1]), total: scalar(total, "int32") };
  return {
    keys: newKeys,
    values: newValues,
    fresh: rowsOf(tokens),
    index: ints([index]),
    ...lengths,
  };
}

async function expectTokens({ mean, newKeys, newValues }, tokens) {
  for (const cache of [newKeys, newValues]) {
    expect((await cache.download?.()) ?? cache).toEqual(rowsOf(tokens));
  }
  const sum = tokens.reduce((total, token) => total + token, 0);
  expect(mean.data.at(-1)).toBeCloseTo(sum / tokens.length + 1000 * (HEADS - 1), 2);
}

function dispose({ newKeys, newValues }) {
  for (const cache of [newKeys, newValues]) cache.dispose?.();
}

async function started(nodes, options = {}) {
  const { log, backend } = watchedWasm();
  const session = await open(decoder(nodes), [backend], options);
  const step = (state, ...tokens) => session.run(feedsAfter(state, tokens), KEEP);
  return { log, session, step, prompt: await step(await step(EMPTY, 1, 2), 3) };
}

describe.each([
  ["GroupQueryAttention", GROUPED],
  ["Concat", CONCAT],
  ["GroupQueryAttention in an If", inBranch(GROUPED)],
  ["Concat in an If", inBranch(CONCAT)],
])("the cache of %s", (_, nodes) => {
  test("is copied only when its capacity grows, and leaves every version as it was", async () => {
    const { log, step, prompt } = await started(nodes);
    const versions = [prompt];
    log.resizes = 0;
    for (const token of upTo(137, 4)) versions.push(await step(versions.at(-1), token));
    expect(log.resizes).toBe(2 * STATE.length);
    versions.push(await step(versions.at(-1), ...upTo(200, 141)));
    for (const version of versions) await expectTokens(version, upTo(version.newKeys.dims[2]));
  });

  test("branches from any version", async () => {
    const { step, prompt } = await started(nodes);
    const [left, right] = await Promise.all([step(prompt, 4), step(prompt, 5, 6)]);
    await expectTokens(await step(left, 7), [1, 2, 3, 4, 7]);
    await expectTokens(await step(right, 8), [1, 2, 3, 5, 6, 8]);
    await expectTokens(await step(left, 9), [1, 2, 3, 4, 9]);
    await expectTokens(prompt, [1, 2, 3]);
  });

  test("may be fed to two inputs", async () => {
    const { step, prompt } = await started(nodes);
    const twice = { ...prompt, newValues: prompt.newKeys };
    await expectTokens(await step(twice, ...upTo(70, 4)), upTo(73));
  });

  test("is whole after a failed run and a cancelled one", async () => {
    const { session, step, prompt } = await started(nodes);
    expect(await failureOf(session.run(feedsAfter(prompt, upTo(70), 9), KEEP))).toMatch(
      /^INVALID_FEED/,
    );
    const next = await step(prompt, 4);
    const controller = new AbortController();
    const cancelled = session.run(feedsAfter(next, [8]), { ...KEEP, signal: controller.signal });
    queueMicrotask(() => controller.abort());
    expect(await failureOf(cancelled)).toMatch(/^ABORTED/);
    await expectTokens(await step(next, 5), upTo(5));
    await expectTokens(prompt, upTo(3));
  });

  test("is a feed of another session, and gives plain tensors without keep", async () => {
    const { session, prompt } = await started(nodes);
    for (const each of [
      await open(decoder(nodes), [cpuBackend]),
      (await started(nodes)).session,
      session,
    ]) {
      await expectTokens(await each.run(feedsAfter(prompt, [4])), upTo(4));
    }
  });

  test("moves to the host when branches fill the memory, and grows on from there", async () => {
    const { log, step, prompt } = await started(nodes, { memoryLimit: 2 ** 19 });
    const next = await step(prompt, 4);
    const others = [];
    for (const token of upTo(100)) others.push(await step(prompt, token));
    expect(log.buffers.size).toBeLessThan(70);
    await expectTokens(next, upTo(4));
    await expectTokens(await step(next, 5), upTo(5));
    await expectTokens(await step(others[0], 5), [1, 2, 3, 1, 5]);
  });

  test("takes one buffer however many tokens go by, and none once it is disposed", async () => {
    const { log, session, step } = await started(nodes);
    const before = log.buffers.size;
    let state = EMPTY;
    for (const token of upTo(70)) {
      const past = state;
      await failureOf(session.run(feedsAfter(past, [0], 9), KEEP));
      state = await step(past, token);
      dispose(past);
    }
    await session.run(feedsAfter(EMPTY, [1]));
    expect(log.buffers.size).toBeLessThanOrEqual(before + STATE.length);
    dispose(state);
    await session.run(feedsAfter(EMPTY, [1]));
    expect(log.buffers.size).toBeLessThanOrEqual(before);
  });
});

test.each([
  ["GroupQueryAttention", GROUPED],
  ["Concat", CONCAT],
])(
  "a Loop grows the cache of %s in place, and leaves its first version as it was",
  async (_, nodes) => {
    const { prompt } = await started(nodes);
    const body = graph({
      inputs: [
        "turn: int64[]",
        "goes: bool[]",
        `keys: ${ROWS}`,
        `values: ${ROWS}`,
        "lasts: int32[1]",
      ],
      nodes: [
        "next = Add(lasts, one)",
        "total = Squeeze(next)",
        ...nodes,
        "goesOn = Identity(goes)",
      ],
      outputs: ["goesOn", "newKeys", "newValues", "next", "mean"],
    });
    const { log, backend } = watchedWasm();
    const looping = {
      inputs: [
        ...["k", "v", "fresh"].map((name) => `${name}: ${ROWS}`),
        "first: int32[1]",
        "turns: int64[]",
      ],
      constants: { ...CONSTANTS, yes: scalar(1, "bool") },
      nodes: [["lastKeys, lastValues, end, means = Loop(turns, yes, k, v, first)", { body }]],
      outputs: ["lastKeys", "lastValues", "means"],
    };
    const session = await open(looping, [backend]);
    const run = async ({ newKeys: k, newValues: v }, token, turns) => {
      const feeds = {
        k,
        v,
        fresh: rowsOf([token]),
        first: new Tensor("int32", [k.dims[2]]),
        turns: scalar(turns, "int64"),
      };
      const { lastKeys, lastValues, means } = await session.run(feeds, {
        keep: ["lastKeys", "lastValues"],
      });
      return { mean: means, newKeys: lastKeys, newValues: lastValues };
    };
    const first = await run(prompt, 7, 70);
    expect(log.resizes).toBeLessThanOrEqual(2 * STATE.length);
    const tokens = [1, 2, 3, ...Array(70).fill(7)];
    await expectTokens(await run(first, 8, 2), [...tokens, 8, 8]);
    await expectTokens(await run(first, 9, 2), [...tokens, 9, 9]);
    await expectTokens(first, tokens);
  },
);

test("with GroupQueryAttention, one plan serves every token of a capacity", async () => {
  const { log, step, prompt } = await started(GROUPED);
  log.plans = 0;
  let state = prompt;
  for (const token of upTo(125, 4)) state = await step(state, token);
  expect(log.plans).toBe(1);
});

test.each([
  ["GroupQueryAttention", GROUPED],
  ["Concat", CONCAT],
])("a float16 cache of %s grows in place too", async (_, nodes) => {
  const { log, backend } = watchedWasm();
  const inputs = INPUTS.map((input) => input.replace("float32", "float16"));
  const session = await open({ ...decoder(nodes), inputs }, [backend]);
  const halves = (tokens) => cast(rowsOf(tokens), "float16");
  let state = { newKeys: halves([]), newValues: halves([]) };
  for (const token of upTo(20)) {
    state = await session.run({ ...feedsAfter(state, [token]), fresh: halves([token]) }, KEEP);
  }
  expect(log.resizes).toBe(STATE.length);
  expect(await state.newValues.download()).toEqual(halves(upTo(20)));
});

test("a cache that one node leaves as it is survives another that outgrows its buffer", async () => {
  const parts = {
    inputs: ["a", "b", "few", "many"].map((name) => `${name}: ${ROWS}`),
    nodes: [
      ["short = Concat(a, few)", { axis: 2 }],
      ["long = Concat(b, many)", { axis: 2 }],
      "negated = Neg(short)",
    ],
    outputs: ["short", "long", "negated"],
  };
  const session = await open(parts, [watchedWasm().backend]);
  const run = (past, few, many) =>
    session.run({ a: past, b: past, few: rowsOf(few), many: rowsOf(many) }, { keep: ["short"] });
  const { short: past } = await run((await run(rowsOf([1]), [2], [])).short, [3], []);
  const { short, long, negated } = await run(past, [], upTo(70, 4));
  expect([await short.download(), long]).toEqual([rowsOf(upTo(3)), rowsOf(upTo(73))]);
  expect(valuesOf(negated)).toEqual(valuesOf(rowsOf(upTo(3))).map((value) => -value));
});

test("the lengths may come from a sequence", async () => {
  const nodes = ["all = SequenceConstruct(given)", "lasts = SequenceAt(all, zero)", ...GROUPED];
  const inputs = INPUTS.map((input) => input.replace("lasts", "given"));
  const parts = {
    ...decoder(nodes),
    inputs,
    constants: { ...CONSTANTS, zero: scalar(0, "int64") },
  };
  const session = await open(parts, [watchedWasm().backend, cpuBackend]);
  const { lasts: given, ...feeds } = feedsAfter(EMPTY, [1, 2]);
  await expectTokens(await session.run({ ...feeds, given }), [1, 2]);
});

test("float32 attention does not round fresh rows because the model cast its past from float16", async () => {
  const casts = STATE.map((name) => [`${name} = Cast(${name}16)`, { to: "float32" }]);
  const inputs = INPUTS.map((input) => input.replace(/^(keys|values): float32/, "$116: float16"));
  const session = await open({ ...decoder([...casts, ...GROUPED]), inputs }, [
    watchedWasm().backend,
  ]);
  const { keys, values, ...feeds } = feedsAfter(EMPTY, [1.0001]);
  const outputs = await session.run({
    ...feeds,
    keys16: cast(keys, "float16"),
    values16: cast(values, "float16"),
  });
  await expectTokens(outputs, [1.0001]);
});
