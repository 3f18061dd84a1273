import { counterAlong, FLOAT, orderOf } from "@sardonyx/core/internal";
import { Hardmax, LayerNormalization, LogSoftmax, Softmax } from "@sardonyx/core/operators";
import { allAxes, isUsed, resolveAxis } from "@sardonyx/core/plugin";
import { float } from "../glsl/types.ts";
import { kernel } from "../kernel.ts";
import { map } from "../shaders/map.ts";
import { Lanes } from "./lanes.ts";

function softmax(operator: typeof Softmax, body: string) {
  return kernel(operator, {
    types: FLOAT,
    emit(plan, [x], { attributes }) {
      const statistics = new Lanes(plan, x, [
        resolveAxis(attributes.axis, x.dims.length),
      ]).exponentials();
      return [map(plan, x.dims, { type: x.type, operands: { x, ...statistics }, body })];
    },
  });
}

export const normalisationKernels = [
  softmax(Softmax, "return exponential(x - top) / sum;"),
  softmax(LogSoftmax, "return settled(x - top) - logarithm(sum);"),

  kernel(Hardmax, {
    types: FLOAT,
    emit(plan, [x], { attributes }) {
      const axis = resolveAxis(attributes.axis, x.dims.length);
      const operands = {
        found: new Lanes(plan, x, [axis]).findExtreme("larger", false),
        position: counterAlong(x.dims, axis),
      };
      return [
        map(
          plan,
          x.dims,
          { type: x.type, operands, body: "return float(position == found);" },
          { order: orderOf(x) },
        ),
      ];
    },
  }),

  kernel(LayerNormalization, {
    types: FLOAT,
    declines: ({ outputs }) =>
      outputs.slice(1).some(isUsed)
        ? "webgl gives its statistics only by its expansion"
        : undefined,
    emit(plan, [x, scale, bias], { attributes }) {
      const lanes = new Lanes(
        plan,
        x,
        allAxes(x.dims.length).slice(resolveAxis(attributes.axis, x.dims.length)),
      );
      const uniforms = { count: float(lanes.length), epsilon: float(attributes.epsilon) };
      const sum = lanes.fold("add");
      const mean = map(plan, sum.dims, {
        type: x.type,
        operands: { sum },
        uniforms,
        body: "return divide(sum, count);",
      });
      const squares = lanes.fold("add", "(x - mean) * (x - mean)", { operands: { mean } });
      const operands = { x, mean, squares, scale, ...(bias && { bias }) };
      const shift = bias ? " + bias" : "";
      const body = `return (x - mean) / sqrt(squares / count + epsilon) * scale${shift};`;
      return [map(plan, x.dims, { type: x.type, operands, uniforms, body })];
    },
  }),
];
