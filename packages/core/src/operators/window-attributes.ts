import { choice, flag, ints, maybe } from "../graph/attributes.ts";

/** What convolutions and poolings share. */
export const windowAttributes = {
  auto_pad: choice(["NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"], "NOTSET"),
  strides: maybe(ints()),
  dilations: maybe(ints()),
  pads: maybe(ints()),
};

export const poolAttributes = { ...windowAttributes, kernel_shape: ints(), ceil_mode: flag(false) };
