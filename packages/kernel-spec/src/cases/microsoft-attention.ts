import {
  GroupQueryAttention,
  MicrosoftAttention,
  MultiHeadAttention,
} from "@sardonyx/core/operators";
import { spec } from "../spec.ts";
import { filled, float32, INF, int32, mixed, NAN, ramp } from "../tensors.ts";

/** A row of 8 equal elements for each number. */
function rowsOf(numbers: readonly number[], ...leading: number[]) {
  return float32(
    numbers.flatMap((number) => Array(8).fill(number)),
    [...leading, numbers.length, 8],
  );
}

interface Slide {
  readonly past: readonly number[];
  /**
   * The numbers of the first and the last fresh token, counting from 1. Each is its token's key and
   * value.
   */
  readonly tokens: readonly [number, number];
}

/** With a window of 3 and queries of zeros, a result is the mean of the last 3 tokens. */
function slide({ past, tokens: [first, last] }: Slide) {
  const fresh = rowsOf(
    Array.from({ length: last - first + 1 }, (_, index) => first + index),
    1,
  );
  const cache = rowsOf(past, 1, 1);
  return {
    attributes: { num_heads: 1, kv_num_heads: 1, local_window_size: 3, sliding_window_cache: 1 },
    inputs: [filled(0, ...fresh.dims), fresh, fresh, cache, cache, int32([last - 1]), int32(last)],
  };
}

/**
 * onnxruntime leaves anything in the rows after the last token, and may be fed that again. Those
 * rows here are core's.
 */
function slidingCase(
  title: string,
  given: Slide,
  means: readonly number[],
  present: readonly number[],
) {
  const expected = [rowsOf(means, 1), rowsOf(present, 1, 1), rowsOf(present, 1, 1)];
  return spec(GroupQueryAttention, `with a sliding cache ${title}`, { ...slide(given), expected });
}

