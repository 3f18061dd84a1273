// A small input, from the text that the visitor typed.
import { type DataType, Tensor } from "@sardonyx/core";
import { cast, DATA_TYPES, quote, sizeOf } from "@sardonyx/core/plugin";

interface Syntax {
  /** What the values must be, for a message. */
  readonly expected: string;
  /** The type that holds the values until they are cast. */
  readonly holder: DataType;
  parse(word: string): number | bigint | undefined;
}

const TRUTHS = new Map([
  ["true", 1],
  ["false", 0],
  ["1", 1],
  ["0", 0],
]);

function syntaxOf(type: DataType): Syntax {
  const { kind, bits } = DATA_TYPES[type];
  if (kind === "bool") {
    return { expected: "true or false", holder: "bool", parse: (word) => TRUTHS.get(word) };
  }
  if (kind === "float") {
    const parse = (word: string) => (Number.isNaN(Number(word)) ? undefined : Number(word));
    return { expected: "numbers", holder: "float64", parse };
  }
  const count = 2n ** BigInt(bits);
  const lowest = kind === "signed" ? -count / 2n : 0n;
  const highest = lowest + count - 1n;
  return {
    expected:
      bits < 64 ? `whole numbers from ${lowest} to ${highest}` : `whole numbers that fit ${type}`,
    holder: kind === "signed" ? "int64" : "uint64",
    parse(word) {
      const value = /^[+-]?\d+$/.test(word) ? BigInt(word) : undefined;
      return value !== undefined && value >= lowest && value <= highest ? value : undefined;
    },
  };
}

/**
 * The values repeat to fill the tensor, so one is always enough, and a batch needs only its first
 * item's.
 */
export function parseValues(name: string, type: DataType, dims: number[], text: string): Tensor {
  const size = sizeOf(dims);
  if (type === "string") return new Tensor(type, new Array<string>(size).fill(text), dims);
  const { expected, holder, parse } = syntaxOf(type);
  const values = (text.match(/[^\s,[\]]+/g) ?? []).map((word) => {
    const value = parse(word);
    if (value === undefined) {
      throw new Error(`Input ${quote(name)} takes ${expected}, not ${quote(word)}.`);
    }
    return value;
  });
  if (size % values.length !== 0) {
    throw new Error(
      `Input ${quote(name)} holds ${size} ${size === 1 ? "value" : "values"}, not ${values.length}.`,
    );
  }
  const repeated = Array.from({ length: size }, (_, index) => values[index % values.length]);
  return cast(new Tensor(holder, repeated, dims), type);
}
