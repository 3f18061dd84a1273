import { Tensor } from "@sardonyx/core";
import { FLOAT, LinearAttention } from "@sardonyx/core/internal";
import { kernel } from "../kernel.ts";
import { ELEMENT_COST } from "../plan/builder.ts";
import { spansOf } from "../plan/steps.ts";
import { copyInto, dense } from "../shaders/copy.ts";
import { forEachIndex } from "../shaders/map.ts";
import { float } from "../shaders/uniforms.ts";

/**
 * The columns of a head's state do not depend on one another, so an invocation takes one through
 * the tokens.
 */
function tokenLoop(isGated: boolean, isDelta: boolean): string {
  const decay = "exponential(decay_at((token * u.heads + head) * u.decays + row % u.decays))";
  return /* wgsl */ `let column = index % u.columns;
  let head = index / u.columns % u.heads;
  let item = index / u.columns / u.heads;
  let cells = index / u.columns * u.rows * u.columns + column;
  for (var token = item * u.length + u.first; token < item * u.length + u.end; token++) {
    let key = (token * u.heads + head) * u.rows;
    var held = 0.0;
    for (var row = 0; row < ${isGated || isDelta ? "u.rows" : "0"}; row++) {
      let cell = state_at(cells + row * u.columns)${isGated ? ` * ${decay}` : ""};
      state_put(cells + row * u.columns, cell);
      held += cell * k_at(key + row);
    }
    let value = v_at((token * u.heads + head) * u.columns + column);
    let change =
      ${isDelta ? "beta_at(token * u.betas + head % u.betas) * (value - held)" : "value"};
    for (var row = 0; row < u.rows; row++) {
      let cell = cells + row * u.columns;
      state_put(cell, state_at(cell) + k_at(key + row) * change);
    }
    for (var member = 0; member < u.group; member++) {
      let reader = (token * u.heads + head) * u.group + member;
      var sum = 0.0;
      for (var row = 0; row < u.rows; row++) {
        sum += state_at(cells + row * u.columns) * q_at(reader * u.rows + row);
      }
      y_put(reader * u.columns + column, sum * u.scale);
    }
  }`;
}

export const linearAttention = kernel(LinearAttention, {
  types: FLOAT,
  emit(plan, [query, key, value, past, ...gates], { attributes, shapes: [dims] }) {
    const { q_num_heads, kv_num_heads: heads } = attributes;
    const [batch, length] = dims;
    const [rows, columns] = [key.dims[2] / heads, value.dims[2] / heads];
    const group = q_num_heads / heads;
    const [q, k, v, decay, beta] = [query, key, value, ...gates].map(
      (view) => view && dense(plan, view),
    );
    const y = plan.allocate("float32", dims);
    const state = plan.allocate("float32", [batch, heads, rows, columns]);
    copyInto(plan, state, past ?? plan.table(new Tensor("float32", [0], [])));

    const sizes = {
      heads,
      length,
      rows,
      columns,
      group,
      decays: (decay?.dims[2] ?? 0) / heads,
      betas: beta?.dims[2] ?? 0,
    };
    const scale = float(attributes.scale || 1 / Math.sqrt(rows));
    const count = batch * heads * columns;
    const turnsPerToken = rows * (2 + group) + 1;
    for (const [first, end] of spansOf(
      length,
      count * turnsPerToken * ELEMENT_COST,
      turnsPerToken,
    )) {
      const piece = {
        reads: { q, k, v, decay, beta },
        writes: { state, y },
        uniforms: { ...sizes, scale, first, end },
      };
      forEachIndex(
        plan,
        { count, turns: (end - first) * turnsPerToken },
        tokenLoop(!!decay, !!beta),
        piece,
      );
    }
    return [y, state];
  },
});
