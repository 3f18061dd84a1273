// Weights that are quantised in blocks along the depth. They stay in their few bits, as panels of
// 32-bit words that each hold neighbours along the depth. Scales and zero points are panels of
// floats, with a row for each block.
//
// A word is divided into the bytes or halves that the integer dot product multiplies. Its levels
// are arranged so that one shift and mask, a plane, gives consecutive ones.
#pragma once
#include "multiply.h"

typedef struct {
  const float *words, *scales, *zero_points;
  float zero_point;
} Panel;

// How many levels a plane has.
INLINE int plane_size(int bits) { return LARGEST_QUAD_LEVEL > 0 && bits < 8 ? 4 : 2; }

// Where the n-th level of a word lies.
INLINE int shift_of_level(int level, int bits) {
  int size = plane_size(bits);
  return level % size * (32 / size) + level / size * bits;
}

INLINE int blocks_of(const Blocks *matrix) { return divide_up(matrix->depth, matrix->block_size); }

// `column` starts a panel. In a stack of matrices it counts on through their padded columns.
INLINE Panel panel_at(const Blocks *matrix, const Context *context, ptrdiff_t column) {
  const float *zero_points = resolve(context, matrix->zero_points);
  int blocks = blocks_of(matrix), words = blocks * (matrix->block_size * matrix->bits / 32);
  return (Panel){(const float *)resolve(context, matrix->words) + column * words,
                 (const float *)resolve(context, matrix->scales) + column * blocks,
                 zero_points ? zero_points + column * blocks : NULL, matrix->zero_point};
}

INLINE Floats zero_point_of(const Panel *panel, int index) {
  return panel->zero_points ? load(panel->zero_points + index) : load_splat(&panel->zero_point);
}

// Both compute `product` with the columns of `matrix` from `column` on, whatever its `b` is.
// The first takes float rows. Its scratch holds one row as whole vectors, or for more rows the
// columns as floats.
void multiply_blocks(Product *product, const Blocks *matrix, ptrdiff_t column,
                     const Context *context) SYMBOL(multiply_blocks);
// The second takes the rows of `quantise_rows_kernel`.
void multiply_levels(const Product *product, const Blocks *matrix, ptrdiff_t column,
                     const Context *context) SYMBOL(multiply_levels);

// Weights come from memory, and one core reads that fastest if it asks far ahead.
#define PREFETCH_BYTES 2048
