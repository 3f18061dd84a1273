import { expect } from "bun:test";
import { cpuBackend } from "@sardonyx/backend-cpu";
import { InferenceSession, registerBackend } from "@sardonyx/core";
import { graph } from "../../core/test/graphs.ts";
import { findDifference } from "../../kernel-spec/src/compare.ts";
import { BUILDS } from "./hosts.ts";

const backends = BUILDS.filter(({ missing }) => !missing).map(({ backend }) => backend);

async function run(model, feeds, backend) {
  registerBackend(backend);
  const session = await InferenceSession.create(model, { backends: [backend.name], threads: 2 });
  return session.run(feeds).finally(() => session.release());
}

/**
 * Expects each build, with no other backend behind it, to give what cpu gives. `parts` is what
 * `graph` takes.
 */
export async function expectAgreement(
  feeds,
  parts,
  tolerance = { absolute: 2e-5, relative: 2e-5 },
) {
  const inputs = Object.entries(feeds).map(
    ([name, { type, dims }]) => `${name}: ${type}[${dims.join(", ")}]`,
  );
  const model = graph({ inputs, ...parts });
  const expected = await run(model, feeds, cpuBackend);
  for (const backend of backends) {
    for (const [name, actual] of Object.entries(await run(model, feeds, backend))) {
      expect(
        findDifference(actual, expected[name], tolerance),
        `${name} on ${backend.name}`,
      ).toBeUndefined();
    }
  }
}
