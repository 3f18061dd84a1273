import { type Graph, type HostValue, Tensor, type ValueInfo } from "@sardonyx/core";
import { type Dims, isDataType, quote } from "@sardonyx/core/plugin";
import { uniformFloat32 } from "pure-rand/distribution/uniformFloat32";
import { xoroshiro128plus } from "pure-rand/generator/xoroshiro128plus";
import { type DeclaredDims, likelySize, randomInput, UNNAMED } from "../../guesses.ts";
import { type Arguments, type Flags, parseWholeNumber, UsageError } from "../arguments.ts";
import { listNames } from "../format.ts";
import { givenType, innerType } from "./convert.ts";

export const RANDOM_FLAGS: Flags = {
  dim: { value: "NAME=N", help: "Random inputs: the size of a symbolic dim; repeatable" },
  shape: { value: "INPUT=A,B,..", help: "Random inputs: all the dims of one input; repeatable" },
  seed: { value: "N", help: "Random inputs: the seed (default 0)" },
};

export interface RandomOptions {
  readonly sizes: ReadonlyMap<string, number>;
  readonly shapes: ReadonlyMap<string, Dims>;
  readonly seed: number;
}

export function readRandomOptions(args: Arguments): RandomOptions {
  const parseDims = (text: string) =>
    (text ? text.split(/[,x]/) : []).map((size) => parseWholeNumber(size, "shape", 0));
  return {
    sizes: new Map(
      args.pairs("dim").map(([name, size]) => [name, parseWholeNumber(size, "dim", 0)]),
    ),
    shapes: new Map(args.pairs("shape").map(([name, dims]) => [name, parseDims(dims)])),
    seed: args.wholeNumber("seed", 0) ?? 0,
  };
}

/** Makes seeded random inputs, whose symbolic dims agree with the flags and with one another. */
export class RandomInputs {
  readonly #model: Graph;
  readonly #sizes: Map<string, number>;
  readonly #shapes: ReadonlyMap<string, Dims>;
  readonly #random: () => number;

  constructor(model: Graph, { sizes, shapes, seed }: RandomOptions) {
    const symbols = new Set(
      model.inputs.flatMap(({ dims = [] }) => dims.filter((size) => typeof size === "string")),
    );
    const unknown = [...sizes.keys()].find((name) => !symbols.has(name));
    if (unknown) {
      throw new UsageError(
        `--dim: there is no dim ${quote(unknown)}. The inputs have ${listNames(symbols)}.`,
      );
    }
    this.#model = model;
    this.#sizes = new Map(sizes);
    this.#shapes = shapes;
    const generator = xoroshiro128plus(seed);
    // The first numbers from a small seed are far from uniform.
    generator.jump();
    this.#random = () => uniformFloat32(generator);
    for (const input of model.inputs) this.#learnSizes(input, shapes.get(input.name));
  }

  /**
   * From now on, symbolic dims that the input shares with others take their sizes from this value.
   */
  follow(input: ValueInfo, value: HostValue): void {
    if (value instanceof Tensor) this.#learnSizes(input, value.dims);
  }

  make(input: ValueInfo): HostValue {
    const type = givenType(input);
    const elementType = type.startsWith("sequence") ? innerType(type) : type;
    if (!isDataType(elementType)) {
      throw new UsageError(`Input ${quote(input.name)} is a ${type}. Give it as JSON.`);
    }
    const sized = { name: input.name, type: elementType, dims: this.#dimsOf(input) };
    const tensor = randomInput(this.#model, sized, this.#random);
    return elementType === type ? tensor : [tensor];
  }

  #learnSizes({ dims: declared = [] }: ValueInfo, dims: Dims | undefined): void {
    if (dims?.length !== declared.length) return;
    for (const [axis, name] of declared.entries()) {
      if (typeof name === "string" && name !== UNNAMED && !this.#sizes.has(name)) {
        this.#sizes.set(name, dims[axis]);
      }
    }
  }

  #dimsOf(input: ValueInfo): Dims {
    const resolve = (size: number | string, axis: number, declared: DeclaredDims) =>
      typeof size === "number" ? size : (this.#sizes.get(size) ?? likelySize(declared, axis));
    const dims = this.#shapes.get(input.name) ?? input.dims?.map(resolve);
    if (!dims) {
      throw new UsageError(
        `Input ${quote(input.name)} has no declared dims. Give them with --shape.`,
      );
    }
    this.#learnSizes(input, dims);
    return dims;
  }
}
