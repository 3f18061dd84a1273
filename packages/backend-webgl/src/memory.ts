import type { DataType, Tensor } from "@sardonyx/core";
import { type DeviceBuffer, type Dims, describeType, sizeOf } from "@sardonyx/core/plugin";
import type { Context } from "./gl/context.ts";
import { TexturePool } from "./gl/pool.ts";
import { extentOf, Texture } from "./gl/texture.ts";
import type { Storage } from "./plan/view.ts";
import { fromWords, texelsOf, wordsOf } from "./words.ts";

/** A tensor that lies row-major in a pooled texture. */
export class WebglBuffer implements DeviceBuffer {
  readonly type: DataType;
  readonly dims: Dims;
  readonly texture: Texture;
  readonly #pool: TexturePool;
  #reading: Promise<Uint32Array> | undefined;

  constructor({ type, dims }: DeviceBuffer, texture: Texture, pool: TexturePool) {
    this.type = type;
    this.dims = dims;
    this.texture = texture;
    this.#pool = pool;
  }

  /** Starts the download early, so that several buffers share one wait for the GPU. */
  prefetch(): Promise<Uint32Array> {
    this.#reading ??= this.texture.read(texelsOf(this.type, sizeOf(this.dims)));
    // A buffer that is never downloaded has nobody to tell of a failure.
    this.#reading.catch(() => {});
    return this.#reading;
  }

  async download(): Promise<Tensor> {
    const reading = this.prefetch();
    this.#reading = undefined;
    return fromWords(this.type, await reading, this.dims);
  }

  dispose(): void {
    this.#pool.give(this.texture);
  }
}

/** The textures of one session in one context. */
export class Memory {
  readonly context: Context;
  readonly pool: TexturePool;
  readonly #constants = new Map<Storage, Texture>();

  constructor(context: Context, limit: number) {
    this.context = context;
    this.pool = new TexturePool(context, limit);
  }

  upload(tensor: Tensor): WebglBuffer {
    const texels = texelsOf(tensor.type, tensor.size);
    const texture = this.pool.take({ texels }, () => `A copy of ${describeType(tensor)}`);
    texture.write(wordsOf(tensor));
    return new WebglBuffer(tensor, texture, this.pool);
  }

  /** The texture of a storage that has `words`. They are uploaded once. */
  constant(storage: Storage): Texture {
    let texture = this.#constants.get(storage);
    if (!texture) {
      const extent = extentOf(storage, this.context.largestSide, () => "a constant");
      texture = new Texture(this.context, extent);
      this.#constants.set(storage, texture);
      texture.write(storage.words?.() as Uint32Array);
    }
    return texture;
  }

  forget(storage: Storage): void {
    this.#constants.get(storage)?.delete();
    this.#constants.delete(storage);
  }

  release(): void {
    for (const storage of this.#constants.keys()) this.forget(storage);
    this.pool.release();
  }
}
