// Reductions over the middle axis of `[outer, size, inner]`. A tile is some of the `outer * inner`
// results.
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
  return op == REDUCTION_MAX   ? maximum(sofar, x)
         : op == REDUCTION_MIN ? minimum(sofar, x)
                               : sofar + x;
}

// Reduces up to COLUMN_VECTORS vectors of neighbouring columns, in blocks, so that a long sum stays
// accurate.
INLINE void reduce_vectors(float *to, const float *from, const Around *around, int columns,
                           float divisor, const int op) {
  const Floats identity = splat(op == REDUCTION_MAX ? -INF : op == REDUCTION_MIN ? INF : 0.0f);
  Floats totals[COLUMN_VECTORS], sums[COLUMN_VECTORS];
  UNROLLED for (int v = 0; v < COLUMN_VECTORS; v++) totals[v] = identity;
  for (int row = 0; row < around->size;) {
    UNROLLED for (int v = 0; v < COLUMN_VECTORS; v++) sums[v] = identity;
    int end = tile_end(row, COLUMN_BLOCK, around->size);
    ROLLED for (; row < end; row++, from += around->inner) {
      UNROLLED for (int v = 0; v < COLUMN_VECTORS; v++) sums[v] =
          accumulate(sums[v], load(from + v * LANES), op);
    }
    UNROLLED for (int v = 0; v < COLUMN_VECTORS; v++) totals[v] =
        accumulate(totals[v], sums[v], op);
  }
  UNROLLED for (int v = 0; v < COLUMN_VECTORS; v++)
      store_first(to + v * LANES, totals[v] / divisor, columns - v * LANES);
}

OUTLINE void reduce_columns(float *to, const float *from, const Around *around, int columns,
                            int op) {
  if (op == REDUCTION_MAX) reduce_vectors(to, from, around, columns, 1, REDUCTION_MAX);
  else if (op == REDUCTION_MIN) reduce_vectors(to, from, around, columns, 1, REDUCTION_MIN);
  else
    reduce_vectors(to, from, around, columns, op == REDUCTION_MEAN ? around->size : 1,
                   REDUCTION_SUM);
}

// Products and norms run as doubles, which do not overflow on the way. It takes `count` vectors,
// `stride` apart, of which the last has `last_lanes`, and writes the first `results` lanes, or for
// 0 the result of all together.
OUTLINE void reduce_widely(float *to, const float *from, ptrdiff_t stride, int count,
                           int last_lanes, int op, int results) {
  float identity = op == REDUCTION_PRODUCT;
  WideFloats totals = (WideFloats){0} + identity;
  ROLLED for (; count > 0; count--, from += stride) {
    Floats given = load_first(from, count > 1 ? LANES : last_lanes, identity);
    WideFloats x =
        __builtin_convertvector(op == REDUCTION_L1 ? absolute(given) : given, WideFloats);
    if (op == REDUCTION_PRODUCT) totals *= x;
    else if (op == REDUCTION_L1) totals += x;
    else totals += x * x;
  }
  if (results == LANES && op != REDUCTION_L2)
    return store(to, __builtin_convertvector(totals, Floats));
  double lanes[LANES];
  *(WideFloats *)lanes = totals;
  ROLLED for (int lane = 1; results == 0 && lane < LANES; lane++) {
    lanes[0] = op == REDUCTION_PRODUCT ? lanes[0] * lanes[lane] : lanes[0] + lanes[lane];
  }
  ROLLED for (int lane = 0; lane < larger(results, 1); lane++) to[lane] =
      op == REDUCTION_L2 ? __builtin_sqrt(lanes[lane]) : lanes[lane];
}

// Any other type. It combines `rows` rows of `count` elements, `step` bytes apart, into one. There
// is at least one.
INLINE void fold_rows(uint8_t *totals, const uint8_t *from, ptrdiff_t step, int rows, int count,
                      const Reduce *command, int width) {
  if (rows == 1) copy_bytes(totals, from, count * width);
  for (int row = 1; row < rows; row++)
    combine(totals, row == 1 ? from : totals, from + row * step, count, command->binary,
            command->type);
}

// A line is folded as rows of some length, and then in halves.
OUTLINE void fold_line(uint8_t *totals, const uint8_t *from, const Reduce *command, int width) {
  int size = command->around.size, count = smaller(larger(size / 2, 1), BLOCK / 2),
      rest = size % count;
  fold_rows(totals, from, count * width, size / count, count, command, width);
  copy_bytes(totals + count * width, from + (size_t)(size - rest) * width, rest * width);
  for (count += rest; count > 1; count -= count / 2) {
    // With an odd count the middle one stays as it is, though a whole vector is written over it.
    uint8_t middle[sizeof(int64_t)], *place = totals + count / 2 * width;
    copy_element(middle, place, sizeof middle);
    combine(totals, totals, totals + (count - count / 2) * width, count / 2, command->binary,
            command->type);
    copy_element(place, middle, sizeof middle);
  }
}

void reduce_kernel(const Reduce *command, int tile, const Context *context) {
  const Around *around = &command->around;
  uint8_t *output = resolve(context, command->output);
  const uint8_t *input = resolve(context, command->input);
  int width = width_of(command->type), first = tile * command->span;
  int end = tile_end(first, command->span, around->outer * around->inner);
  int op = command->op, size = around->size, inner = around->inner;
  bool is_float = command->type == TYPE_FLOAT32,
       is_wide = is_float && (op == REDUCTION_PRODUCT || op == REDUCTION_L1 || op == REDUCTION_L2);
  int most_columns = is_wide ? LANES : is_float ? COLUMN_VECTORS * LANES : BLOCK;
  Buffer totals;
  for (int result = first; inner == 1 && result < end; result++) {
    void *to = output + (ptrdiff_t)result * width;
    const void *from = input + (ptrdiff_t)result * size * width;
    if (is_wide)
      reduce_widely(to, from, LANES, divide_up(size, LANES), (size - 1) % LANES + 1, op, 0);
    else if (is_float) *(float *)to = reduce_row(from, size, op);
    else fold_line(totals.bytes, from, command, width), copy_element(to, totals.bytes, width);
  }
  for (int result = first; inner > 1 && result < end;) {
    const uint8_t *from = input + line_start(around, size, result) * width;
    for (int count, stop = tile_end(result, inner - result % inner, end); result < stop;
         result += count, from += count * width) {
      void *to = output + (ptrdiff_t)result * width;
      count = smaller(most_columns, stop - result);
      if (is_wide) reduce_widely(to, (const float *)from, inner, size, LANES, op, count);
      else if (is_float) reduce_columns(to, (const float *)from, around, count, op);
      else
        fold_rows(totals.bytes, from, (ptrdiff_t)inner * width, size, count, command, width),
            copy_bytes(to, totals.bytes, count * width);
    }
  }
}
