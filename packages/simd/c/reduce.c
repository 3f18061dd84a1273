// Reductions over the middle axis of `[outer, size, inner]`. A tile is some of the `outer * inner` results.
#include "rows.h"
#include "wide.h"

#define COLUMN_VECTORS 4
#define COLUMN_BLOCK 128

OUTLINE float reduce_row(const float *row, int count, int op) {
  if (op == REDUCTION_MIN) return extreme_of(row, count, false);
  if (op == REDUCTION_SUM || op == REDUCTION_MEAN) return sum_around(row, count, 0, false) / (op == REDUCTION_MEAN ? count : 1);
  float largest = extreme_of(row, count, true);
  if (op == REDUCTION_MAX || !(__builtin_fabsf(largest) < INF)) return largest;
  return largest + logarithm(splat(sum_of_exponentials(row, count, largest, NULL)))[0];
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

INLINE Wide identity_of(int op, int type) {
  static const int64_t least[] = {[TYPE_INT64] = INT64_MIN, [TYPE_INT32] = INT32_MIN, [TYPE_INT16] = INT16_MIN,
                                  [TYPE_INT8] = INT8_MIN,   [TYPE_BOOL] = 0};
  static const int64_t most[] = {[TYPE_INT64] = INT64_MAX, [TYPE_INT32] = INT32_MAX,   [TYPE_UINT32] = UINT32_MAX,
                                 [TYPE_INT16] = INT16_MAX, [TYPE_UINT16] = UINT16_MAX, [TYPE_INT8] = INT8_MAX,
                                 [TYPE_UINT8] = UINT8_MAX, [TYPE_BOOL] = 1};
  if (is_real(type)) return (Wide){.real = 1};
  return (Wide){.whole = op == REDUCTION_MAX ? least[type] : op == REDUCTION_MIN ? most[type] : op == REDUCTION_PRODUCT};
}

// Any reduction of integers, and the product of floats.
OUTLINE void reduce_wide(void *to, const uint8_t *from, const Reduce *command) {
  int op = command->op, type = command->type, size = command->around.size;
  ptrdiff_t stride = command->around.inner;
  Wide values[WIDE_RUN], result = identity_of(op, type);
  for (int first = 0; first < size; first += WIDE_RUN) {
    int count = smaller(WIDE_RUN, size - first);
    widen(values, from + first * stride * width_of(type), stride, count, type);
    ROLLED for (int i = 0; i < count; i++) {
      int64_t x = values[i].whole;
      if (is_real(type)) result.real *= values[i].real;
      else if (op == REDUCTION_PRODUCT) result.whole = (uint64_t)result.whole * x;
      else if (op == REDUCTION_SUM) result.whole = (uint64_t)result.whole + x;
      else if (op == REDUCTION_MAX ? x > result.whole : x < result.whole) result.whole = x;
    }
  }
  narrow(to, 1, &result, 1, type);
}

void reduce_kernel(const Reduce *command, int tile, const Context *context) {
  const Around *around = &command->around;
  uint8_t *output = resolve(context, command->output);
  const uint8_t *input = resolve(context, command->input);
  int width = width_of(command->type), first = tile * command->span;
  int end = tile_end(first, command->span, around->outer * around->inner);
  for (int result = first, count; result < end; result += count) {
    void *to = output + (ptrdiff_t)result * width;
    const void *from = input + line_start(around, around->size, result) * width;
    count = 1;
    if (command->type != TYPE_FLOAT32 || command->op == REDUCTION_PRODUCT) reduce_wide(to, from, command);
    else if (around->inner == 1) *(float *)to = reduce_row(from, around->size, command->op);
    else {
      count = smaller(COLUMN_VECTORS * LANES, smaller(end - result, around->inner - result % around->inner));
      reduce_columns(to, from, around, count, command->op);
    }
  }
}
