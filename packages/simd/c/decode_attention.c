// Attention for a few queries, as in decoding. It is bound by memory, so the query heads that share
// a key head go through its keys, and then its values, together.
#include "attention.h"

// So many rows of keys or values are read for one query after another, from the nearest cache.
#define ROW_BLOCK 16
#define KEYS_AT_ONCE 4
#define MOST_COLUMN_VECTORS (LANES == 4 ? 8 : 4)

// Lane i is the sum of the lanes of vector i.
INLINE Floats sum_each(Floats *vectors) {
  UNROLLED for (int count = LANES / 2; count > 0; count /= 2) {
    UNROLLED for (int i = 0; i < count; i++) {
      vectors[i] =
          zip_low(vectors[i], vectors[i + count]) + zip_high(vectors[i], vectors[i + count]);
    }
  }
  return vectors[0];
}

// It reads all the rows of a block, in whole vectors.
OUTLINE void score_rows(float *scores, const float *query, const float *keys, ptrdiff_t stride,
                        int depth) {
  ROLLED for (int first = 0; first < ROW_BLOCK; first += LANES) {
    Floats products[LANES];
    UNROLLED for (int key = 0; key < LANES; key += KEYS_AT_ONCE, keys += KEYS_AT_ONCE * stride) {
      Floats sums[KEYS_AT_ONCE] = {0};
      ROLLED for (int i = 0; i < depth; i += LANES) {
        Floats x = load(query + i);
        UNROLLED for (int k = 0; k < KEYS_AT_ONCE; k++) sums[k] =
            mul_add(x, load(keys + k * stride + i), sums[k]);
      }
      UNROLLED for (int k = 0; k < KEYS_AT_ONCE; k++) products[key + k] = sums[k];
    }
    store(scores + first, sum_each(products));
  }
}

INLINE void blend_vectors(float *result, const float *weights, const float *values,
                          ptrdiff_t stride, int count, const int vectors) {
  Floats sums[MOST_COLUMN_VECTORS];
  UNROLLED for (int v = 0; v < vectors; v++) sums[v] = splat(0.0f);
  ROLLED for (int j = 0; j < count; j++, values += stride) {
    Floats weight = load_splat(weights + j);
    UNROLLED for (int v = 0; v < vectors; v++) sums[v] =
        mul_add(weight, load(values + v * LANES), sums[v]);
  }
  UNROLLED for (int v = 0; v < vectors; v++)
      store(result + v * LANES, load(result + v * LANES) + sums[v]);
}

OUTLINE void blend_rows(float *result, const float *weights, const float *values, ptrdiff_t stride,
                        int count, int columns) {
  int i = 0;
  for (; i + MOST_COLUMN_VECTORS * LANES <= columns; i += MOST_COLUMN_VECTORS * LANES) {
    blend_vectors(result + i, weights, values + i, stride, count, MOST_COLUMN_VECTORS);
  }
  for (; i < columns; i += LANES) blend_vectors(result + i, weights, values + i, stride, count, 1);
}

// Keys or values.
typedef struct {
  const uint8_t *start;
  ptrdiff_t stride;
  int length, type;
} Cached;

// A whole block of rows as floats, with zeros after each row and after the last. It copies them
// only if it must.
INLINE const float *block_of(const Cached *rows, int first, int count, float *staging,
                             ptrdiff_t *stride) {
  ptrdiff_t row_bytes = rows->stride * width_of_floats(rows->type);
  const uint8_t *from = rows->start + first * row_bytes;
  for (int r = 0; r < ROW_BLOCK; r++) {
    for (int i = 0; i < rows->length * width_of_floats(rows->type); i += 64)
      prefetch((uintptr_t)from + (2 * ROW_BLOCK + r) * row_bytes + i);
  }
  int padded = whole_vectors(rows->length);
  bool is_ready = rows->type == TYPE_FLOAT32 && padded == rows->length && count == ROW_BLOCK;
  *stride = is_ready ? rows->stride : padded;
  if (is_ready) return (const float *)from;
  stage_rows(staging, padded, from, rows->stride, count, rows->length, rows->type);
  for (int r = 0; padded > rows->length && r < count; r++) {
    fill_floats(staging + r * padded + rows->length, splat(0.0f), padded - rows->length);
  }
  fill_floats(staging + count * padded, splat(0.0f), (ROW_BLOCK - count) * padded);
  return staging;
}

