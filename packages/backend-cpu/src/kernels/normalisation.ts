import type { Tensor } from "@sardonyx/core";
import {
  BatchNormalization,
  GroupNormalization,
  InstanceNormalization,
  LayerNormalization,
  LRN,
  RMSNormalization,
} from "@sardonyx/core/operators";
import { allAxes, broadcastReader, generate, resolveAxis, sizeOf } from "@sardonyx/core/plugin";
import { kernel } from "../kernel.ts";
import { type Floats, floatsOf, fromSums, newFloatTensor, newSums } from "../support/floats.ts";
import { laneReader } from "../support/lanes.ts";
import { momentsOf, sumOf } from "../support/statistics.ts";

interface Moments {
  readonly means: Floats;
  readonly variances: Floats;
}

/** The mean and the variance of each of the `count` lanes along `axes`. */
function laneMoments(x: Tensor, axes: readonly number[], count: number) {
  const means = newSums(count);
  const variances = newSums(count);
  const nextLane = laneReader<number>(x, axes);
  for (let lane = 0; lane < count; lane++) {
    const { mean, variance } = momentsOf(nextLane());
    means[lane] = mean;
    variances[lane] = variance;
  }
  return { means, variances };
}

function normaliseChannels(
  x: Tensor,
  scales: Floats,
  biases: Floats,
  moments: Moments,
  epsilon: number,
): Tensor {
  const values = floatsOf(x);
  const planeSize = sizeOf(x.dims, 2);
  return generate(x.type, x.dims, (index) => {
    const channel = Math.floor(index / planeSize) % scales.length;
    const normalised =
      (values[index] - moments.means[channel]) / Math.sqrt(moments.variances[channel] + epsilon);
    return normalised * scales[channel] + biases[channel];
  });
}

function normaliseGroups(
  [x, scale, bias]: readonly Tensor[],
  groups: number,
  epsilon: number,
): Tensor {
  const [y, result] = newFloatTensor(x.type, x.dims);
  const [values, scales, biases] = [x, scale, bias].map(floatsOf);
  const planeSize = sizeOf(x.dims, 2);
  const groupSize = (scales.length / groups) * planeSize;
  for (let start = 0; start < values.length; start += groupSize) {
    const { mean, variance } = momentsOf(values.subarray(start, start + groupSize));
    const inverse = 1 / Math.sqrt(variance + epsilon);
    for (let index = start; index < start + groupSize; index++) {
      const channel = Math.floor(index / planeSize) % scales.length;
      result[index] = (values[index] - mean) * inverse * scales[channel] + biases[channel];
    }
  }
  return y;
}

export const normalisationKernels = [
  kernel(
    BatchNormalization,
    ([x, scale, bias, mean, variance], { epsilon, momentum, training_mode }) => {
      const normalise = (moments: Moments) =>
        normaliseChannels(x, floatsOf(scale), floatsOf(bias), moments, epsilon);
      if (!training_mode) {
        return [normalise({ means: floatsOf(mean), variances: floatsOf(variance) })];
      }

      const otherAxes = allAxes(x.dims.length).filter((axis) => axis !== 1);
      const current = laneMoments(x, otherAxes, scale.size);
      const blend = (old: Tensor, fresh: Floats) =>
        generate(
          old.type,
          old.dims,
          (channel) => floatsOf(old)[channel] * momentum + fresh[channel] * (1 - momentum),
        );
      return [normalise(current), blend(mean, current.means), blend(variance, current.variances)];
    },
  ),

  kernel(
    LayerNormalization,
    ([x, scale, bias], { axis, epsilon, stash_type }, [dims, ...statisticsDims]) => {
      const first = resolveAxis(axis, dims.length);
      const { means, variances } = laneMoments(
        x,
        allAxes(dims.length).slice(first),
        sizeOf(dims, 0, first),
      );
      const inverses = variances.map((variance) => 1 / Math.sqrt(variance + epsilon));
      const values = floatsOf(x);
      const laneSize = sizeOf(dims, first);
      const nextScale = broadcastReader<number>(scale, dims);
      const nextBias = bias ? broadcastReader<number>(bias, dims) : () => 0;
      const y = generate(x.type, dims, (index) => {
        const lane = Math.floor(index / laneSize);
        return (values[index] - means[lane]) * inverses[lane] * nextScale() + nextBias();
      });
      const statistics = [means, inverses];
      return [
        y,
        ...statisticsDims.map((shape, index) => fromSums(stash_type, statistics[index], shape)),
      ];
    },
  ),

  kernel(InstanceNormalization, (inputs, { epsilon }, [dims]) => [
    normaliseGroups(inputs, dims[1], epsilon),
  ]),
  kernel(GroupNormalization, (inputs, { epsilon, num_groups }) => [
    normaliseGroups(inputs, num_groups, epsilon),
  ]),

  kernel(LRN, ([x], { alpha, beta, bias, size }) => {
    const values = floatsOf(x);
    const channels = x.dims[1];
    const planeSize = sizeOf(x.dims, 2);
    const y = generate(x.type, x.dims, (index) => {
      const channel = Math.floor(index / planeSize) % channels;
      const before = Math.min(Math.floor((size - 1) / 2), channel);
      const after = Math.min(Math.floor(size / 2), channels - 1 - channel);
      let sum = 0;
      for (let step = -before; step <= after; step++) sum += values[index + step * planeSize] ** 2;
      return values[index] / (bias + (alpha / size) * sum) ** beta;
    });
    return [y];
  }),

  kernel(RMSNormalization, ([x, scale], { axis, epsilon }, [dims]) => {
    const first = resolveAxis(axis, dims.length);
    const [values, laneSize] = [floatsOf(x), sizeOf(dims, first)];
    const nextLane = laneReader<number>(x, allAxes(dims.length).slice(first));
    const roots = newSums(sizeOf(dims, 0, first)).map(() =>
      Math.sqrt(sumOf(nextLane(), (value) => value * value) / laneSize + epsilon),
    );
    const nextScale = broadcastReader<number>(scale, dims);
    return [
      generate(
        scale.type,
        dims,
        (index) => (values[index] / roots[Math.floor(index / laneSize)]) * nextScale(),
      ),
    ];
  }),
];
