// Runs a chain of float32 operators in one pass over memory, a cache-sized run at a time. Operands of other types are
// converted on the way in and out.
#include "chain.h"
#include "convert.h"
#include "nest.h"
#include "wide.h"

#define LONGEST_RUN 1024

// The first `count` elements of an operand's run as consecutive floats: where they are, or else in `buffer`.
INLINE const float *floats_of(const Elementwise *command, const Cursor *cursor, const Context *context, int operand,
                              int count, float *buffer) {
  int type = command->types[operand];
  ptrdiff_t stride = inner_stride(&command->nest, operand);
  if (type == TYPE_FLOAT32 && (stride == 1 || count == 1)) return run_start(cursor, context, operand, sizeof(float));
  convert_to_floats(buffer, run_start(cursor, context, operand, width_of(type)), stride, count, type);
  return buffer;
}

void elementwise_kernel(const Elementwise *command, int tile, const Context *context) {
  const Nest *nest = &command->nest;
  const Chain *chain = &command->chain;
  float results[LONGEST_RUN + LANES], others[LONGEST_RUN + LANES];
  int operands = 2, output_type = command->types[0];
  for (int i = 0; i < chain->length; i++) operands += chain->steps[i].source == SOURCE_TENSOR;
  bool writes_directly = output_type == TYPE_FLOAT32 && inner_stride(nest, 0) == 1;

  Cursor cursor = cursor_for_tile(nest, operands, tile, command->span);
  while (next_run(&cursor, LONGEST_RUN)) {
    void *output = run_start(&cursor, context, 0, width_of(output_type));
    const float *input = floats_of(command, &cursor, context, 1, cursor.length, results);
    Rows row = {writes_directly ? output : results, input, cursor.length, 1, 0};
    for (int i = 0, operand = 2; i < chain->length; i++, row.from = row.to) {
      bool has_tensor = chain->steps[i].source == SOURCE_TENSOR, is_scalar = has_tensor && inner_stride(nest, operand) == 0;
      const float *other = has_tensor ? floats_of(command, &cursor, context, operand++, is_scalar ? 1 : row.length, others) : NULL;
      run_step(&chain->steps[i], &row, other, is_scalar);
    }
    if (row.from != row.to) copy_floats(row.to, row.from, row.length);
    if (!writes_directly) convert_from_floats(output, inner_stride(nest, 0), results, row.length, output_type);
  }
}
