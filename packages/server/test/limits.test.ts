import { describe, expect, test } from "bun:test";
import { deflateSync, gzipSync } from "node:zlib";
import { input, NEGATE, outcomeOf, serve, until } from "./support.ts";

const BODY = JSON.stringify({ inputs: [input([1])] });

describe("the body", () => {
  test("may be as large as the limit, and no larger, whatever length it declares", async () => {
    const { post } = await serve(NEGATE, { maxBodyBytes: 100 });
    expect(await outcomeOf(post(BODY.padEnd(100)))).toEqual([-1]);
    for (const headers of [{}, { "content-length": "101" }, { "content-length": "5" }]) {
      expect(await outcomeOf(post(BODY.padEnd(101), { headers }))).toStartWith("413 ");
    }
  });

  test("is not read to its end if it has none", async () => {
    const { post } = await serve(NEGATE, { maxBodyBytes: 1000 });
    const endless = new ReadableStream({
      pull: (controller) => controller.enqueue(new Uint8Array(100)),
    });
    expect(await outcomeOf(post(endless))).toStartWith("413 ");
  });

  test.each([
    ["gzip", gzipSync],
    ["deflate", deflateSync],
  ])("may be in %s, and the limit holds for what that expands to", async (encoding, compress) => {
    const { post } = await serve(NEGATE, { maxBodyBytes: 100_000 });
    const init = { headers: { "content-encoding": encoding } };
    expect(await outcomeOf(post(compress(BODY), init))).toEqual([-1]);
    expect(await outcomeOf(post(compress(BODY.padEnd(20_000_000)), init))).toStartWith("413 ");
    expect(await outcomeOf(post(BODY, init))).toBe(`400 The body is not valid ${encoding} data.`);
    expect(await outcomeOf(post(BODY, { headers: { "content-encoding": "br" } }))).toStartWith(
      "415 ",
    );
  });

  test("gives up its place if it stalls", async () => {
    const { post, metrics } = await serve(NEGATE, { uploadTimeout: 10 });
    expect(await outcomeOf(post(new ReadableStream()))).toStartWith("408 ");
    expect(await metrics()).toMatch(/in_flight\S* 0\n/);
  });
});

describe("the queue", () => {
  test("answers 503 while it is full, and health checks as ever", async () => {
    const { post, send, hold } = await serve(NEGATE, { maxQueue: 2 });
    const release = hold();
    const accepted = [post(BODY), post(BODY)];
    const refused = await post(BODY);
    expect([refused.status, refused.headers.get("retry-after")]).toEqual([503, "1"]);
    expect((await send("/v2/health/ready")).status).toBe(200);
    release();
    expect(await Promise.all(accepted.map(outcomeOf))).toEqual([[-1], [-1]]);
    expect(await outcomeOf(post(BODY))).toEqual([-1]);
  });

  test("drops a request whose client goes away, and frees its place", async () => {
    const { infer, hold, runs } = await serve(NEGATE, { maxQueue: 2 });
    const release = hold();
    const client = new AbortController();
    const first = infer([input([1])]);
    const leaver = infer([input([1, 2])], {}, { signal: client.signal });
    await until(() => runs.length === 1);
    client.abort();
    expect((await leaver).status).toBe(499);
    const last = infer([input([1, 2, 3])]);
    release();
    expect([await outcomeOf(first), await outcomeOf(last)]).toEqual([[-1], [-1, -2, -3]]);
    expect(runs).toEqual(["1x1", "1x3"]);
  });

  test("lets the event loop turn between runs, however short", async () => {
    const { post, runs } = await serve(NEGATE);
    const pending = Array.from({ length: 50 }, () => post(BODY));
    while (runs.length === 0) await new Promise(setImmediate);
    expect(runs.length).toBeLessThan(5);
    await Promise.all(pending);
  });

  test("on close, finishes what it accepted and refuses the rest", async () => {
    const { post, send, hold, server } = await serve(NEGATE, { batching: { delay: 3_600_000 } });
    const release = hold();
    const accepted = [post(BODY), post(BODY)];
    let isClosed = false;
    const closed = server.close().then(() => {
      isClosed = true;
    });
    const refused = await post(BODY);
    expect([refused.status, refused.headers.get("connection")]).toEqual([503, "close"]);
    expect([
      (await send("/v2/health/ready")).status,
      (await send("/v2/health/live")).status,
    ]).toEqual([503, 200]);
    expect(isClosed).toBe(false);
    release();
    await closed;
    expect(await Promise.all(accepted.map(outcomeOf))).toEqual([[-1], [-1]]);
  });
});
