#pragma once
#include "kernel.h"

// Rows of elements in memory. The steps count bytes.
typedef struct {
  uint8_t *start;
  ptrdiff_t row_step, step;
} Grid;

// The two must not overlap.
void copy_grid(Grid to, Grid from, int rows, int count, int width) SYMBOL(copy_grid);

// Copies `count` elements of `width` bytes. The strides count elements.
INLINE void copy_strided(void *to, ptrdiff_t to_stride, const void *from, ptrdiff_t from_stride,
                         int count, int width) {
  copy_grid((Grid){to, 0, to_stride * width}, (Grid){(uint8_t *)from, 0, from_stride * width}, 1,
            count, width);
}

INLINE void copy_element(void *to, const void *from, int width) {
  typedef uint8_t Sixteen __attribute__((vector_size(16), aligned(1), may_alias));
  if (width == 4) __builtin_memcpy(to, from, 4);
  else if (width == 8) __builtin_memcpy(to, from, 8);
  else if (width == 2) __builtin_memcpy(to, from, 2);
  else if (width == 1) __builtin_memcpy(to, from, 1);
  else if (width == 16) *(Sixteen *)to = *(const Sixteen *)from;
  else store_ints(to, load_ints(from));
}

// For at least one piece. The last overlaps the one before. Unless it `advances`, every piece is
// the first.
INLINE void copy_pieces(uint8_t *to, const uint8_t *from, size_t count, const int piece,
                        const bool advances) {
  size_t last = count - piece;
  ROLLED for (size_t i = 0; i < last; i += piece) copy_element(to + i, from + i * advances, piece);
  copy_element(to + last, from + last * advances, piece);
}

INLINE void copy_bytes(uint8_t *to, const uint8_t *from, size_t count) {
  if (count >= sizeof(Ints)) copy_pieces(to, from, count, sizeof(Ints), true);
  else if (count >= 16) copy_pieces(to, from, count, 16, true);
  else if (count >= 4) copy_pieces(to, from, count, 4, true);
  else if (count > 0) copy_pieces(to, from, count, 1, true);
}
