// Runs a chain of float32 operators in one pass over memory, a cache-sized run at a time.
#include "chain.h"
#include "copy.h"
#include "nest.h"

#define LONGEST_RUN 1024

// An operand's run as consecutive elements: where it is, or else gathered into `buffer`.
INLINE const float *consecutive(const Cursor *cursor, const float *start, int operand, float *buffer) {
  ptrdiff_t stride = inner_stride(cursor->nest, operand);
  if (stride == 1) return start;
  copy_strided(buffer, 1, start, stride, cursor->length, sizeof(float));
  return buffer;
}

void elementwise_kernel(const Elementwise *command, int tile, const Context *context) {
  const Nest *nest = &command->nest;
  const Chain *chain = &command->chain;
  float results[LONGEST_RUN + LANES], others[LONGEST_RUN + LANES];
  int operands = 2;
  for (int i = 0; i < chain->length; i++) operands += chain->steps[i].source == SOURCE_TENSOR;

  Cursor cursor = cursor_for_tile(nest, operands, tile, command->span);
  while (next_run(&cursor, LONGEST_RUN)) {
    float *output = run_start(&cursor, context, 0, sizeof(float));
    const float *input = consecutive(&cursor, run_start(&cursor, context, 1, sizeof(float)), 1, results);
    Rows row = {inner_stride(nest, 0) == 1 ? output : results, input, cursor.length, 1, 0};
    for (int i = 0, operand = 2; i < chain->length; i++, row.from = row.to) {
      if (chain->steps[i].source != SOURCE_TENSOR) {
        run_step(&chain->steps[i], &row, NULL, false);
        continue;
      }
      const float *other = run_start(&cursor, context, operand, sizeof(float));
      bool is_scalar = inner_stride(nest, operand) == 0;
      run_step(&chain->steps[i], &row, is_scalar ? other : consecutive(&cursor, other, operand, others), is_scalar);
      operand++;
    }
    if (row.to != output) copy_strided(output, inner_stride(nest, 0), results, 1, cursor.length, sizeof(float));
  }
}