// Turns the scores of the keys that a query sees into weights, and returns their sum. `scores`
// counts from key 0.
OUTLINE float weigh_row(float *scores, Reach reach, const Attention *command, const Head *head,
                        int query) {
  const float *visible =
      head->visible ? head->visible + (ptrdiff_t)query * command->visible_stride : NULL;
  const float *bias = head->bias ? head->bias + (ptrdiff_t)query * command->bias_stride : NULL;
  Floats largest = at_least(splat(head->sink), splat(LOWEST));
  ROLLED for (int j = reach.first; j < reach.end; j += LANES) {
    Floats score = load(scores + j);
    if (command->softcap > 0) score = soft_capped(score, command->softcap);
    if (visible) score = choose(load(visible + j) != 0.0f, score, splat(command->fill));
    if (bias) score += load(bias + j);
    store(scores + j, score);
    largest = at_least(largest, choose(lanes_below(reach.end - j), score, largest));
  }
  float shift = extreme_of_lanes(largest, true), *seen = scores + reach.first;
  return sum_of_exponentials(seen, reach.end - reach.first, shift, seen) +
         weight_of(splat(head->sink), splat(shift))[0];
}

// A tile is all the queries of `span` heads, which share their keys.
// Scratch: a block of rows, and then for each query itself, its result and its scores.
void decode_attention_kernel(const DecodeAttention *decoding, int tile, const Context *context) {
  const Attention *command = &decoding->attention;
  int queries = command->queries, rows = command->span * queries;
  int depth = whole_vectors(command->depth), columns = whole_vectors(command->columns);
  ptrdiff_t row_stride = depth + columns + whole_vectors(command->keys) + 2 * ROW_BLOCK, stride;
  float *staging = context->scratch, *own_queries = staging + ROW_BLOCK * larger(depth, columns);
  float *results = own_queries + depth, *scores = results + columns;

  Head heads[MOST_DECODED_ROWS];
  Reach reaches[MOST_DECODED_ROWS];
  heads[0] = head_at(command, context, tile * command->span);
  for (int i = 1; i < command->span; i++)
    heads[i] = head_at(command, context, tile * command->span + i);
  for (int r = 0; r < rows; r++) {
    const float *query =
        heads[r / queries].queries + (ptrdiff_t)(r % queries) * command->query_stride;
    ROLLED for (int i = 0; i < depth; i += LANES) {
      store(own_queries + r * row_stride + i,
            load_first(query + i, command->depth - i, 0) * command->scale);
    }
    fill_floats(results + r * row_stride, splat(0.0f), columns);
    reaches[r] = reach_of(command, heads, r % queries);
  }
  int first = reach_of(command, heads, 0).first, end = reach_of(command, heads, queries - 1).end;

  Cached keys = {heads->keys, command->key_stride, command->depth, command->key_type};
  for (int key = first; key < end; key += ROW_BLOCK) {
    const float *block = block_of(&keys, key, smaller(ROW_BLOCK, end - key), staging, &stride);
    for (int r = 0; r < rows; r++)
      score_rows(scores + r * row_stride + key, own_queries + r * row_stride, block, stride, depth);
  }
  float sums[MOST_DECODED_ROWS];
  for (int r = 0; r < rows; r++)
    sums[r] =
        weigh_row(scores + r * row_stride, reaches[r], command, &heads[r / queries], r % queries);

  Cached values = {heads->values, command->value_stride, command->columns, command->value_type};
  for (int key = first; key < end; key += ROW_BLOCK) {
    const float *block = block_of(&values, key, smaller(ROW_BLOCK, end - key), staging, &stride);
    for (int r = 0; r < rows; r++) {
      int own = larger(key, reaches[r].first),
          count = smaller(key + ROW_BLOCK, reaches[r].end) - own;
      if (count > 0)
        blend_rows(results + r * row_stride, scores + r * row_stride + own,
                   block + (own - key) * stride, stride, count, columns);
    }
  }
  for (int r = 0; r < rows; r++) {
    float *output = heads[r / queries].output + (ptrdiff_t)(r % queries) * command->output_stride;
    Ints is_kept = ~is_cleared(command, splat(sums[r]));
    ROLLED for (int i = 0; i < columns; i += LANES) {
      store_first(output + i,
                  (Floats)((Ints)(load(results + r * row_stride + i) / sums[r]) & is_kept),
                  command->columns - i);
    }
  }
}
