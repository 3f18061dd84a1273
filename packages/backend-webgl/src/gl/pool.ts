import { checkRoom } from "@sardonyx/core/plugin";
import { TEXEL_BYTES } from "../words.ts";
import type { Context } from "./context.ts";
import { type Demand, type Extent, extentOf, Texture } from "./texture.ts";

/** A texture is lent to a tensor that fills at least this share of it. */
const LEAST_FILLED = 1 / 4;
/**
 * How many times the most that was ever in use may lie idle. One run goes through textures of many
 * sizes.
 */
const IDLE_SHARE = 4;

/**
 * Lends textures, so that a run of known shapes creates none, and shapes that keep changing do not
 * pile them up.
 */
export class TexturePool {
  readonly #context: Context;
  readonly #limit: number;
  /** With the bytes that each was asked for. */
  readonly #lent = new Map<Texture, number>();
  /** The one that has been idle longest comes first. */
  readonly #idle = new Set<Texture>();
  #lentBytes = 0;
  #peakBytes = 0;

  constructor(context: Context, limit: number) {
    this.#context = context;
    this.#limit = limit;
  }

  take(demand: Demand, describe: () => string): Texture {
    const bytes = demand.texels * TEXEL_BYTES;
    checkRoom(
      this.#lentBytes + bytes,
      this.#limit,
      () => `${describe()}, with the other tensors in use,`,
    );
    const extent = extentOf(demand, this.#context.largestSide, describe);
    this.#lentBytes += bytes;
    this.#peakBytes = Math.max(this.#peakBytes, this.#lentBytes);
    const texture = this.#findIdle(extent) ?? this.#create(extent);
    texture.layerTexels = extent.layerTexels;
    this.#idle.delete(texture);
    this.#lent.set(texture, bytes);
    return texture;
  }

  give(texture: Texture): void {
    this.#lentBytes -= this.#lent.get(texture) ?? 0;
    if (this.#lent.delete(texture)) this.#idle.add(texture);
  }

  release(): void {
    for (const texture of [...this.#lent.keys(), ...this.#idle]) texture.delete();
    this.#lent.clear();
    this.#idle.clear();
  }

  #findIdle({ layers, layerTexels }: Extent): Texture | undefined {
    const needed = layers * layerTexels;
    let best: Texture | undefined;
    for (const texture of this.#idle) {
      const fits =
        texture.layers === layers &&
        needed <= texture.capacity &&
        needed >= texture.capacity * LEAST_FILLED;
      if (fits && !(best && best.capacity <= texture.capacity)) best = texture;
    }
    return best;
  }

  #create(extent: Extent): Texture {
    let room = Math.min(IDLE_SHARE * this.#peakBytes, this.#limit - this.#lentBytes);
    for (const texture of [...this.#idle].reverse()) {
      room -= texture.capacity * TEXEL_BYTES;
      if (room >= 0) continue;
      this.#idle.delete(texture);
      texture.delete();
    }
    return new Texture(this.#context, extent);
  }
}
