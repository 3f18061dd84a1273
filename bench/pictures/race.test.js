import { expect, test } from "bun:test";
import { race } from "./main.mjs";

test("the runs take turns, so that a busy spell falls on both", async () => {
  let order = "";
  const times = await race(["a", "b"].map((name) => () => (order += name)));
  expect(order).toMatch(/^(ab){2,}$/);
  expect(times.map(Number.isFinite)).toEqual([true, true]);
});
