// softmax(chain(q * k) + mask) * v for a block of queries at a time, so that the scores never leave the cache.
#include "multiply.h"
#include "nest.h"
#include "rows.h"

// Scratch: the scores of a block.
void attention_kernel(const Attention *command, int tile, const Context *context) {
  int blocks = divide_up(command->queries, command->block_rows), keys = command->keys;
  ptrdiff_t row = tile % blocks * command->block_rows;
  Cursor head = cursor_at(&command->nest, 5, tile / blocks, 1);
  const float *mask = run_start(&head, context, 4, sizeof(float));
  float *scores = context->scratch;
  Product product = {
      .a = (const float *)run_start(&head, context, 1, sizeof(float)) + row * command->query_stride,
      .b = run_start(&head, context, 2, sizeof(float)),
      .c = scores,
      .epilogue = &command->epilogue,
      .a_stride = command->query_stride,
      .c_stride = keys,
      .rows = smaller(command->block_rows, command->queries - row),
      .depth = command->depth,
      .columns = keys,
  };
  multiply(&product, context->frame->tile);

  for (int r = 0; r < product.rows; r++) {
    float *of_query = scores + (ptrdiff_t)r * keys;
    if (mask) add_floats(of_query, mask + (row + r) * command->mask_stride, keys);
    softmax_row(of_query, of_query, keys);
  }

  product = (Product){
      .a = scores,
      .b = run_start(&head, context, 3, sizeof(float)),
      .c = (float *)run_start(&head, context, 0, sizeof(float)) + row * command->output_stride,
      .a_stride = keys,
      .c_stride = command->output_stride,
      .rows = product.rows,
      .depth = keys,
      .columns = command->columns,
  };
  multiply(&product, context->frame->tile);
}
