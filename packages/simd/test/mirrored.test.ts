// A flipped image is a view whose pixels lie a negative stride apart, which a kernel may read where
// it lies.
import { describe, test } from "bun:test";
import { floats, ints, noise } from "../../core/test/graphs.ts";
import { expectAgreement } from "./agreement.ts";

const SIDE = 6;
const flip = {
  starts: ints([-1, -1]),
  ends: ints([-99, -99]),
  axes: ints([2, 3]),
  steps: ints([-1, -1]),
};

describe.each([
  ["planes", [1, 3, SIDE, SIDE], [0, 1, 2, 3]],
  ["pixels", [1, SIDE, SIDE, 9], [0, 3, 1, 2]],
])("a mirrored image of %s", (_, dims, perm) => {
  const channels = dims[perm[1]];
  const filters = noise([channels, channels, 3, 3]);
  test.each([
    ["GridSample", { grid: noise([1, 4, 5, 2]) }, { padding_mode: "border" }],
    ["DeformConv", { filters, offsets: noise([1, 18, SIDE - 2, SIDE - 2]) }, {}],
    ["RoiAlign", { regions: floats([0, 1, 5, 4], [1, 4]), images: ints([0]) }, { output_width: 3 }],
    ["MaxRoiPool", { regions: floats([0, 0, 1, 5, 4], [1, 5]) }, { pooled_shape: [2, 2] }],
    ["ConvTranspose", { filters }, { strides: [2, 2] }],
    ["AveragePool", {}, { kernel_shape: [5, 3] }],
  ])("goes through %s", (operator, operands, attributes) => {
    const nodes = [
      ["image = Transpose(x)", { perm }],
      "mirrored = Slice(image, starts, ends, axes, steps)",
      [`y = ${operator}(${["mirrored", ...Object.keys(operands)].join(", ")})`, attributes],
    ];
    return expectAgreement({ x: noise(dims) }, { constants: { ...flip, ...operands }, nodes });
  });
});
