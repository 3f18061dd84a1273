// softmax(scale * q * k + mask) * v for a block of queries at a time, so that the scores never leave the cache.
#include "multiply.h"
#include "nest.h"
#include "rows.h"

// Scales and masks a row of scores, and returns the largest. A NaN needs no care here: it will be in the sum.
INLINE float adjust_scores(float *scores, int count, Floats scale, const float *mask) {
  Floats largest = splat(-INF);
  ROLLED for (int i = 0; i < count; i += LANES) {
    Floats score = mask ? mul_add(load(scores + i), scale, load(mask + i)) : load(scores + i) * scale;
    if (__builtin_expect(count - i < LANES, 0)) score = choose(lanes_below(count - i), score, splat(-INF));
    store(scores + i, score);
    largest = at_least(largest, score);
  }
  return extreme_of_lanes(largest, true);
}

// Turns a row of scores, which has room for whole vectors, into weights. Returns their sum, which is not yet 1.
OUTLINE float weigh_scores(float *scores, int count, float scale, const float *mask) {
  float largest = mask ? adjust_scores(scores, count, splat(scale), mask) : adjust_scores(scores, count, splat(scale), NULL);
  return sum_of_exponentials(scores, whole_vectors(count), largest, scores);
}

// Scratch: the scores of a block, and then the sum of each row.
void attention_kernel(const Attention *command, int tile, const Context *context) {
  int blocks = divide_up(command->queries, command->block_rows), keys = command->keys;
  ptrdiff_t row = tile % blocks * command->block_rows;
  Cursor head = cursor_at(&command->nest, 5, tile / blocks, 1);
  const float *mask = run_start(&head, context, 4, sizeof(float));
  ptrdiff_t stride = whole_vectors(keys);
  float *scores = context->scratch, *sums = scores + command->block_rows * stride;
  Product product = {
      .a = (const float *)run_start(&head, context, 1, sizeof(float)) + row * command->query_stride,
      .b = run_start(&head, context, 2, sizeof(float)),
      .c = scores,
      .a_stride = command->query_stride,
      .c_stride = stride,
      .rows = smaller(command->block_rows, command->queries - row),
      .depth = command->depth,
      .columns = keys,
  };
  multiply(&product, context->frame->tile);

  for (int r = 0; r < product.rows; r++) {
    sums[r] = weigh_scores(scores + r * stride, keys, command->scale, mask ? mask + (row + r) * command->mask_stride : NULL);
  }

  product = (Product){
      .a = scores,
      .b = run_start(&head, context, 3, sizeof(float)),
      .c = (float *)run_start(&head, context, 0, sizeof(float)) + row * command->output_stride,
      .a_stride = stride,
      .c_stride = command->output_stride,
      .rows = product.rows,
      .depth = keys,
      .columns = command->columns,
  };
  multiply(&product, context->frame->tile);
  for (int r = 0; r < product.rows; r++) scale_floats(product.c + r * product.c_stride, 1 / sums[r], product.columns);
}
