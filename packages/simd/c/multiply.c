// A few rows of A stay in the nearest cache while the panels of B stream past them from the next.
#include "multiply.h"

#include "chain.h"
#include "maths.h"
#include "quantised.h"

#define MOST_ROWS 6
#define MOST_VECTORS 8
// With fewer columns, spreading A costs more than it saves.
#define FEWEST_SPREAD_COLUMNS (6 * PANEL)

// Some rows of one pass: c = start + a * b, and in the last pass also the residual and the clamp.
typedef struct {
  const float *a, *start, *residual;
  const uint8_t *b;
  float *c;
  const Epilogue *clamp;
  // That of the panels counts bytes.
  ptrdiff_t a_stride, panel_stride, start_stride, residual_stride, c_stride;
  int depth;
} Pass;

typedef struct {
  int rows, panels, unroll;
  // A is laid out as `[depth][rows]` whole vectors, each of one number.
  bool is_spread;
  bool is_integer;
} Shape;

INLINE Floats add_product(Floats sum, Floats x, Floats weights, const bool is_integer) {
  return in_order(is_integer ? (Floats)((Ints)sum + dot_pairs((Ints)x, (Ints)weights)) : mul_add(x, weights, sum));
}

INLINE void add_products(Floats sums[][MOST_VECTORS], const float **a, const uint8_t **b, const int count, const Shape shape) {
  const int width = packed_width(shape.is_integer);
  UNROLLED for (int k = 0; k < count; k++) {
    Floats weights[MOST_VECTORS];
    UNROLLED for (int v = 0; v < 2 * shape.panels; v++) {
      const void *from = b[v / 2] + (k * PANEL + v % 2 * LANES) * width;
      weights[v] = shape.is_integer ? (Floats)load_byte_pairs(from) : load(from);
    }
    UNROLLED for (int r = 0; r < shape.rows; r++) {
      Floats x = shape.is_spread ? load(a[0] + (k * shape.rows + r) * LANES) : load_splat(a[r] + k);
      UNROLLED for (int v = 0; v < 2 * shape.panels; v++) sums[r][v] = add_product(sums[r][v], x, weights[v], shape.is_integer);
    }
  }
  UNROLLED for (int i = 0; i < shape.panels; i++) b[i] += count * PANEL * width;
  UNROLLED for (int r = 0; r < shape.rows; r++) a[r] += shape.is_spread ? count * shape.rows * LANES : count;
}

