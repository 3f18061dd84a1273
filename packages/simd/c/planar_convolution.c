// Convolution with few filters, which would leave most lanes of a matrix product idle. Here the
// vectors run along the rows of a padded image that has a plane for each channel, and a table says
// where each tap lies.
#include "chain.h"
#include "maths.h"
#include "nest.h"

#define MOST_PLANAR_VECTORS 8

typedef struct {
  const float *input, *weights, *bias;
  const int32_t *taps;
  float *output;
  ptrdiff_t output_stride;
  int depth, count;
  float low, high;
} PlanarRow;

INLINE void convolve_row(const PlanarRow *row, const int filters, const int vectors) {
  ROLLED for (int x = 0; x < row->count; x += vectors * LANES) {
    Floats sums[PLANAR_FILTERS][MOST_PLANAR_VECTORS];
    UNROLLED for (int f = 0; f < filters; f++) {
      UNROLLED for (int v = 0; v < vectors; v++) sums[f][v] =
          row->bias ? load_splat(row->bias + f) : splat(0.0f);
    }
    const float *input = row->input + x, *weights = row->weights;
    ptrdiff_t depth = row->depth;
    ROLLED for (const int32_t *tap = row->taps, *end = tap + depth; tap != end; tap++, weights++) {
      const float *from = input + *tap;
      Floats weight[PLANAR_FILTERS];
      UNROLLED for (int f = 0; f < filters; f++) weight[f] = load_splat(weights + f * depth);
      UNROLLED for (int v = 0; v < vectors; v++) {
        Floats value = load(from + v * LANES);
        UNROLLED for (int f = 0; f < filters; f++) sums[f][v] =
            mul_add_in_place(value, weight[f], sums[f][v]);
      }
    }
    float last[PLANAR_FILTERS * MOST_PLANAR_VECTORS * LANES];
    bool is_whole = x + vectors * LANES <= row->count;
    float *to = is_whole ? row->output + x : last;
    ptrdiff_t stride = is_whole ? row->output_stride : vectors * LANES;
    Floats low = load_splat(&row->low), high = load_splat(&row->high);
    UNROLLED for (int f = 0; f < filters; f++) {
      UNROLLED for (int v = 0; v < vectors; v++)
          store(to + f * stride + v * LANES, clamp(sums[f][v], low, high));
    }
    ROLLED for (int f = 0; !is_whole && f < filters; f++)
        copy_floats(row->output + f * row->output_stride + x, last + f * stride, row->count - x);
  }
}

OUTLINE void convolve_row_1(const PlanarRow *row) {
  convolve_row(row, 1, LANES == 16 ? 4 : MOST_PLANAR_VECTORS);
}
OUTLINE void convolve_row_2(const PlanarRow *row) { convolve_row(row, 2, 4); }
OUTLINE void convolve_row_3(const PlanarRow *row) { convolve_row(row, 3, 3); }

// A tile is some parts of rows, for all the filters of their group.
void planar_convolution_kernel(const PlanarConvolution *command, int tile, const Context *context) {
  enum { OUTPUT, INPUT, WEIGHTS, BIASES_OF_GROUP, OPERAND_COUNT };
  int parts = divide_up(command->width, command->part), x = tile % parts * command->part;
  Cursor cursor = cursor_for_tile(&command->nest, OPERAND_COUNT, tile / parts, command->span);
  PlanarRow row = {
      .taps = resolve(context, command->taps),
      .output_stride = command->plane_stride,
      .depth = command->depth,
      .count = smaller(command->part, command->width - x),
      .low = command->epilogue.low,
      .high = command->epilogue.high,
  };
  while (next_run(&cursor, 1)) {
    const float *bias = run_start(&cursor, context, BIASES_OF_GROUP, sizeof(float));
    row.input = (const float *)run_start(&cursor, context, INPUT, sizeof(float)) + x;
    for (int f = 0, count; f < command->filters; f += count) {
      count = command->filters - f == 4 ? 2 : smaller(PLANAR_FILTERS, command->filters - f);
      row.output =
          (float *)run_start(&cursor, context, OUTPUT, sizeof(float)) + f * row.output_stride + x;
      row.weights = (const float *)run_start(&cursor, context, WEIGHTS, sizeof(float)) +
                    (ptrdiff_t)f * row.depth;
      row.bias = bias ? bias + f : NULL;
      (count == 1 ? convolve_row_1 : count == 2 ? convolve_row_2 : convolve_row_3)(&row);
      run_chain(&command->epilogue.chain, row.output, count, row.count, row.output_stride);
    }
  }
}
