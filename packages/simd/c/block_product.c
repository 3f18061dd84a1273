// Products of float rows with weights in blocks, and the reading of such weights as a table.
#include "blocks.h"
#include "copy.h"
#include "quantised.h"

// A tile is some vectors of words, whose levels come in their order from the lowest bits up.
void arrange_levels_kernel(const ArrangeLevels *command, int tile, const Context *context) {
  float *words = resolve(context, command->words);
  int bits = command->bits, first = tile * command->span;
  for (int i = first; i < tile_end(first, command->span, command->count); i += LANES) {
    Ints given = (Ints)load(words + i) ^ command->flipped_bits, arranged = {0};
    ROLLED for (int level = 0; level < 32 / bits; level++, given >>= bits) {
      arranged |= (given & ((1 << bits) - 1)) << shift_of_level(level, bits);
    }
    store(words + i, (Floats)arranged);
  }
}

// Writes a panel as `multiply` reads it. The last block is written whole, so it may spill into what
// is written next.
INLINE void dequantise_panel(const Blocks *matrix, Panel panel, float *to, const int bits) {
  const int levels = 32 / bits;
  Ints mask = constant_bits((1 << bits) - 1);
  for (int block = 0, blocks = blocks_of(matrix); block < blocks; block++) {
    Floats scales[2], zeros[2];
    UNROLLED for (int v = 0; v < 2; v++) {
      scales[v] = load(panel.scales + block * PANEL + v * LANES);
      zeros[v] = zero_point_of(&panel, block * PANEL + v * LANES);
    }
    ROLLED for (int k = 0; k < matrix->block_size;
                k += levels, panel.words += PANEL, to += levels * PANEL) {
      UNROLLED for (int v = 0; v < 2; v++) {
        Ints word = (Ints)load(panel.words + v * LANES);
        UNROLLED for (int level = 0; level < levels; level++) {
          Floats whole =
              __builtin_convertvector(word >> shift_of_level(level, bits) & mask, Floats);
          store(to + level * PANEL + v * LANES, (whole - zeros[v]) * scales[v]);
        }
      }
    }
  }
}

// Engines are slow to load one number into all lanes, so there a prepared row has a whole vector
// for each.
#ifdef __wasm__
#define SPREAD LANES
INLINE void put_spread(float *to, float value) { store(to, splat(value)); }
INLINE Floats get_spread(const float *from) { return load(from); }
#else
#define SPREAD 1
INLINE void put_spread(float *to, float value) { *to = value; }
INLINE Floats get_spread(const float *from) { return load_splat(from); }
#endif

// A level is masked where it stands in its half of a word, which makes it too large by a power of
// two. So each number of the row is divided by that, exactly, and put where its level lies. The sum
// of each block follows its numbers.
INLINE void prepare_row(const Blocks *matrix, const float *row, float *to, const int bits) {
  const int levels = 32 / bits;
  for (int k = 0; k < matrix->depth; to += SPREAD) {
    float sum = 0;
    ROLLED for (int end = k + matrix->block_size; k < end; k += levels, to += levels * SPREAD) {
      float word_sum = 0;
      UNROLLED for (int level = 0; level < levels; level++) {
        float value = k + level < matrix->depth ? row[k + level] : 0;
        int shift = shift_of_level(level, bits);
        word_sum += value;
        put_spread(to + shift / bits * SPREAD, value * (1.0f / (1 << shift % 16)));
      }
      sum += word_sum;
    }
    put_spread(to, sum);
  }
}

