import { describe, expect, test } from "bun:test";
import { cpuBackend } from "@sardonyx/backend-cpu";
import { generate } from "@sardonyx/core/plugin";
import { branches, noise, open, scalar } from "../../../test/helpers/sessions.ts";
import { BUILDS } from "./hosts.ts";

const CHANNELS = 32;

/** Noise with silent stretches, which Winograd's tiles straddle. */
function withHoles(dims) {
  const { data } = noise(dims);
  return generate("float32", dims, (index) =>
    (index % dims.at(-1)) % 11 < 5 ? 0 : Math.abs(data[index]) + 0.1,
  );
}

for (const { backend, missing } of BUILDS) {
  describe.skipIf(missing)(`a convolution on ${backend.name} keeps exact zeros`, () => {
    for (const size of [[40, 44], [880]]) {
      const dims = [CHANNELS, CHANNELS, ...size.map(() => 3)];
      const conv = "sum = Conv(x, w)";
      const inBranch = ["chosen = If(flag)", branches([conv], ["other = Conv(x, w)"])];
      test.each([
        [
          "if its filters have one sign",
          generate("float32", dims, () => 0.3),
          [conv, "y = Identity(sum)"],
        ],
        ["if a comparison reads it", noise(dims), [conv, "y = Equal(sum, zero)"]],
        ["if a root reads it", noise(dims), [conv, "size = Abs(sum)", "y = Sqrt(size)"]],
        [
          "if its ties are broken",
          noise(dims),
          [conv, ["best = ArgMax(sum)", { axis: 1 }], ["y = Cast(best)", { to: "float32" }]],
        ],
        [
          "if a comparison reads it beyond its branch",
          noise(dims),
          [inBranch, "y = Equal(chosen, zero)"],
        ],
        [
          "if a layer without a bias passes them on",
          noise(dims),
          [conv, "next = Conv(sum, w)", "y = Equal(next, zero)"],
        ],
      ])(`in ${size.length}-D, %s`, async (_, w, nodes) => {
        const x = withHoles([1, CHANNELS, ...size]);
        const parts = {
          inputs: [`x: float32[${x.dims.join(", ")}]`, "flag: bool[]"],
          constants: { w, zero: scalar(0) },
          nodes,
        };
        await using session = await open(parts, [backend]);
        await using reference = await open(parts, [cpuBackend]);
        const feeds = { x, flag: scalar(true, "bool") };
        const zerosOf = async (runner) =>
          Array.from((await runner.run(feeds)).y.data, (value) => value === 0);
        const expected = await zerosOf(reference);
        expect(expected).toContain(true);
        expect(await zerosOf(session)).toEqual(expected);
      });
    }
  });
}
