import { describe, expect, test } from "bun:test";
import { cpuBackend } from "@sardonyx/backend-cpu";
import { generate } from "@sardonyx/core/plugin";
import { noise, open, scalar } from "../../../test/helpers/sessions.ts";
import { BUILDS } from "./hosts.ts";

const CHANNELS = 32;

/** Noise with silent stretches, which Winograd's tiles straddle. */
function withHoles(dims) {
  const { data } = noise(dims);
  return generate("float32", dims, (index) => ((index % dims.at(-1)) % 11 < 5 ? 0 : Math.abs(data[index]) + 0.1));
}

for (const { backend, missing } of BUILDS) {
  describe.skipIf(missing)(`a convolution on ${backend.name} keeps exact zeros`, () => {
    for (const size of [[40, 44], [880]]) {
      const dims = [CHANNELS, CHANNELS, ...size.map(() => 3)];
      test.each([
        ["if its filters have one sign", generate("float32", dims, () => 0.3), "y = Identity(sum)"],
        ["if a comparison reads it", noise(dims), "y = Equal(sum, zero)"],
        ["if a root reads it", noise(dims), "size = Abs(sum)", "y = Sqrt(size)"],
      ])(`in ${size.length}-D, %s`, async (_, w, ...readers) => {
        const x = withHoles([1, CHANNELS, ...size]);
        const parts = {
          inputs: [`x: float32[${x.dims.join(", ")}]`],
          constants: { w, zero: scalar(0) },
          nodes: ["sum = Conv(x, w)", ...readers],
        };
        await using session = await open(parts, [backend]);
        await using reference = await open(parts, [cpuBackend]);
        const zerosOf = async (runner) => Array.from((await runner.run({ x })).y.data, (value) => value === 0);
        const expected = await zerosOf(reference);
        expect(expected).toContain(true);
        expect(await zerosOf(session)).toEqual(expected);
      });
    }
  });
}
