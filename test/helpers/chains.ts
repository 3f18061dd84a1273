// Files of one long chain of nodes, from "v0" to "y". Each pair of nodes leaves a small positive
// whole number as it is.
import { floats, info, model, node, tensor } from "./files.ts";

export const CHAINS = {
  plain: [["Neg"], ["Abs"]],
  "shared constant": [
    ["Add", "one"],
    ["Sub", "one"],
  ],
  "shared input": [
    ["Add", "v0"],
    ["Sub", "v0"],
  ],
  "alternating backends": [["Abs"], ["Asinh"]],
};

export function chainOf(steps, length) {
  const nameAt = (index) => (index === length ? "y" : `v${index}`);
  const nodes = Array.from({ length }, (_, index) => {
    const [operator, ...others] = steps[index % steps.length];
    return node(operator, [nameAt(index), ...others], [nameAt(index + 1)]);
  });
  const initializers = [tensor("one", floats([1]))];
  return model({ inputs: [info("v0", "float32", [1, 1])], initializers, nodes });
}
