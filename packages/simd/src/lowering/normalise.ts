import { LayerNormalization, LogSoftmax, Softmax } from "@sardonyx/core/operators";
import { isUsed, resolveAxis, sizeOf, type Value } from "@sardonyx/core/plugin";
import { dense, reshaped } from "../plan/copy.ts";
import { broadcast } from "../plan/view.ts";
import { divideWork, ELEMENT_COST } from "../plan/work.ts";
import { arrangeAround } from "./around.ts";
import { FLOAT32, type Lowering, lowering } from "./define.ts";

function softmax(operator: typeof Softmax, is_log: boolean): Lowering {
  return lowering(operator, {
    types: FLOAT32,
    lower(plan, { inputs: [x], outputs: [y], attributes }) {
      const axis = resolveAxis(attributes.axis, plan.dimsOf(x).length);
      const { input, around, order } = arrangeAround(plan, plan.viewOf(x), [axis], true);
      const work = divideWork(around.outer, (around.size + 16) * 3 * ELEMENT_COST);
      const output = plan.allocate(y, order);
      plan.emit("softmax", { output, input, rows: around.outer, columns: around.size, is_log, span: work.span }, work);
    },
  });
}

const layerNorm = lowering(LayerNormalization, {
  types: FLOAT32,
  lacks({ inputs: [x, scale, bias], outputs, attributes: { axis } }) {
    if (outputs.slice(1).some(isUsed)) return "no Mean or InvStdDev output";
    const normalisedRank = axis < 0 ? -axis : (x.dims?.length ?? Number.NaN) - axis;
    const isSameForAllRows = (value: Value | undefined) =>
      !value || (normalisedRank > 0 && value.dims?.slice(0, -normalisedRank).every((size) => size === 1));
    return !(isSameForAllRows(scale) && isSameForAllRows(bias)) && "it only with one scale and bias for all rows";
  },
  lower(plan, { inputs: [x, scaleValue, biasValue], outputs: [y], attributes: { axis, epsilon } }) {
    const input = dense(plan, plan.viewOf(x));
    const first = resolveAxis(axis, input.dims.length);
    const [rows, columns] = [sizeOf(input.dims, 0, first), sizeOf(input.dims, first)];
    const asRow = (value: Value) => {
      const oneRow = input.dims.map((size, index) => (index < first ? 1 : size));
      return dense(plan, reshaped(plan, broadcast(plan.viewOf(value), oneRow), [columns]));
    };
    const [scale, bias] = [asRow(scaleValue), biasValue && asRow(biasValue)];
    const work = divideWork(rows, (columns + 16) * 2 * ELEMENT_COST);
    plan.emit(
      "layer_norm",
      { output: plan.allocate(y), input, scale, bias, rows, columns, epsilon, span: work.span },
      work,
    );
  },
});

export const normalisations: readonly Lowering[] = [softmax(Softmax, false), softmax(LogSoftmax, true), layerNorm];
