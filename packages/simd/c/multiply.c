// A few rows of A stay in the nearest cache while the panels of B stream past them from the next.
#include "multiply.h"

#include "chain.h"
#include "convert.h"
#include "maths.h"
#include "quantised.h"

#define MOST_ROWS 6
#define MOST_VECTORS 8
// With fewer columns, spreading A costs more than it saves.
#define FEWEST_SPREAD_COLUMNS (6 * PANEL)
// A lower tile waits for memory as it is.
#define FEWEST_PREFETCHING_ROWS 4

// Only WebAssembly engines need tiles other than the tall one.
#ifdef __wasm__
#define HAS_ENGINE_TILES true
#else
#define HAS_ENGINE_TILES false
#endif

// Some rows of one pass: c = start + a * b, and in the last pass also the residual and the clamp.
typedef struct {
  const float *a, *start, *residual;
  const uint8_t *b;
  // Where this strip starts to prefetch. It covers a byte for each element of B that it reads.
  uintptr_t upcoming;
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
  if (elements == ELEMENTS_PAIRS) return add_pairs_in_place((Ints)x, (Ints)weights, sum);
  if (elements == ELEMENTS_QUADS) return add_quads_in_place((Ints)x, (Ints)weights, sum);
  return mul_add_in_place(x, weights, sum);
}

INLINE void add_products(Floats sums[][MOST_VECTORS], const float **a, const uint8_t **b,
                         const int count, const Shape shape) {
  const int width = packed_width(shape.elements);
  UNROLLED for (int k = 0; k < count; k++) {
    Floats weights[MOST_VECTORS];
    UNROLLED for (int v = 0; v < 2 * shape.panels; v++) {
      const void *from = b[v / 2] + (k * PANEL + v % 2 * LANES) * width;
      weights[v] = shape.elements == ELEMENTS_PAIRS    ? (Floats)load_byte_pairs(from)
                   : shape.elements == ELEMENTS_HALVES ? load_halves(from)
                                                       : load(from);
      // GCC would load them again for each row.
      if (!HAS_ENGINE_TILES && shape.rows > 1) weights[v] = in_order(weights[v]);
    }
    UNROLLED for (int r = 0; r < shape.rows; r++) {
      Floats x = shape.is_spread ? load(a[0] + (k * shape.rows + r) * LANES) : load_splat(a[r] + k);
      UNROLLED for (int v = 0; v < 2 * shape.panels; v++) sums[r][v] =
          add_product(sums[r][v], x, weights[v], shape.elements);
    }
  }
  UNROLLED for (int i = 0; i < shape.panels; i++) b[i] += count * PANEL * width;
  UNROLLED for (int r = 0; r < shape.rows; r++) a[r] +=
      shape.is_spread ? count * shape.rows * LANES : count;
}

OUTLINE void store_last_panel(float *c, ptrdiff_t stride, float panel[][PANEL], int rows,
                              int columns) {
  ROLLED for (int r = 0; r < rows; r++, c += stride) {
    store_first(c, load(panel[r]), columns);
    if (columns > LANES) store_some(c + LANES, load(panel[r] + LANES), columns - LANES);
  }
}

