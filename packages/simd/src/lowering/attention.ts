import { Attend, AttentionLayout, broadcast, restride, tryReshape } from "@sardonyx/core/internal";
import { allAxes, type Dims, numbersOf, sizeOf, type Value } from "@sardonyx/core/plugin";
import { LIMITS } from "../commands/constants.ts";
import type { Host } from "../host.ts";
import { dense, withRows } from "../plan/copy.ts";
import { forEachPart, mergedNest, type Nest } from "../plan/nest.ts";
import type { SegmentPlanner } from "../plan/segment-planner.ts";
import type { Block, View } from "../plan/view.ts";
import { ELEMENT_COST, evenPart, roundUp, type Work } from "../plan/work.ts";
import { FLOAT32, type Lowering, lowering } from "./define.ts";
import { allocateRows } from "./matmul.ts";
import { panelOf } from "./pack.ts";
import { ROW_QUANTUM } from "./product.ts";
import { compute, typeCode } from "./steps.ts";

/** Among the operands of the kernels: keys, values and lasts. */
const SHARED_BY_GROUP = [2, 3, 6];
const FARTHEST_REACH = 2 ** 30;
/** The rows that a micro-kernel may touch beyond a block, and a block of the decoding kernel. */
const SPARE_ROWS = 16;

interface Sizes {
  readonly queries: number;
  readonly keys: number;
  readonly depth: number;
  readonly columns: number;
}

function costPerQuery({ keys, depth, columns }: Sizes): number {
  return 2 * keys * (depth + columns + 2 * ELEMENT_COST);
}

/** A tile takes as many heads that share their keys as fit, unless that leaves threads idle. */
function decodingWork(
  { lanes, threads }: Host,
  sizes: Sizes,
  nest: Nest,
  heads: number,
): Work & { span: number } {
  const inner = nest.dims.length - 1;
  const group = SHARED_BY_GROUP.every((operand) => nest.strides[operand][inner] === 0)
    ? (nest.dims[inner] as number)
    : 1;
  let span = Math.max(
    Math.min(
      group,
      Math.floor(LIMITS.MOST_DECODED_ROWS / sizes.queries),
      Math.floor(heads / threads),
    ),
    1,
  );
  while (group % span > 0) span--;
  const rows = span * sizes.queries;
  const widths = roundUp(sizes.depth, lanes) + roundUp(sizes.columns, lanes);
  const scratch =
    4 * (SPARE_ROWS * widths + rows * (widths + roundUp(sizes.keys, lanes) + 2 * SPARE_ROWS));
  // A few rows are bound by memory, and take as long as several.
  return {
    span,
    tiles: heads / span,
    cost: (heads / span) * Math.max(rows, ROW_QUANTUM) * costPerQuery(sizes),
    scratch,
  };
}

function promptWork(host: Host, sizes: Sizes, heads: number): Work & { span: number } {
  const panel = panelOf(host);
  const span = evenPart(
    sizes.queries,
    Math.min(LIMITS.MOST_QUERY_PANELS * panel, (sizes.queries * heads) / host.threads),
    panel,
  );
  const widths = roundUp(sizes.depth, host.lanes) + roundUp(sizes.columns, host.lanes);
  const scratch =
    4 * ((LIMITS.KEY_BLOCK + SPARE_ROWS) * (widths + 2 * panel) + span * (widths + SPARE_ROWS));
  return {
    span,
    tiles: heads * Math.ceil(sizes.queries / span),
    cost: heads * sizes.queries * costPerQuery(sizes),
    scratch,
  };
}

/**
 * A mask as floats with consecutive keys. It is spread over the keys only, so it takes no more room
 * than it must.
 */
function maskOf(
  plan: SegmentPlanner,
  layout: AttentionLayout<Block>,
  mask: Value | undefined,
): View | undefined {
  if (!mask) return undefined;
  const given = plan.viewOf(mask);
  const floats = plan.remember(given, `mask of ${layout.keys}`, () => {
    const dims = given.dims
      .slice(0, -1)
      .map((size, axis) => (given.strides[axis] === 0 ? 1 : size));
    const distinct =
      given.dims.length > 0
        ? restride(given, { ...given, dims: [...dims, given.dims[dims.length]] })
        : given;
    const rows = broadcast(distinct, [...dims, layout.keys]);
    return rows.type === "float32"
      ? withRows(plan, rows)
      : compute(plan, rows, [], "float32", allAxes(rows.dims.length));
  });
  return layout.byQueryHead(floats, layout.queries, layout.keys);
}

/** A vector along the batch, or along the heads, as an operand of each query head. */
function perHead(
  plan: SegmentPlanner,
  layout: AttentionLayout<Block>,
  vector: Value | undefined,
  ones: Dims,
): View | undefined {
  const view = vector && dense(plan, plan.viewOf(vector));
  return view && layout.byQueryHead(tryReshape(view, [sizeOf(view.dims), ...ones]) as View, 1, 1);
}

export const attention: Lowering = lowering(Attend, {
  types: FLOAT32,
  limitation: ({ inputs: [, k, v] }) =>
    ![k, v].every(({ type }) => type === "float32" || type === "float16") &&
    "it only for float32 and float16 keys and values",
  lower(plan, node) {
    const [q, , , visible, bias, lasts, start, sinks] = node.inputs;
    const layout = new AttentionLayout(plan.bindings, node);
    const { leading, queries, keys } = layout;
    const [depth, columns] = [layout.k, layout.v].map(({ dims }) => dims[dims.length - 1]);
    const operands = [
      layout.byQueryHead(allocateRows(plan, node.outputs[0]), queries, columns),
      layout.byQueryHead(withRows(plan, plan.viewOf(q)), queries, depth),
      layout.byKeyHead(withRows(plan, layout.k)),
      layout.byKeyHead(withRows(plan, layout.v)),
      maskOf(plan, layout, visible),
      maskOf(plan, layout, bias),
      perHead(plan, layout, lasts, [1, 1, 1]),
      perHead(plan, layout, sinks, [1, 1]),
    ];
    const rowStride = (operand: number) => operands[operand]?.strides[leading.length] ?? 0;
    const {
      scale = 1 / Math.sqrt(depth),
      softcap,
      fill,
      before,
      after,
      pads_queries,
      clears,
    } = node.attributes;
    const sizes = { queries, keys, depth, columns };
    const isDecoding = queries <= plan.host.lanes;

    forEachPart(mergedNest(leading, operands, allAxes(leading.length)), (nest, heads) => {
      const work = isDecoding
        ? decodingWork(plan.host, sizes, nest, heads)
        : promptWork(plan.host, sizes, heads);
      const fields = {
        nest,
        queries,
        keys,
        depth,
        columns,
        output_stride: rowStride(0),
        query_stride: rowStride(1),
        key_stride: rowStride(2),
        value_stride: rowStride(3),
        visible_stride: rowStride(4),
        bias_stride: rowStride(5),
        key_type: typeCode(layout.k.type),
        value_type: typeCode(layout.v.type),
        scale,
        softcap,
        fill,
        start: start ? numbersOf(plan.parameter(start))[0] : 0,
        before: Math.min(before, FARTHEST_REACH),
        after: Math.min(after, FARTHEST_REACH),
        pads_queries,
        // A sum over no keys is zero.
        clears_blind: clears !== "none" || keys === 0,
        clears_nan: clears === "all",
        span: work.span,
      };
      if (isDecoding) plan.emit("decode_attention", { attention: fields }, work);
      else plan.emit("attention", fields, work);
    });
  },
});
