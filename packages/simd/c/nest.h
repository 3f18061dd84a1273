// Walks the tensors of a loop nest together.
#pragma once
#include "kernel.h"

// A run of elements along the innermost axis.
typedef struct {
  const Nest *nest;
  int operands;
  int counters[MAX_RANK];
  // For each operand, where the run starts, in elements.
  ptrdiff_t offsets[MAX_OPERANDS];
  int length;
  int remaining;
} Cursor;

INLINE int nest_size(const Nest *nest) {
  int size = 1;
  for (int axis = 0; axis < nest->rank; axis++) size *= nest->dims[axis];
  return size;
}

INLINE ptrdiff_t inner_stride(const Nest *nest, int operand) { return nest->strides[operand][nest->rank - 1]; }

// A cursor before the `count` elements from flat index `first` on.
INLINE Cursor cursor_at(const Nest *nest, int operands, int first, int count) {
  Cursor cursor = {.nest = nest, .operands = operands, .remaining = count};
  for (int axis = nest->rank - 1; first > 0; axis--) {
    int counter = cursor.counters[axis] = first % nest->dims[axis];
    first /= nest->dims[axis];
    for (int k = 0; k < operands; k++) cursor.offsets[k] += (ptrdiff_t)counter * nest->strides[k][axis];
  }
  return cursor;
}

INLINE Cursor cursor_for_tile(const Nest *nest, int operands, int tile, int span) {
  return cursor_at(nest, operands, tile * span, smaller(span, nest_size(nest) - tile * span));
}

// Moves to the next run of at most `longest` elements. False at the end.
INLINE bool next_run(Cursor *cursor, int longest) {
  if (cursor->remaining == 0) return false;
  const Nest *nest = cursor->nest;
  int inner = nest->rank - 1;
  for (int axis = inner, step = cursor->length;; axis--, step = 1) {
    bool wraps = cursor->counters[axis] + step == nest->dims[axis];
    if (wraps) step = -cursor->counters[axis];
    cursor->counters[axis] += step;
    for (int k = 0; k < cursor->operands; k++) cursor->offsets[k] += (ptrdiff_t)step * nest->strides[k][axis];
    if (!wraps) break;
  }
  cursor->length = smaller(smaller(longest, cursor->remaining), nest->dims[inner] - cursor->counters[inner]);
  cursor->remaining -= cursor->length;
  return true;
}

// Where an operand's run starts, or null if the operand is left out.
INLINE void *run_start(const Cursor *cursor, const Context *context, int operand, int width) {
  uint8_t *base = resolve(context, cursor->nest->operands[operand]);
  return base ? base + cursor->offsets[operand] * width : NULL;
}
