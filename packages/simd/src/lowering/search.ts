import { Tensor } from "@sardonyx/core";
import { NonMaxSuppression, NonZero } from "@sardonyx/core/internal";
import { numbersOf, sizeOf, type Value } from "@sardonyx/core/plugin";
import { dense } from "../plan/copy.ts";
import { ELEMENT_COST } from "../plan/work.ts";
import { CONVERTIBLE, FLOAT32, type Lowering, lowering } from "./define.ts";
import { castView } from "./elementwise.ts";
import { CANDIDATE_BYTES } from "./select.ts";

/** The bounds and the area of a box. */
const BOX_BYTES = 20;

const nonZero = lowering(NonZero, {
  types: CONVERTIBLE,
  lower(plan, { inputs: [x], outputs: [y] }) {
    const given = plan.viewOf(x);
    const input = dense(plan, given.type === "bool" ? given : castView(plan, given, "bool"));
    const [size, rank] = [sizeOf(input.dims), input.dims.length];
    const { output, count } = plan.counted(plan.operandOf(y), size);
    const dims = plan.table(new Tensor("int32", input.dims));
    plan.emit("non_zero", { output, count, input, dims, rank, size }, { tiles: 1, cost: size * 4 * ELEMENT_COST });
    plan.bind(y, output);
  },
});

const suppression = lowering(NonMaxSuppression, {
  types: FLOAT32,
  limitation: ({ inputs: [, scores, , overlap, score] }) =>
    [scores, overlap, score].some((value) => value && value.type !== "float32") && "it only for float32",
  lower(plan, { inputs: [corners, scores, most, overlap, score], outputs: [y], attributes }) {
    const [images, classes, boxes] = plan.dimsOf(scores);
    const rows = images * classes;
    const known = most ? plan.operandOf(most).constant : new Tensor("int64", [0]);
    const room = known ? Math.min(Math.max(numbersOf(known)[0], 0), boxes) : boxes;
    const chosen = plan.temporary("int32", [rows, room + 1]);
    const read = (value: Value | undefined) => value && dense(plan, plan.viewOf(value));
    const limits = { most_boxes: read(most), most_overlap: read(overlap), least_score: read(score) };
    const fields = {
      chosen,
      corners: read(corners),
      scores: read(scores),
      ...limits,
      boxes,
      classes,
      room,
      is_centred: attributes.center_point_box,
    };
    const scratch = boxes * CANDIDATE_BYTES + (room + plan.host.lanes) * BOX_BYTES;
    plan.emit("suppress", fields, { tiles: rows, cost: rows * boxes * 64 * ELEMENT_COST, scratch });

    const { output, count } = plan.counted(plan.operandOf(y), rows * room);
    plan.emit("list_boxes", { output, count, chosen, rows, classes, room }, { tiles: 1, cost: rows * ELEMENT_COST });
    plan.bind(y, output);
  },
});

export const searches: readonly Lowering[] = [nonZero, suppression];
