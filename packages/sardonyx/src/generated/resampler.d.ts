/** What c/resampler/resampler.c exports. Arrays are addresses in the memory. */
export interface Loops {
  flatten(
    band: number,
    stride: number,
    hasAlpha: number,
    offsets: number,
    count: number,
    background: number,
    columns: number,
  ): void;
  mix_columns(columns: number, runs: number, count: number, weights: number, rows: number, plane: number): void;
  mix_rows(ring: number, ringRows: number, length: number, first: number, count: number, weights: number, row: number): void;
  to_grey(row: number, plane: number): void;
  normalise(levels: number, count: number, range: number, mean: number, std: number, values: number, step: number): void;
  to_uint8(values: number, count: number): void;
  to_float16(values: number, count: number): void;
}

/** The loops as wasm with SIMD, in base64. */
export const binary: string;

/** The loops as JavaScript. */
export function instantiate(imports: { env: { memory: { readonly buffer: ArrayBuffer } } }): Loops;
