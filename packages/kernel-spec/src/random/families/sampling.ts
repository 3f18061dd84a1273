// Operators that read an image between its pixels, and those that detectors end with.

import {
  DeformConv,
  GridSample,
  NonMaxSuppression,
  RoiAlign,
} from "@sardonyx/core/extra-operators";
import { EXACT } from "../../compare.ts";
import type { Family } from "../draft.ts";

export const gridSample: Family = (draft) => {
  draft.tolerance = { absolute: 1e-4, relative: 2e-5 };
  const rank = draft.pick([2, 2, 2, 3]);
  const batch = draft.size(1, 2);
  const x = draft.feed([batch, draft.int(1, 19), ...draft.list(rank, () => draft.size(1, 8))]);
  const max = draft.pick([1, 1.3, 4]);
  const grid = draft.feed([batch, ...draft.list(rank, () => draft.size(1, 9)), rank], "float32", {
    min: -max,
    max,
  });
  const mode = draft.pick(["linear", "nearest", "cubic"]);
  const padding_mode = draft.pick(["zeros", "border", "reflection"]);
  return [draft.op(GridSample, [x, grid], { mode, padding_mode, align_corners: draft.chance() })];
};

export const roiAlign: Family = (draft) => {
  draft.tolerance = { absolute: 1e-4, relative: 2e-5 };
  const [batch, regions] = [draft.size(1, 3), draft.size(1, 6)];
  const inputs = [
    draft.feed([batch, draft.int(1, 37), draft.size(1, 14), draft.size(1, 14)]),
    draft.feed([regions, 4], "float32", { min: -3, max: 17 }),
    draft.feed([regions], "int64", { min: 0, max: batch - 1 }),
  ];
  const attributes = {
    output_height: draft.int(1, 7),
    output_width: draft.int(1, 7),
    sampling_ratio: draft.int(0, 3),
    spatial_scale: draft.pick([1, 0.25, 2]),
    coordinate_transformation_mode: draft.pick(["half_pixel", "output_half_pixel"]),
  };
  return [draft.op(RoiAlign, inputs, attributes)];
};

export const deformConv: Family = (draft) => {
  const [group, offset_group] = draft.list(2, () => draft.pick([1, 1, 2]));
  const [batch, channels, filters] = [
    draft.size(1, 2),
    2 * draft.int(1, 9),
    group * draft.int(1, 11),
  ];
  const [kernel, strides, dilations] = [3, 2, 2].map((most) =>
    draft.list(2, () => draft.int(1, most)),
  );
  const output = draft.list(2, () => draft.size(1, 6));
  const image = output.map(
    (size, axis) => (size - 1) * strides[axis] + (kernel[axis] - 1) * dilations[axis] + 1,
  );
  const pad = draft.int(0, 1);
  const padded = output.map((size, axis) => size + Math.floor((2 * pad) / strides[axis]));
  const taps = kernel[0] * kernel[1];
  const inputs = [
    draft.feed([batch, channels, ...image]),
    draft.filter([filters, channels / group, ...kernel], (taps * channels) / group),
    draft.feed([batch, offset_group * taps * 2, ...padded], "float32", { min: -3, max: 3 }),
    draft.chance() ? draft.weight([filters]) : undefined,
    draft.chance() ? draft.feed([batch, offset_group * taps, ...padded]) : undefined,
  ];
  return [
    draft.op(DeformConv, inputs, {
      group,
      offset_group,
      strides,
      dilations,
      pads: [pad, pad, pad, pad],
    }),
  ];
};

export const suppression: Family = (draft) => {
  draft.tolerance = EXACT;
  const [batch, boxes] = [draft.size(1, 2), draft.size(1, 90)];
  const inputs = [
    draft.feed([batch, boxes, 4], "float32", { min: 0, max: 10 }),
    draft.feed([batch, draft.int(1, 4), boxes]),
    draft.ints([draft.pick([100, 1, 7])]),
    draft.scalar(draft.pick([0.5, 0.1, 0, 1])),
    draft.chance() ? draft.scalar(draft.pick([0, 0.7])) : undefined,
  ];
  return [draft.op(NonMaxSuppression, inputs, { center_point_box: draft.chance() })];
};
