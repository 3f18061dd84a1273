// Reductions over the middle axis of `[outer, size, inner]`. A tile is some of the `outer * inner` results.
#include "binary.h"
#include "block.h"
#include "convert.h"
#include "rows.h"

#define COLUMN_VECTORS 4
#define COLUMN_BLOCK 128

OUTLINE float reduce_row(const float *row, int count, int op) {
  if (op == REDUCTION_MIN) return extreme_of(row, count, false);
  if (op == REDUCTION_MAX) return extreme_of(row, count, true);
  return sum_around(row, count, 0, false) / (op == REDUCTION_MEAN ? count : 1);
}

INLINE Floats accumulate(Floats sofar, Floats x, const int op) {
  return op == REDUCTION_MAX ? maximum(sofar, x) : op == REDUCTION_MIN ? minimum(sofar, x) : sofar + x;
}

// Reduces up to COLUMN_VECTORS vectors of neighbouring columns, in blocks, so that a long sum stays accurate.
INLINE void reduce_vectors(float *to, const float *from, const Around *around, int columns, float divisor, const int op) {
  const Floats identity = splat(op == REDUCTION_MAX ? -INF : op == REDUCTION_MIN ? INF : 0.0f);
  Floats totals[COLUMN_VECTORS], sums[COLUMN_VECTORS];
  UNROLLED for (int v = 0; v < COLUMN_VECTORS; v++) totals[v] = identity;
  for (int row = 0; row < around->size;) {
    UNROLLED for (int v = 0; v < COLUMN_VECTORS; v++) sums[v] = identity;
    int end = tile_end(row, COLUMN_BLOCK, around->size);
    ROLLED for (; row < end; row++, from += around->inner) {
      UNROLLED for (int v = 0; v < COLUMN_VECTORS; v++) sums[v] = accumulate(sums[v], load(from + v * LANES), op);
    }
    UNROLLED for (int v = 0; v < COLUMN_VECTORS; v++) totals[v] = accumulate(totals[v], sums[v], op);
  }
  UNROLLED for (int v = 0; v < COLUMN_VECTORS; v++) store_first(to + v * LANES, totals[v] / divisor, columns - v * LANES);
}

OUTLINE void reduce_columns(float *to, const float *from, const Around *around, int columns, int op) {
  if (op == REDUCTION_MAX) reduce_vectors(to, from, around, columns, 1, REDUCTION_MAX);
  else if (op == REDUCTION_MIN) reduce_vectors(to, from, around, columns, 1, REDUCTION_MIN);
  else reduce_vectors(to, from, around, columns, op == REDUCTION_MEAN ? around->size : 1, REDUCTION_SUM);
}

// Any other type. It combines `rows` rows of `count` elements, `step` bytes apart, into one. There is at least one.
INLINE void fold_rows(uint8_t *totals, const uint8_t *from, ptrdiff_t step, int rows, int count, const Reduce *command, int width) {
  if (rows == 1) copy_bytes(totals, from, count * width);
  for (int row = 1; row < rows; row++) combine(totals, row == 1 ? from : totals, from + row * step, count, command->binary, command->type);
}

// A line is folded as rows of some length, and then in halves.
OUTLINE void fold_line(uint8_t *totals, const uint8_t *from, const Reduce *command, int width) {
  int size = command->around.size, count = smaller(larger(size / 2, 1), BLOCK / 2), rest = size % count;
  fold_rows(totals, from, count * width, size / count, count, command, width);
  copy_bytes(totals + count * width, from + (size_t)(size - rest) * width, rest * width);
  for (count += rest; count > 1; count -= count / 2) {
    // With an odd count the middle one stays as it is, though a whole vector is written over it.
    uint8_t middle[sizeof(int64_t)], *place = totals + count / 2 * width;
    copy_element(middle, place, sizeof middle);
    combine(totals, totals, totals + (count - count / 2) * width, count / 2, command->binary, command->type);
    copy_element(place, middle, sizeof middle);
  }
}

void reduce_kernel(const Reduce *command, int tile, const Context *context) {
  const Around *around = &command->around;
  uint8_t *output = resolve(context, command->output);
  const uint8_t *input = resolve(context, command->input);
  int width = width_of(command->type), first = tile * command->span;
  int end = tile_end(first, command->span, around->outer * around->inner);
  bool is_float = command->type == TYPE_FLOAT32;
  for (int result = first, count; result < end; result += count) {
    void *to = output + (ptrdiff_t)result * width;
    const void *from = input + (around->inner == 1 ? (ptrdiff_t)result * around->size : line_start(around, around->size, result)) * width;
    count = around->inner == 1 ? 1 : smaller(is_float ? COLUMN_VECTORS * LANES : BLOCK, smaller(end - result, around->inner - result % around->inner));
    if (is_float && around->inner == 1) *(float *)to = reduce_row(from, around->size, command->op);
    else if (is_float) reduce_columns(to, from, around, count, command->op);
    else {
      Buffer totals;
      if (around->inner == 1) fold_line(totals.bytes, from, command, width);
      else fold_rows(totals.bytes, from, (ptrdiff_t)around->inner * width, around->size, count, command, width);
      copy_bytes(to, totals.bytes, count * width);
    }
  }
}
