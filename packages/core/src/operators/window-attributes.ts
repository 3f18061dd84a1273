import { choice, ints, maybe } from "./attributes.ts";

/** What convolutions and poolings share. */
export const windowAttributes = {
  auto_pad: choice(["NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"], "NOTSET"),
  strides: maybe(ints()),
  dilations: maybe(ints()),
  pads: maybe(ints()),
};
