import { FLOAT, GridSample } from "@sardonyx/core/internal";
import { kernel } from "../kernel.ts";
import { map } from "../shaders/map.ts";
import { repeat } from "../wgsl/types.ts";
import { planeStarts } from "./pool.ts";

const WIDTHS = { nearest: 1, linear: 2, cubic: 4 };

const WEIGHTS = {
  nearest: "1.0",
  linear: "1.0 - d",
  cubic:
    "select(-0.75 * (d - 1.0) * (d - 2.0) * (d - 2.0), (1.25 * d - 2.25) * d * d + 1.0, d <= 1.0)",
};

/** Where an index reads an axis. What is still outside it then counts as zero. */
const PADDINGS = {
  zeros: "return index;",
  border: "return clamp(index, 0, size - 1);",
  reflection: /* wgsl */ `let period = periodOf(size);
  let phase = select(abs(index) % period, period - 1 - (abs(index) - 1) % period, index < 0);
  return select(period - REPEATED - phase, phase, phase < size);`,
};

/**
 * Which pixel is nearest to a point halfway between two depends on the rounding, so each step is
 * rounded as cpu does. The result is brought near enough for an i32 to hold it. The mirrors stand
 * at the centres of the outer pixels, or at their edges.
 */
function declareCoordinates(alignsCorners: boolean, reflects: boolean): string {
  const pixels = alignsCorners
    ? "settled(position + 1.0) * 0.5 * f32(size - 1)"
    : "settled(settled(settled(position + 1.0) * f32(size)) - 1.0) * 0.5";
  const near = reflects
    ? "truncatedRemainder_f32(clamp(pixels, -0x1p40, 0x1p40), f32(periodOf(size)))"
    : "clamp(pixels, -8.0, f32(size) + 8.0)";
  return /* wgsl */ `
const REPEATED = ${Number(!alignsCorners)};
fn periodOf(size: i32) -> i32 { return max(2 * (size - 1 + REPEATED), 1); }
fn toPixels(position: f32, size: i32) -> f32 {
  let pixels = settled(${pixels});
  return unlessNan(pixels, ${near});
}`;
}

export const gridSample = kernel(GridSample, {
  types: FLOAT,
  emit(plan, [x, grid], { attributes: { mode, padding_mode, align_corners }, shapes: [dims] }) {
    const rank = dims.length - 2;
    const width = WIDTHS[mode];
    const code = /* wgsl */ `${declareCoordinates(align_corners, padding_mode === "reflection")}
fn padded(index: i32, size: i32) -> i32 { ${PADDINGS[padding_mode]} }
fn weightAt(d: f32) -> f32 { return ${WEIGHTS[mode]}; }`;
    // The grid lists the innermost axis first.
    const locate = (axis: number) => /* wgsl */ `
let point${axis} = toPixels(grid_at(gridRow + ${rank - 1 - axis} * u.gridStride), u.size${axis});
if (isNan_f32(point${axis})) { return 0.0; }
let first${axis} =
  i32(${width === 1 ? `round(point${axis})` : `floor(point${axis}) + ${1 - width / 2}`});`;
    const loop = (axis: number) => /* wgsl */ `
for (var tap${axis} = first${axis}; tap${axis} < first${axis} + ${width}; tap${axis}++) {
  let index${axis} = padded(tap${axis}, u.size${axis});
  if (index${axis} < 0 || index${axis} >= u.size${axis}) { continue; }
  let weight${axis} = weightAt(abs(f32(tap${axis}) - point${axis}));`;
    const body = /* wgsl */ `${repeat(rank, locate)}
var sum = 0.0;${repeat(rank, loop)}
  let sampled = x_at(plane ${repeat(rank, (axis) => `+ index${axis} * u.stride${axis}`)});
  sum += sampled ${repeat(rank, (axis) => `* weight${axis}`)};
${"}".repeat(rank)}
return sum;`;
    const axes = x.dims.slice(2).flatMap((size, axis) => [
      [`size${axis}`, size],
      [`stride${axis}`, x.strides[2 + axis]],
    ]);
    const result = map(plan, dims, {
      type: "float32",
      operands: {
        plane: planeStarts(x, dims),
        gridRow: { dims, strides: grid.strides.toSpliced(1, 0, 0), offset: grid.offset },
      },
      reads: { x, grid },
      uniforms: { gridStride: grid.strides[rank + 1], ...Object.fromEntries(axes) },
      turns: width ** rank,
      code,
      body,
    });
    return [result];
  },
});
