// Products with weights in blocks, by integer dot products. The rows are first quantised to 8 bits,
// a run at a time.
//
// A quantised row is, for each run, its scale and the negated sum of its levels as floats, and then
// its levels. Those are bytes where a plane has four, and otherwise int16.
#include "blocks.h"
#include "quantised.h"
#include "rows.h"

#define RUN_HEADER 2
#define LEVEL_ROWS (REGISTERS >= 32 ? 6 : 4)

INLINE int run_of(int block_size) { return smaller(block_size, QUANTISED_RUN); }

// Returns where the next run goes.
INLINE float *quantise_run(float *to, const float *from, int count, const int run, int per_word) {
  Floats values[QUANTISED_RUN / LANES], largest = {0}, poison = {0}, sum = {0};
  UNROLLED for (int v = 0; v < run / LANES; v++) {
    values[v] = load_first(from + v * LANES, count - v * LANES, 0);
    largest = at_least(largest, absolute(values[v]));
    poison += values[v] - values[v];
  }
  UNROLLED for (int n = LANES; n > 1; n /= 2) largest =
      at_least(zip_low(largest, largest), zip_high(largest, largest));
  Floats factor = choose(largest > constant(0x1p-120f), constant(127.0f) / largest, splat(0.0f));
  UNROLLED for (int v = 0; v < run / LANES; v++) {
    Floats rounded = values[v] * factor + constant(ROUNDER);
    sum += rounded - constant(ROUNDER);
    if (per_word == 4) store_low_bytes((uint8_t *)(to + RUN_HEADER) + v * LANES, (Ints)rounded);
    else store_low_halves((uint16_t *)(to + RUN_HEADER) + v * LANES, (Ints)rounded);
  }
  to[0] = largest[0] / 127;
  // An infinity or a NaN makes the sum NaN, and so all that is computed from this row.
  to[1] = -sum_of_lanes(sum + poison);
  return to + RUN_HEADER + run / per_word;
}

// A tile is some rows.
void quantise_rows_kernel(const QuantiseRows *command, int tile, const Context *context) {
  int first = tile * command->span, depth = command->depth, run = run_of(command->block_size);
  int padded = divide_up(depth, command->block_size) * command->block_size,
      per_word = plane_size(command->bits);
  for (ptrdiff_t row = first; row < tile_end(first, command->span, command->rows); row++) {
    float *to = (float *)resolve(context, command->output) + row * command->output_stride;
    const float *from =
        (const float *)resolve(context, command->input) + row * command->input_stride;
    for (int k = 0; k < padded; k += run) {
      const float *start = from + smaller(k, depth);
      to = run == QUANTISED_RUN ? quantise_run(to, start, depth - k, QUANTISED_RUN, per_word)
                                : quantise_run(to, start, depth - k, QUANTISED_RUN / 2, per_word);
    }
  }
}

typedef struct {
  int rows, panels, bits;
  // Whether a run is known to be of full length, so that its loop is unrolled.
  bool has_full_runs;
} LevelShape;

// Adds the products of one word of each column.
INLINE void add_word(Ints sums[][4], const float *a, ptrdiff_t a_stride, const float **words,
                     Ints mask, const LevelShape shape) {
  const int vectors = 2 * shape.panels, size = plane_size(shape.bits);
  Ints packed[4];
  UNROLLED for (int v = 0; v < vectors; v++) {
    packed[v] = (Ints)load(words[v / 2] + v % 2 * LANES);
    if (shape.rows == 1) prefetch((uintptr_t)(words[v / 2] + v % 2 * LANES) + PREFETCH_BYTES);
  }
  UNROLLED for (int i = 0; i < shape.panels; i++) words[i] += PANEL;
  UNROLLED for (int plane = 0; plane < 32 / shape.bits / size; plane++) {
    Ints levels[4];
    UNROLLED for (int v = 0; v < vectors; v++) levels[v] = packed[v] >> plane * shape.bits & mask;
    UNROLLED for (int r = 0; r < shape.rows; r++) {
      Ints x = (Ints)load_splat(a + r * a_stride + plane);
      UNROLLED for (int v = 0; v < vectors; v++) {
        Ints sum = size == 4 ? add_small_quads(x, levels[v], sums[r][v])
                             : add_dot_pairs(x, levels[v], sums[r][v]);
        __asm__ volatile("" : IN_REGISTER(sum));
        sums[r][v] = sum;
      }
    }
  }
}

