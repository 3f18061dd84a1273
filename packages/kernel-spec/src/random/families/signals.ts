// Long rows of few channels, as audio has them.

import { DFT, MaxUnpool, STFT } from "@sardonyx/core/extra-operators";
import { AveragePool, Conv, ConvTranspose, MaxPool } from "@sardonyx/core/operators";
import { sizeOf } from "@sardonyx/core/plugin";
import type { Draft, Family } from "../draft.ts";
import { withEpilogue } from "./chains.ts";
import { drawWindow } from "./windows.ts";

function drawLength(draft: Draft): number {
  return draft.chance() ? draft.pick([16, 64, 128, 100, 120]) : draft.int(1, 70);
}

export const fourier: Family = (draft) => {
  draft.tolerance = { absolute: 5e-5, relative: 2e-5 };
  const [length, isReal] = [drawLength(draft), draft.chance()];
  const onesided = isReal && draft.chance();
  if (draft.chance(3)) {
    const signal = draft.feed([draft.size(1, 2), length + draft.size(0, 150), isReal ? 1 : 2]);
    const window = draft.chance() ? draft.weight([length]) : undefined;
    return [
      draft.op(STFT, [signal, draft.ints([draft.int(1, 30)]), window, draft.ints([length])], {
        onesided,
      }),
    ];
  }
  const others = draft.list(draft.int(1, 2), () => draft.size(1, 9));
  const axis = draft.int(0, others.length);
  const x = draft.feed([...others.toSpliced(axis, 0, length), isReal ? 1 : 2]);
  const size = draft.chance(3) ? draft.ints([drawLength(draft)]) : undefined;
  return [
    draft.op(DFT, [x, size, draft.ints([axis])], {
      onesided,
      inverse: !onesided && draft.chance(),
    }),
  ];
};

/** A window whose last axis is long, and may have many taps. */
function drawLongWindow(draft: Draft) {
  const rank = draft.pick([1, 2]);
  const kernel_shape = [draft.int(1, 4), draft.int(1, draft.pick([5, 40]))].slice(-rank);
  const [strides, dilations] = [5, 2].map((most) =>
    draft.list(rank, () => (draft.chance() ? draft.int(1, most) : 1)),
  );
  const pads = [...kernel_shape, ...kernel_shape].map((size) => draft.int(0, size - 1));
  const slack = [draft.size(0, 4), draft.size(100, 500)].slice(-rank);
  const spatial = kernel_shape.map((size, axis) => (size - 1) * dilations[axis] + 1 + slack[axis]);
  return { window: { kernel_shape, strides, dilations, pads }, spatial };
}

export const narrowConv: Family = (draft) => {
  const { window, spatial } = drawLongWindow(draft);
  const [group, inputs, outputs] = draft.list(3, () => draft.pick([1, 1, 2, 3]));
  const x = draft.feed([draft.size(1, 2), group * inputs, ...spatial]);
  const isTransposed = draft.chance(3);
  const channels = isTransposed ? [group * inputs, outputs] : [group * outputs, inputs];
  const w = draft.filter(
    [...channels, ...window.kernel_shape],
    inputs * sizeOf(window.kernel_shape),
  );
  const bias = draft.chance() ? draft.weight([group * outputs]) : undefined;
  return withEpilogue(
    draft,
    draft.op(isTransposed ? ConvTranspose : Conv, [x, w, bias], { ...window, group }),
  );
};

export const narrowPooling: Family = (draft) => {
  const { window, spatial } = drawLongWindow(draft);
  const x = draft.feed([draft.size(1, 2), draft.int(1, 4), ...spatial]);
  const attributes = { ...window, ceil_mode: draft.chance() };
  if (draft.chance()) return [draft.op(MaxPool, [x], attributes)];
  return [draft.op(AveragePool, [x], { ...attributes, count_include_pad: draft.chance() })];
};

export const unpooling: Family = (draft) => {
  const { window, spatial } = drawWindow(draft);
  const x = draft.feed([draft.size(1, 2), draft.int(1, 21), ...spatial]);
  const storage_order = draft.chance(4);
  const pooled = draft.ops(MaxPool, [x], { ...window, dilations: undefined, storage_order }, 2);
  if (storage_order) return pooled;
  return [
    ...pooled,
    draft.op(MaxUnpool, [...pooled, draft.ints(x.dims)], { kernel_shape: window.kernel_shape }),
  ];
};
