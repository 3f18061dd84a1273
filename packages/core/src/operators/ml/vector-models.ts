// Linear models and support vector machines as ordinary nodes. Each declines all but the usual
// form.

import { requiredList } from "../../geometry/ml.ts";
import type { Builder } from "../../graph/builder.ts";
import type { Node, Value } from "../../graph/typed-graph.ts";
import type { DataType } from "../../tensor/data-types.ts";
import { allAxes } from "../../tensor/dims.ts";
import { Tensor } from "../../tensor/tensor.ts";
import { Add, Mul, Pow, Sub } from "../arithmetic.ts";
import { Cast } from "../cast.ts";
import { Gather } from "../gather.ts";
import { Greater } from "../logic.ts";
import { Exp, Neg, Tanh } from "../maths.ts";
import { MatMul } from "../matmul.ts";
import { Concat, Transpose } from "../movement.ts";
import { ArgMax, ReduceSumSquare } from "../reduce.ts";
import { featuresOf, vector } from "./feature-parts.ts";
import { hasUsualTransform, transformed } from "./forest-scores.ts";

type Numbers = readonly number[];

/** Multiplies samples by `rows` rows of weights, in the samples' type. */
function timesRows(build: Builder, x: Value, weights: Numbers, rows: number): Value {
  const matrix = build.constant(
    new Tensor(x.type as DataType, weights, [rows, weights.length / rows]),
  );
  return build.op(MatMul, [x, build.op(Transpose, [matrix])]);
}

export function linearScores(
  build: Builder,
  x: Value,
  node: Node,
  rows: number,
): Value | undefined {
  const { coefficients, intercepts } = node.attributes as Record<string, Numbers>;
  const fits =
    coefficients.length === rows * (featuresOf(x) as number) &&
    [0, rows].includes(intercepts.length);
  if (!fits || rows < 1 || !hasUsualTransform(node)) return undefined;
  const products = timesRows(build, x, coefficients, rows);
  return intercepts.length > 0 ? build.op(Add, [products, vector(build, intercepts)]) : products;
}

export function bestLabels(build: Builder, scores: Value, { attributes }: Node): Value {
  const winners = build.op(ArgMax, [scores], { axis: 1, keepdims: false });
  return build.op(Gather, [build.constant(requiredList(attributes, "classlabels")), winners]);
}

interface Machine {
  readonly kernel_type: "LINEAR" | "POLY" | "RBF" | "SIGMOID";
  readonly kernel_params: Numbers;
  readonly support_vectors: Numbers;
  readonly coefficients: Numbers;
  readonly rho: Numbers;
}

/**
 * Rows of `weights` times the kernel function of each sample and support vector. Distances cancel,
 * so it takes float64.
 */
function decide(
  build: Builder,
  given: Value,
  machine: Machine,
  weights: Numbers,
): Value | undefined {
  const { kernel_type, kernel_params, support_vectors, rho } = machine;
  const count = weights.length / rho.length;
  if (
    !(count >= 1 && support_vectors.length === count * (featuresOf(given) as number)) ||
    kernel_params.length !== 3
  ) {
    return undefined;
  }
  const x = build.op(Cast, [given], { to: "float64" });
  const [gamma, shift, degree, two] = [...kernel_params, 2].map((value) => build.scalar(x, value));
  const products = timesRows(build, x, support_vectors, count);
  const affine = () => build.op(Add, [build.op(Mul, [products, gamma]), shift]);
  const radial = () => {
    const vectors = build.constant(
      new Tensor("float64", support_vectors, [count, support_vectors.length / count]),
    );
    const [own, others] = [x, vectors].map((rows) =>
      build.op(ReduceSumSquare, [rows, build.ints([1])], { keepdims: rows === x }),
    );
    const nearness = build.op(Sub, [build.op(Sub, [build.op(Mul, [products, two]), own]), others]);
    return build.op(Exp, [build.op(Mul, [nearness, gamma])]);
  };
  const kernels = {
    LINEAR: () => products,
    POLY: () => build.op(Pow, [affine(), degree]),
    RBF: radial,
    SIGMOID: () => build.op(Tanh, [affine()]),
  };
  const sums = timesRows(build, kernels[kernel_type](), weights, rho.length);
  return build.op(Cast, [build.op(Add, [sums, build.constant(new Tensor("float64", rho))])], {
    to: "float32",
  });
}

export function regressByVectors(build: Builder, x: Value, node: Node): Value[] | undefined {
  const machine = node.attributes as unknown as Machine & {
    n_supports: number;
    one_class: boolean;
  };
  const isUsual =
    machine.n_supports === machine.coefficients.length &&
    machine.rho.length === 1 &&
    !machine.one_class;
  const scores =
    isUsual && hasUsualTransform(node) && decide(build, x, machine, machine.coefficients);
  return scores ? [transformed(build, scores, node)] : undefined;
}

/** Each pair of classes has a decision, which is a vote for one of the two. */
export function classifyByVectors(build: Builder, x: Value, node: Node): Value[] | undefined {
  const machine = node.attributes as unknown as Machine & {
    vectors_per_class: Numbers;
    prob_a: Numbers;
  };
  const { coefficients, vectors_per_class: counts } = machine;
  const classes = allAxes(requiredList(machine, "classlabels").size);
  const pairs = classes.flatMap((first) =>
    classes.slice(first + 1).map((second) => [first, second]),
  );
  const isUsual =
    machine.prob_a.length === 0 &&
    node.attributes.post_transform === "NONE" &&
    pairs.length === machine.rho.length;
  const vectors = counts.reduce((sum, count) => sum + count, 0);
  const fits =
    counts.length === classes.length &&
    counts.every((count) => count >= 0) &&
    coefficients.length === vectors * (classes.length - 1);
  if (!isUsual || !fits || pairs.length === 0) return undefined;
  const owners = counts.flatMap((count, owner) => new Array<number>(count).fill(owner));
  // A class's vectors have a row of coefficients for each other class.
  const weights = pairs.flatMap(([first, second]) =>
    owners.map((owner, index) =>
      owner === first || owner === second
        ? coefficients[(owner === first ? second - 1 : first) * vectors + index]
        : 0,
    ),
  );
  const decisions = decide(build, x, machine, weights);
  if (!decisions) return undefined;
  const isFirst = build.op(Cast, [build.op(Greater, [decisions, build.scalar(x, 0)])], {
    to: "float32",
  });
  // A class is the second of as many pairs as there are classes before it.
  const gains = classes.flatMap((own) =>
    pairs.map(([first, second]) => Number(first === own) - Number(second === own)),
  );
  const votes = build.op(Add, [
    timesRows(build, isFirst, gains, classes.length),
    vector(build, classes),
  ]);
  const scores =
    pairs.length > 1
      ? decisions
      : build.op(Concat, [build.op(Neg, [decisions]), decisions], { axis: 1 });
  return [bestLabels(build, votes, node), scores];
}
