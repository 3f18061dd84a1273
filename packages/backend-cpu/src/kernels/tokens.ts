import { type Automaton, MurmurHash3, Tokenizer } from "@sardonyx/core/internal";
import { bytesOf, DATA_TYPES, elementsOf, generate } from "@sardonyx/core/plugin";
import { kernel } from "../kernel.ts";

type Characters = readonly string[];

const [START_OF_TEXT, END_OF_TEXT] = ["\x02", "\x03"];

function cutAt(separator: Automaton, text: Characters): Characters[] {
  const pieces: Characters[] = [];
  let from = 0;
  for (let gap = separator.find(text, 0); gap; gap = separator.find(text, from)) {
    pieces.push(text.slice(from, gap.start));
    // An empty separator takes the character after it, as in onnxruntime.
    from = Math.max(gap.end, gap.start + 1);
  }
  return [...pieces, text.slice(from)];
}

function findAll(token: Automaton, text: Characters, leastLength: number): Characters[] {
  const tokens: Characters[] = [];
  for (let match = token.find(text, 0); match; ) {
    const isLongEnough = match.end - match.start >= leastLength;
    if (isLongEnough) tokens.push(text.slice(match.start, match.end));
    match = token.find(text, isLongEnough ? match.end : match.start + 1);
  }
  return tokens;
}

interface Tokenizing {
  readonly separators?: readonly Automaton[];
  readonly tokenexp?: Automaton;
  readonly mincharnum: number;
}

function tokensOf(
  text: Characters,
  { separators, tokenexp, mincharnum }: Tokenizing,
): readonly string[] {
  const isByCharacter = separators
    ? separators.length === 1 && !separators[0].source
    : tokenexp?.source === ".";
  if (isByCharacter) return text;
  let pieces = separators ? [text] : findAll(tokenexp as Automaton, text, mincharnum);
  for (const separator of separators ?? []) {
    pieces = pieces
      .flatMap((piece) => cutAt(separator, piece))
      .filter(({ length }) => length >= mincharnum);
  }
  return pieces.map((piece) => piece.join(""));
}

function rotateLeft(word: number, by: number): number {
  return (word << by) | (word >>> (32 - by));
}

/** MurmurHash3_x86_32. */
function murmurHash(bytes: Uint8Array, seed: number): number {
  let hash = seed;
  for (let start = 0; start < bytes.length; start += 4) {
    const word = bytes
      .subarray(start, start + 4)
      .reduceRight((high, byte) => (high << 8) | byte, 0);
    hash ^= Math.imul(rotateLeft(Math.imul(word, 0xcc9e2d51), 15), 0x1b873593);
    if (start + 4 <= bytes.length) hash = Math.imul(rotateLeft(hash, 13), 5) + 0xe6546b64;
  }
  hash ^= bytes.length;
  hash = Math.imul(hash ^ (hash >>> 16), 0x85ebca6b);
  hash = Math.imul(hash ^ (hash >>> 13), 0xc2b2ae35);
  return hash ^ (hash >>> 16);
}

export const tokenKernels = [
  kernel(Tokenizer, ([x], attributes) => {
    const found = Array.from(elementsOf<string>(x), (text) => tokensOf([...text], attributes));
    const isMarked = attributes.mark && found.some(({ length }) => length > 0);
    const rows = isMarked ? found.map((tokens) => [START_OF_TEXT, ...tokens, END_OF_TEXT]) : found;
    const width = rows.reduce((most, { length }) => Math.max(most, length), 0);
    const tokenAt = (index: number) =>
      rows[Math.floor(index / width)][index % width] ?? attributes.pad_value;
    return [generate("string", [...x.dims, width], tokenAt)];
  }),

  kernel(MurmurHash3, ([x], { positive, seed }) => {
    const encoder = new TextEncoder();
    const width = DATA_TYPES[x.type].bits / 8;
    const keyAt = (index: number) =>
      x.type === "string"
        ? encoder.encode(x.data[index] as string)
        : bytesOf(x).subarray(index * width, (index + 1) * width);
    return [
      generate(positive ? "uint32" : "int32", x.dims, (index) => murmurHash(keyAt(index), seed)),
    ];
  }),
];
