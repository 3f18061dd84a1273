// Walks the tensors of a loop nest together: a run along the innermost axis at a time, or a block
// of such runs.
#pragma once
#include "kernel.h"

typedef struct {
  const Nest *nest;
  int operands;
  int counters[MAX_RANK];
  // For each operand, where the run starts, in elements.
  ptrdiff_t offsets[MAX_OPERANDS];
  int length, rows;
  int remaining;
} Cursor;

INLINE int nest_size(const Nest *nest) {
  int size = 1;
  for (int axis = 0; axis < nest->rank; axis++) size *= nest->dims[axis];
  return size;
}

INLINE ptrdiff_t inner_stride(const Nest *nest, int operand) {
  return nest->strides[operand][nest->rank - 1];
}
// Between the rows of a block.
INLINE ptrdiff_t outer_stride(const Nest *nest, int operand) {
  return nest->rank > 1 ? nest->strides[operand][nest->rank - 2] : 0;
}

// A cursor before the `count` elements from flat index `first` on.
Cursor cursor_at(const Nest *nest, int operands, int first, int count) SYMBOL(cursor_at);
Cursor cursor_for_tile(const Nest *nest, int operands, int tile, int span) SYMBOL(cursor_for_tile);

// Moves to the next run of at most `longest` elements. False at the end.
bool next_run(Cursor *cursor, int longest) SYMBOL(next_run);

// The same, but it takes as many whole runs as make up to `largest` elements, so that short ones
// share the cost of a step.
bool next_block(Cursor *cursor, int largest) SYMBOL(next_block);

// Where an operand's run starts, or null if the operand is left out.
INLINE void *run_start(const Cursor *cursor, const Context *context, int operand, int width) {
  uint8_t *base = resolve(context, cursor->nest->operands[operand]);
  return base ? base + cursor->offsets[operand] * width : NULL;
}
