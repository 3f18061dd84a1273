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
  int elements;
} Shape;

INLINE Floats add_product(Floats sum, Floats x, Floats weights, const int elements) {
  if (elements == ELEMENTS_PAIRS) return in_order((Floats)((Ints)sum + dot_pairs((Ints)x, (Ints)weights)));
  if (elements == ELEMENTS_QUADS) return in_order((Floats)add_dot_quads((Ints)x, (Ints)weights, (Ints)sum));
  return in_order(mul_add(x, weights, sum));
}

INLINE void add_products(Floats sums[][MOST_VECTORS], const float **a, const uint8_t **b, const int count, const Shape shape) {
  const int width = packed_width(shape.elements);
  UNROLLED for (int k = 0; k < count; k++) {
    Floats weights[MOST_VECTORS];
    UNROLLED for (int v = 0; v < 2 * shape.panels; v++) {
      const void *from = b[v / 2] + (k * PANEL + v % 2 * LANES) * width;
      weights[v] = shape.elements == ELEMENTS_PAIRS ? (Floats)load_byte_pairs(from) : load(from);
    }
    UNROLLED for (int r = 0; r < shape.rows; r++) {
      Floats x = shape.is_spread ? load(a[0] + (k * shape.rows + r) * LANES) : load_splat(a[r] + k);
      UNROLLED for (int v = 0; v < 2 * shape.panels; v++) sums[r][v] = add_product(sums[r][v], x, weights[v], shape.elements);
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

  const uint8_t *unrolled_end = panel + (p->depth & -shape.unroll) * PANEL * packed_width(shape.elements);
  ROLLED while (b[0] != unrolled_end) add_products(sums, a, b, shape.unroll, shape);
  ROLLED for (int rest = p->depth & (shape.unroll - 1); rest > 0; rest--) add_products(sums, a, b, 1, shape);

  if (shape.elements == ELEMENTS_FLOATS && p->residual) {
    const float *residual = p->residual + column;
    UNROLLED for (int r = 0; r < rows; r++, residual += p->residual_stride) {
      UNROLLED for (int v = 0; v < vectors; v++) sums[r][v] = in_order(sums[r][v] + load(residual + v * LANES));
    }
  }
  if (shape.elements == ELEMENTS_FLOATS && p->clamp) {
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

#define DEFINE_LOW_STRIPS(kind)                               \
  DEFINE_STRIP(kind##_wide_1, 1, 4, 1, false, ELEMENTS_##kind) \
  DEFINE_STRIP(kind##_wide_2, 2, 2, 1, false, ELEMENTS_##kind) \
  DEFINE_STRIP(kind##_low_1, 1, 1, 1, false, ELEMENTS_##kind)  \
  DEFINE_STRIP(kind##_low_2, 2, 1, 1, false, ELEMENTS_##kind)  \
  DEFINE_STRIP(kind##_low_3, 3, 1, 1, false, ELEMENTS_##kind)
#define DEFINE_TALL(kind, rows) DEFINE_STRIP(kind##_tall_##rows, rows, 1, 4, false, ELEMENTS_##kind)
#define DEFINE_SPREAD(kind, rows) DEFINE_STRIP(kind##_spread_##rows, rows, 1, 4, true, ELEMENTS_##kind)
#define LOW_STRIPS(kind) NULL, kind##_low_1, kind##_low_2, kind##_low_3

typedef struct {
  // By rows.
  Strip *wide[3];
  // By the tile's shape, and rows.
  Strip *of_tile[3][MOST_ROWS + 1];
} Strips;

DEFINE_LOW_STRIPS(FLOATS)
DEFINE_STRIP(FLOATS_compact, 4, 1, 1, false, ELEMENTS_FLOATS)
DEFINE_TALL(FLOATS, 4)
DEFINE_TALL(FLOATS, 5)
DEFINE_TALL(FLOATS, 6)
DEFINE_SPREAD(FLOATS, 4)
DEFINE_SPREAD(FLOATS, 5)
DEFINE_SPREAD(FLOATS, 6)

// Integer products need one more register, so their tiles are a row lower.
DEFINE_LOW_STRIPS(PAIRS)
DEFINE_STRIP(PAIRS_compact, 4, 1, 1, false, ELEMENTS_PAIRS)
DEFINE_TALL(PAIRS, 4)
DEFINE_TALL(PAIRS, 5)
DEFINE_SPREAD(PAIRS, 4)
DEFINE_SPREAD(PAIRS, 5)

#ifdef HAS_QUADS
DEFINE_LOW_STRIPS(QUADS)
DEFINE_TALL(QUADS, 4)
DEFINE_TALL(QUADS, 5)
#endif

static const Strips strips[3] = {
    [ELEMENTS_FLOATS] = {{NULL, FLOATS_wide_1, FLOATS_wide_2},
                         {[TILE_COMPACT] = {LOW_STRIPS(FLOATS), FLOATS_compact},
                          [TILE_TALL] = {LOW_STRIPS(FLOATS), FLOATS_tall_4, FLOATS_tall_5, FLOATS_tall_6},
                          [TILE_SPREAD] = {LOW_STRIPS(FLOATS), FLOATS_spread_4, FLOATS_spread_5, FLOATS_spread_6}}},
    [ELEMENTS_PAIRS] = {{NULL, PAIRS_wide_1, PAIRS_wide_2},
                        {[TILE_COMPACT] = {LOW_STRIPS(PAIRS), PAIRS_compact},
                         [TILE_TALL] = {LOW_STRIPS(PAIRS), PAIRS_tall_4, PAIRS_tall_5},
                         [TILE_SPREAD] = {LOW_STRIPS(PAIRS), PAIRS_spread_4, PAIRS_spread_5}}},
#ifdef HAS_QUADS
    [ELEMENTS_QUADS] = {{NULL, QUADS_wide_1, QUADS_wide_2}, {[TILE_TALL] = {LOW_STRIPS(QUADS), QUADS_tall_4, QUADS_tall_5}}},
#endif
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

INLINE void multiply_rows(Pass *pass, int rows, int columns, int tile_shape, int elements) {
  float spread[(SPREAD_DEPTH + LANES) * MOST_ROWS * LANES] __attribute__((aligned(64)));
  // A low tile would wait on its own sums, so it is made wider.
  int widened = rows > 2 ? 0 : columns & -(4 / rows * PANEL);
  if (widened > 0) strips[elements].wide[rows](pass, 0, widened);
  if (tile_shape == TILE_SPREAD && rows >= 4) {
    spread_rows(spread, pass->a, pass->a_stride, rows, pass->depth);
    pass->a = spread;
  }
  if (widened < columns) strips[elements].of_tile[tile_shape][rows](pass, widened, columns);
}

void multiply(const Product *p, int tile_shape) {
  bool is_integer = p->elements != ELEMENTS_FLOATS;
  if (p->elements == ELEMENTS_QUADS) tile_shape = TILE_TALL;
  if (tile_shape == TILE_SPREAD && (p->columns < FEWEST_SPREAD_COLUMNS || p->rows < 4)) tile_shape = TILE_TALL;
  int passes = larger(divide_up(p->depth, tile_shape == TILE_SPREAD ? SPREAD_DEPTH : PASS_DEPTH), 1);
  int pass_depth = whole_vectors(divide_up(p->depth, passes));
  int tallest = tile_shape == TILE_COMPACT ? 4 : MOST_ROWS - is_integer, row_bytes = PANEL * packed_width(p->elements);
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
      pass.start = k > 0 ? pass.c : is_integer ? (const float *)p->whole_bias : p->bias;
      pass.residual = is_last && p->residual ? p->residual + row * p->residual_stride : NULL;
      multiply_rows(&pass, rows, p->columns, tile_shape, p->elements);
      if (is_last && is_integer) finish_integer_rows(p, row, rows);
      else if (is_last && epilogue) run_chain(&epilogue->chain, pass.c, rows, p->columns, p->c_stride);
      row += rows;
    }
  }
}
