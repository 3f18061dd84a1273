import { NegativeLogLikelihoodLoss } from "@sardonyx/core/extra-operators";
import { check, generate, numbersOf, sizeOf } from "@sardonyx/core/plugin";
import { kernel } from "../kernel.ts";
import { floatsOf, fromSums, newSums } from "../support/floats.ts";
import { sumOf } from "../support/statistics.ts";

export const lossKernels = [
  kernel(NegativeLogLikelihoodLoss, ([x, target, weights], { ignore_index, reduction }, [dims]) => {
    const [classes, inner] = [x.dims[1], sizeOf(x.dims, 2)];
    const losses = newSums(target.size);
    let totalWeight = 0;
    for (const [sample, label] of numbersOf(target).entries()) {
      if (label === ignore_index) continue;
      check(
        label >= 0 && label < classes,
        () => `label ${label} is out of range for ${classes} classes`,
      );
      const weight = weights ? floatsOf(weights)[label] : 1;
      losses[sample] =
        -weight *
        floatsOf(x)[(Math.floor(sample / inner) * classes + label) * inner + (sample % inner)];
      totalWeight += weight;
    }
    if (reduction === "none") return [fromSums(x.type, losses, dims)];
    return [generate(x.type, dims, () => sumOf(losses) / (reduction === "mean" ? totalWeight : 1))];
  }),
];