// The micro-kernel: a tile of c, summed in registers.
INLINE void multiply_tile(const Pass *p, const uint8_t *panel, int column, int columns, const Shape shape) {
  const int rows = shape.rows, vectors = 2 * shape.panels;
  Floats sums[MOST_ROWS][MOST_VECTORS] = {0};
  if (p->start) {
    const float *start = p->start + column;
    UNROLLED for (int r = 0; r < rows; r++, start += p->start_stride) {
      UNROLLED for (int v = 0; v < vectors; v++) sums[r][v] = load(start + v * LANES);
    }
  }
  const float *a[MOST_ROWS];
  const uint8_t *b[MOST_VECTORS / 2];
  UNROLLED for (int r = 0; r < rows; r++) a[r] = p->a + r * p->a_stride;
  UNROLLED for (int i = 0; i < shape.panels; i++) b[i] = panel + i * p->panel_stride;

  const uint8_t *unrolled_end = panel + (p->depth & -shape.unroll) * PANEL * packed_width(shape.is_integer);
  ROLLED while (b[0] != unrolled_end) add_products(sums, a, b, shape.unroll, shape);
  ROLLED for (int rest = p->depth & (shape.unroll - 1); rest > 0; rest--) add_products(sums, a, b, 1, shape);

  if (!shape.is_integer && p->residual) {
    const float *residual = p->residual + column;
    UNROLLED for (int r = 0; r < rows; r++, residual += p->residual_stride) {
      UNROLLED for (int v = 0; v < vectors; v++) sums[r][v] = in_order(sums[r][v] + load(residual + v * LANES));
    }
  }
  if (!shape.is_integer && p->clamp) {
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

INLINE void multiply_strip(const Pass *p, int column, int end, const Shape shape) {
  const uint8_t *panel = p->b + column / PANEL * p->panel_stride;
  ROLLED for (; column < end; column += shape.panels * PANEL, panel += shape.panels * p->panel_stride) {
    multiply_tile(p, panel, column, end - column, shape);
  }
}

#define DEFINE_STRIP(name, ...) \
  OUTLINE void name(const Pass *p, int column, int end) { multiply_strip(p, column, end, (Shape){__VA_ARGS__}); }

#define DEFINE_STRIPS(kind, is_integer)                   \
  DEFINE_STRIP(kind##_wide_1, 1, 4, 1, false, is_integer)    \
  DEFINE_STRIP(kind##_wide_2, 2, 2, 1, false, is_integer)    \
  DEFINE_STRIP(kind##_compact_1, 1, 1, 1, false, is_integer) \
  DEFINE_STRIP(kind##_compact_2, 2, 1, 1, false, is_integer) \
  DEFINE_STRIP(kind##_compact_3, 3, 1, 1, false, is_integer) \
  DEFINE_STRIP(kind##_compact_4, 4, 1, 1, false, is_integer) \
  DEFINE_STRIP(kind##_tall_4, 4, 1, 4, false, is_integer)    \
  DEFINE_STRIP(kind##_tall_5, 5, 1, 4, false, is_integer)    \
  DEFINE_STRIP(kind##_spread_4, 4, 1, 4, true, is_integer)   \
  DEFINE_STRIP(kind##_spread_5, 5, 1, 4, true, is_integer)

DEFINE_STRIPS(real, false)
DEFINE_STRIPS(whole, true)
DEFINE_STRIP(real_tall_6, 6, 1, 4, false, false)
DEFINE_STRIP(real_spread_6, 6, 1, 4, true, false)

#define LOW_STRIPS(kind) NULL, kind##_compact_1, kind##_compact_2, kind##_compact_3

// By whether they are of integers, the tile shape, and their rows. Integer products need one more register.
static Strip *const strips[2][3][MOST_ROWS + 1] = {
    {
        [TILE_COMPACT] = {LOW_STRIPS(real), real_compact_4},
        [TILE_TALL] = {LOW_STRIPS(real), real_tall_4, real_tall_5, real_tall_6},
        [TILE_SPREAD] = {LOW_STRIPS(real), real_spread_4, real_spread_5, real_spread_6},
    },
    {
        [TILE_COMPACT] = {LOW_STRIPS(whole), whole_compact_4},
        [TILE_TALL] = {LOW_STRIPS(whole), whole_tall_4, whole_tall_5},
        [TILE_SPREAD] = {LOW_STRIPS(whole), whole_spread_4, whole_spread_5},
    },
};
static Strip *const wide_strips[2][3] = {{NULL, real_wide_1, real_wide_2}, {NULL, whole_wide_1, whole_wide_2}};

OUTLINE void spread_rows(float *to, const float *from, ptrdiff_t stride, int rows, int depth) {
  for (int r = 0; r < rows; r++, to += LANES, from += stride) {
    float *next = to;
    ROLLED for (int k = 0; k < depth; k += LANES) {
      Floats values = load(from + k);
      UNROLLED for (int lane = 0; lane < LANES; lane++, next += rows * LANES) store(next, splat(values[lane]));
    }
  }
}

INLINE void multiply_rows(Pass *pass, int rows, int columns, int tile_shape, bool is_integer) {
  float spread[(SPREAD_DEPTH + LANES) * MOST_ROWS * LANES] __attribute__((aligned(64)));
  // A low tile would wait on its own sums, so it is made wider.
  int widened = rows > 2 ? 0 : columns & -(4 / rows * PANEL);
  if (widened > 0) wide_strips[is_integer][rows](pass, 0, widened);
  if (tile_shape == TILE_SPREAD && rows >= 4) {
    spread_rows(spread, pass->a, pass->a_stride, rows, pass->depth);
    pass->a = spread;
  }
  if (widened < columns) strips[is_integer][tile_shape][rows](pass, widened, columns);
}

void multiply(const Product *p, int tile_shape) {
  if (tile_shape == TILE_SPREAD && (p->columns < FEWEST_SPREAD_COLUMNS || p->rows < 4)) tile_shape = TILE_TALL;
  int passes = larger(divide_up(p->depth, tile_shape == TILE_SPREAD ? SPREAD_DEPTH : PASS_DEPTH), 1);
  int pass_depth = whole_vectors(divide_up(p->depth, passes));
  int tallest = tile_shape == TILE_COMPACT ? 4 : MOST_ROWS - p->is_integer, row_bytes = PANEL * packed_width(p->is_integer);
  const Epilogue *epilogue = p->epilogue;
  Pass pass = {.a_stride = p->a_stride, .panel_stride = (ptrdiff_t)p->depth * row_bytes, .c_stride = p->c_stride};
  pass.residual_stride = p->residual_stride;

  for (int k = 0, is_last = false; !is_last; k += pass_depth) {
    pass.depth = smaller(pass_depth, p->depth - k);
    is_last = k + pass.depth == p->depth;
    pass.b = (const uint8_t *)p->b + (ptrdiff_t)k * row_bytes;
    pass.start_stride = k == 0 ? 0 : p->c_stride;
    pass.clamp = is_last && epilogue && epilogue->clamps ? epilogue : NULL;
    // The rows are shared evenly, so that no tile is much lower than the others.
    for (int row = 0, tiles = divide_up(p->rows, tallest); tiles > 0; tiles--) {
      int rows = p->rows - row >= tiles * tallest ? tallest : divide_up(p->rows - row, tiles);
      pass.a = p->a + row * p->a_stride + k;
      pass.c = p->c + row * p->c_stride;
      pass.start = k > 0 ? pass.c : p->is_integer ? (const float *)p->whole_bias : p->bias;
      pass.residual = is_last && p->residual ? p->residual + row * p->residual_stride : NULL;
      multiply_rows(&pass, rows, p->columns, tile_shape, p->is_integer);
      if (is_last && p->is_integer) finish_integer_rows(p, row, rows);
      else if (is_last && epilogue) run_chain(&epilogue->chain, pass.c, rows, p->columns, p->c_stride);
      row += rows;
    }
  }
}
