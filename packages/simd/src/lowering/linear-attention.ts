import { Tensor } from "@sardonyx/core";
import { broadcast, LinearAttention, restride } from "@sardonyx/core/internal";
import { allAxes, type Value } from "@sardonyx/core/plugin";
import { LIMITS } from "../commands/constants.ts";
import { copyInto, withRows } from "../plan/copy.ts";
import { forEachPart, mergedNest } from "../plan/nest.ts";
import type { View } from "../plan/view.ts";
import { FLOAT32, type Lowering, lowering } from "./define.ts";

/** Each token multiplies and adds every element of the state about four times. */
const STEP_COST = 16;

export const linearAttention: Lowering = lowering(LinearAttention, {
  types: FLOAT32,
  limitation: ({ inputs: [, , , past] }) =>
    past && past.type !== "float32" && "it only for a float32 state",
  lower(
    plan,
    { inputs: [query, key, value, past, decay, beta], outputs: [y, present], attributes },
  ) {
    const { q_num_heads, kv_num_heads: heads } = attributes;
    const [batch, tokens] = plan.dimsOf(query);
    const [rows, columns] = [key, value].map((operand) => plan.dimsOf(operand)[2] / heads);
    const state = plan.temporary("float32", [batch, heads, rows, columns]);
    copyInto(
      plan,
      state,
      past ? plan.viewOf(past) : broadcast(plan.table(new Tensor("float32", [0], [])), state.dims),
    );
    if (present) plan.bind(present, state);

    /**
     * From `[batch, tokens, heads * size]` to `[batch, heads, tokens]`. One value serves all heads.
     */
    const byHead = (view: View) => {
      const width = view.dims[2] < heads ? 0 : view.dims[2] / heads;
      return restride(view, {
        dims: [batch, heads, tokens],
        strides: [view.strides[0], width, view.strides[1]],
        offset: view.offset,
      });
    };
    const read = (operand: Value | undefined) =>
      operand && byHead(withRows(plan, plan.viewOf(operand)));
    const operands = [
      byHead(plan.allocate(y)),
      state,
      ...[query, key, value, decay, beta].map(read),
    ];
    const token_strides = operands.map((view) => (view && view !== state ? view.strides[2] : 0));
    const counts = {
      readers: q_num_heads / heads,
      decays: decay ? plan.dimsOf(decay)[2] / heads : 0,
    };
    const scale = attributes.scale || 1 / Math.sqrt(rows);
    const chunk = LIMITS.STATE_VECTORS * plan.host.lanes;
    forEachPart(mergedNest([batch, heads], operands, allAxes(2)), (nest, count) => {
      const tiles = count * Math.ceil(columns / chunk);
      const work = {
        tiles,
        cost: tiles * (tokens + 1) * rows * chunk * STEP_COST,
        scratch: 4 * (rows + 1) * (chunk + 1),
      };
      plan.emit(
        "linear_attention",
        { nest, token_strides, tokens, rows, columns, ...counts, scale },
        work,
      );
    });
  },
});
