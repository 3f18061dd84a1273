import { blameOperands } from "@sardonyx/core/internal";
import {
  describeType,
  type OperandOf,
  type Plan,
  type PlanRunOptions,
} from "@sardonyx/core/plugin";
import type { WebglDevice } from "../device.ts";
import type { Texture } from "../gl/texture.ts";
import { type Memory, WebglBuffer } from "../memory.ts";
import type { Draw, DrawGroup } from "./builder.ts";
import type { SegmentPlanner } from "./segment-planner.ts";
import type { Storage, View } from "./view.ts";

type Textures = Map<Storage, Texture>;

/** What the uniforms and views of a draw take. */
const DRAW_BYTES = 4096;
/** What a driver takes for even the smallest texture. */
const TEXTURE_BYTES = 32 * 1024;
const TEXEL_BYTES = 16;

/** The draws of a segment for one set of shapes. */
export class WebglPlan implements Plan<WebglBuffer> {
  readonly footprint: number;
  readonly #device: WebglDevice;
  readonly #operandOf: OperandOf;
  readonly #builder: SegmentPlanner;
  /** The last draw that needs each storage that the plan fills and does not return. */
  readonly #lastUses = new Map<Storage, Draw>();

  constructor(device: WebglDevice, builder: SegmentPlanner) {
    this.#device = device;
    this.#operandOf = builder.bindings.operandOf;
    this.#builder = builder;
    this.#findLastUses();
    const draws = builder.groups.reduce((sum, group) => sum + group.draws.length, 0);
    this.footprint = builder.tables.reduce(
      (sum, { texels }) => sum + texels * TEXEL_BYTES + TEXTURE_BYTES,
      draws * DRAW_BYTES,
    );
  }

  async run(
    inputs: readonly WebglBuffer[],
    { pause, onTime }: PlanRunOptions,
  ): Promise<WebglBuffer[]> {
    const memory = this.#device.recover();
    const { context, pool } = memory;
    for (const { texture } of inputs) texture.context.check();
    await context.programs.compile(this.#builder.shaders.values());

    const textures: Textures = new Map(
      this.#builder.inputs.map((storage, index) => [storage, inputs[index].texture]),
    );
    const bufferOf = (view: View) =>
      new WebglBuffer(view, this.#textureOf(view.storage, textures, memory), pool);
    try {
      for (const group of this.#builder.groups) {
        const paused = pause();
        if (paused) await paused;
        const start = performance.now();
        this.#runGroup(group, textures, memory);
        if (!onTime) continue;
        if (group.draws.length > 0) await context.finish();
        onTime(group.nodes, performance.now() - start);
      }
      const outputs = this.#builder.outputs.map(bufferOf);
      await this.#inspect(bufferOf);
      context.check();
      for (const { storage } of this.#builder.outputs) textures.delete(storage);
      return outputs;
    } finally {
      for (const storage of this.#builder.inputs) textures.delete(storage);
      for (const texture of textures.values()) pool.give(texture);
    }
  }

  dispose(): void {
    for (const table of this.#builder.tables) this.#device.memory.forget(table);
  }

  #findLastUses(): void {
    const { groups, inspections } = this.#builder;
    for (const draw of groups.flatMap(({ draws }) => draws)) {
      this.#lastUses.set(draw.target, draw);
      for (const { storage } of Object.values(draw.textures)) {
        if (this.#lastUses.has(storage)) this.#lastUses.set(storage, draw);
      }
    }
    for (const { storage } of [...this.#builder.outputs, ...inspections.map(({ view }) => view)]) {
      this.#lastUses.delete(storage);
    }
  }

  #textureOf(
    storage: Storage,
    textures: Textures,
    memory: Memory,
    describe = () => "a tensor",
  ): Texture {
    if (storage.words) return memory.constant(storage);
    const texture = textures.get(storage) ?? memory.pool.take(storage, describe);
    textures.set(storage, texture);
    return texture;
  }

  #runGroup({ nodes, draws }: DrawGroup, textures: Textures, memory: Memory): void {
    const node = nodes[nodes.length - 1];
    const describe = () => `its output, ${describeType(this.#operandOf(node.outputs[0]))}`;
    const textureOf = (storage: Storage) => this.#textureOf(storage, textures, memory, describe);
    try {
      for (const draw of draws) {
        memory.context.checkTurns(draw.turns ?? 0);
        const read = Object.entries(draw.textures).map(([name, { storage }]): [string, Texture] => [
          name,
          textureOf(storage),
        ]);
        const program = memory.context.programs.get(draw.shader);
        program.draw(textureOf(draw.target), draw.target.isLayered ?? false, read, draw.uniforms);
        for (const storage of [
          draw.target,
          ...Object.values(draw.textures).map((view) => view.storage),
        ]) {
          if (this.#lastUses.get(storage) !== draw || !textures.has(storage)) continue;
          memory.pool.give(textureOf(storage));
          textures.delete(storage);
        }
      }
    } catch (error) {
      throw blameOperands(error, node, this.#operandOf);
    }
  }

  async #inspect(bufferOf: (view: View) => WebglBuffer): Promise<void> {
    const { inspections } = this.#builder;
    const tensors = await Promise.all(inspections.map(({ view }) => bufferOf(view).download()));
    for (const [index, { node, inspect }] of inspections.entries()) {
      try {
        inspect(tensors[index]);
      } catch (error) {
        throw blameOperands(error, node, this.#operandOf);
      }
    }
  }
}
