import { Tensor } from "@sardonyx/core";
import type { Section } from "../section.ts";
import type { Normalisation, Plan, Site } from "./layer.ts";

const EPSILON = 1e-5;

export function readNormalisation(section: Section): Normalisation {
  const flags = [section.flag("batch_normalize"), section.flag("cbn")];
  if (!flags.includes(true)) return "none";
  if (!section.flag("dontloadscales")) return "stored";
  section.warn(
    "with dontloadscales=1 the scales are 1 and the means and variances 0, as in Darknet",
    "dontloadscales",
  );
  return "initial";
}

/** How many floats the scales, means and variances of `count` channels take. */
export function statisticsLength(normalisation: Normalisation, count: number): number {
  return normalisation === "stored" ? 3 * count : 0;
}

/**
 * Batch normalisation as a factor and a shift for each channel. `statistics` is empty if the file
 * has none.
 */
function affineOf(
  biases: Float32Array,
  statistics: Float32Array,
): { factors: number[]; shifts: Float32Array } {
  const count = biases.length;
  const factors = Array.from(biases, (_, channel) => {
    return (statistics[channel] ?? 1) / Math.sqrt((statistics[2 * count + channel] ?? 0) + EPSILON);
  });
  return {
    factors,
    shifts: biases.map(
      (bias, channel) => bias - factors[channel] * (statistics[count + channel] ?? 0),
    ),
  };
}

export interface Product {
  /** One row for each output channel. */
  readonly weights: Float32Array;
  readonly biases: Float32Array;
}

/** The product that gives the same result as this one followed by its normalisation. */
export function foldNormalisation(
  product: Product,
  normalisation: Normalisation,
  statistics: Float32Array,
): Product {
  if (normalisation === "none") return product;
  const { factors, shifts } = affineOf(product.biases, statistics);
  const rowLength = product.weights.length / factors.length;
  const weights = product.weights.slice();
  for (const [row, factor] of factors.entries()) {
    for (let index = row * rowLength; index < (row + 1) * rowLength; index++) {
      weights[index] *= factor;
    }
  }
  return { weights, biases: shifts };
}

export function batchnorm({ input }: Site): Plan {
  const { channels } = input;
  return {
    shape: input,
    weightCount: 4 * channels,
    build({ graph, inputs: [x], weights }) {
      const { factors, shifts } = affineOf(
        weights.subarray(0, channels),
        weights.subarray(channels),
      );
      const scaled = graph.op("Mul", [x, new Tensor("float32", factors, [channels, 1, 1])]);
      return graph.op("Add", [scaled, new Tensor("float32", shifts, [channels, 1, 1])]);
    },
  };
}

/**
 * Local response normalisation. ONNX's LRN differs: Darknet's running sum skips one channel at its
 * start.
 */
export function localResponse({ section, input }: Site): Plan {
  const size = section.count("size", 5);
  const alpha = section.number("alpha", 1e-4);
  const beta = section.number("beta", 0.75);
  const kappa = section.number("kappa", 1);
  const [before, after] = [Math.floor((size - 1) / 2), Math.floor(size / 2)];
  return {
    shape: input,
    build({ graph, inputs: [x] }) {
      const squares = graph.op("Mul", [x, x]);
      const padded = graph.op("Pad", [squares, [0, before, 0, 0, 0, after, 0, 0]]);
      const rows = graph.reshape(padded, [1, input.channels + size - 1, -1]);
      const means = graph.op("AveragePool", [rows], { kernel_shape: [size, 1] });
      const windows = graph.scale(
        graph.reshape(means, [input.channels, input.height, input.width]),
        size,
      );
      const sums = graph.op("Sub", [windows, graph.slice(padded, 1, before + after, size)]);
      const norms = graph.op("Add", [graph.scale(sums, alpha), kappa]);
      return graph.op("Mul", [x, graph.op("Pow", [norms, -beta])]);
    },
  };
}
