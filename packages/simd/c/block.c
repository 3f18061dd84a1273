#include "block.h"

INLINE Grid consecutive_grid(const Cursor *cursor, const void *start, int width) {
  return (Grid){(uint8_t *)start, cursor->length * width, width};
}

const void *read_block(const Cursor *cursor, const Context *context, int operand, int width,
                       void *buffer) {
  Grid from = grid_of(cursor, context, operand, width);
  if (is_consecutive(cursor, operand)) return from.start;
  copy_grid(consecutive_grid(cursor, buffer, width), from, cursor->rows, cursor->length, width);
  return buffer;
}

const void *read_again(const Cursor *cursor, const Context *context, int operand, int width,
                       Reader *reader) {
  const void *start = run_start(cursor, context, operand, width);
  if (start != reader->start || cursor->length != reader->length || cursor->rows > reader->rows) {
    *reader =
        (Reader){reader->buffer, start, read_block(cursor, context, operand, width, reader->buffer),
                 cursor->rows, cursor->length};
  }
  return reader->elements;
}

void *block_target(const Cursor *cursor, const Context *context, int width, Buffer *buffer) {
  bool fills_vectors =
      block_size(cursor) * width % sizeof(Ints) == 0 && block_size(cursor) % LANES == 0;
  return fills_vectors && is_consecutive(cursor, 0) ? run_start(cursor, context, 0, width) : buffer;
}

void write_block(const Cursor *cursor, const Context *context, int width, const void *results) {
  Grid to = grid_of(cursor, context, 0, width);
  if (to.start == results) return;
  if (is_consecutive(cursor, 0)) copy_bytes(to.start, results, block_size(cursor) * width);
  else copy_grid(to, consecutive_grid(cursor, results, width), cursor->rows, cursor->length, width);
}
