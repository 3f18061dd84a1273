import { TfIdfVectorizer } from "@sardonyx/core/extra-operators";
import {
  cast,
  type Element,
  elementsOf,
  fromElements,
  newElements,
  sizeOf,
} from "@sardonyx/core/plugin";
import { kernel } from "../kernel.ts";

/** A tree of the pool's n-grams, with an edge for each token. */
interface Prefix {
  /** The number of the n-gram that ends here, if one does. */
  gram?: number;
  longer?: Map<Element, Prefix>;
}

function treeOf(pool: readonly Element[], starts: readonly number[]): Prefix {
  const root: Prefix = {};
  let gram = 0;
  for (const [index, start] of starts.entries()) {
    for (let at = start; at < (starts[index + 1] ?? pool.length); at += index + 1) {
      let prefix = root;
      for (const token of pool.slice(at, at + index + 1)) {
        prefix.longer ??= new Map();
        if (!prefix.longer.has(token)) prefix.longer.set(token, {});
        prefix = prefix.longer.get(token) as Prefix;
      }
      prefix.gram = gram++;
    }
  }
  return root;
}

/** How often each n-gram of the tree occurs. */
function countGrams(
  tokens: readonly Element[],
  tree: Prefix,
  shortest: number,
  longest: number,
  mostSkipped: number,
) {
  const counts = new Map<number, number>();
  const widest = longest === 1 ? 1 : Math.min(mostSkipped + 1, tokens.length);
  for (let stride = 1; stride <= widest; stride++) {
    // A single token is the same at every stride, and counts once.
    const least = stride === 1 ? shortest : Math.max(shortest, 2);
    for (let start = 0; start < tokens.length; start++) {
      let prefix: Prefix | undefined = tree;
      for (
        let length = 1, at = start;
        prefix && length <= longest && at < tokens.length;
        length++, at += stride
      ) {
        prefix = prefix.longer?.get(tokens[at]);
        if (prefix?.gram !== undefined && length >= least) {
          counts.set(prefix.gram, (counts.get(prefix.gram) ?? 0) + 1);
        }
      }
    }
  }
  return counts;
}

/** By a node's attributes, since a vocabulary is large and a run is often one sentence. */
const trees = new WeakMap<object, Prefix>();

export const ngramKernels = [
  kernel(TfIdfVectorizer, ([x], attributes, [dims]) => {
    const { mode, min_gram_length, max_gram_length, max_skip_count, ngram_indexes, weights } =
      attributes;
    const pool = x.type === "string" ? attributes.pool_strings : attributes.pool_int64s;
    const tree = trees.get(attributes) ?? treeOf(pool ?? [], attributes.ngram_counts);
    trees.set(attributes, tree);

    const tokens = [...elementsOf(x.type === "string" ? x : cast(x, "int64"))];
    const [length, width] = [x.dims[dims.length - 1], dims[dims.length - 1]];
    const result = newElements<number>("float32", sizeOf(dims));
    for (let row = 0; row * length < tokens.length; row++) {
      const rowTokens = tokens.slice(row * length, (row + 1) * length);
      for (const [gram, count] of countGrams(
        rowTokens,
        tree,
        min_gram_length,
        max_gram_length,
        max_skip_count,
      )) {
        const at = row * width + ngram_indexes[gram];
        const weight = mode === "TF" ? 1 : (weights[gram] ?? 1);
        result[at] = mode === "IDF" ? weight : result[at] + count * weight;
      }
    }
    return [fromElements("float32", result, dims)];
  }),
];
