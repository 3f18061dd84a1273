import { expect, test } from "bun:test";
import { cpuBackend } from "@sardonyx/backend-cpu";
import { InferenceSession, registerBackend, Tensor } from "@sardonyx/core";

async function einsum(equation, operands, areRanksKnown) {
  registerBackend(cpuBackend);
  const names = operands.map((_, index) => `x${index}`);
  const graph = {
    inputs: operands.map(({ type, dims }, index) => ({
      name: names[index],
      type,
      dims: areRanksKnown ? dims : undefined,
    })),
    outputs: [{ name: "y" }],
    constants: new Map(),
    nodes: [{ operator: "Einsum", inputs: names, outputs: ["y"], attributes: { equation } }],
  };
  const session = await InferenceSession.create(graph, { backends: ["cpu"] });
  return (
    await session.run(Object.fromEntries(names.map((name, index) => [name, operands[index]])))
  ).y;
}

/** The dims are digits. */
function counting(type, digits) {
  const dims = [...digits].map(Number);
  const length = dims.reduce((size, next) => size * next, 1);
  return new Tensor(
    type,
    Array.from({ length }, (_, index) => (index % 7) - 2),
    dims,
  );
}

// The specification's cases reach only the expansion.
test.each([
  ["bhqd,bhkd->bhqk", "2324 2154"],
  ["...ij,...jk", "2134 542"],
  ["iij,jkk->ki", "332 244"],
  ["ab,bc,cd,a->d", "23 14 42 2"],
  ["...a->a", "232"],
  ["ij,jk", "20 03"],
])(
  "Einsum's kernel for unknown ranks agrees with its expansion on %s",
  async (equation, shapes) => {
    for (const type of ["float32", "int64", "int8"]) {
      const operands = shapes.split(" ").map((digits) => counting(type, digits));
      expect(await einsum(equation, operands, false)).toEqual(
        await einsum(equation, operands, true),
      );
    }
  },
);
