// WebGPU's constants. With Dawn on a server they are not globals.

export const MAP_READ = 1;
export const COPY_SRC = 4;
export const COPY_DST = 8;
export const UNIFORM = 64;
export const STORAGE = 128;
export const QUERY_RESOLVE = 512;
export const COMPUTE_STAGE = 4;
export const MAP_MODE_READ = 1;

export function roundUp(value: number, step: number): number {
  return Math.ceil(value / step) * step;
}
