import { Tensor } from "@sardonyx/core";
import { Gather, GatherElements, Pad, Resize } from "@sardonyx/core/operators";
import { resolveAxis } from "@sardonyx/core/plugin";
import { EXACT } from "../../compare.ts";
import type { Family } from "../draft.ts";
import { drawType } from "./operands.ts";

export const gather: Family = (draft) => {
  draft.tolerance = EXACT;
  const dims = draft.dims(1, 4);
  const type = drawType(draft);
  const isTable = draft.chance();
  const data = isTable ? draft.weight(dims, type) : draft.feed(dims, type);
  const axis = draft.axis(dims.length);
  const picked = resolveAxis(axis, dims.length);
  const byElement = draft.chance(3);
  const indexDims = byElement
    ? dims.map((size, index) => draft.int(1, index === picked ? 7 : size))
    : draft.list(draft.int(0, 2), () => draft.size(1, 6));
  const indexType = draft.pick(["int64", "int32"]);
  const range = { min: -dims[picked], max: dims[picked] - 1 };
  const indices = isTable
    ? draft.feed(indexDims, indexType, range)
    : draft.weight(indexDims, indexType, range);
  return [draft.op(byElement ? GatherElements : Gather, [data, indices], { axis })];
};

export const pad: Family = (draft) => {
  draft.tolerance = EXACT;
  const x = draft.feed(draft.dims(1, 4), drawType(draft));
  const mode = draft.pick(["constant", "reflect", "edge", "wrap"]);
  const amounts = [...x.dims, ...x.dims].map((size) =>
    draft.chance() ? draft.int(size > 2 ? -1 : 0, 4) : 0,
  );
  const value = mode === "constant" && draft.chance() ? draft.weight([], x.type) : undefined;
  return [draft.op(Pad, [x, draft.ints(amounts), value], { mode })];
};

const COORDINATE_MODES = [
  "half_pixel",
  "asymmetric",
  "align_corners",
  "pytorch_half_pixel",
  "half_pixel_symmetric",
];

export const resize: Family = (draft) => {
  const spatial = draft.list(draft.pick([2, 2, 1, 3]), () => draft.size(2, 9));
  const x = draft.feed([draft.size(1, 2), draft.int(1, 11), ...spatial]);
  const attributes = {
    mode: draft.pick(["nearest", "linear"]),
    coordinate_transformation_mode: draft.pick(COORDINATE_MODES),
    nearest_mode: draft.pick(["round_prefer_floor", "round_prefer_ceil", "floor", "ceil"]),
  };
  if (draft.chance()) {
    const axes = spatial.map((_, axis) => axis + 2);
    const sizes = draft.ints(spatial.map(() => draft.int(1, 17)));
    return [draft.op(Resize, [x, undefined, undefined, sizes], { ...attributes, axes })];
  }
  const scales = [
    1,
    draft.pick([1, 1, 1, 2]),
    ...spatial.map(() => draft.pick([2, 2, 1, 0.5, 0.7, 1.5, 3])),
  ];
  return [
    draft.op(Resize, [x, undefined, draft.constant(new Tensor("float32", scales))], attributes),
  ];
};
