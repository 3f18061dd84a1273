import { check } from "../errors.ts";
import { attentionGeometry } from "../geometry/attention.ts";
import { dataType, float, graph, maybe } from "../graph/attributes.ts";
import { copyInto } from "../graph/copy.ts";
import { FLOAT, input, like } from "../graph/inputs.ts";
import { defineOperator } from "../graph/operator.ts";
import { capturesOf, type Fact, type TypedGraph, type Value } from "../graph/typed-graph.ts";
import type { DataType } from "../tensor/data-types.ts";
import { UNKNOWN } from "../tensor/dims.ts";
import { Softmax } from "./activation.ts";
import { groupedProduct, scoresOf } from "./attention-parts.ts";
import { Cast } from "./cast.ts";
import { reshapeTo, ruledShape } from "./derive.ts";
import { Shape } from "./shape.ts";

function workingType({ type }: Fact): DataType {
  return type === "float64" ? type : "float32";
}

/** Its bodies are inlined, so every backend runs them as ordinary nodes. */
export const FlexAttention = defineOperator("FlexAttention", {
  domain: "ai.onnx.preview",
  attributes: {
    scale: maybe(float()),
    softmax_precision: maybe(dataType()),
    score_mod: maybe(graph()),
    prob_mod: maybe(graph()),
  },
  inputs: [input("Q", FLOAT), input("K", like("Q")), input("V", like("Q"))],
  isAlwaysExpanded: true,
  bodyInputs([q], { softmax_precision }) {
    check(q, 'input "Q" is missing');
    return [
      { type: softmax_precision ?? workingType(q), dims: [UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN] },
    ];
  },
  types([q], _, { bodies }) {
    for (const [name, { inputs, outputs }] of Object.entries(bodies)) {
      const isAlike = outputs.length === 1 && outputs[0].type === inputs[0].type;
      check(isAlike, () => `its ${name} must have one output, of type ${inputs[0].type}`);
    }
    return [q.type];
  },
  shapes([q, k, v]) {
    check(
      [q, k, v].every(({ dims }) => dims.length === 4),
      "Q, K and V must have 4 axes",
    );
    return [attentionGeometry(q.dims, k.dims, v.dims).output];
  },
  expand(build, [Q, K, V], { scale }, node) {
    const shape = ruledShape(build, node);
    const to = workingType(Q);
    const modified = (x: Value, body: TypedGraph | undefined) => {
      if (!body) return x;
      const given = build.op(Cast, [x], { to: body.inputs[0].type });
      const [result] = copyInto(build.nodes, body, [
        given,
        ...(capturesOf(node, node.inputs) as Value[]),
      ]);
      return build.op(Cast, [reshapeTo(build, result, build.op(Shape, [x]))], { to });
    };
    const [q, k, v] = [Q, K, V].map((x) => build.op(Cast, [x], { to }));
    const scores = modified(scoresOf(build, q, k, scale), node.bodies.score_mod);
    const weights = modified(build.op(Softmax, [scores]), node.bodies.prob_mod);
    return [
      build.op(Cast, [reshapeTo(build, groupedProduct(build, weights, v), shape)], { to: Q.type }),
    ];
  },
});
