// Runs a chain of float32 operators in one pass over memory, a cache-sized block at a time. Operands of other types are
// converted on the way in and out.
#include "block.h"
#include "chain.h"
#include "convert.h"

// An operand's block as consecutive floats: where they are, or else in `buffer`. If it `is_scalar`, only the first.
INLINE const float *floats_of(const Elementwise *command, const Cursor *cursor, const Context *context, int operand,
                              bool is_scalar, Buffer *buffer, Buffer *spare) {
  int type = command->types[operand], width = type == TYPE_FLOAT32 ? sizeof(float) : width_of(type);
  const void *elements = is_scalar ? run_start(cursor, context, operand, width)
                                   : read_block(cursor, context, operand, width, type == TYPE_FLOAT32 ? buffer : spare);
  if (type == TYPE_FLOAT32) return elements;
  convert(buffer, TYPE_FLOAT32, elements, type, is_scalar ? 1 : block_size(cursor));
  return (const float *)buffer;
}

void elementwise_kernel(const Elementwise *command, int tile, const Context *context) {
  const Nest *nest = &command->nest;
  const Chain *chain = &command->chain;
  Buffer results, others, spare;
  int operands = 2, output_type = command->types[0], width = width_of(output_type);
  for (int i = 0; i < chain->length; i++) operands += chain->steps[i].source == SOURCE_TENSOR;

  Cursor cursor = cursor_for_tile(nest, operands, tile, command->span);
  while (next_elements(&cursor)) {
    bool writes_directly = output_type == TYPE_FLOAT32 && is_consecutive(&cursor, 0);
    const float *input = floats_of(command, &cursor, context, 1, false, &results, &spare);
    Rows row = {writes_directly ? run_start(&cursor, context, 0, width) : &results, input, block_size(&cursor), 1, 0};
    for (int i = 0, operand = 2; i < chain->length; i++, row.from = row.to) {
      bool has_tensor = chain->steps[i].source == SOURCE_TENSOR;
      bool is_scalar = has_tensor && inner_stride(nest, operand) == 0 && (cursor.rows == 1 || outer_stride(nest, operand) == 0);
      const float *other = has_tensor ? floats_of(command, &cursor, context, operand++, is_scalar, &others, &spare) : NULL;
      run_step(&chain->steps[i], &row, other, is_scalar);
    }
    void *converted = output_type == TYPE_FLOAT32 ? NULL : block_target(&cursor, context, width, &spare);
    if (converted) convert_exact_floats(converted, output_type, row.from, row.length);
    write_block(&cursor, context, width, converted ? converted : row.from);
  }
}
