import { cpuBackend } from "@sardonyx/backend-cpu";
import { InferenceSession, registerBackend } from "@sardonyx/core";
import { graph } from "../../packages/core/test/graphs.ts";

export * from "../../packages/core/test/graphs.ts";
export { createRemoteBackend } from "./remote-backend.ts";

/**
 * All test files share one registry, which cannot forget a backend. One that never starts takes its
 * place.
 */
function retire({ name }) {
  const start = () => Promise.reject(new Error("its test is over"));
  registerBackend({ name, priority: -Infinity, supports: () => "its test is over", start });
}

/** Registers backends for as long as `work` takes. */
export async function withBackends(backends, work) {
  const temporary = backends.filter((backend) => backend !== cpuBackend);
  for (const backend of [cpuBackend, ...temporary]) registerBackend(backend);
  try {
    return await work();
  } finally {
    for (const backend of temporary) retire(backend);
  }
}

/** A session of what `graph` takes, on these backends. */
export function open(parts, backends = [cpuBackend], options = {}) {
  const names = backends.map(({ name }) => name);
  return withBackends(backends, () =>
    InferenceSession.create(graph(parts), { backends: names, ...options }),
  );
}

export const operatorsOf = (session) => session.explain().map(({ operator }) => operator);
export const placementOf = (session) =>
  session.explain().map(({ operator, backend }) => `${operator} ${backend}`);

/** The definition of an operator "test.NAME" of one float32 input. */
export function testOperator(name, rules) {
  const inputs = [{ name: "X", accepts: ["float32"], arity: "required", isParameter: false }];
  return { name, domain: "test", attributes: {}, inputs, shapes: ([x]) => [x.dims], ...rules };
}
