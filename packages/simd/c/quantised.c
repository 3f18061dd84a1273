// What 8-bit products need around the micro-kernel. Two or four neighbours along the depth count as
// one element of A and of B. Every sum is exact.
#include "quantised.h"

#include "chain.h"
#include "maths.h"
#include "nest.h"

// A tile is some panels. Unsigned weights lose 128, as their zero points must.
void pack_bytes_kernel(const PackBytes *packing, int tile, const Context *context) {
  const Pack *command = &packing->layout;
  int panels = divide_up(command->columns, PANEL),
      tiles_per_matrix = divide_up(panels, command->span);
  int pairs = divide_up(command->depth, 2), first = tile % tiles_per_matrix * command->span;
  Cursor matrix = cursor_at(&command->nest, 2, tile / tiles_per_matrix, 1);
  uint8_t *to = (uint8_t *)run_start(&matrix, context, 0, 1) +
                (size_t)first * command->taps * pairs * 2 * PANEL;
  const uint8_t *source = run_start(&matrix, context, 1, 1);
  uint8_t flip = packing->is_signed ? 0 : 0x80;
  for (int panel = first; panel < tile_end(first, command->span, panels); panel++) {
    int columns = smaller(PANEL, command->columns - panel * PANEL);
    for (int tap = 0; tap < command->taps; tap++, to += pairs * 2 * PANEL) {
      const uint8_t *from = source + (ptrdiff_t)panel * PANEL * command->column_stride +
                            (ptrdiff_t)tap * command->tap_stride;
      fill_floats((float *)to, splat(0.0f), pairs * 2 * PANEL / sizeof(float));
      for (int k = 0; k < command->depth; k++, from += command->depth_stride) {
        uint8_t *row = to + (k & ~1) * PANEL + (k & 1);
        ROLLED for (int i = 0; i < columns; i++) row[2 * i] =
            from[(ptrdiff_t)i * command->column_stride] ^ flip;
      }
    }
  }
}

INLINE int32_t sum_of_row(const float *row, int depth, int elements) {
  Ints sums = {0}, ones = (Ints){0} + (elements == ELEMENTS_QUADS ? 0x01010101 : 0x00010001);
  ROLLED for (int i = 0; i < depth; i += LANES) {
    if (__builtin_expect(depth - i < LANES, 0)) ones &= lanes_below(depth - i);
    Ints values = (Ints)load(row + i);
    sums = elements == ELEMENTS_QUADS ? add_dot_quads(values, ones, sums)
                                      : add_dot_pairs(values, ones, sums);
  }
  int32_t total = 0;
  UNROLLED for (int lane = 0; lane < LANES; lane++) total += (uint32_t)sums[lane];
  return total;
}

// What the sums of one row lack for the zero points of both operands.
typedef struct {
  const int32_t *zero_points, *column_sums;
  // The sum of the row of A, where B has zero points.
  int32_t row_total, a_shift;
} Correction;

INLINE Ints corrected(const float *sums, int i, Correction by) {
  Ints whole = (Ints)load(sums + i);
  if (by.zero_points) whole -= load_ints(by.zero_points + i) * by.row_total;
  return by.column_sums ? whole + load_ints(by.column_sums + i) * by.a_shift : whole;
}

INLINE void finish(const Product *p, int row, const bool is_integer, Correction correction) {
  float *c = p->c + row * p->c_stride;
  const float *bias = p->bias, *factors = p->factors,
              *residual = p->residual ? p->residual + row * p->residual_stride : NULL;
  Floats low = load_splat(&p->epilogue->low), high = load_splat(&p->epilogue->high);
  int columns = p->columns;
  bool has_one_factor = p->has_one_factor;
  ROLLED for (int i = 0; i < columns; i += LANES) {
    Floats value = load(c + i);
    if (is_integer) {
      value = __builtin_convertvector(corrected(c, i, correction), Floats) *
              (has_one_factor ? load_splat(factors) : load(factors + i));
    }
    if (bias) value += load(bias + i);
    if (residual) value += load(residual + i);
    store_first(c + i, clamp(value, low, high), columns - i);
  }
  run_chain(&p->epilogue->chain, c, 1, columns, 0);
}

void finish_row(const Product *product, int row) { finish(product, row, false, (Correction){0}); }

void finish_integer_rows(const Product *p, int first, int rows) {
  for (int row = first; row < first + rows; row++) {
    int32_t total =
        p->zero_points ? sum_of_row(p->a + row * p->a_stride, p->depth, p->elements) : 0;
    Correction correction = {p->zero_points, p->column_sums, total, p->a_shift};
    float *c = p->c + row * p->c_stride;
    if (p->factors) finish(p, row, true, correction);
    else if (p->zero_points || p->column_sums) {
      ROLLED for (int i = 0; i < p->columns; i += LANES)
          store_first(c + i, (Floats)corrected(c, i, correction), p->columns - i);
    }
  }
}
