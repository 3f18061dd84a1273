#include "multiply.h"

#include "maths.h"

#define MOST_ROWS 6
#define MOST_VECTORS 8

// The micro-kernel: `rows` by `panels` panels of c, summed in registers over the whole depth.
INLINE void multiply_tile(const Product *p, int row, int column, const int rows, const int panels) {
  const int vectors = 2 * panels;
  Floats sums[MOST_ROWS][MOST_VECTORS];
  UNROLLED for (int v = 0; v < vectors; v++) sums[0][v] = splat(0.0f);
  if (p->bias) {
    UNROLLED for (int v = 0; v < vectors; v++) sums[0][v] = load(p->bias + column + v * LANES);
  }
  const float *a[MOST_ROWS], *b[MOST_VECTORS / 2];
  UNROLLED for (int r = 0; r < rows; r++) {
    a[r] = p->a + (row + r) * p->a_stride;
    UNROLLED for (int v = 0; v < vectors; v++) sums[r][v] = sums[0][v];
  }
  UNROLLED for (int i = 0; i < panels; i++) b[i] = p->b + (ptrdiff_t)(column + i * PANEL) * p->depth;

  // Unrolling makes engines hoist loads and spill the sums.
  const float *end = a[0] + p->depth;
  ROLLED while (a[0] != end) {
    Floats weights[MOST_VECTORS];
    UNROLLED for (int v = 0; v < vectors; v++) weights[v] = load(b[v / 2] + v % 2 * LANES);
    UNROLLED for (int i = 0; i < panels; i++) b[i] += PANEL;
    UNROLLED for (int r = 0; r < rows; r++) {
      Floats x = load_splat(a[r]++);
      UNROLLED for (int v = 0; v < vectors; v++) sums[r][v] = mul_add(x, weights[v], sums[r][v]);
    }
  }

  if (p->residual) {
    UNROLLED for (int r = 0; r < rows; r++) {
      const float *residual = p->residual + (row + r) * p->residual_stride + column;
      UNROLLED for (int v = 0; v < vectors; v++) sums[r][v] += load(residual + v * LANES);
    }
  }
  if (p->clamps) {
    Floats low = load_splat(&p->low), high = load_splat(&p->high);
    UNROLLED for (int r = 0; r < rows; r++) {
      UNROLLED for (int v = 0; v < vectors; v++) sums[r][v] = clamp(sums[r][v], low, high);
    }
  }
  float *c = p->c + row * p->c_stride + column;
  ptrdiff_t c_stride = p->c_stride;
  int columns = p->columns - column;
  if (panels > 1 || columns >= PANEL) {
    UNROLLED for (int r = 0; r < rows; r++) {
      UNROLLED for (int v = 0; v < vectors; v++) store(c + r * c_stride + v * LANES, sums[r][v]);
    }
  } else {
    UNROLLED for (int r = 0; r < rows; r++) {
      UNROLLED for (int v = 0; v < vectors; v++) store_first(c + r * c_stride + v * LANES, sums[r][v], columns - v * LANES);
    }
  }
}

// A strip is the tiles below one another from `row` up to `end`, which share their part of B.
typedef void Strip(const Product *p, int row, int end, int column);

#define DEFINE_STRIP(rows, panels)                                                     \
  OUTLINE void strip_##rows##x##panels(const Product *p, int row, int end, int column) { \
    ROLLED for (; row < end; row += rows) multiply_tile(p, row, column, rows, panels); \
  }

DEFINE_STRIP(1, 1)
DEFINE_STRIP(2, 1)
DEFINE_STRIP(3, 1)
DEFINE_STRIP(4, 1)
DEFINE_STRIP(5, 1)
DEFINE_STRIP(6, 1)
DEFINE_STRIP(1, 2)
DEFINE_STRIP(2, 2)
DEFINE_STRIP(1, 4)

// Covers the rows of one panel with tiles of two neighbouring heights, since a low tile waits on its own sums.
INLINE void multiply_panel(const Product *p, int column, int tallest) {
  static Strip *const strips[] = {NULL, strip_1x1, strip_2x1, strip_3x1, strip_4x1, strip_5x1, strip_6x1};
  int tiles = divide_up(p->rows, tallest);
  int height = divide_up(p->rows, tiles);
  int boundary = (p->rows - tiles * (height - 1)) * height;
  strips[height](p, 0, boundary, column);
  if (boundary < p->rows) strips[height - 1](p, boundary, p->rows, column);
}

void multiply(const Product *p, int tile_shape) {
  int column = 0;
  if (p->rows == 1) {
    for (; column + 4 * PANEL <= p->columns; column += 4 * PANEL) strip_1x4(p, 0, 1, column);
  }
  if (tile_shape == TILE_WIDE || p->rows <= 2) {
    int paired = p->rows & ~1;
    for (; column + 2 * PANEL <= p->columns; column += 2 * PANEL) {
      strip_2x2(p, 0, paired, column);
      if (paired < p->rows) strip_1x2(p, paired, p->rows, column);
    }
  }
  // Without a fused multiply-add, a tall tile has no register left for the product.
  for (; column < p->columns; column += PANEL) multiply_panel(p, column, tile_shape == TILE_TALL ? 6 : 4);
}
