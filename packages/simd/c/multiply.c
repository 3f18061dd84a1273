// A few rows of A stay in the nearest cache while the panels of B stream past them from the next.
#include "multiply.h"

#include "chain.h"
#include "maths.h"

#define MOST_ROWS 6
#define MOST_VECTORS 8
// With fewer columns, spreading A costs more than it saves.
#define FEWEST_SPREAD_COLUMNS (6 * PANEL)

// Some rows of one pass: c = start + a * b, and in the last pass also the residual and the clamp.
typedef struct {
  const float *a, *b, *start, *residual;
  float *c;
  const Epilogue *clamp;
  ptrdiff_t a_stride, panel_stride, start_stride, residual_stride, c_stride;
  int depth;
} Pass;

typedef struct {
  int rows, panels, unroll;
  // A is laid out as `[depth][rows]` whole vectors, each of one number.
  bool is_spread;
} Shape;

INLINE void add_products(Floats sums[][MOST_VECTORS], const float **a, const float **b, const int count, const Shape shape) {
  UNROLLED for (int k = 0; k < count; k++) {
    Floats weights[MOST_VECTORS];
    UNROLLED for (int v = 0; v < 2 * shape.panels; v++) weights[v] = load(b[v / 2] + k * PANEL + v % 2 * LANES);
    UNROLLED for (int r = 0; r < shape.rows; r++) {
      Floats x = shape.is_spread ? load(a[0] + (k * shape.rows + r) * LANES) : load_splat(a[r] + k);
      UNROLLED for (int v = 0; v < 2 * shape.panels; v++) sums[r][v] = in_order(mul_add(x, weights[v], sums[r][v]));
    }
  }
  UNROLLED for (int i = 0; i < shape.panels; i++) b[i] += count * PANEL;
  UNROLLED for (int r = 0; r < shape.rows; r++) a[r] += shape.is_spread ? count * shape.rows * LANES : count;
}

// The micro-kernel: a tile of c, summed in registers.
INLINE void multiply_tile(const Pass *p, const float *panel, int column, int columns, const Shape shape) {
  const int rows = shape.rows, vectors = 2 * shape.panels;
  Floats sums[MOST_ROWS][MOST_VECTORS] = {0};
  if (p->start) {
    const float *start = p->start + column;
    UNROLLED for (int r = 0; r < rows; r++, start += p->start_stride) {
      UNROLLED for (int v = 0; v < vectors; v++) sums[r][v] = load(start + v * LANES);
    }
  }
  const float *a[MOST_ROWS], *b[MOST_VECTORS / 2];
  UNROLLED for (int r = 0; r < rows; r++) a[r] = p->a + r * p->a_stride;
  UNROLLED for (int i = 0; i < shape.panels; i++) b[i] = panel + i * p->panel_stride;

  const float *unrolled_end = panel + (p->depth & -shape.unroll) * PANEL;
  ROLLED while (b[0] != unrolled_end) add_products(sums, a, b, shape.unroll, shape);
  ROLLED for (int rest = p->depth & (shape.unroll - 1); rest > 0; rest--) add_products(sums, a, b, 1, shape);

  if (p->residual) {
    const float *residual = p->residual + column;
    UNROLLED for (int r = 0; r < rows; r++, residual += p->residual_stride) {
      UNROLLED for (int v = 0; v < vectors; v++) sums[r][v] = in_order(sums[r][v] + load(residual + v * LANES));
    }
  }
  if (p->clamp) {
    Floats low = load_splat(&p->clamp->low), high = load_splat(&p->clamp->high);
    UNROLLED for (int r = 0; r < rows; r++) {
      UNROLLED for (int v = 0; v < vectors; v++) sums[r][v] = clamp(sums[r][v], low, high);
    }
  }
  float *c = p->c + column;
  ptrdiff_t c_stride = p->c_stride;
  if (shape.panels > 1 || columns >= PANEL) {
    UNROLLED for (int r = 0; r < rows; r++, c += c_stride) {
      UNROLLED for (int v = 0; v < vectors; v++) store(c + v * LANES, sums[r][v]);
    }
    return;
  }
  float last_panel[MOST_ROWS][PANEL];
  UNROLLED for (int r = 0; r < rows; r++) {
    UNROLLED for (int v = 0; v < 2; v++) store(last_panel[r] + v * LANES, sums[r][v]);
  }
  ROLLED for (int r = 0; r < rows; r++) copy_floats(c + r * c_stride, last_panel[r], columns);
}

// A strip is the tiles beside one another from `column` up to `end`.
typedef void Strip(const Pass *p, int column, int end);

