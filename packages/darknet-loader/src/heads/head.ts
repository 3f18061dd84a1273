import type { Plan, Site } from "../layers/layer.ts";

/** Before its classes, each anchor has x, y, width, height and objectness. */
export const BOX_FIELDS = 5;

/** How a `[yolo]` or `[region]` layer reads its input. */
export interface Head {
  readonly classes: number;
  readonly anchorCount: number;
  /**
   * A width and a height for each of its anchors. Only decoding asks, so only decoding needs them
   * to be right.
   */
  anchors(): number[];
  readonly anchorUnit: "pixel" | "cell";
  readonly centreScale: number;
  /** Whether the input has passed a sigmoid, and sizes are squares instead of exponentials. */
  readonly hasNewCoords: boolean;
  readonly classOperator?: "Sigmoid" | "Softmax";
  /** The exponent of the distance in DIoU suppression. Left out: plain IoU. */
  readonly distanceExponent?: number;
}

/** Darknet's width and height of an anchor that the cfg does not give. */
const DEFAULT_ANCHOR = 0.5;
/**
 * The default of `beta_nms`. Despite its name `greedynms` is DIoU too, and always with this
 * exponent.
 */
const USUAL_EXPONENT = 0.6;

function readAnchors(
  { section }: Site,
  mask?: readonly number[],
): Pick<Head, "classes" | "anchorCount" | "anchors"> {
  const total = section.count("num", 1);
  const given = section.numbers("anchors");
  const anchorAt = (index: number) => {
    if (index < 0 || index >= total) {
      throw section.invalid(`mask names anchor ${index}, but num=${total}`, "mask");
    }
    const anchor = given?.slice(2 * index, 2 * index + 2) ?? [DEFAULT_ANCHOR, DEFAULT_ANCHOR];
    if (anchor.length === 2) return anchor;
    throw section.invalid(
      `num=${total} needs ${2 * total} numbers in anchors, not ${given?.length}`,
      "anchors",
    );
  };
  return {
    classes: section.count("classes", 20),
    anchorCount: mask?.length ?? total,
    anchors: () => (mask ?? Array.from({ length: total }, (_, index) => index)).flatMap(anchorAt),
  };
}

function planHead({ section, input }: Site, head: Head): Plan {
  const { classes, anchorCount } = head;
  const needed = (classes + BOX_FIELDS) * anchorCount;
  if (input.channels !== needed) {
    const need = `(${classes} + ${BOX_FIELDS}) * ${anchorCount} = ${needed} channels`;
    const fitting = input.channels / anchorCount - BOX_FIELDS;
    const otherwise =
      Number.isInteger(fitting) && fitting > 0 ? `, or classes=${fitting} here` : "";
    const advice = `Set filters=${needed} in the convolution before it${otherwise}`;
    const problem = `classes=${classes} and ${anchorCount} anchors need ${need}, but its input has ${input.channels}`;
    throw section.invalid(`${problem}. ${advice}`, "classes");
  }
  return {
    shape: input,
    head,
    build() {
      throw section.unsupported("a later layer reads this head's output, which is not supported");
    },
  };
}

/**
 * The first cfgs of YOLOv4-csp and YOLOv4x-mish left the sigmoid to the head, which no longer has
 * one.
 */
function checkSquashed({ earlier }: Site): void {
  const previous = earlier.at(-1);
  if (!previous?.kernel || previous.section.text("activation") !== "linear") return;
  const problem =
    "a head with new_coords=1 follows, which takes values from 0 to 1. Set activation=logistic";
  previous.section.warn(problem, "activation");
}

export function yolo(site: Site): Plan {
  const { section } = site;
  const hasNewCoords = section.flag("new_coords");
  if (hasNewCoords) checkSquashed(site);
  const beta = section.number("beta_nms", USUAL_EXPONENT);
  const suppression = section.choice("nms_kind", ["default", "greedynms", "diounms"]);
  return planHead(site, {
    ...readAnchors(site, section.integers("mask")),
    anchorUnit: "pixel",
    centreScale: section.number("scale_x_y", 1),
    hasNewCoords,
    classOperator: hasNewCoords ? undefined : "Sigmoid",
    distanceExponent: { default: undefined, greedynms: USUAL_EXPONENT, diounms: beta }[suppression],
  });
}

export function region(site: Site): Plan {
  const { section } = site;
  section.refuseUnless({ coords: 4, background: 0, classfix: 0 });
  if (section.text("tree") !== undefined) {
    throw section.unsupported("a tree of classes is not supported here", "tree");
  }
  return planHead(site, {
    ...readAnchors(site),
    anchorUnit: "cell",
    centreScale: 1,
    hasNewCoords: false,
    classOperator: section.flag("softmax") ? "Softmax" : undefined,
  });
}