// One prepared row by two panels: each block gives scale * (sum(a * level) - zero point * sum(a)).
INLINE void multiply_directly(const Blocks *matrix, const float *row, const Panel *panels,
                              float *totals, const int bits) {
  const int levels = 32 / bits, in_half = levels / 2, chains = REGISTERS >= 32 ? 2 : 1;
  const float *words[2] = {panels[0].words, panels[1].words};
  Ints masks[8];
  UNROLLED for (int place = 0; place < in_half; place++) masks[place] =
      constant_bits(((1 << bits) - 1) << bits * place);
  fill_floats(totals, splat(0.0f), 2 * PANEL);
  for (int block = 0, blocks = blocks_of(matrix); block < blocks; block++, row += SPREAD) {
    Floats sums[2][4] = {0};
    ROLLED for (const float *end = row + matrix->block_size * SPREAD; row != end;
                row += levels * SPREAD) {
      Ints packed[4];
      UNROLLED for (int v = 0; v < 4; v++) {
        packed[v] = (Ints)load(words[v / 2] + v % 2 * LANES);
        prefetch((uintptr_t)(words[v / 2] + v % 2 * LANES) + PREFETCH_BYTES);
      }
      UNROLLED for (int k = 0; k < levels; k++) {
        Floats x = get_spread(row + k * SPREAD);
        UNROLLED for (int v = 0; v < 4; v++) {
          if (k == in_half) packed[v] >>= 16;
          Floats level = __builtin_convertvector(packed[v] & masks[k % in_half], Floats);
          sums[k % chains][v] = mul_add_in_place(level, x, sums[k % chains][v]);
        }
      }
      words[0] += PANEL, words[1] += PANEL;
    }
    UNROLLED for (int v = 0; v < 4; v++) {
      int index = block * PANEL + v % 2 * LANES;
      Floats sum = chains > 1 ? sums[0][v] + sums[1][v] : sums[0][v];
      Floats centred = sum - zero_point_of(&panels[v / 2], index) * get_spread(row);
      store(totals + v * LANES,
            mul_add(centred, load(panels[v / 2].scales + index), load(totals + v * LANES)));
    }
  }
}

typedef struct {
  void (*dequantise)(const Blocks *matrix, Panel panel, float *to);
  void (*prepare)(const Blocks *matrix, const float *row, float *to);
  void (*multiply)(const Blocks *matrix, const float *row, const Panel *panels, float *totals);
} FloatRoutines;

#define DEFINE_FLOAT_ROUTINES(bits)                                                    \
  OUTLINE void dequantise_##bits(const Blocks *m, Panel panel, float *to) {            \
    dequantise_panel(m, panel, to, bits);                                              \
  }                                                                                    \
  OUTLINE void prepare_##bits(const Blocks *m, const float *row, float *to) {          \
    prepare_row(m, row, to, bits);                                                     \
  }                                                                                    \
  OUTLINE void directly_##bits(const Blocks *m, const float *row, const Panel *panels, \
                               float *totals) {                                        \
    multiply_directly(m, row, panels, totals, bits);                                   \
  }

DEFINE_FLOAT_ROUTINES(2)
DEFINE_FLOAT_ROUTINES(4)
DEFINE_FLOAT_ROUTINES(8)

// By bits / 4.
static const FloatRoutines float_routines[] = {{dequantise_2, prepare_2, directly_2},
                                               {dequantise_4, prepare_4, directly_4},
                                               {dequantise_8, prepare_8, directly_8}};

void multiply_blocks(Product *product, const Blocks *matrix, ptrdiff_t column,
                     const Context *context) {
  const FloatRoutines *routines = &float_routines[matrix->bits / 4];
  float *scratch = context->scratch;
  if (product->rows > MOST_DIRECT_ROWS) {
    for (int i = 0; i < product->columns; i += PANEL) {
      routines->dequantise(matrix, panel_at(matrix, context, column + i),
                           scratch + (ptrdiff_t)i * product->depth);
    }
    product->b = scratch;
    return multiply(product, context->frame->tile);
  }
  for (int r = 0; r < product->rows; r++) {
    routines->prepare(matrix, product->a + r * product->a_stride, scratch);
    for (int i = 0; i < product->columns; i += 2 * PANEL) {
      int second = i + PANEL < product->columns ? i + PANEL : i;
      Panel panels[] = {panel_at(matrix, context, column + i),
                        panel_at(matrix, context, column + second)};
      float totals[2 * PANEL];
      routines->multiply(matrix, scratch, panels, totals);
      copy_floats(product->c + r * product->c_stride + i, totals,
                  smaller(2 * PANEL, product->columns - i));
    }
    finish_row(product, r);
  }
}