#define DEFINE_STRIP(name, ...)                                                                    \
  OUTLINE void name(const Pass *p, int column, int end) {                                          \
    const Shape shape = {__VA_ARGS__};                                                             \
    const float *panel = p->b + column / PANEL * p->panel_stride;                                  \
    ROLLED for (; column < end; column += shape.panels * PANEL, panel += shape.panels * p->panel_stride) { \
      multiply_tile(p, panel, column, end - column, shape);                                        \
    }                                                                                              \
  }

DEFINE_STRIP(single_row, 1, 4, 1, false)
DEFINE_STRIP(two_rows, 2, 2, 1, false)
DEFINE_STRIP(compact_1, 1, 1, 1, false)
DEFINE_STRIP(compact_2, 2, 1, 1, false)
DEFINE_STRIP(compact_3, 3, 1, 1, false)
DEFINE_STRIP(compact_4, 4, 1, 1, false)
DEFINE_STRIP(tall_4, 4, 1, 4, false)
DEFINE_STRIP(tall_5, 5, 1, 4, false)
DEFINE_STRIP(tall_6, 6, 1, 4, false)
DEFINE_STRIP(spread_4, 4, 1, 4, true)
DEFINE_STRIP(spread_5, 5, 1, 4, true)
DEFINE_STRIP(spread_6, 6, 1, 4, true)

static Strip *const strips[][MOST_ROWS + 1] = {
    [TILE_COMPACT] = {NULL, compact_1, compact_2, compact_3, compact_4},
    [TILE_TALL] = {NULL, compact_1, compact_2, compact_3, tall_4, tall_5, tall_6},
    [TILE_SPREAD] = {NULL, compact_1, compact_2, compact_3, spread_4, spread_5, spread_6},
};

OUTLINE void spread_rows(float *to, const float *from, ptrdiff_t stride, int rows, int depth) {
  for (int r = 0; r < rows; r++, to += LANES, from += stride) {
    float *next = to;
    ROLLED for (int k = 0; k < depth; k += LANES) {
      Floats values = load(from + k);
      UNROLLED for (int lane = 0; lane < LANES; lane++, next += rows * LANES) store(next, splat(values[lane]));
    }
  }
}

INLINE void multiply_rows(Pass *pass, int rows, int columns, int tile_shape) {
  float spread[(SPREAD_DEPTH + LANES) * MOST_ROWS * LANES] __attribute__((aligned(64)));
  // A low tile would wait on its own sums, so it is made wider.
  int widened = rows > 2 ? 0 : columns & -(4 / rows * PANEL);
  if (widened > 0) (rows == 1 ? single_row : two_rows)(pass, 0, widened);
  if (tile_shape == TILE_SPREAD && rows >= 4) {
    spread_rows(spread, pass->a, pass->a_stride, rows, pass->depth);
    pass->a = spread;
  }
  if (widened < columns) strips[tile_shape][rows](pass, widened, columns);
}

void multiply(const Product *p, int tile_shape) {
  if (tile_shape == TILE_SPREAD && (p->columns < FEWEST_SPREAD_COLUMNS || p->rows < 4)) tile_shape = TILE_TALL;
  int passes = larger(divide_up(p->depth, tile_shape == TILE_SPREAD ? SPREAD_DEPTH : PASS_DEPTH), 1);
  int pass_depth = whole_vectors(divide_up(p->depth, passes));
  int tallest = tile_shape == TILE_COMPACT ? 4 : MOST_ROWS;
  const Epilogue *epilogue = p->epilogue;
  Pass pass = {.a_stride = p->a_stride, .panel_stride = (ptrdiff_t)p->depth * PANEL, .c_stride = p->c_stride};
  pass.residual_stride = p->residual_stride;

  for (int k = 0, is_last = false; !is_last; k += pass_depth) {
    pass.depth = smaller(pass_depth, p->depth - k);
    is_last = k + pass.depth == p->depth;
    pass.b = p->b + k * PANEL;
    pass.start_stride = k == 0 ? 0 : p->c_stride;
    pass.clamp = is_last && epilogue && epilogue->clamps ? epilogue : NULL;
    // The rows are shared evenly, so that no tile is much lower than the others.
    for (int row = 0, tiles = divide_up(p->rows, tallest); tiles > 0; tiles--) {
      int rows = p->rows - row >= tiles * tallest ? tallest : divide_up(p->rows - row, tiles);
      pass.a = p->a + row * p->a_stride + k;
      pass.c = p->c + row * p->c_stride;
      pass.start = k == 0 ? p->bias : pass.c;
      pass.residual = is_last && p->residual ? p->residual + row * p->residual_stride : NULL;
      multiply_rows(&pass, rows, p->columns, tile_shape);
      if (is_last && epilogue) run_chain(&epilogue->chain, pass.c, rows, p->columns, p->c_stride);
      row += rows;
    }
  }
}
