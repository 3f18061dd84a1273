import { extname } from "node:path";
import type { Graph, HostValue, ValueInfo } from "@sardonyx/core";
import { quote } from "@sardonyx/core/plugin";
import { decodeValue } from "@sardonyx/onnx-loader";
import { isNumber } from "lossless-json";
import type { ImageOptions } from "../../image/options.ts";
import { invalid } from "../../invalid.ts";
import { UsageError } from "../arguments.ts";
import { decodeText, parseFile } from "../files.ts";
import { listNames } from "../format.ts";
import { isObject, type Json, parseJson } from "../json.ts";
import { decodeNpy, isNpy } from "../npy.ts";
import { valueFromJson } from "./from-json.ts";
import { tensorFromPicture } from "./from-picture.ts";

export interface Source {
  /** As the user wrote it. */
  readonly label: string;
  /** Left out for a random input. */
  readonly read?: (input: ValueInfo) => HostValue | Promise<HostValue>;
}

export const RANDOM: Source = { label: "random" };

function isJsonFile(text: string): boolean {
  return extname(text).toLowerCase() === ".json";
}

function isInlineJson(text: string): boolean {
  const hasExtension = /\.[a-z]+$/i.test(text);
  return (
    isNumber(text) ||
    ["true", "false", "null"].includes(text) ||
    (/^\s*[[{"]/.test(text) && !hasExtension)
  );
}

function jsonSource(json: Json, label: string): Source {
  return { label, read: ({ type = "float32" }) => valueFromJson(json, type) };
}

function fileSource(path: string, picture: ImageOptions): Source {
  const extension = extname(path).toLowerCase();
  const decode = (bytes: Uint8Array, input: ValueInfo) => {
    if (extension === ".npy" || isNpy(bytes)) return decodeNpy(bytes);
    if (extension === ".pb") return decodeValue(bytes, input.type ?? "float32");
    if (/^\.(npz|csv|tsv|txt|bin|raw|wav)$/.test(extension)) {
      throw invalid(`${extension} files cannot be read. Give .npy, .pb, .json, PNG or JPEG.`);
    }
    return tensorFromPicture(bytes, input, picture);
  };
  return { label: path, read: (input) => parseFile(path, (bytes) => decode(bytes, input)) };
}

/** Matches the operands of a command line to a model's inputs. */
export class SourceFinder {
  readonly sources = new Map<ValueInfo, Source>();
  readonly required: readonly ValueInfo[];
  readonly #inputs: readonly ValueInfo[];
  readonly #picture: ImageOptions;

  constructor({ inputs, constants }: Graph, picture: ImageOptions) {
    this.required = inputs.filter(({ name }) => !constants.has(name));
    this.#inputs = inputs;
    this.#picture = picture;
  }

  named(name: string): ValueInfo {
    const input = this.#inputs.find((candidate) => candidate.name === name);
    if (input) return input;
    throw new UsageError(`There is no input ${quote(name)}. ${this.#listInputs()}`);
  }

  async add(operand: string): Promise<void> {
    const name = this.#nameIn(operand);
    const input = name === undefined ? undefined : this.named(name);
    const text = operand.slice(name === undefined ? 0 : name.length + 1);
    if (!isJsonFile(text) && !isInlineJson(text)) {
      return this.#set(input, text === "random" ? RANDOM : fileSource(text, this.#picture));
    }
    const json = isJsonFile(text)
      ? await parseFile(text, (bytes) => parseJson(decodeText(bytes)))
      : parseJson(text);
    const label = isJsonFile(text) ? text : "inline JSON";
    if (input || !isObject(json) || this.#isOneValue(Object.keys(json))) {
      return this.#set(input, jsonSource(json, label));
    }
    for (const [key, item] of Object.entries(json)) {
      this.#set(this.named(key), jsonSource(item, label));
    }
  }

  /** Both names and paths may hold an equals sign, so the model's own names go first. */
  #nameIn(operand: string): string | undefined {
    const known = this.#inputs
      .map(({ name }) => name)
      .filter((name) => operand.startsWith(`${name}=`));
    return known.sort((a, b) => b.length - a.length)[0] ?? /^(\w[\w.:-]*)=/.exec(operand)?.[1];
  }

  /** Whether a JSON object with these keys is a tensor or a map, and not inputs by name. */
  #isOneValue(keys: readonly string[]): boolean {
    if (keys.every((key) => this.#inputs.some(({ name }) => name === key))) return false;
    const takesMap = this.required.length === 1 && this.required[0].type?.startsWith("map");
    return takesMap || (keys.includes("dims") && keys.includes("data"));
  }

  #set(named: ValueInfo | undefined, source: Source): void {
    if (!named && this.required.length !== 1) {
      throw new UsageError(
        `Say which input takes ${quote(source.label)}, as NAME=VALUE. ${this.#listInputs()}`,
      );
    }
    const input = named ?? this.required[0];
    if (this.sources.has(input)) throw new UsageError(`Input ${quote(input.name)} is given twice.`);
    this.sources.set(input, source);
  }

  #listInputs(): string {
    return `The model takes ${listNames(this.required.map(({ name }) => name))}.`;
  }
}
