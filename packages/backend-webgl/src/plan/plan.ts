import { SardonyxError } from "@sardonyx/core";
import {
  blameNode,
  denseView,
  describeType,
  type Node,
  type Operand,
  type OperandOf,
  type Plan,
  type PlanRunOptions,
  type Segment,
  sizeOf,
  type Value,
} from "@sardonyx/core/plugin";
import type { WebglDevice } from "../device.ts";
import type { Texture } from "../gl/texture.ts";
import { type Memory, WebglBuffer } from "../memory.ts";
import { dense, denseCopy } from "../shaders/copy.ts";
import { texelsOf } from "../words.ts";
import { type Draw, PlanBuilder, type Step } from "./builder.ts";
import { emitGroup, type Group } from "./groups.ts";
import type { Storage, View } from "./view.ts";
import type { Weights } from "./weights.ts";

type Textures = Map<Storage, Texture>;

/** Shaders count in ints. A broadcast view may pass this without filling a texture. */
const MOST_ELEMENTS = 2 ** 30;

function checkCountable(operand: Operand): void {
  if (sizeOf(operand.dims) <= MOST_ELEMENTS) return;
  const problem = `its output, ${describeType(operand)}, has more than the 2^30 elements that webgl can count`;
  throw new SardonyxError("OUT_OF_MEMORY", `${problem}. Use smaller inputs, or another backend.`);
}

/** The draws of a segment for one set of shapes. */
export class WebglPlan implements Plan<WebglBuffer> {
  readonly #device: WebglDevice;
  readonly #segment: Segment;
  readonly #operandOf: OperandOf;
  readonly #builder: PlanBuilder;
  readonly #inputs: readonly Storage[];
  readonly #outputs: View[] = [];
  /** The last draw that needs each storage that the plan fills and does not return. */
  readonly #lastUses = new Map<Storage, Draw>();

  constructor(device: WebglDevice, weights: Weights, segment: Segment, groups: readonly Group[], operandOf: OperandOf) {
    this.#device = device;
    this.#segment = segment;
    this.#operandOf = operandOf;
    this.#builder = new PlanBuilder(weights);
    const views = new Map<Value, View>();
    const blank = (value: Value): View => {
      const { type, dims } = operandOf(value);
      return { ...denseView(dims), type, storage: { texels: texelsOf(type, sizeOf(dims)) } };
    };
    const viewOf = (value: Value) => (value.constant ? weights.viewOf(value.constant) : (views.get(value) as View));

    for (const input of segment.inputs) views.set(input, blank(input));
    this.#inputs = segment.inputs.map((input) => viewOf(input).storage);
    for (const group of groups) {
      const { outputs } = group.nodes[group.nodes.length - 1];
      this.#builder.beginStep(group.nodes);
      try {
        for (const output of outputs) checkCountable(operandOf(output));
        const isEmpty = outputs.every((output) => sizeOf(operandOf(output).dims) === 0);
        const results = isEmpty ? outputs.map(blank) : emitGroup(this.#builder, group, { operandOf, viewOf });
        for (const [index, result] of results.entries()) {
          views.set(outputs[index], result);
          const position = segment.outputs.indexOf(outputs[index]);
          if (position >= 0) this.#outputs[position] = this.#asOutput(result);
        }
      } catch (error) {
        throw this.#blame(error, group.nodes[0]);
      }
    }
    this.#findLastUses();
  }

  async run(inputs: readonly WebglBuffer[], { pause, onTime }: PlanRunOptions): Promise<WebglBuffer[]> {
    const memory = this.#device.recover();
    const { context, pool } = memory;
    for (const { texture } of inputs) texture.context.check();
    await context.programs.compile(this.#builder.shaders.values());

    const textures: Textures = new Map(this.#inputs.map((storage, index) => [storage, inputs[index].texture]));
    const bufferOf = (view: View) => new WebglBuffer(view, this.#textureOf(view.storage, textures, memory), pool);
    try {
      for (const step of this.#builder.steps) {
        const paused = pause();
        if (paused) await paused;
        const start = performance.now();
        this.#runStep(step, textures, memory);
        if (!onTime) continue;
        if (step.draws.length > 0) await context.finish();
        onTime(step.nodes, performance.now() - start);
      }
      const outputs = this.#outputs.map(bufferOf);
      for (const [index, output] of outputs.entries()) if (this.#segment.outputs[index].isOutput) output.prefetch();
      await this.#inspect(bufferOf);
      context.check();
      for (const { storage } of this.#outputs) textures.delete(storage);
      return outputs;
    } finally {
      for (const storage of this.#inputs) textures.delete(storage);
      for (const texture of textures.values()) pool.give(texture);
    }
  }

  dispose(): void {
    for (const table of this.#builder.tables) this.#device.memory.forget(table);
  }

  /** Each output needs a texture of its own, in which it lies row-major. */
  #asOutput(view: View): View {
    const laid = dense(this.#builder, view);
    const { storage } = laid;
    const isTaken =
      storage.words || this.#inputs.includes(storage) || this.#outputs.some((other) => other.storage === storage);
    return isTaken ? denseCopy(this.#builder, laid) : laid;
  }

  #findLastUses(): void {
    const { steps, inspections } = this.#builder;
    for (const draw of steps.flatMap(({ draws }) => draws)) {
      this.#lastUses.set(draw.target, draw);
      for (const { storage } of Object.values(draw.textures))
        if (this.#lastUses.has(storage)) this.#lastUses.set(storage, draw);
    }
    for (const { storage } of [...this.#outputs, ...inspections.map(({ view }) => view)])
      this.#lastUses.delete(storage);
  }

  #textureOf(storage: Storage, textures: Textures, memory: Memory, describe = () => "a tensor"): Texture {
    if (storage.words) return memory.constant(storage);
    const texture = textures.get(storage) ?? memory.pool.take(storage, describe);
    textures.set(storage, texture);
    return texture;
  }

  #runStep({ nodes, draws }: Step, textures: Textures, memory: Memory): void {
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
        for (const storage of [draw.target, ...Object.values(draw.textures).map((view) => view.storage)]) {
          if (this.#lastUses.get(storage) !== draw || !textures.has(storage)) continue;
          memory.pool.give(textureOf(storage));
          textures.delete(storage);
        }
      }
    } catch (error) {
      throw this.#blame(error, node);
    }
  }

  async #inspect(bufferOf: (view: View) => WebglBuffer): Promise<void> {
    const { inspections } = this.#builder;
    const tensors = await Promise.all(inspections.map(({ view }) => bufferOf(view).download()));
    for (const [index, { node, inspect }] of inspections.entries()) {
      try {
        inspect(tensors[index]);
      } catch (error) {
        throw this.#blame(error, node);
      }
    }
  }

  #blame(error: unknown, node: Node): unknown {
    const inputs = node.inputs.map((input) => input && this.#operandOf(input));
    return blameNode(error, node, inputs);
  }
}