void block_product_kernel(const BlockProduct *command, int tile, const Context *context) {
  const Blocks *matrix = &command->matrix;
  int column_blocks = divide_up(matrix->columns, command->block_columns);
  int column = tile % column_blocks * command->block_columns,
      row = tile / column_blocks * command->block_rows;
  const float *bias = resolve(context, command->bias),
              *residual = resolve(context, command->residual);
  Product product = {
      .a = (const float *)resolve(context, command->a) + (ptrdiff_t)row * command->a_stride,
      .c = (float *)resolve(context, command->c) + (ptrdiff_t)row * matrix->columns + column,
      .bias = bias ? bias + column : NULL,
      .residual = residual ? residual + (ptrdiff_t)row * command->residual_stride + column : NULL,
      .epilogue = &command->epilogue,
      .a_stride = command->a_stride,
      .c_stride = matrix->columns,
      .residual_stride = command->residual_stride,
      .rows = smaller(command->block_rows, command->rows - row),
      .depth = matrix->depth,
      .columns = smaller(command->block_columns, matrix->columns - column),
  };
  if (command->has_levels) multiply_levels(&product, matrix, column, context);
  else multiply_blocks(&product, matrix, column, context);
}

// `column` counts within its panel.
INLINE void read_levels(float *to, const Blocks *matrix, Panel panel, int column) {
  int bits = matrix->bits, levels = 32 / bits;
  ROLLED for (int k = 0; k < matrix->depth; k++) {
    int block = k / matrix->block_size * PANEL + column;
    uint32_t word = ((const uint32_t *)panel.words)[k / levels * PANEL + column];
    float level = word >> shift_of_level(k % levels, bits) & ((1 << bits) - 1);
    to[k] = (level - (panel.zero_points ? panel.zero_points[block] : panel.zero_point)) *
            panel.scales[block];
  }
}

// Reads a column of a panel of float16 or float32.
INLINE void read_floats(float *to, const uint8_t *from, int count, int width) {
  if (width == sizeof(float)) return copy_strided(to, 1, from, PANEL, count, width);
  EACH_VECTOR {
    uint16_t halves[2 * LANES] = {0};
    copy_strided(halves, 1, from + (size_t)i * PANEL * width, PANEL, smaller(LANES, count - i),
                 width);
    store_first(to + i, load_halves(halves), count - i);
  }
}

// Looks up an embedding in the packed weights of the product that it is tied to. A tile is some
// indices.
void gather_columns_kernel(const GatherColumns *command, int tile, const Context *context) {
  const Blocks *matrix = &command->matrix;
  const uint8_t *floats = resolve(context, matrix->words);
  int first = tile * command->span, width = matrix->bits / 8;
  for (int i = first; i < tile_end(first, command->span, command->count); i++) {
    const void *indices = resolve(context, command->indices);
    float *to = (float *)resolve(context, command->output) + (ptrdiff_t)i * matrix->depth;
    int64_t given = index_at(indices, i, command->index_width);
    // GatherBlockQuantized gives zeros where Gather fails.
    if (matrix->bits <= 8 && (given < -matrix->columns || given >= matrix->columns)) {
      fill_floats(to, splat(0.0f), matrix->depth);
      continue;
    }
    int index = read_index(indices, i, command->index_width, matrix->columns, context);
    if (index < 0) return;
    int column = index % PANEL, start = index - column;
    if (matrix->bits <= 8) read_levels(to, matrix, panel_at(matrix, context, start), column);
    else
      read_floats(to, floats + ((size_t)start * matrix->depth + column) * width, matrix->depth,
                  width);
  }
}
