import {
  Add,
  AveragePool,
  Conv,
  ConvTranspose,
  GlobalAveragePool,
  GlobalMaxPool,
  MaxPool,
  Tanh,
} from "@sardonyx/core/operators";
import { sizeOf } from "@sardonyx/core/plugin";
import type { Draft, DraftValue, Family } from "../draft.ts";

/** By spatial rank: how much larger than its window an input can be. */
const MOST_SLACK = [0, 40, 11, 3];

/** The attributes of a window, and spatial sizes that it fits. */
export function drawWindow(draft: Draft) {
  const rank = draft.pick([2, 2, 2, 1, 3]);
  const sizes = rank === 3 ? [1, 2, 3] : [1, 2, 3, 3, 4, 5, 7];
  const perAxis = (choices: readonly number[]) => {
    const common = draft.chance() ? draft.pick(choices) : undefined;
    return draft.list(rank, () => common ?? draft.pick(choices));
  };
  const kernel_shape = draft.chance(6) ? perAxis([1]) : perAxis(sizes);
  const strides = perAxis([1, 1, 2, 3]);
  const dilations = perAxis([1, 1, 1, 2, 3]);
  const auto_pad = draft.pick(["NOTSET", "NOTSET", "NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"]);
  const pads =
    auto_pad === "NOTSET"
      ? [...kernel_shape, ...kernel_shape].map((size) => draft.int(0, size - 1))
      : undefined;
  const spatial = kernel_shape.map((size, axis) => {
    const extent = (size - 1) * dilations[axis] + 1;
    const least = auto_pad.startsWith("SAME")
      ? 1
      : extent - (pads ? pads[axis] + pads[axis + rank] : 0);
    return Math.max(least, 1) + draft.size(0, MOST_SLACK[rank]);
  });
  return { window: { kernel_shape, strides, dilations, auto_pad, pads }, spatial };
}

function maybeBias(draft: Draft, channels: number): DraftValue | undefined {
  return draft.chance() ? draft.weight([channels]) : undefined;
}

/** `inputs` and `outputs` are the channels of each group. */
function groupedConv(draft: Draft, group: number, inputs: number, outputs: number): DraftValue[] {
  const { window, spatial } = drawWindow(draft);
  const x = draft.feed([draft.size(1, 2), group * inputs, ...spatial]);
  const w = draft.filter(
    [group * outputs, inputs, ...window.kernel_shape],
    inputs * sizeOf(window.kernel_shape),
  );
  // Unlike pooling, a convolution may pad by more than its kernel.
  const pads = window.pads?.map((amount) => amount + Number(draft.chance(6)));
  return [draft.op(Conv, [x, w, maybeBias(draft, group * outputs)], { ...window, pads, group })];
}

export const conv: Family = (draft) => {
  const group = draft.pick([1, 1, 1, 2, 3]);
  return groupedConv(
    draft,
    group,
    draft.int(1, Math.ceil(19 / group)),
    draft.int(1, Math.ceil(35 / group)),
  );
};

export const depthwiseConv: Family = (draft) =>
  groupedConv(draft, draft.int(1, 37), 1, draft.pick([1, 1, 1, 2, 3]));

/** The shapes that Winograd's algorithm takes. Its transforms amplify rounding about tenfold. */
export const conv3x3: Family = (draft) => {
  draft.tolerance = { absolute: 2e-4, relative: 2e-5 };
  const [inputs, outputs] = draft.list(2, () => draft.int(8, 80));
  const pads = draft.chance() ? draft.list(4, () => draft.int(0, 2)) : [1, 1, 1, 1];
  const x = draft.feed([draft.chance(5) ? 2 : 1, inputs, draft.size(3, 30), draft.size(3, 30)]);
  return [
    draft.op(
      Conv,
      [x, draft.filter([outputs, inputs, 3, 3], 9 * inputs), maybeBias(draft, outputs)],
      { pads },
    ),
  ];
};

/**
 * A vocoder's filters: one axis and stride 1. Winograd's algorithm takes them too, unless the
 * signal is short.
 */
export const signalConv: Family = (draft) => {
  draft.tolerance = { absolute: 5e-5, relative: 2e-5 };
  const [inputs, outputs] = draft.list(2, () => draft.int(16, 45));
  const [taps, dilation] = [draft.int(3, 11), draft.pick([1, 1, 2, 3, 5, 12])];
  const reach = (taps - 1) * dilation;
  const pads = draft.list(2, () => draft.int(0, reach));
  const x = draft.feed([
    draft.chance(4) ? 2 : 1,
    inputs,
    reach - Math.min(...pads) + draft.size(1, 150),
  ]);
  const w = draft.filter([outputs, inputs, taps], taps * inputs);
  const y = draft.op(Conv, [x, w, maybeBias(draft, outputs)], { pads, dilations: [dilation] });
  return [
    draft.chance()
      ? y
      : draft.op(Tanh, [
          draft.op(Add, [y, draft.op(Conv, [x, w], { pads, dilations: [dilation] })]),
        ]),
  ];
};

export const convTranspose: Family = (draft) => {
  const { window, spatial } = drawWindow(draft);
  const group = draft.pick([1, 1, 2, 5]);
  const [inputs, outputs] = draft.list(2, () => draft.int(1, Math.ceil(10 / group)));
  // These sizes are large enough that the pads never crop everything.
  const sizes = spatial.map((size, axis) =>
    Math.max(Math.ceil(size / 2), window.pads ? window.kernel_shape[axis] : 1),
  );
  const x = draft.feed([draft.size(1, 2), group * inputs, ...sizes]);
  const w = draft.filter(
    [group * inputs, outputs, ...window.kernel_shape],
    inputs * sizeOf(window.kernel_shape),
  );
  const output_padding = draft.chance()
    ? window.strides.map((stride) => draft.int(0, stride - 1))
    : undefined;
  return [
    draft.op(ConvTranspose, [x, w, maybeBias(draft, group * outputs)], {
      ...window,
      group,
      output_padding,
    }),
  ];
};

export const pooling: Family = (draft) => {
  const { window, spatial } = drawWindow(draft);
  const x = draft.feed([draft.size(1, 2), draft.int(1, 21), ...spatial]);
  if (draft.chance(6)) return [draft.op(draft.pick([GlobalAveragePool, GlobalMaxPool]), [x])];
  const attributes = { ...window, ceil_mode: window.auto_pad === "NOTSET" && draft.chance() };
  if (draft.chance()) return [draft.op(MaxPool, [x], attributes)];
  return [draft.op(AveragePool, [x], { ...attributes, count_include_pad: draft.chance() })];
};
