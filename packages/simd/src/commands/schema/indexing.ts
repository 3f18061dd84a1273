import { array, struct } from "../layout.ts";
import { Around, CountTrue, IndexedElements, Nest } from "./parts.ts";

export const indexing = {
  gather: struct("Gather", {
    output: "ref",
    input: "ref",
    indices: "ref",
    around: Around,
    count: "int",
    width: "int",
    index_width: "int",
    span: "int",
  }),
  /**
   * Operands: data without its indexed axis, indices, and the elements that are gathered or
   * scattered.
   */
  elements: struct("Elements", { nest: Nest, mode: IndexedElements, span: "int" }),
  /** `count` slices of this `length`, each with `depth` indices into axes of these `sizes`. */
  slices: struct("Slices", {
    data: "ref",
    slices: "ref",
    indices: "ref",
    sizes: "ref",
    count: "int",
    per_batch: "int",
    depth: "int",
    length: "int",
    width: "int",
    index_width: "int",
    scatters: "int",
    reduces: "int",
    reduction: "int",
    type: "int",
    span: "int",
  }),
  /**
   * `count` points for each image. Their coordinates and the `sizes` are innermost first. `width`
   * is 1, 2 or 4 taps.
   */
  sample: struct("Sample", {
    output: "ref",
    input: "ref",
    points: "ref",
    sizes: array("int", 3),
    rank: "int",
    images: "int",
    count: "int",
    channels: "int",
    /** Of the image, the pixel and the channel. */
    input_strides: array("int", 3),
    output_strides: array("int", 3),
    is_planar: "int",
    width: "int",
    padding: "int",
    aligns_corners: "int",
    is_in_pixels: "int",
    span: "int",
  }),
  roi_align: struct("RoiAlign", {
    output: "ref",
    input: "ref",
    regions: "ref",
    batch_indices: "ref",
    images: "int",
    height: "int",
    width: "int",
    channels: "int",
    input_stride: "int",
    output_height: "int",
    output_width: "int",
    sampling_ratio: "int",
    is_half_pixel: "int",
    is_max: "int",
    takes_whole_pixels: "int",
    span: "int",
    scale: "float",
  }),
  count_true: CountTrue,
  non_zero: struct("NonZero", {
    output: "ref",
    count: "ref",
    counted: CountTrue,
    dims: "ref",
    rank: "int",
  }),
  /** Each class of each image has `room` for so many chosen boxes. */
  suppress: struct("Suppress", {
    chosen: "ref",
    corners: "ref",
    scores: "ref",
    most_boxes: "ref",
    most_overlap: "ref",
    least_score: "ref",
    boxes: "int",
    classes: "int",
    room: "int",
    is_centred: "int",
    first_row: "int",
    tries: "int",
    /** For each tile, `state_size` candidates. */
    states: "ref",
    state_size: "int",
    goes_on: "int",
  }),
  list_boxes: struct("ListBoxes", {
    output: "ref",
    count: "ref",
    chosen: "ref",
    rows: "int",
    classes: "int",
    room: "int",
  }),
  /** `carried` holds the totals between the commands of a long axis. */
  running: struct("Running", {
    output: "ref",
    input: "ref",
    identity: "ref",
    carried: "ref",
    first_step: "int",
    end_step: "int",
    around: Around,
    type: "int",
    is_product: "int",
    is_exclusive: "int",
    is_reversed: "int",
    span: "int",
  }),
  /**
   * For each line. Operands: output, input. It reads `given` entries, and writes the first `wanted`
   * of `length`.
   */
  fourier: struct("Fourier", {
    nest: Nest,
    roots: "ref",
    window: "ref",
    length: "int",
    given: "int",
    wanted: "int",
    input_stride: "int",
    output_stride: "int",
    has_complex_input: "int",
    has_complex_output: "int",
    is_inverse: "int",
    span: "int",
  }),
  /** A node's votes are those from its entry of `vote_starts` up to the next. */
  forest: struct("Forest", {
    output: "ref",
    input: "ref",
    roots: "ref",
    branches: "ref",
    vote_starts: "ref",
    vote_targets: "ref",
    vote_weights: "ref",
    bases: "ref",
    trees: "int",
    targets: "int",
    divisor: "int",
    rows: "int",
    input_stride: "int",
    span: "int",
  }),
  /**
   * Output entry `i` of the middle axis is the weighted sum of the taps from `starts[i]` up to
   * `starts[i + 1]`.
   */
  blend: struct("Blend", {
    output: "ref",
    input: "ref",
    starts: "ref",
    indices: "ref",
    weights: "ref",
    around: Around,
    count: "int",
    span: "int",
  }),
} as const;