export const microsoftAttentionCases = [
  slidingCase("starts to fill it", { past: [0, 0, 0], tokens: [1, 2] }, [1, 1.5], [1, 2, 0]),
  slidingCase(
    "as long as the window drops a row",
    { past: [1, 2, 3], tokens: [4, 4] },
    [3],
    [2, 3, 4],
  ),
  slidingCase(
    "as long as the window drops two rows",
    { past: [3, 4, 5], tokens: [6, 7] },
    [5, 6],
    [5, 6, 7],
  ),
  slidingCase(
    "takes a prompt that is longer",
    { past: [0, 0, 0], tokens: [1, 7] },
    [1, 1.5, 2, 3, 4, 5, 6],
    [5, 6, 7],
  ),
  slidingCase(
    "fills its spare rows",
    { past: [1, 2, 3, 4, 9], tokens: [5, 5] },
    [4],
    [1, 2, 3, 4, 5],
  ),
  slidingCase(
    "drops all spare rows at once",
    { past: [1, 2, 3, 4, 5], tokens: [6, 6] },
    [5],
    [4, 5, 6, 6, 6],
  ),
  slidingCase(
    "ignores its unused rows",
    { past: [4, 5, 6, NAN, NAN], tokens: [7, 7] },
    [6],
    [4, 5, 6, 7, 0],
  ),
  slidingCase(
    "keeps spare rows of a long prompt",
    { past: [0, 0, 0, 0, 0], tokens: [1, 7] },
    [1, 1.5, 2, 3, 4, 5, 6],
    [4, 5, 6, 7, 0],
  ),
  slidingCase(
    "drops rows twice in a run",
    { past: [7, 8, 9, 10, 8], tokens: [11, 18] },
    [10, 11, 12, 13, 14, 15, 16, 17],
    [16, 17, 18, 0, 0],
  ),
  spec(GroupQueryAttention, "refuses a sliding cache that is shorter than the window", {
    ...slide({ past: [0, 0], tokens: [1, 1] }),
    error: /the cache has 2 rows, but the window needs 3/,
  }),
  spec(GroupQueryAttention, "reads a packed prompt with an empty cache", {
    attributes: { num_heads: 2, kv_num_heads: 1 },
    inputs: [
      mixed(1, 2, 32),
      undefined,
      undefined,
      ramp(1, 1, 0, 8),
      ramp(1, 1, 0, 8),
      int32([1]),
      int32(2),
    ],
    expected: [
      float32(
        [
          1, -0.25, 0.625, -0.625, 0.25, -1, -0.125, 0.75, 1, -0.25, 0.625, -0.625, 0.25, -1,
          -0.125, 0.75, 0.168468, -0.0718145, 0.803185, -0.446815, 0.428185, -0.821815, 0.0531855,
          -0.0815322, 0.326741, -0.10573, 0.76927, -0.48073, 0.39427, -0.85573, 0.0192699,
          0.0767406,
        ],
        [1, 2, 16],
      ),
      float32(
        [
          0.375, -0.875, 0, 0.875, -0.375, 0.5, -0.75, 0.125, 0.75, -0.5, 0.375, -0.875, 0, 0.875,
          -0.375, 0.5,
        ],
        [1, 1, 2, 8],
      ),
      float32(
        [
          1, -0.25, 0.625, -0.625, 0.25, -1, -0.125, 0.75, -0.75, 0.125, 1, -0.25, 0.625, -0.625,
          0.25, -1,
        ],
        [1, 1, 2, 8],
      ),
    ],
  }),
  spec(GroupQueryAttention, "appends a token after the last of each item", {
    attributes: { num_heads: 1, kv_num_heads: 1 },
    inputs: [
      mixed(2, 1, 8),
      mixed(2, 1, 8),
      ramp(2, 1, 8),
      mixed(2, 1, 1, 8),
      filled(3, 2, 1, 1, 8),
      int32([1, 0]),
      int32(2),
    ],
    expected: [
      float32(
        [
          1.99724, 2.49862, 3, 3.50138, 4.00276, 4.50414, 5.00552, 5.50691, 9, 10, 11, 12, 13, 14,
          15, 16,
        ],
        [2, 1, 8],
      ),
      float32(
        [
          0.5, -0.75, 0.125, 1, -0.25, 0.625, -0.625, 0.25, 0.375, -0.875, 0, 0.875, -0.375, 0.5,
          -0.75, 0.125, 1, -0.25, 0.625, -0.625, 0.25, -1, -0.125, 0.75, 0, 0, 0, 0, 0, 0, 0, 0,
        ],
        [2, 1, 2, 8],
      ),
      float32(
        [
          3, 3, 3, 3, 3, 3, 3, 3, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 0, 0, 0, 0,
          0, 0, 0, 0,
        ],
        [2, 1, 2, 8],
      ),
    ],
  }),
  spec(GroupQueryAttention, "writes within a longer cache", {
    attributes: { num_heads: 1, kv_num_heads: 1 },
    inputs: [
      mixed(1, 1, 8),
      ramp(1, 1, 8),
      mixed(1, 1, 8),
      mixed(1, 1, 2, 8),
      ramp(1, 1, 2, 8),
      int32([0]),
      int32(1),
    ],
    expected: [
      float32([0.25, -1, -0.125, 0.75, -0.5, 0.375, -0.875, 0], [1, 1, 8]),
      float32([1, 2, 3, 4, 5, 6, 7, 8, 0, 0, 0, 0, 0, 0, 0, 0], [1, 1, 2, 8]),
      float32(
        [0.25, -1, -0.125, 0.75, -0.5, 0.375, -0.875, 0, 0, 0, 0, 0, 0, 0, 0, 0],
        [1, 1, 2, 8],
      ),
    ],
  }),
  spec(GroupQueryAttention, "sees a local window, with capped scores", {
    attributes: { local_window_size: 2, softcap: 0.5, num_heads: 1, kv_num_heads: 1 },
    inputs: [
      mixed(1, 1, 8),
      ramp(1, 1, 8),
      mixed(1, 1, 8),
      mixed(1, 1, 2, 8),
      ramp(1, 1, 2, 8),
      int32([2]),
      int32(3),
    ],
    expected: [
      float32([5.00023, 4.97172, 5.91458, 6.85744, 6.82892, 7.77178, 7.74327, 8.68613], [1, 1, 8]),
    ],
  }),
  spec(GroupQueryAttention, "adds a bias and a sink", {
    attributes: { num_heads: 1, kv_num_heads: 1 },
    inputs: [
      mixed(1, 1, 8),
      ramp(1, 1, 8),
      mixed(1, 1, 8),
      mixed(1, 1, 2, 8),
      ramp(1, 1, 2, 8),
      int32([2]),
      int32(3),
      undefined,
      undefined,
      undefined,
      mixed(1, 1, 1, 3),
      float32([1]),
    ],
    expected: [
      float32([2.22996, 2.74434, 3.28605, 3.82777, 4.34215, 4.88386, 5.39824, 5.93996], [1, 1, 8]),
    ],
  }),
  spec(GroupQueryAttention, "gives zeros where its bias leaves only the sink", {
    attributes: { num_heads: 1, kv_num_heads: 1 },
    inputs: [
      ...Array(3).fill(ramp(1, 1, 8)),
      undefined,
      undefined,
      int32([0]),
      int32(1),
      undefined,
      undefined,
      undefined,
      filled(-INF, 1, 1, 1, 1),
      float32([1]),
    ],
    expected: [filled(0, 1, 1, 8)],
  }),
  spec(GroupQueryAttention, "rotates queries and keys by their position", {
    attributes: { do_rotary: 1, num_heads: 1, kv_num_heads: 1 },
    inputs: [
      mixed(1, 1, 16),
      mixed(1, 1, 16),
      ramp(1, 1, 16),
      mixed(1, 1, 1, 16),
      filled(0, 1, 1, 1, 16),
      int32([1]),
      int32(2),
      mixed(2, 8),
      filled(0.5, 2, 8),
    ],
    expected: [
      float32(
        [
          0.700664, 1.40133, 2.10199, 2.80266, 3.50332, 4.20399, 4.90465, 5.60532, 6.30598, 7.00664,
          7.70731, 8.40797, 9.10864, 9.8093, 10.51, 11.2106,
        ],
        [1, 1, 16],
      ),
    ],
  }),
  spec(GroupQueryAttention, "keeps padding finite beyond the window", {
    attributes: { local_window_size: 1, num_heads: 1, kv_num_heads: 1 },
    inputs: [
      ramp(1, 3, 1),
      ramp(1, 3, 1),
      ramp(1, 3, 1),
      undefined,
      undefined,
      int32([0]),
      int32(3),
    ],
    expected: [filled(1, 1, 3, 1)],
  }),
  spec(GroupQueryAttention, "refuses more keys than there are", {
    attributes: { num_heads: 1, kv_num_heads: 1 },
    inputs: [
      mixed(1, 1, 8),
      ramp(1, 1, 8),
      mixed(1, 1, 8),
      mixed(1, 1, 2, 8),
      ramp(1, 1, 2, 8),
      int32([3]),
      int32(3),
    ],
    error: /out of range/,
  }),
  spec(GroupQueryAttention, "refuses a total length that the keys do not reach", {
    attributes: { num_heads: 1, kv_num_heads: 1 },
    inputs: [ramp(1, 1, 3), undefined, undefined, undefined, undefined, int32([0]), int32(2e9)],
    error: /total_sequence_length is 2000000000/,
  }),

  spec(MultiHeadAttention, "adds a bias to each projection", {
    attributes: { num_heads: 2 },
    inputs: [mixed(1, 2, 4), mixed(1, 3, 4), ramp(1, 3, 2), mixed(10)],
    expected: [float32([4.09419, 2.6185, 4.3036, 3.58971], [1, 2, 2])],
  }),
  spec(MultiHeadAttention, "takes a flag for each key, and a bias of the scores", {
    attributes: { num_heads: 2 },
    inputs: [
      mixed(1, 2, 4),
      mixed(1, 3, 4),
      ramp(1, 3, 2),
      undefined,
      int32([1, 0, 1], [1, 3]),
      mixed(1, 2, 2, 3),
    ],
    expected: [float32([1.90771, 3.08071, 2.27311, 4.40382], [1, 2, 2])],
  }),
  spec(MultiHeadAttention, "takes the number of keys", {
    attributes: { num_heads: 2, scale: 2 },
    inputs: [mixed(1, 2, 4), mixed(1, 3, 4), ramp(1, 3, 2), undefined, int32([2])],
    expected: [float32([1.56281, 2.25185, 2.57586, 3.90228], [1, 2, 2])],
  }),
  spec(MultiHeadAttention, "takes keys and values by head", {
    attributes: { num_heads: 2 },
    inputs: [mixed(1, 1, 4), mixed(1, 2, 3, 2), ramp(1, 2, 3, 2)],
    expected: [float32([2.86764, 3.86764, 9.13236, 10.1324], [1, 1, 4])],
  }),
  spec(MultiHeadAttention, "is causal after a cache", {
    attributes: { num_heads: 1, unidirectional: 1 },
    inputs: [
      mixed(1, 2, 2),
      ramp(1, 2, 2),
      ramp(1, 2, 2),
      undefined,
      undefined,
      undefined,
      mixed(1, 1, 1, 2),
      mixed(1, 1, 1, 2),
    ],
    expected: [
      float32([0.369339, 1.31201, 0.482646, 1.41235], [1, 2, 2]),
      float32([-0.375, 0.5, 1, 2, 3, 4], [1, 1, 3, 2]),
      float32([-0.375, 0.5, 1, 2, 3, 4], [1, 1, 3, 2]),
    ],
  }),
  spec(MultiHeadAttention, "takes queries, keys and values packed together", {
    attributes: { num_heads: 2 },
    inputs: [mixed(1, 2, 2, 3, 1)],
    expected: [float32([0.214902, -0.482774, 0.504915, -0.174733], [1, 2, 2])],
  }),
  spec(MultiHeadAttention, "refuses a mask of another length", {
    attributes: { num_heads: 2 },
    inputs: [mixed(1, 2, 4), mixed(1, 3, 4), ramp(1, 3, 2), undefined, int32([1, 1], [1, 2])],
    error: /the mask must/,
  }),

  spec(MicrosoftAttention, "projects to values of their own width, and skips left padding", {
    attributes: { num_heads: 1, qkv_hidden_sizes: [2, 2, 1] },
    inputs: [mixed(1, 3, 2), mixed(2, 5), mixed(5), int32([3, 1])],
    expected: [float32([1.62181, 1.64476, 1.66793], [1, 3, 1])],
  }),
  spec(MicrosoftAttention, "stacks keys and values in one cache", {
    attributes: { num_heads: 2, unidirectional: 1 },
    inputs: [mixed(1, 2, 2), mixed(2, 6), mixed(6), undefined, ramp(2, 1, 2, 1, 1)],
    expected: [
      float32([1.46447, 2.11019, 0.5517, 0.858596], [1, 2, 2]),
      float32(
        [
          1, -0.171875, -0.265625, 2, -0.25, -0.203125, 3, -0.59375, -0.40625, 4, -0.671875,
          -0.34375,
        ],
        [2, 1, 2, 3, 1],
      ),
    ],
  }),
];