// Writes `totals` as `[rows][panels * PANEL]`.
INLINE void multiply_level_tile(const Blocks *matrix, const float *a, ptrdiff_t a_stride,
                                const Panel *given, float *totals, const LevelShape shape) {
  const int vectors = 2 * shape.panels, size = plane_size(shape.bits),
            planes = 32 / shape.bits / size;
  const int run = shape.has_full_runs ? QUANTISED_RUN : run_of(matrix->block_size),
            words_in_run = run * shape.bits / 32;
  Ints mask = constant_bits(((1 << shape.bits) - 1) * (size == 4 ? 0x01010101 : 0x00010001));
  const Panel panels[2] = {given[0], given[shape.panels - 1]};
  const float *words[2] = {panels[0].words, panels[1].words};
  int runs_per_block = matrix->block_size / run, runs = blocks_of(matrix) * runs_per_block,
      shift = __builtin_ctz(runs_per_block);
  fill_floats(totals, splat(0.0f), shape.rows * vectors * LANES);

  ROLLED for (int done = 0; done < runs; done++, a += RUN_HEADER + run / size) {
    Ints sums[LEVEL_ROWS][4] = {0};
    if (shape.has_full_runs) {
      UNROLLED for (int word = 0; word < words_in_run; word++)
          add_word(sums, a + RUN_HEADER + word * planes, a_stride, words, mask, shape);
    } else {
      ROLLED for (int word = 0; word < words_in_run; word++)
          add_word(sums, a + RUN_HEADER + word * planes, a_stride, words, mask, shape);
    }
    Floats scales[4], zeros[4];
    UNROLLED for (int v = 0; v < vectors; v++) {
      int index = (done >> shift) * PANEL + v % 2 * LANES;
      scales[v] = load(panels[v / 2].scales + index);
      zeros[v] = zero_point_of(&panels[v / 2], index);
      if (shape.rows == 1) prefetch((uintptr_t)(panels[v / 2].scales + index) + PREFETCH_BYTES);
    }
    UNROLLED for (int r = 0; r < shape.rows; r++) {
      Floats row_scale = load_splat(a + r * a_stride),
             negated_sum = load_splat(a + r * a_stride + 1);
      UNROLLED for (int v = 0; v < vectors; v++) {
        Floats whole = __builtin_convertvector(
            size == 4 ? total_of_small_quads(sums[r][v]) : sums[r][v], Floats);
        float *total = totals + (r * vectors + v) * LANES;
        store(total,
              mul_add(mul_add(zeros[v], negated_sum, whole), scales[v] * row_scale, load(total)));
      }
    }
  }
}

typedef void LevelTile(const Blocks *matrix, const float *a, ptrdiff_t a_stride,
                       const Panel *panels, float *totals);

#define DEFINE_LEVEL_TILE(name, ...)                                                             \
  OUTLINE void name(const Blocks *matrix, const float *a, ptrdiff_t stride, const Panel *panels, \
                    float *totals) {                                                             \
    multiply_level_tile(matrix, a, stride, panels, totals, (LevelShape){__VA_ARGS__});           \
  }
#define DEFINE_LEVEL_TILES(name, ...)               \
  DEFINE_LEVEL_TILE(wide_##name, 1, 2, __VA_ARGS__) \
  DEFINE_LEVEL_TILE(tall_##name, LEVEL_ROWS, 1, __VA_ARGS__)

DEFINE_LEVEL_TILES(levels_2, 2, false)
DEFINE_LEVEL_TILES(levels_4, 4, false)
DEFINE_LEVEL_TILES(levels_8, 8, false)
DEFINE_LEVEL_TILES(full_levels_4, 4, true)

// By bits / 4, and then the usual case: 4 bits in full runs.
static LevelTile *const wide_level_tiles[] = {wide_levels_2, wide_levels_4, wide_levels_8,
                                              wide_full_levels_4};
static LevelTile *const tall_level_tiles[] = {tall_levels_2, tall_levels_4, tall_levels_8,
                                              tall_full_levels_4};

// Two panels stay in the nearest cache while the rows go by.
void multiply_levels(const Product *p, const Blocks *matrix, ptrdiff_t column,
                     const Context *context) {
  float totals[LEVEL_ROWS * PANEL] __attribute__((aligned(64)));
  int kind = matrix->bits == 4 && matrix->block_size >= QUANTISED_RUN ? 3 : matrix->bits / 4;
  for (int i = 0; i < p->columns; i += 2 * PANEL) {
    int columns = smaller(2 * PANEL, p->columns - i), row = 0;
    Panel panels[] = {panel_at(matrix, context, column + i),
                      panel_at(matrix, context, column + i + (columns > PANEL ? PANEL : 0))};
    for (; row + LEVEL_ROWS <= p->rows; row += LEVEL_ROWS) {
      for (int start = 0; start < columns; start += PANEL) {
        tall_level_tiles[kind](matrix, p->a + row * p->a_stride, p->a_stride,
                               &panels[start / PANEL], totals);
        for (int r = 0; r < LEVEL_ROWS; r++) {
          copy_floats(p->c + (row + r) * p->c_stride + i + start, totals + r * PANEL,
                      smaller(PANEL, columns - start));
        }
      }
    }
    for (; row < p->rows; row++) {
      wide_level_tiles[kind](matrix, p->a + row * p->a_stride, 0, panels, totals);
      copy_floats(p->c + row * p->c_stride + i, totals, columns);
    }
  }
  for (int row = 0; row < p->rows; row++) finish_row(p, row);
}
