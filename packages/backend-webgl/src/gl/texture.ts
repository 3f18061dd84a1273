import { SardonyxError } from "@sardonyx/core";
import { allAxes } from "@sardonyx/core/plugin";
import { TEXEL_BYTES, TEXEL_WORDS } from "../words.ts";
import type { Context } from "./context.ts";

/** The most layers of a texture. Every WebGL 2 can draw to this many targets at once. */
export const LAYERS = 4;
/** It keeps the address of every word, and the sum of two, within an int. */
const MOST_TEXELS = 2 ** 28;

export interface Demand {
  readonly texels: number;
  /** The texels are to be split evenly among all the layers, since one draw fills them all. */
  readonly isLayered?: boolean;
}

/**
 * Texels are numbered along rows, whose width is a power of two. Each layer holds the next
 * `layerTexels`.
 */
export interface Extent {
  readonly width: number;
  readonly height: number;
  readonly layers: number;
  readonly layerTexels: number;
}

/** It is about square, since GPUs shade and cache squares. */
export function extentOf(
  { texels, isLayered }: Demand,
  largestSide: number,
  describe: () => string,
): Extent {
  const side = 2 ** Math.floor(Math.log2(largestSide));
  const most = Math.min(LAYERS * side * side, MOST_TEXELS);
  if (texels > most) {
    const [needed, limit] = [texels, most].map((count) =>
      Math.ceil((count * TEXEL_BYTES) / 2 ** 20),
    );
    const problem = `${describe()} would need ${needed} MiB, and a texture on this GPU holds ${limit} MiB`;
    throw new SardonyxError("OUT_OF_MEMORY", `${problem}. Use smaller inputs, or another backend.`);
  }
  const layers = isLayered || texels > side * side ? LAYERS : 1;
  const layerTexels = Math.max(Math.ceil(texels / layers), 1);
  const width = 2 ** Math.ceil(Math.log2(layerTexels) / 2);
  return { width, height: Math.ceil(layerTexels / width), layers, layerTexels };
}

/** An RGBA32UI array texture. As integers, the bits of every type pass through it unchanged. */
export class Texture implements Extent {
  readonly context: Context;
  readonly width: number;
  readonly height: number;
  readonly layers: number;
  /** It changes as a pool lends the texture to tensors of other sizes. */
  layerTexels: number;
  readonly #handle: WebGLTexture;
  readonly #framebuffers = new Map<number | "all", WebGLFramebuffer>();

  constructor(context: Context, { width, height, layers, layerTexels }: Extent) {
    const { gl } = context;
    this.context = context;
    this.width = width;
    this.height = height;
    this.layers = layers;
    this.layerTexels = layerTexels;
    this.#handle = gl.createTexture();
    this.bind();
    gl.texStorage3D(gl.TEXTURE_2D_ARRAY, 1, gl.RGBA32UI, width, height, layers);
    gl.texParameteri(gl.TEXTURE_2D_ARRAY, gl.TEXTURE_MIN_FILTER, gl.NEAREST);
    gl.texParameteri(gl.TEXTURE_2D_ARRAY, gl.TEXTURE_MAG_FILTER, gl.NEAREST);
  }

  get capacity(): number {
    return this.width * this.height * this.layers;
  }

  bind(): void {
    const { gl } = this.context;
    gl.bindTexture(gl.TEXTURE_2D_ARRAY, this.#handle);
  }

  /** Makes one layer, or all, the target of draws and the source of reads. */
  bindTarget(layer: number | "all"): void {
    const { gl } = this.context;
    const known = this.#framebuffers.get(layer);
    const framebuffer = known ?? gl.createFramebuffer();
    gl.bindFramebuffer(gl.FRAMEBUFFER, framebuffer);
    gl.viewport(0, 0, this.width, Math.ceil(this.layerTexels / this.width));
    if (known) return;
    this.#framebuffers.set(layer, framebuffer);
    const attached = layer === "all" ? allAxes(this.layers) : [layer];
    for (const [index, each] of attached.entries()) {
      gl.framebufferTextureLayer(
        gl.FRAMEBUFFER,
        gl.COLOR_ATTACHMENT0 + index,
        this.#handle,
        0,
        each,
      );
    }
    gl.drawBuffers(attached.map((_, index) => gl.COLOR_ATTACHMENT0 + index));
  }

  write(words: Uint32Array): void {
    const { gl } = this.context;
    const [rowWords, layerWords] = [this.width * TEXEL_WORDS, this.layerTexels * TEXEL_WORDS];
    const writeRows = (layer: number, first: number, count: number, data: Uint32Array) => {
      const { TEXTURE_2D_ARRAY, RGBA_INTEGER, UNSIGNED_INT } = gl;
      gl.texSubImage3D(
        TEXTURE_2D_ARRAY,
        0,
        0,
        first,
        layer,
        this.width,
        count,
        1,
        RGBA_INTEGER,
        UNSIGNED_INT,
        data,
      );
    };
    this.bind();
    for (let layer = 0; layer * layerWords < words.length; layer++) {
      const part = words.subarray(layer * layerWords, (layer + 1) * layerWords);
      const fullRows = Math.floor(part.length / rowWords);
      if (fullRows > 0) writeRows(layer, 0, fullRows, part);
      if (part.length === fullRows * rowWords) continue;
      const lastRow = new Uint32Array(rowWords);
      lastRow.set(part.subarray(fullRows * rowWords));
      writeRows(layer, fullRows, 1, lastRow);
    }
  }

  /**
   * Reads the first texels without blocking. The texture may be used again as soon as this returns.
   */
  async read(texels: number): Promise<Uint32Array> {
    const { context, width, layerTexels } = this;
    const { gl } = context;
    const words = new Uint32Array(texels * TEXEL_WORDS);
    if (texels === 0) return words;
    const pixels = gl.createBuffer();
    gl.bindBuffer(gl.PIXEL_PACK_BUFFER, pixels);
    gl.bufferData(gl.PIXEL_PACK_BUFFER, (texels + width) * TEXEL_BYTES, gl.STREAM_READ);
    // Each layer overwrites the spare end of the last row of the one before.
    for (let first = 0; first < texels; first += layerTexels) {
      this.bindTarget(first / layerTexels);
      const rows = Math.ceil(Math.min(texels - first, layerTexels) / width);
      gl.readPixels(0, 0, width, rows, gl.RGBA_INTEGER, gl.UNSIGNED_INT, first * TEXEL_BYTES);
    }
    try {
      await context.finish();
      gl.bindBuffer(gl.PIXEL_PACK_BUFFER, pixels);
      gl.getBufferSubData(gl.PIXEL_PACK_BUFFER, 0, words);
      // A context that is lost reads as zeros.
      context.check();
      return words;
    } finally {
      gl.deleteBuffer(pixels);
    }
  }

  delete(): void {
    const { gl } = this.context;
    for (const framebuffer of this.#framebuffers.values()) gl.deleteFramebuffer(framebuffer);
    gl.deleteTexture(this.#handle);
  }
}
