import { Tensor } from "@sardonyx/core";
import { NonMaxSuppression, NonZero } from "@sardonyx/core/internal";
import { numbersOf, sizeOf, type Value } from "@sardonyx/core/plugin";
import { dense } from "../plan/copy.ts";
import { ELEMENT_COST, TURN_COST } from "../plan/work.ts";
import { castView } from "./combine.ts";
import { CONVERTIBLE, FLOAT32, type Lowering, lowering } from "./define.ts";
import { CANDIDATE_BYTES } from "./select.ts";

/** The bounds and the area of a box. */
const BOX_BYTES = 20;
/** Of taking a box from the heap, and of comparing it with a kept one. */
const TRY_COST = 200 * ELEMENT_COST;
const OVERLAP_COST = ELEMENT_COST;
const NON_ZERO_SPAN = 2 ** 15;
const MOST_COUNTS = 2 ** 11;

const nonZero = lowering(NonZero, {
  types: CONVERTIBLE,
  lower(plan, { inputs: [x], outputs: [y] }) {
    const input = dense(plan, castView(plan, plan.viewOf(x), "bool"));
    const [size, rank] = [sizeOf(input.dims), input.dims.length];
    const { output, count } = plan.counted(plan.operandOf(y), size);
    // Each tile adds up the counts of all, so they are few.
    const span = Math.max(NON_ZERO_SPAN, Math.ceil(size / MOST_COUNTS));
    const work = { tiles: Math.max(Math.ceil(size / span), 1), cost: size * 2 * ELEMENT_COST };
    const counted = { counts: plan.temporary("int32", [work.tiles]), input, size, span };
    plan.emit("count_true", counted, work);
    plan.emit(
      "non_zero",
      { output, count, counted, dims: plan.table(new Tensor("int32", input.dims)), rank },
      work,
    );
    plan.bind(y, output);
  },
});

const suppression = lowering(NonMaxSuppression, {
  types: FLOAT32,
  limitation: ({ inputs: [, scores, , overlap, score] }) =>
    [scores, overlap, score].some((value) => value && value.type !== "float32") &&
    "it only for float32",
  lower(plan, { inputs: [corners, scores, most, overlap, score], outputs: [y], attributes }) {
    const [images, classes, boxes] = plan.dimsOf(scores);
    const rows = images * classes;
    const known = most ? plan.operandOf(most).constant : new Tensor("int64", [0]);
    const room = known ? Math.min(Math.max(numbersOf(known)[0], 0), boxes) : boxes;
    const chosen = plan.temporary("int32", [rows, room + 1]);
    const read = (value: Value | undefined) => value && dense(plan, plan.viewOf(value));
    const limits = {
      most_boxes: read(most),
      most_overlap: read(overlap),
      least_score: read(score),
    };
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
    const state_size =
      1 + boxes + Math.ceil(((room + plan.host.lanes) * BOX_BYTES) / CANDIDATE_BYTES);
    const tries = Math.min(Math.ceil(TURN_COST / (TRY_COST + room * OVERLAP_COST)), boxes);
    // Where a class takes several turns, each thread has one, whose state lasts.
    const together = tries < boxes ? plan.host.threads : rows;
    const states = tries < boxes ? plan.temporary("int64", [together, state_size, 2]) : undefined;
    for (let first_row = 0; first_row < rows; first_row += together) {
      const tiles = Math.min(together, rows - first_row);
      const work = {
        tiles,
        cost: tiles * tries * (TRY_COST + room * OVERLAP_COST),
        scratch: state_size * CANDIDATE_BYTES,
      };
      for (let tried = 0; tried === 0 || tried < boxes; tried += tries || 1) {
        plan.emit(
          "suppress",
          { ...fields, first_row, tries, states, state_size, goes_on: tried > 0 },
          work,
        );
      }
    }

    const { output, count } = plan.counted(plan.operandOf(y), rows * room);
    plan.emit(
      "list_boxes",
      { output, count, chosen, rows, classes, room },
      { tiles: 1, cost: rows * ELEMENT_COST },
    );
    plan.bind(y, output);
  },
});

export const searches: readonly Lowering[] = [nonZero, suppression];
