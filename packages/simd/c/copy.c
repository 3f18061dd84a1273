// The one strided copy behind Transpose, Slice, Concat, Expand, Tile and Pad, and Where.
#include "copy.h"

#include "nest.h"

INLINE void copy_each(uint8_t *to, ptrdiff_t to_step, const uint8_t *from, ptrdiff_t from_step, int count, int width) {
  ROLLED for (; count > 0; count--, to += to_step * width, from += from_step * width) copy_element(to, from, width);
}

void copy_strided(void *to, ptrdiff_t to_stride, const void *from, ptrdiff_t from_stride, int count, int width) {
  if (to_stride == 1 && from_stride == 1) copy_bytes(to, from, (size_t)count * width);
  else if (to_stride == 1 && from_stride == 0 && width == 4) fill_floats(to, load_splat(from), count);
  else if (width == 4) copy_each(to, to_stride, from, from_stride, count, 4);
  else if (width == 8) copy_each(to, to_stride, from, from_stride, count, 8);
  else if (width == 2) copy_each(to, to_stride, from, from_stride, count, 2);
  else copy_each(to, to_stride, from, from_stride, count, 1);
}

// Writes LANES rows of `count` elements, which are columns of the source.
OUTLINE void transpose_rows(float *to, ptrdiff_t to_stride, const float *from, ptrdiff_t from_stride, int count) {
  for (int column = 0; column < count; column += LANES) {
    Floats block[LANES];
    UNROLLED for (int i = 0; i < LANES; i++) block[i] = load(from + smaller(column + i, count - 1) * from_stride);
    transpose(block);
    UNROLLED for (int i = 0; i < LANES; i++) store_first(to + i * to_stride + column, block[i], count - column);
  }
}

void copy_kernel(const Copy *command, int tile, const Context *context) {
  const Nest *nest = &command->nest;
  int width = command->width, outer = nest->rank - 2;
  ptrdiff_t to_stride = inner_stride(nest, 0), from_stride = inner_stride(nest, 1);
  bool transposes = width == 4 && outer >= 0 && to_stride == 1 && from_stride != 1 && nest->strides[1][outer] == 1;
  Cursor cursor = cursor_for_tile(nest, 2, tile, command->span);
  while (next_run(&cursor, INT32_MAX)) {
    void *to = run_start(&cursor, context, 0, width);
    const void *from = run_start(&cursor, context, 1, width);
    bool has_whole_rows = transposes && cursor.length == nest->dims[outer + 1] &&
                          cursor.counters[outer] + LANES <= nest->dims[outer] &&
                          cursor.remaining / (LANES - 1) >= cursor.length;
    if (!has_whole_rows) {
      copy_strided(to, to_stride, from, from_stride, cursor.length, width);
      continue;
    }
    transpose_rows(to, nest->strides[0][outer], from, from_stride, cursor.length);
    cursor.counters[outer] += LANES - 1;
    cursor.remaining -= (LANES - 1) * cursor.length;
    for (int k = 0; k < 2; k++) cursor.offsets[k] += (ptrdiff_t)(LANES - 1) * nest->strides[k][outer];
  }
}

void where_kernel(const Where *command, int tile, const Context *context) {
  const Nest *nest = &command->nest;
  int width = command->width;
  ptrdiff_t to_step = inner_stride(nest, 0) * width, condition_step = inner_stride(nest, 1);
  ptrdiff_t x_step = inner_stride(nest, 2) * width, y_step = inner_stride(nest, 3) * width;
  Cursor cursor = cursor_for_tile(nest, 4, tile, command->span);
  while (next_run(&cursor, INT32_MAX)) {
    uint8_t *to = run_start(&cursor, context, 0, width);
    const uint8_t *condition = run_start(&cursor, context, 1, 1);
    const uint8_t *x = run_start(&cursor, context, 2, width), *y = run_start(&cursor, context, 3, width);
    int i = 0;
    if (width == 4 && to_step == 4 && condition_step == 1 && (x_step == 0 || x_step == 4) && (y_step == 0 || y_step == 4)) {
      Floats only_x = load_splat((const float *)x), only_y = load_splat((const float *)y);
      ROLLED for (; i + LANES <= cursor.length; i += LANES, to += 4 * LANES, condition += LANES, x += x_step * LANES, y += y_step * LANES) {
        store((float *)to, choose(load_uint8s(condition) != 0, x_step ? load((const float *)x) : only_x, y_step ? load((const float *)y) : only_y));
      }
    }
    for (; i < cursor.length; i++, to += to_step, condition += condition_step, x += x_step, y += y_step) {
      copy_element(to, *condition ? x : y, width);
    }
  }
}
