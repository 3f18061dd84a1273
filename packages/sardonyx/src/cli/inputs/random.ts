import { type DataType, type Graph, type HostValue, Tensor, type ValueInfo } from "@sardonyx/core";
import { cast, type Dims, generate, isDataType, isFloat, quote } from "@sardonyx/core/plugin";
import { uniformFloat32 } from "pure-rand/distribution/uniformFloat32";
import { xoroshiro128plus } from "pure-rand/generator/xoroshiro128plus";
import { type Arguments, type Flags, parseWholeNumber, UsageError } from "../arguments.ts";
import { listNames } from "../format.ts";
import { givenType, innerType } from "./convert.ts";
import { layoutOf } from "./from-picture.ts";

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
    sizes: new Map(args.pairs("dim").map(([name, size]) => [name, parseWholeNumber(size, "dim", 0)])),
    shapes: new Map(args.pairs("shape").map(([name, dims]) => [name, parseDims(dims)])),
    seed: args.wholeNumber("seed", 0) ?? 0,
  };
}

const UNNAMED = "?";
/** A multiple of 32, which networks that halve a picture five times need. */
const PICTURE_SIDE = 224;
const SEQUENCE_LENGTH = 16;

function defaultSize(name: string, axis: number, dims: readonly (number | string)[]): number {
  if (/^past\w*$/i.test(name)) return 0;
  if (axis === 0 || /batch/i.test(name)) return 1;
  if (dims.length === 4 && layoutOf(dims)) return PICTURE_SIDE;
  return name === UNNAMED ? 1 : SEQUENCE_LENGTH;
}

/** How many rows the smallest table has in which a Gather looks the input up, as token ids are. */
function countRows({ nodes, constants }: Graph, name: string): number | undefined {
  const counts = nodes
    .filter(({ operator, inputs }) => operator === "Gather" && inputs[1] === name)
    .flatMap(({ inputs, attributes }) => constants.get(inputs[0])?.dims.at(Number(attributes?.axis ?? 0)) ?? []);
  return counts.length > 0 ? Math.min(...counts) : undefined;
}

/** Makes inputs that are random where a model allows it: masks hide nothing, and indices stay in range. */
export class RandomInputs {
  readonly #model: Graph;
  readonly #sizes: Map<string, number>;
  readonly #shapes: ReadonlyMap<string, Dims>;
  readonly #random: () => number;

  constructor(model: Graph, { sizes, shapes, seed }: RandomOptions) {
    const symbols = new Set(model.inputs.flatMap(({ dims = [] }) => dims.filter((size) => typeof size === "string")));
    const unknown = [...sizes.keys()].find((name) => !symbols.has(name));
    if (unknown)
      throw new UsageError(`--dim: there is no dim ${quote(unknown)}. The inputs have ${listNames(symbols)}.`);
    this.#model = model;
    this.#sizes = new Map(sizes);
    this.#shapes = shapes;
    const generator = xoroshiro128plus(seed);
    // The first numbers from a small seed are far from uniform.
    generator.jump();
    this.#random = () => uniformFloat32(generator);
    for (const input of model.inputs) this.#learnSizes(input, shapes.get(input.name));
  }

  /** From now on, symbolic dims that the input shares with others take their sizes from this value. */
  follow(input: ValueInfo, value: HostValue): void {
    if (value instanceof Tensor) this.#learnSizes(input, value.dims);
  }

  make(input: ValueInfo): HostValue {
    const type = givenType(input);
    const elementType = type.startsWith("sequence") ? innerType(type) : type;
    if (!isDataType(elementType)) throw new UsageError(`Input ${quote(input.name)} is a ${type}. Give it as JSON.`);
    const tensor = this.#makeTensor(input.name, elementType, this.#dimsOf(input));
    return elementType === type ? tensor : [tensor];
  }

  #learnSizes({ dims: declared = [] }: ValueInfo, dims: Dims | undefined): void {
    if (dims?.length !== declared.length) return;
    for (const [axis, name] of declared.entries()) {
      if (typeof name === "string" && name !== UNNAMED && !this.#sizes.has(name)) this.#sizes.set(name, dims[axis]);
    }
  }

  #dimsOf(input: ValueInfo): Dims {
    const resolve = (size: number | string, axis: number, declared: readonly (number | string)[]) =>
      typeof size === "number" ? size : (this.#sizes.get(size) ?? defaultSize(size, axis, declared));
    const dims = this.#shapes.get(input.name) ?? input.dims?.map(resolve);
    if (!dims) throw new UsageError(`Input ${quote(input.name)} has no declared dims. Give them with --shape.`);
    this.#learnSizes(input, dims);
    return dims;
  }

  #makeTensor(name: string, type: DataType, dims: Dims): Tensor {
    return cast(generate("float32", dims, this.#elementsFor(name, type, dims)), type);
  }

  #elementsFor(name: string, type: DataType, dims: Dims): (index: number) => number {
    const below = (limit: number) => () => Math.floor(this.#random() * limit);
    if (/mask/i.test(name)) return () => 1;
    if (isFloat(type) || type === "string") return this.#random;
    if (/token_type|segment/i.test(name)) return () => 0;
    if (/position/i.test(name)) return (index) => index % (dims.at(-1) ?? 1);
    const rows = countRows(this.#model, name);
    if (rows) return below(type.endsWith("8") ? Math.min(rows, 128) : rows);
    // A lone integer is likely a count or a divisor, and a lone boolean a switch.
    if (dims.length <= 1 && (dims[0] ?? 1) === 1) return () => (type === "bool" ? 0 : 1);
    return below(type === "uint8" ? 256 : 2);
  }
}
