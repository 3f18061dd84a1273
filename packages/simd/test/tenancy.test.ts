import { expect, test } from "bun:test";
import { Tenancy } from "../src/memory/tenancy.ts";

test("sessions that were collected without a release leave their room to the others", async () => {
  const tenancy = new Tenancy({
    heapStart: 64,
    buffer: new ArrayBuffer(2 ** 20),
    isReusable: true,
  });
  const admit = () => tenancy.admit({ memoryLimit: Infinity });
  const live = admit();
  const own = live.heap.allocate(64);
  const addresses = Array.from({ length: 100 }, () => admit().heap.allocate(64).address);
  const crowded = tenancy.measure();

  // A weak reference holds until the event loop turns.
  await Bun.sleep(0);
  Bun.gc(true);
  expect(tenancy.measure()).toBeLessThan(crowded / 2);
  const { address } = live.heap.allocate(64);
  expect(addresses).toContain(address);
  expect(address).not.toBe(own.address);
});
