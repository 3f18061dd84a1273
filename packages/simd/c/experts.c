// The products of a mixture of experts. A tile is some columns of one expert: it finds the rows
// that chose that expert, so the weights of the others are never read.
#include "blocks.h"

// Scratch: what the product itself needs, then from `own_scratch` on a batch of rows and their
// results.
INLINE void multiply_batch(const ExpertProduct *command, const Context *context, const int *chosen,
                           int rows, int expert, int column) {
  const Blocks *matrix = &command->matrix;
  int columns = smaller(command->block_columns, matrix->columns - column),
      length = command->row_length;
  float *a = (float *)context->scratch + command->own_scratch,
        *c = a + EXPERT_BATCH * whole_vectors(length);
  const float *input = resolve(context, command->a), *bias = resolve(context, command->bias);
  for (int r = 0; r < rows; r++)
    copy_floats(a + r * length, input + (ptrdiff_t)(chosen[r] / command->shared_by) * length,
                length);

  static const Epilogue nothing = {.low = -INF, .high = INF};
  Product product = {
      .a = a,
      .c = c,
      .bias = bias ? bias + (ptrdiff_t)expert * matrix->columns + column : NULL,
      .epilogue = &nothing,
      .a_stride = length,
      .c_stride = command->block_columns,
      .rows = rows,
      .depth = matrix->depth,
      .columns = columns,
      .elements = matrix->bits == 16 ? ELEMENTS_HALVES : ELEMENTS_FLOATS,
  };
  ptrdiff_t stacked = (ptrdiff_t)expert * divide_up(matrix->columns, PANEL) * PANEL + column;
  if (command->has_levels) multiply_levels(&product, matrix, stacked, context);
  else if (matrix->bits <= 8) multiply_blocks(&product, matrix, stacked, context);
  else {
    product.b = (const uint8_t *)resolve(context, matrix->words) +
                (size_t)stacked * matrix->depth * (matrix->bits / 8);
    multiply_packed(&product, context->frame->tile, context->scratch);
  }
  float *output = (float *)resolve(context, command->c) + column;
  for (int r = 0; r < rows; r++)
    copy_floats(output + (ptrdiff_t)chosen[r] * matrix->columns, c + r * product.c_stride, columns);
}

void expert_product_kernel(const ExpertProduct *command, int tile, const Context *context) {
  int column_blocks = divide_up(command->matrix.columns, command->block_columns);
  int expert = tile / column_blocks, column = tile % column_blocks * command->block_columns;
  const void *choices = resolve(context, command->choices);
  int chosen[EXPERT_BATCH], rows = 0;
  for (int i = 0; i < command->count; i++) {
    int choice = read_index(choices, i, sizeof(int64_t), command->experts, context);
    if (choice < 0) return;
    if (choice == expert) chosen[rows++] = i;
    if (rows == 0 || (rows < EXPERT_BATCH && i + 1 < command->count)) continue;
    multiply_batch(command, context, chosen, rows, expert, column);
    rows = 0;
  }
}
