// What 8-bit products need around the micro-kernel. Two or four neighbours along the depth count as one element of A
// and of B. Every sum is exact.
#include "quantised.h"

#include "chain.h"
#include "maths.h"
#include "nest.h"

// A tile is some panels. Unsigned weights lose 128, as their zero points must.
void pack_bytes_kernel(const PackBytes *packing, int tile, const Context *context) {
  const Pack *command = &packing->layout;
  int panels = divide_up(command->columns, PANEL), tiles_per_matrix = divide_up(panels, command->span);
  int pairs = divide_up(command->depth, 2), first = tile % tiles_per_matrix * command->span;
  Cursor matrix = cursor_at(&command->nest, 2, tile / tiles_per_matrix, 1);
  uint8_t *to = (uint8_t *)run_start(&matrix, context, 0, 1) + (size_t)first * command->taps * pairs * 2 * PANEL;
  const uint8_t *source = run_start(&matrix, context, 1, 1);
  uint8_t flip = packing->is_signed ? 0 : 0x80;
  for (int panel = first; panel < tile_end(first, command->span, panels); panel++) {
    int columns = smaller(PANEL, command->columns - panel * PANEL);
    for (int tap = 0; tap < command->taps; tap++, to += pairs * 2 * PANEL) {
      const uint8_t *from = source + (ptrdiff_t)panel * PANEL * command->column_stride + (ptrdiff_t)tap * command->tap_stride;
      fill_floats((float *)to, splat(0.0f), pairs * 2 * PANEL / sizeof(float));
      for (int k = 0; k < command->depth; k++, from += command->depth_stride) {
        uint8_t *row = to + (k & ~1) * PANEL + (k & 1);
        ROLLED for (int i = 0; i < columns; i++) row[2 * i] = from[(ptrdiff_t)i * command->column_stride] ^ flip;
      }
    }
  }
}

INLINE int32_t sum_of_row(const float *row, int depth, int elements) {
  Ints sums = {0};
  ROLLED for (int i = 0; i < depth; i += LANES) {
    Ints values = (Ints)load(row + i), is_real = lanes_below(depth - i);
    if (elements == ELEMENTS_QUADS) sums = add_dot_quads(values, is_real & 0x01010101, sums);
    else sums += dot_pairs(values, is_real & 0x00010001);
  }
  int32_t total = 0;
  UNROLLED for (int lane = 0; lane < LANES; lane++) total += (uint32_t)sums[lane];
  return total;
}

INLINE void finish(const Product *p, int row, const float *factors) {
  float *c = p->c + row * p->c_stride;
  const float *bias = p->bias, *residual = p->residual ? p->residual + row * p->residual_stride : NULL;
  Floats low = load_splat(&p->epilogue->low), high = load_splat(&p->epilogue->high);
  int columns = p->columns;
  ROLLED for (int i = 0; i < columns; i += LANES) {
    Floats value = load(c + i);
    if (factors) value = __builtin_convertvector((Ints)value, Floats) * load(factors + i);
    if (bias) value += load(bias + i);
    if (residual) value += load(residual + i);
    store_first(c + i, clamp(value, low, high), columns - i);
  }
  run_chain(&p->epilogue->chain, c, 1, columns, 0);
}

void finish_row(const Product *product, int row) { finish(product, row, NULL); }

void finish_integer_rows(const Product *p, int first, int rows) {
  for (int row = first; row < first + rows; row++) {
    if (p->zero_points) {
      float *c = p->c + row * p->c_stride;
      int32_t total = sum_of_row(p->a + row * p->a_stride, p->depth, p->elements);
      ROLLED for (int i = 0; i < p->columns; i += LANES) {
        store_first(c + i, (Floats)((Ints)load(c + i) - *(const Ints *)(p->zero_points + i) * total), p->columns - i);
      }
    }
    if (p->factors) finish(p, row, p->factors);
  }
}

// The scale and zero point of DynamicQuantizeLinear. It is one tile.
void dynamic_range_kernel(const DynamicRange *command, int tile, const Context *context) {
  (void)tile;
  const float *input = resolve(context, command->input);
  Floats least[2] = {0}, greatest[2] = {0};
  ROLLED for (int i = 0; i < command->size; i += 2 * LANES) {
    UNROLLED for (int v = 0; v < 2; v++) {
      Floats x = (Floats)((Ints)load(input + i + v * LANES) & lanes_below(command->size - i - v * LANES));
      least[v] = at_most(least[v], x), greatest[v] = at_least(greatest[v], x);
    }
  }
  float low = 0, high = 0;
  UNROLLED for (int i = 0; i < 2 * LANES; i++) {
    if (least[i / LANES][i % LANES] < low) low = least[i / LANES][i % LANES];
    if (greatest[i / LANES][i % LANES] > high) high = greatest[i / LANES][i % LANES];
  }
  float scale = low == high ? 1 : (high - low) / 255, zero = -low / scale;
  *(float *)resolve(context, command->scale) = scale;
  *(uint8_t *)resolve(context, command->zero_point) = zero >= 255 ? 255 : zero > 0 ? __builtin_rintf(zero) : 0;
}
