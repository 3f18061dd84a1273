// MatMulNBits. The weights stay in their few bits, as panels of 32-bit words that each hold neighbours along the depth.
// Scales and zero points are panels of floats, with a row for each block.
#include "quantised.h"

typedef struct {
  const float *words, *scales, *zero_points;
} Panel;

INLINE int blocks_of(const BlockProduct *command) { return divide_up(command->depth, command->block_size); }

INLINE Panel panel_at(const BlockProduct *command, const Context *context, ptrdiff_t column) {
  const float *zero_points = resolve(context, command->zero_points);
  int blocks = blocks_of(command), words = blocks * (command->block_size * command->bits / 32);
  return (Panel){(const float *)resolve(context, command->weights) + column * words,
                 (const float *)resolve(context, command->scales) + column * blocks,
                 zero_points ? zero_points + column * blocks : NULL};
}

INLINE Floats zero_point_of(const BlockProduct *command, const Panel *panel, int index) {
  return panel->zero_points ? load(panel->zero_points + index) : splat(1 << (command->bits - 1));
}

// Writes a panel as `multiply` reads it. The last block is written whole, so it may spill into what is written next.
OUTLINE void dequantise_panel(const BlockProduct *command, Panel panel, float *to) {
  int bits = command->bits, levels = 32 / bits, words = command->block_size / levels;
  for (int block = 0; block < blocks_of(command); block++) {
    Floats scales[2], zeros[2];
    UNROLLED for (int v = 0; v < 2; v++) {
      scales[v] = load(panel.scales + block * PANEL + v * LANES);
      zeros[v] = zero_point_of(command, &panel, block * PANEL + v * LANES);
    }
    ROLLED for (int word = 0; word < words; word++, panel.words += PANEL) {
      Ints rest[2] = {(Ints)load(panel.words), (Ints)load(panel.words + LANES)};
      ROLLED for (int level = 0; level < levels; level++, to += PANEL) {
        UNROLLED for (int v = 0; v < 2; v++) {
          store(to + v * LANES, (__builtin_convertvector(rest[v] & ((1 << bits) - 1), Floats) - zeros[v]) * scales[v]);
          rest[v] >>= bits;
        }
      }
    }
  }
}

// A nibble is masked where it stands in its half of a word, which makes it 16^place times too large. So each number of
// the row is divided by that, exactly, and spread over a vector. The sum of each block follows its numbers.
OUTLINE void spread_row(const BlockProduct *command, const float *row, float *to) {
  static const float place_values[] = {1, 0x1p-4f, 0x1p-8f, 0x1p-12f};
  for (int k = 0; k < command->depth; to += LANES) {
    float sum = 0;
    ROLLED for (int end = k + command->block_size; k < end; k++, to += LANES) {
      float value = k < command->depth ? row[k] : 0;
      sum += value;
      store(to, splat(value * place_values[k % 4]));
    }
    store(to, splat(sum));
  }
}

// One spread row by two panels of 4-bit weights: each block gives scale * (sum(a * level) - zero point * sum(a)).
OUTLINE void multiply_nibbles(const BlockProduct *command, const float *row, const Panel *panels, float *totals) {
  const float *words[2] = {panels[0].words, panels[1].words};
  Ints masks[4];
  UNROLLED for (int place = 0; place < 4; place++) masks[place] = (Ints)in_order((Floats)((Ints){0} + (15 << 4 * place)));
  fill_floats(totals, splat(0.0f), 2 * PANEL);
  for (int block = 0; block < blocks_of(command); block++, row += LANES) {
    Floats sums[4] = {0};
    ROLLED for (const float *end = row + command->block_size * LANES; row != end; row += 8 * LANES) {
      Ints packed[4];
      UNROLLED for (int v = 0; v < 4; v++) packed[v] = (Ints)load(words[v / 2] + v % 2 * LANES);
      UNROLLED for (int k = 0; k < 8; k++) {
        Floats x = load(row + k * LANES);
        UNROLLED for (int v = 0; v < 4; v++) {
          if (k == 4) packed[v] >>= 16;
          sums[v] = in_order(mul_add(__builtin_convertvector(packed[v] & masks[k % 4], Floats), x, sums[v]));
        }
      }
      words[0] += PANEL, words[1] += PANEL;
    }
    UNROLLED for (int v = 0; v < 4; v++) {
      int index = block * PANEL + v % 2 * LANES;
      Floats centred = sums[v] - zero_point_of(command, &panels[v / 2], index) * load(row);
      store(totals + v * LANES, mul_add(centred, load(panels[v / 2].scales + index), load(totals + v * LANES)));
    }
  }
}

// Scratch: a spread row if the command `is_direct`, and otherwise the tile's columns of B as floats.
void block_product_kernel(const BlockProduct *command, int tile, const Context *context) {
  int column_blocks = divide_up(command->columns, command->block_columns);
  int column = tile % column_blocks * command->block_columns, row = tile / column_blocks * command->block_rows;
  const float *bias = resolve(context, command->bias), *residual = resolve(context, command->residual);
  float *scratch = context->scratch;
  Product product = {
      .a = (const float *)resolve(context, command->a) + (ptrdiff_t)row * command->a_stride,
      .b = scratch,
      .c = (float *)resolve(context, command->c) + (ptrdiff_t)row * command->columns + column,
      .bias = bias ? bias + column : NULL,
      .residual = residual ? residual + (ptrdiff_t)row * command->residual_stride + column : NULL,
      .epilogue = &command->epilogue,
      .a_stride = command->a_stride,
      .c_stride = command->columns,
      .residual_stride = command->residual_stride,
      .rows = smaller(command->block_rows, command->rows - row),
      .depth = command->depth,
      .columns = smaller(command->block_columns, command->columns - column),
  };
  if (!command->is_direct) {
    for (int i = 0; i < product.columns; i += PANEL) {
      dequantise_panel(command, panel_at(command, context, column + i), scratch + (ptrdiff_t)i * product.depth);
    }
    return multiply(&product, context->frame->tile);
  }
  for (int r = 0; r < product.rows; r++) {
    spread_row(command, product.a + r * product.a_stride, scratch);
    for (int i = 0; i < product.columns; i += 2 * PANEL) {
      int second = i + PANEL < product.columns ? i + PANEL : i;
      Panel panels[] = {panel_at(command, context, column + i), panel_at(command, context, column + second)};
      float totals[2 * PANEL];
      multiply_nibbles(command, scratch, panels, totals);
      copy_floats(product.c + r * product.c_stride + i, totals, smaller(2 * PANEL, product.columns - i));
    }
    finish_row(&product, r);
  }
}
