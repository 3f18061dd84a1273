// Whole layers as onnxruntime's quantiser writes them.

import { check } from "../../errors.ts";
import { flag, float, ints } from "../../graph/attributes.ts";
import { input, like, optional } from "../../graph/inputs.ts";
import { defineOperator } from "../../graph/operator.ts";
import type { Value } from "../../graph/typed-graph.ts";
import { reshapeTo, ruledShape } from "../derive.ts";
import { Gather } from "../gather.ts";
import { LayerNormalization } from "../normalisation.ts";
import { DequantizeLinear, QuantizeLinear } from "../quantisation.ts";
import { ReduceMean } from "../reduce.ts";
import { BYTE, countWords, domain, embeddedDims, expanded, sumOfEmbeddings } from "./parts.ts";

/** EmbedLayerNormalization on 8-bit tables. Only the rows that are looked up become floats. */
export const QEmbedLayerNormalization = defineOperator("QEmbedLayerNormalization", {
  domain,
  attributes: { epsilon: float(1e-12) },
  inputs: [
    input("input_ids", ["int32"]),
    optional("segment_ids", ["int32"]),
    input("word_embedding_quant", BYTE),
    input("position_embedding_quant", BYTE),
    optional("segment_embedding", BYTE),
    input("gamma_quant", BYTE),
    input("beta_quant", BYTE),
    optional("mask", ["int32"]),
    input("word_embedding_scale", ["float32"]),
    input("position_embedding_scale", ["float32"]),
    optional("segment_embedding_scale", ["float32"]),
    input("gamma_scale", ["float32"]),
    input("beta_scale", ["float32"]),
    input("word_embedding_zero_point", like("word_embedding_quant")),
    input("position_embedding_zero_point", like("position_embedding_quant")),
    optional("segment_embedding_zero_point", like("segment_embedding")),
    input("gamma_zero_point", like("gamma_quant")),
    input("beta_zero_point", like("beta_quant")),
  ],
  outputs: 2,
  types([, segmentIds, , , segments]) {
    check(!segmentIds === !segments, "segment_ids and segment_embedding must be given together");
    return ["float32", "int32"];
  },
  shapes: embeddedDims,
  expand(
    build,
    [ids, segmentIds, words, positions, segments, gamma, beta, mask, ...scaling],
    { epsilon },
    node,
  ) {
    const shape = ruledShape(build, node);
    // The scales come in the order of these, and then the zero points do.
    const levels = { words, positions, segments, gamma, beta };
    const names = Object.keys(levels);
    const toFloats = (name: keyof typeof levels, values: Value) => {
      const position = names.indexOf(name);
      return build.op(DequantizeLinear, [
        values,
        scaling[position],
        scaling[names.length + position],
      ]);
    };
    const sum = sumOfEmbeddings(build, { words: ids, segments: segmentIds }, (table, picks) => {
      return toFloats(table, build.op(Gather, [levels[table], picks]));
    });
    const inputs = [reshapeTo(build, sum, shape), toFloats("gamma", gamma), toFloats("beta", beta)];
    return [build.op(LayerNormalization, inputs, { epsilon }), countWords(build, ids, mask)];
  },
});

export const QLinearReduceMean = defineOperator("QLinearReduceMean", {
  ...expanded,
  attributes: { axes: ints(), keepdims: flag(true) },
  inputs: [
    input("data", BYTE),
    input("data_scale", ["float32"]),
    optional("data_zero_point", like("data")),
    input("reduced_scale", ["float32"]),
    optional("reduced_zero_point", like("data")),
  ],
  expand(build, [x, xScale, xZero, yScale, yZero], { axes, keepdims }) {
    const mean = build.op(
      ReduceMean,
      [build.op(DequantizeLinear, [x, xScale, xZero]), build.ints(axes)],
      { keepdims },
    );
    return [build.op(QuantizeLinear, [mean, yScale, yZero], { output_dtype: x.type })];
  },
});
