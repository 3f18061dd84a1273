import { describe, expect, test } from "bun:test";
import { InferenceSession, registerBackend, Tensor } from "@sardonyx/core";
import { cast, fromBytes } from "@sardonyx/core/plugin";
import { graph } from "../../core/test/graphs.ts";
import { BUILDS } from "./hosts.ts";

const everyBitPattern = Uint16Array.from({ length: 2 ** 16 }, (_, bits) => bits);
const HALVES = fromBytes("float16", new Uint8Array(everyBitPattern.buffer), [2 ** 16]);

/** Every float16, every tie between two of them, and the float32 neighbours of both. */
function hardFloats() {
  const exact = cast(HALVES, "float32").data;
  const ties = exact.map((value, index) => (value + exact[index + 1]) / 2);
  const bits = new Int32Array(
    Float32Array.from([...exact, ...ties, 65520, -65520, 1e5, 3e38, 1e-40]).buffer,
  );
  return new Tensor(
    new Float32Array(
      Int32Array.from([-1, 0, 1].flatMap((step) => [...bits.map((x) => x + step)])).buffer,
    ),
  );
}

describe.each(
  BUILDS.filter(({ missing }) => !missing).map(({ backend }) => [backend.name, backend]),
)("%s", (name, backend) => {
  test.each([
    ["widens every float16", () => HALVES, "float32"],
    ["rounds to the nearest float16, and a tie to the even one", hardFloats, "float16"],
  ])("%s", async (_, make, to) => {
    registerBackend(backend);
    const x = make();
    const model = graph({ inputs: [`x: ${x.type}[n]`], nodes: [["y = Cast(x)", { to }]] });
    const session = await InferenceSession.create(model, { backends: [name] });
    const [actual, expected] = [(await session.run({ x })).y, cast(x, to)].map(
      (y) => cast(y, "float32").data,
    );
    await session.release();
    expect(expected.findIndex((value, index) => !Object.is(value, actual[index]))).toBe(-1);
  });
});
