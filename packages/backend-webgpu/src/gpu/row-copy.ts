// The copy that gives a cache another capacity. It must start without a wait, so one shader does it
// for every type.

import { DATA_TYPES, type DeviceBuffer, sizeOf } from "@sardonyx/core/plugin";
import type { Shader } from "./pipelines.ts";

const THREADS = 256;
const GRID_WIDTH = 1024;

/**
 * An invocation makes one word of the result, from fields of `bits` bits. Lengths are counted in
 * fields.
 */
export const ROW_COPY: Shader = {
  key: "row copy",
  bindings: ["uniform", "read-only-storage", "storage"],
  source: () => /* wgsl */ `
struct Uniforms {
  words: u32, bits: u32, rows: u32, kept: u32, sourceLength: u32, resultLength: u32
}
@group(0) @binding(0) var<uniform> u: Uniforms;
@group(0) @binding(1) var<storage> source: array<u32>;
@group(0) @binding(2) var<storage, read_write> result: array<u32>;

@compute @workgroup_size(${THREADS}) fn main(@builtin(global_invocation_id) id: vec3u) {
  let index = id.x + id.y * ${THREADS * GRID_WIDTH};
  if (index >= u.words) { return; }
  let fields = 32u / u.bits;
  var word = 0u;
  for (var field = 0u; field < fields; field++) {
    let row = (index * fields + field) / u.resultLength;
    let column = (index * fields + field) % u.resultLength;
    if (row >= u.rows || column >= u.kept) { continue; }
    let at = row * u.sourceLength + column;
    word |= extractBits(source[at / fields], at % fields * u.bits, u.bits) << (field * u.bits);
  }
  result[index] = word;
}`,
};

/**
 * For a result with `size` entries of an axis, of which the first `kept` are the source's and the
 * rest are zeros.
 */
export function planRowCopy(
  { type, dims }: DeviceBuffer,
  axis: number,
  kept: number,
  size: number,
) {
  const entryBits = sizeOf(dims, axis + 1) * DATA_TYPES[type].bits;
  const bits = entryBits % 32 === 0 ? 32 : DATA_TYPES[type].bits;
  const rows = sizeOf(dims, 0, axis);
  const words = Math.ceil((rows * size * entryBits) / 32);
  const lengths = [kept, dims[axis], size].map((entries) => (entries * entryBits) / bits);
  const groups = Math.ceil(words / THREADS);
  return {
    uniforms: Uint32Array.of(words, bits, rows, ...lengths),
    grid: [Math.min(groups, GRID_WIDTH), Math.ceil(groups / GRID_WIDTH)],
  };
}
