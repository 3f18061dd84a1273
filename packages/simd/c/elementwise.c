// Runs a chain of float32 operators in one pass over memory, a cache-sized block at a time.
// Operands of other types are converted on the way in and out.
#include "block.h"
#include "chain.h"
#include "convert.h"

// An operand's block as consecutive floats: where they are, or else in the reader's buffer. If it
// `is_scalar`, only the first.
INLINE const float *floats_of(const Elementwise *command, const Cursor *cursor,
                              const Context *context, int operand, bool is_scalar, Reader *reader,
                              Buffer *spare) {
  int type = command->types[operand];
  if (type == TYPE_FLOAT32)
    return is_scalar ? run_start(cursor, context, operand, 4)
                     : read_again(cursor, context, operand, 4, reader);
  const void *elements = is_scalar ? run_start(cursor, context, operand, width_of(type))
                                   : read_block(cursor, context, operand, width_of(type), spare);
  convert(reader->buffer, TYPE_FLOAT32, elements, type, is_scalar ? 1 : block_size(cursor));
  return reader->buffer;
}

void elementwise_kernel(const Elementwise *command, int tile, const Context *context) {
  const Nest *nest = &command->nest;
  const Chain *chain = &command->chain;
  // The first holds the results.
  float buffers[MAX_OPERANDS - 1][BLOCK + LANES];
  Reader readers[MAX_OPERANDS - 1];
  Buffer spare;
  int operands = 2, output_type = command->types[0], width = width_of(output_type);
  for (int i = 0; i < chain->length; i++) operands += chain->steps[i].source == SOURCE_TENSOR;
  for (int k = 0; k < operands - 1; k++) readers[k] = (Reader){.buffer = buffers[k]};

  Cursor cursor = cursor_for_tile(nest, operands, tile, command->span);
  while (next_elements(&cursor)) {
    bool writes_directly = output_type == TYPE_FLOAT32 && is_consecutive(&cursor, 0);
    readers[0].start = NULL;
    const float *input = floats_of(command, &cursor, context, 1, false, &readers[0], &spare);
    Rows row = {writes_directly ? run_start(&cursor, context, 0, width) : buffers[0], input,
                block_size(&cursor), 1, 0};
    for (int i = 0, operand = 2; i < chain->length; i++, row.from = row.to) {
      bool has_tensor = chain->steps[i].source == SOURCE_TENSOR;
      bool is_scalar = has_tensor && inner_stride(nest, operand) == 0 &&
                       (cursor.rows == 1 || outer_stride(nest, operand) == 0);
      const float *other = has_tensor ? floats_of(command, &cursor, context, operand, is_scalar,
                                                  &readers[operand - 1], &spare)
                                      : NULL;
      operand += has_tensor;
      run_step(&chain->steps[i], &row, other, is_scalar);
    }
    void *converted =
        output_type == TYPE_FLOAT32 ? NULL : block_target(&cursor, context, width, &spare);
    if (converted) store_floats_as(converted, output_type, row.from, row.length);
    write_block(&cursor, context, width, converted ? converted : row.from);
  }
}
