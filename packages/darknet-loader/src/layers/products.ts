// The layers that multiply by trained weights.
import { Tensor } from "@sardonyx/core";
import { sameDims, sizeOf } from "@sardonyx/core/plugin";
import { readActivation } from "../activations.ts";
import { type Kernel, type Plan, type Site, sizeOfShape } from "./layer.ts";
import {
  foldNormalisation,
  type Product,
  readNormalisation,
  statisticsLength,
} from "./normalisation.ts";
import { readStepping, windowShape } from "./window.ts";

/** Turns a matrix that is stored by columns into `rowCount` rows. */
function transpose(columns: Float32Array, rowCount: number): Float32Array {
  const rowLength = columns.length / rowCount;
  return columns.map(
    (_, index) => columns[(index % rowLength) * rowCount + Math.floor(index / rowLength)],
  );
}

function readKernel({ section, input, earlier }: Site, size: number, groups: number): Kernel {
  const filters = section.count("filters", 1);
  if (input.channels % groups !== 0 || filters % groups !== 0) {
    const counts = `the ${input.channels} input channels and filters=${filters}`;
    throw section.invalid(`groups=${groups} must divide both ${counts}`, "groups");
  }
  const dims = [filters, input.channels / groups, size, size];
  const normalisation = readNormalisation(section);
  const isFlipped = section.flag("flipped");
  if (section.text("share_index") === undefined) {
    return { dims, normalisation, isFlipped, owner: section.index };
  }

  const [index] = section.references("share_index");
  const shared = earlier[index].kernel;
  if (
    shared &&
    sameDims(shared.dims, dims) &&
    (shared.normalisation === "none") === (normalisation === "none")
  ) {
    return shared;
  }
  const need = "a convolution with the same filters, input channels, size and batch_normalize";
  throw section.invalid(
    `it shares the weights of layer ${index}, which is not ${need}`,
    "share_index",
  );
}

function productOf(
  { dims: [filters], normalisation, isFlipped }: Kernel,
  stored: Float32Array,
): Product {
  const start = filters + statisticsLength(normalisation, filters);
  const weights = isFlipped ? transpose(stored.subarray(start), filters) : stored.subarray(start);
  const biases = stored.subarray(0, filters);
  return foldNormalisation({ weights, biases }, normalisation, stored.subarray(filters, start));
}

export function convolutional(site: Site): Plan {
  const { section, input } = site;
  section.refuseUnless({
    binary: 0,
    xnor: 0,
    coordconv: 0,
    sway: 0,
    rotate: 0,
    stretch: 0,
    stretch_sway: 0,
  });
  const size = section.count("size", 1);
  const groups = section.count("groups", 1);
  const givenDilation = section.count("dilation", 1);
  const dilation = size === 1 ? 1 : givenDilation;
  const givenPadding = section.integer("padding", 0, 0);
  const padding = section.flag("pad") ? Math.floor(size / 2) : givenPadding;
  const { strides, shapeAfter, finish } = readStepping(section, section.integer("antialiasing", 0));
  const activate = readActivation(section, "logistic");
  const kernel = readKernel(site, size, groups);
  const [filters] = kernel.dims;
  const shape = { ...windowShape(section, input, size, 2 * padding, strides), channels: filters };

  // Darknet leaves dilation out of the output's size, so ONNX may need more padding at the end, or
  // give too much.
  const before = padding * dilation;
  const [rows, columns] = (["height", "width"] as const).map((side, axis) => {
    const overhang =
      (shape[side] - 1) * strides[axis] + dilation * (size - 1) + 1 - before - input[side];
    return { after: Math.max(before, overhang), hasExcess: before - overhang >= strides[axis] };
  });
  const pads = [before, before, rows.after, columns.after];
  const attributes = {
    kernel_shape: [size, size],
    strides,
    pads,
    dilations: [dilation, dilation],
    group: groups,
  };

  const storedCount =
    filters + statisticsLength(kernel.normalisation, filters) + sizeOf(kernel.dims);
  return {
    shape: shapeAfter(shape),
    kernel,
    weightCount: kernel.owner === section.index ? storedCount : 0,
    build({ graph, inputs: [x], weights: stored }) {
      const product = productOf(kernel, stored);
      const weights = graph.constant(
        new Tensor("float32", product.weights, kernel.dims),
        "weights",
      );
      const biases = graph.constant(new Tensor("float32", product.biases), "biases");
      let y = graph.op("Conv", [x, weights, biases], attributes);
      if (rows.hasExcess) y = graph.slice(y, 2, 0, shape.height);
      if (columns.hasExcess) y = graph.slice(y, 3, 0, shape.width);
      return finish(graph, activate(graph, y), filters);
    },
  };
}

export function connected({ section, input }: Site): Plan {
  const outputs = section.count("output", 1);
  const dims = [outputs, sizeOfShape(input)];
  const normalisation = readNormalisation(section);
  const activate = readActivation(section, "logistic");
  const end = outputs + sizeOf(dims);
  return {
    shape: { channels: outputs, height: 1, width: 1, isVector: true },
    weightCount: end + statisticsLength(normalisation, outputs),
    build({ graph, inputs: [x], weights: stored, header }) {
      const matrix = stored.subarray(outputs, end);
      const plain = {
        biases: stored.subarray(0, outputs),
        weights: header.isTransposed ? transpose(matrix, outputs) : matrix,
      };
      const product = foldNormalisation(plain, normalisation, stored.subarray(end));
      const weights = graph.constant(new Tensor("float32", product.weights, dims), "weights");
      const biases = graph.constant(new Tensor("float32", product.biases), "biases");
      const y = graph.op("Gemm", [graph.op("Flatten", [x]), weights, biases], { transB: 1 });
      return graph.reshape(activate(graph, y), [outputs, 1, 1]);
    },
  };
}
