#include "nest.h"

INLINE void move_along(Cursor *cursor, int axis, int step) {
  cursor->counters[axis] += step;
  ROLLED for (int k = 0; k < cursor->operands; k++) cursor->offsets[k] +=
      (ptrdiff_t)step * cursor->nest->strides[k][axis];
}

Cursor cursor_at(const Nest *nest, int operands, int first, int count) {
  Cursor cursor = {.nest = nest, .operands = operands, .remaining = count};
  for (int axis = nest->rank - 1; first > 0; first /= nest->dims[axis--])
    move_along(&cursor, axis, first % nest->dims[axis]);
  return cursor;
}

Cursor cursor_for_tile(const Nest *nest, int operands, int tile, int span) {
  return cursor_at(nest, operands, tile * span, smaller(span, nest_size(nest) - tile * span));
}

bool next_run(Cursor *cursor, int longest) {
  if (cursor->remaining == 0) return false;
  const Nest *nest = cursor->nest;
  int inner = nest->rank - 1;
  for (int axis = inner, step = cursor->length;; axis--, step = 1) {
    bool wraps = cursor->counters[axis] + step == nest->dims[axis];
    move_along(cursor, axis, wraps ? -cursor->counters[axis] : step);
    if (!wraps) break;
  }
  cursor->length =
      smaller(smaller(longest, cursor->remaining), nest->dims[inner] - cursor->counters[inner]);
  cursor->remaining -= cursor->length;
  return true;
}

bool next_block(Cursor *cursor, int largest) {
  const Nest *nest = cursor->nest;
  int outer = nest->rank - 2;
  if (cursor->rows > 1) move_along(cursor, outer, cursor->rows - 1);
  if (!next_run(cursor, largest)) return false;
  int length = cursor->length, room = smaller(largest - length, cursor->remaining);
  bool takes_more = outer >= 0 && length == nest->dims[outer + 1] && room >= length;
  cursor->rows =
      takes_more ? smaller(nest->dims[outer] - cursor->counters[outer], 1 + room / length) : 1;
  cursor->remaining -= (cursor->rows - 1) * length;
  return true;
}
