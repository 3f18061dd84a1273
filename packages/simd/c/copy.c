// The one strided copy behind Transpose, Slice, Concat, Expand, Tile and Pad, and behind the
// operands of other kernels.
#include "copy.h"

#include "block.h"

// Rows of fewer elements are copied a column at a time.
#define SHORT_ROW 6
#define SQUARE 16

INLINE void copy_each(uint8_t *to, ptrdiff_t to_step, const uint8_t *from, ptrdiff_t from_step,
                      int count, const int width) {
  ROLLED for (; count >= 4; count -= 4) {
    UNROLLED for (int i = 0; i < 4; i++, to += to_step, from += from_step)
        copy_element(to, from, width);
  }
  ROLLED for (; count > 0; count--, to += to_step, from += from_step) copy_element(to, from, width);
}

// A vector in which one element is repeated.
INLINE Ints repeated_element(const uint8_t *from, int width) {
  typedef int64_t Longs __attribute__((vector_size(sizeof(Ints))));
  if (width == 8) return (Ints)((Longs){0} + *(const int64_t *)from);
  return (Ints){0} + (int32_t)(width == 4   ? *(const uint32_t *)from
                               : width == 2 ? *(const uint16_t *)from * 0x10001u
                                            : *from * 0x1010101u);
}

OUTLINE void copy_rows(Grid to, Grid from, int rows, int count, int width) {
  size_t bytes = (size_t)count * width;
  for (; rows > 0; rows--, to.start += to.row_step, from.start += from.row_step) {
    if (to.step == width && from.step == width) copy_bytes(to.start, from.start, bytes);
    else if (to.step == width && from.step == 0 && bytes >= 16) {
      Ints pattern = repeated_element(from.start, width);
      if (bytes >= sizeof pattern)
        copy_pieces(to.start, (const uint8_t *)&pattern, bytes, sizeof pattern, false);
      else copy_pieces(to.start, (const uint8_t *)&pattern, bytes, 16, false);
    } else if (width == 4) copy_each(to.start, to.step, from.start, from.step, count, 4);
    else if (width == 8) copy_each(to.start, to.step, from.start, from.step, count, 8);
    else if (width == 2) copy_each(to.start, to.step, from.start, from.step, count, 2);
    else copy_each(to.start, to.step, from.start, from.step, count, 1);
  }
}

// Writes up to SQUARE rows, which are columns of the source. It reads and writes a square in whole
// cache lines, since rows that lie a power of two apart would push one another out of the cache.
OUTLINE void transpose_words(uint8_t *to, ptrdiff_t row_step, const uint8_t *from, ptrdiff_t step,
                             int rows, int count) {
  for (int first = 0; first < count; first += SQUARE, to += SQUARE * sizeof(float)) {
    Floats square[SQUARE][SQUARE / LANES];
    int columns = smaller(SQUARE, count - first);
    ROLLED for (int column = 0; column < columns; column += LANES) {
      const float *sources[LANES];
      UNROLLED for (int i = 0; i < LANES; i++) sources[i] =
          (const float *)(from + smaller(first + column + i, count - 1) * step);
      ROLLED for (int row = 0; row < rows; row += LANES) {
        Floats part[LANES];
        UNROLLED for (int i = 0; i < LANES; i++) part[i] = load(sources[i] + row);
        transpose(part);
        UNROLLED for (int i = 0; i < LANES; i++) square[row + i][column / LANES] = part[i];
      }
    }
    ROLLED for (int row = 0; row < rows; row++) {
      float *line = (float *)(to + row * row_step);
      if (columns < SQUARE) copy_floats(line, (const float *)square[row], columns);
      else
        UNROLLED for (int v = 0; v < SQUARE / LANES; v++) store(line + v * LANES, square[row][v]);
    }
  }
}

// The same for rows of at least SQUARE bytes. The last square overlaps the one before.
OUTLINE void transpose_bytes(uint8_t *to, ptrdiff_t row_step, const uint8_t *from, ptrdiff_t step,
                             int rows, int count) {
  typedef uint8_t Row __attribute__((vector_size(SQUARE), aligned(1), may_alias));
  for (int next = 0; next < count; next += SQUARE) {
    int column = smaller(next, count - SQUARE);
    Row squares[2][SQUARE];
    ROLLED for (int i = 0; i < SQUARE; i++) squares[0][i] =
        *(const Row *)(from + (column + i) * step);
    ROLLED for (int turn = 0; turn < 4; turn++) {
      Row *before = squares[turn % 2], *after = squares[1 - turn % 2];
      UNROLLED for (int i = 0; i < SQUARE / 2; i++) {
        Row a = before[i], b = before[i + SQUARE / 2];
        after[2 * i] =
            __builtin_shufflevector(a, b, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
        after[2 * i + 1] = __builtin_shufflevector(a, b, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13,
                                                   29, 14, 30, 15, 31);
      }
    }
    ROLLED for (int i = 0; i < rows; i++) * (Row *)(to + i * row_step + column) = squares[0][i];
  }
}

INLINE Grid turned_grid(Grid grid) { return (Grid){grid.start, grid.step, grid.row_step}; }

void copy_grid(Grid to, Grid from, int rows, int count, int width) {
  if (rows == 1) return copy_rows(to, from, 1, count, width);
  size_t bytes = (size_t)count * width, total = rows * bytes;
  if (from.row_step == 0 && to.step == width && to.row_step == (ptrdiff_t)bytes &&
      count < LONG_RUN) {
    // One row is repeated, by doubling what is there.
    copy_rows(to, from, 1, count, width);
    for (size_t done = bytes; done < total; done *= 2)
      copy_bytes(to.start + done, to.start, done < total - done ? done : total - done);
    return;
  }
  if (to.step == width && from.step == width && (bytes == 2 || bytes == 4 || bytes == 8)) {
    return copy_rows(turned_grid(to), turned_grid(from), 1, rows, bytes);
  }
  bool fills_squares = width == 4 ? rows >= LANES / 2 && count > larger(LANES / 2, 3)
                                  : width == 1 && rows >= SQUARE / 2 && count >= SQUARE;
  if (fills_squares && to.step == width && from.row_step == width && from.step != width) {
    for (; rows > 0;
         rows -= SQUARE, to.start += SQUARE * to.row_step, from.start += SQUARE * width) {
      (width == 1 ? transpose_bytes : transpose_words)(to.start, to.row_step, from.start, from.step,
                                                       smaller(rows, SQUARE), count);
    }
  } else if (count < SHORT_ROW && count < rows)
    copy_rows(turned_grid(to), turned_grid(from), count, rows, width);
  else copy_rows(to, from, rows, count, width);
}

void copy_kernel(const Copy *command, int tile, const Context *context) {
  const Nest *nest = &command->nest;
  int width = command->width, run = smaller(nest->dims[nest->rank - 1], INT32_MAX / SQUARE);
  Cursor cursor = cursor_for_tile(nest, 2, tile, command->span);
  while (next_block(&cursor, larger(4 * BLOCK, SQUARE * run))) {
    copy_grid(grid_of(&cursor, context, 0, width), grid_of(&cursor, context, 1, width), cursor.rows,
              cursor.length, width);
  }
}
