// Elementwise kernels compute on blocks of consecutive elements. An operand that does not lie so,
// being strided or broadcast, goes through a buffer. So each operation is one plain loop, whatever
// the layouts.
#pragma once
#include "copy.h"
#include "nest.h"

// A run of this length pays for its own step.
#define LONG_RUN 128

// It holds a block of any type.
typedef struct {
  _Alignas(sizeof(Ints)) uint8_t bytes[BLOCK * sizeof(int64_t) + sizeof(Ints)];
} Buffer;

INLINE int block_size(const Cursor *cursor) { return cursor->rows * cursor->length; }

INLINE bool next_elements(Cursor *cursor) {
  int run = cursor->nest->dims[cursor->nest->rank - 1];
  return next_block(cursor, run < LONG_RUN ? BLOCK : smaller(run, BLOCK));
}

INLINE Grid grid_of(const Cursor *cursor, const Context *context, int operand, int width) {
  const Nest *nest = cursor->nest;
  return (Grid){run_start(cursor, context, operand, width), outer_stride(nest, operand) * width,
                inner_stride(nest, operand) * width};
}

INLINE bool is_consecutive(const Cursor *cursor, int operand) {
  return inner_stride(cursor->nest, operand) == 1 &&
         (cursor->rows == 1 || outer_stride(cursor->nest, operand) == cursor->length);
}

// An input's block: where it lies, or else in the buffer.
const void *read_block(const Cursor *cursor, const Context *context, int operand, int width,
                       void *buffer) SYMBOL(read_block);

// A buffer of one operand's own, which remembers its block. A broadcast one is often the same
// again.
typedef struct {
  void *buffer;
  const void *start, *elements;
  int rows, length;
} Reader;

const void *read_again(const Cursor *cursor, const Context *context, int operand, int width,
                       Reader *reader) SYMBOL(read_again);

// Where whole vectors of the output's block can be written: in its place, or else in the buffer.
void *block_target(const Cursor *cursor, const Context *context, int width, Buffer *buffer)
    SYMBOL(block_target);

// Moves results to the output, unless they are there.
void write_block(const Cursor *cursor, const Context *context, int width, const void *results)
    SYMBOL(write_block);