// The micro-kernel: a tile of c, summed in registers.
INLINE void multiply_tile(const Pass *p, const uint8_t *panel, int column, int columns,
                          const Shape shape) {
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

  const uint8_t *unrolled_end =
      panel + (p->depth & -shape.unroll) * PANEL * packed_width(shape.elements);
  uintptr_t upcoming = p->upcoming + (size_t)column * p->depth;
  ROLLED for (; b[0] != unrolled_end; upcoming += shape.unroll * shape.panels * PANEL) {
    if (shape.rows >= FEWEST_PREFETCHING_ROWS) prefetch(upcoming);
    add_products(sums, a, b, shape.unroll, shape);
  }
  ROLLED for (int rest = p->depth & (shape.unroll - 1); rest > 0; rest--)
      add_products(sums, a, b, 1, shape);

  if (!is_integer_product(shape.elements) && p->residual) {
    const float *residual = p->residual + column;
    UNROLLED for (int r = 0; r < rows; r++, residual += p->residual_stride) {
      UNROLLED for (int v = 0; v < vectors; v++) sums[r][v] =
          in_order(sums[r][v] + load(residual + v * LANES));
    }
  }
  if (!is_integer_product(shape.elements) && p->clamp) {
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
  store_last_panel(c, c_stride, last_panel, rows, columns);
}

// Where vectors are long, many layers have no more columns than one vector holds. The other half of
// the panel is padding.
OUTLINE void multiply_half_panel(const Pass *p, int rows, int column, int columns) {
  const float *a[MOST_ROWS], *b = (const float *)(p->b + column / PANEL * p->panel_stride);
  Floats sums[MOST_ROWS];
  UNROLLED for (int r = 0; r < MOST_ROWS; r++) {
    int row = smaller(r, rows - 1);
    a[r] = p->a + row * p->a_stride;
    sums[r] = p->start ? load(p->start + row * p->start_stride + column) : splat(0.0f);
  }
  ROLLED for (int k = 0; k < p->depth; k++, b += PANEL) {
    Floats weights = in_order(load(b));
    UNROLLED for (int r = 0; r < MOST_ROWS; r++) sums[r] =
        mul_add(load_splat(a[r] + k), weights, sums[r]);
  }
  UNROLLED for (int r = 0; r < MOST_ROWS; r++) {
    if (r >= rows) continue;
    if (p->residual) sums[r] += load(p->residual + r * p->residual_stride + column);
    if (p->clamp) sums[r] = clamp(sums[r], load_splat(&p->clamp->low), load_splat(&p->clamp->high));
    store_first(p->c + r * p->c_stride + column, sums[r], columns);
  }
}

// A strip is the tiles beside one another from `column` up to `end`.
typedef void Strip(const Pass *p, int column, int end);

INLINE void multiply_strip(const Pass *p, int column, int end, const Shape shape) {
  const uint8_t *panel = p->b + column / PANEL * p->panel_stride;
  ROLLED for (; column < end;
              column += shape.panels * PANEL, panel += shape.panels * p->panel_stride) {
    multiply_tile(p, panel, column, end - column, shape);
  }
}

#define DEFINE_STRIP(name, ...)                           \
  OUTLINE void name(const Pass *p, int column, int end) { \
    multiply_strip(p, column, end, (Shape){__VA_ARGS__}); \
  }

#define DEFINE_NARROW(kind, name, rows, unroll, is_spread) \
  DEFINE_STRIP(kind##_##name##_##rows, rows, 1, unroll, is_spread, ELEMENTS_##kind)
#define DEFINE_WIDE(kind, rows, panels) \
  DEFINE_STRIP(kind##_wide_##rows, rows, panels, 1, false, ELEMENTS_##kind)
#define DEFINE_TALL(kind, rows) DEFINE_NARROW(kind, tall, rows, 4, false)
#define DEFINE_SPREAD(kind, rows) DEFINE_NARROW(kind, spread, rows, 4, true)

// A low tile would wait on its own sums, so it is made wider. With enough registers, every tile is.
#if REGISTERS >= 32
#define DEFINE_WIDE_STRIPS(kind) \
  DEFINE_WIDE(kind, 1, 4)        \
  DEFINE_WIDE(kind, 2, 2) DEFINE_WIDE(kind, 3, 2) DEFINE_WIDE(kind, 4, 2) DEFINE_WIDE(kind, 5, 2)
#define WIDE_STRIPS(kind) \
  NULL, kind##_wide_1, kind##_wide_2, kind##_wide_3, kind##_wide_4, kind##_wide_5
DEFINE_WIDE(FLOATS, 6, 2)
#define TALLEST_WIDE_STRIP FLOATS_wide_6
#else
#define DEFINE_WIDE_STRIPS(kind) DEFINE_WIDE(kind, 1, 4) DEFINE_WIDE(kind, 2, 2)
#define WIDE_STRIPS(kind) NULL, kind##_wide_1, kind##_wide_2
#define TALLEST_WIDE_STRIP NULL
#endif

// Integer products need one more register, so their tiles end at five rows.
#define DEFINE_STRIPS(kind)             \
  DEFINE_WIDE_STRIPS(kind)              \
  DEFINE_NARROW(kind, low, 1, 1, false) \
  DEFINE_NARROW(kind, low, 2, 1, false) \
  DEFINE_NARROW(kind, low, 3, 1, false) \
  DEFINE_TALL(kind, 4) DEFINE_TALL(kind, 5)
#define LOW_STRIPS(kind) NULL, kind##_low_1, kind##_low_2, kind##_low_3
#define TALL_STRIPS(kind) LOW_STRIPS(kind), kind##_tall_4, kind##_tall_5

DEFINE_STRIPS(FLOATS)
DEFINE_TALL(FLOATS, 6)
DEFINE_STRIPS(PAIRS)
DEFINE_WIDE(HALVES, 1, 2)
DEFINE_NARROW(HALVES, low, 1, 1, false)
DEFINE_NARROW(HALVES, low, 2, 1, false)
DEFINE_NARROW(HALVES, low, 3, 1, false)
#if LARGEST_QUAD_LEVEL > 0
DEFINE_STRIPS(QUADS)
#endif

#if HAS_ENGINE_TILES
DEFINE_NARROW(FLOATS, compact, 4, 1, false)
DEFINE_SPREAD(FLOATS, 4)
DEFINE_SPREAD(FLOATS, 5)
DEFINE_SPREAD(FLOATS, 6)
DEFINE_NARROW(PAIRS, compact, 4, 1, false)
DEFINE_SPREAD(PAIRS, 4)
DEFINE_SPREAD(PAIRS, 5)
#endif

// By the elements, and rows.
static Strip *const wide_strips[4][MOST_ROWS + 1] = {
    [ELEMENTS_FLOATS] = {WIDE_STRIPS(FLOATS), TALLEST_WIDE_STRIP},
    [ELEMENTS_PAIRS] = {WIDE_STRIPS(PAIRS)},
    [ELEMENTS_HALVES] = {NULL, HALVES_wide_1},
#if LARGEST_QUAD_LEVEL > 0
    [ELEMENTS_QUADS] = {WIDE_STRIPS(QUADS)},
#endif
};

// By the tile's shape, the elements, and rows.
static Strip *const strips[3][4][MOST_ROWS + 1] = {
    [TILE_TALL][ELEMENTS_FLOATS] = {TALL_STRIPS(FLOATS), FLOATS_tall_6},
    [TILE_TALL][ELEMENTS_PAIRS] = {TALL_STRIPS(PAIRS)},
    [TILE_TALL][ELEMENTS_HALVES] = {LOW_STRIPS(HALVES)},
#if LARGEST_QUAD_LEVEL > 0
    [TILE_TALL][ELEMENTS_QUADS] = {TALL_STRIPS(QUADS)},
#endif
#if HAS_ENGINE_TILES
    [TILE_COMPACT][ELEMENTS_FLOATS] = {LOW_STRIPS(FLOATS), FLOATS_compact_4},
    [TILE_COMPACT][ELEMENTS_PAIRS] = {LOW_STRIPS(PAIRS), PAIRS_compact_4},
    [TILE_SPREAD][ELEMENTS_FLOATS] = {LOW_STRIPS(FLOATS), FLOATS_spread_4, FLOATS_spread_5,
                                      FLOATS_spread_6},
    [TILE_SPREAD][ELEMENTS_PAIRS] = {LOW_STRIPS(PAIRS), PAIRS_spread_4, PAIRS_spread_5},
#endif
};

OUTLINE void spread_rows(float *to, const float *from, ptrdiff_t stride, int rows, int depth) {
  for (int r = 0; r < rows; r++, to += LANES, from += stride) {
    float *next = to;
    ROLLED for (int k = 0; k < depth; k += LANES) {
      Floats values = load(from + k);
      UNROLLED for (int lane = 0; lane < LANES; lane++, next += rows * LANES)
          store(next, splat(values[lane]));
    }
  }
}

INLINE void multiply_rows(Pass *pass, int rows, int columns, int tile_shape, int elements) {
  float spread[(SPREAD_DEPTH + LANES) * MOST_ROWS * LANES] __attribute__((aligned(64)));
  Strip *wide = wide_strips[elements][rows];
  int widened = wide ? columns & -((rows == 1 ? 4 : 2) * PANEL) : 0;
  if (widened > 0) wide(pass, 0, widened);
  if (HAS_ENGINE_TILES && tile_shape == TILE_SPREAD && rows >= 4) {
    spread_rows(spread, pass->a, pass->a_stride, rows, pass->depth);
    pass->a = spread;
  }
  int half = LANES > 4 && elements == ELEMENTS_FLOATS && rows >= 4 && columns % PANEL <= LANES
                 ? columns % PANEL
                 : 0;
  if (widened < columns - half) strips[tile_shape][elements][rows](pass, widened, columns - half);
  if (half > 0) multiply_half_panel(pass, rows, columns - half, half);
}

void multiply(const Product *p, int tile_shape) {
  bool is_integer = is_integer_product(p->elements);
  if (!HAS_ENGINE_TILES || p->elements == ELEMENTS_QUADS || p->elements == ELEMENTS_HALVES)
    tile_shape = TILE_TALL;
  if (tile_shape == TILE_SPREAD && (p->columns < FEWEST_SPREAD_COLUMNS || p->rows < 4))
    tile_shape = TILE_TALL;
  int passes =
      larger(divide_up(p->depth, tile_shape == TILE_SPREAD ? SPREAD_DEPTH : PASS_DEPTH), 1);
  int pass_depth = whole_vectors(divide_up(p->depth, passes));
  int tallest = tile_shape == TILE_COMPACT ? 4 : MOST_ROWS - is_integer,
      row_bytes = PANEL * packed_width(p->elements);
  const Epilogue *epilogue = p->epilogue;
  Pass pass = {.a_stride = p->a_stride,
               .panel_stride = (ptrdiff_t)p->depth * row_bytes,
               .c_stride = p->c_stride};
  pass.residual_stride = p->residual_stride;
  // Weights lie in the order of their use, so the first strips prefetch what follows B, up to the
  // size of B.
  size_t b_bytes = divide_up(p->columns, PANEL) * pass.panel_stride, prefetched = 0;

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
      pass.upcoming =
          prefetched < b_bytes ? (uintptr_t)p->b + b_bytes + prefetched : (uintptr_t)pass.b;
      prefetched += (size_t)p->columns * pass.depth;
      multiply_rows(&pass, rows, p->columns, tile_shape, p->elements);
      if (is_last && is_integer) finish_integer_rows(p, row, rows);
      else if (is_last && epilogue)
        run_chain(&epilogue->chain, pass.c, rows, p->columns, p->c_stride);
      row += rows;
    }
  }
}

void multiply_packed(const Product *p, int tile_shape, float *scratch) {
  if (p->elements != ELEMENTS_HALVES || p->rows <= MOST_NARROW_ROWS) return multiply(p, tile_shape);
  convert(scratch, TYPE_FLOAT32, p->b, TYPE_FLOAT16,
          divide_up(p->columns, PANEL) * PANEL * p->depth);
  Product widened = *p;
  widened.b = scratch;
  widened.elements = ELEMENTS_FLOATS;
  multiply(&widened, tile_shape);
}
