// 3x3 convolutions by Winograd's minimal filtering: a patch of (side + 2)^2 inputs gives side^2
// outputs, with one product for each input in place of nine for each output.
//
// A filter with one axis is cut into runs of three taps, which count as further channels. Its patch
// is four outputs that lie a dilation apart, and takes six products for each run in place of
// twelve.
#include "chain.h"
#include "maths.h"
#include "multiply.h"
#include "window.h"

#define LARGEST_PATCH 6
#define LINE_SIDE 4

// A side of 4 interpolates at 0, +-A, +-B and infinity, which round several times less than the
// usual +-1 and +-2. A side of 2 interpolates at 0, +-1 and infinity.
#define A 0.625f
#define B 1.5f

INLINE void transform_weights(const Floats *g, int g_step, Floats *u, int u_step, const int side) {
  static const float points[2][LARGEST_PATCH - 1] = {{0, 1, -1}, {0, A, -A, B, -B}};
  const float *point = points[side == 4];
  UNROLLED for (int i = 0; i <= side; i++) {
    float norm = 1;
    UNROLLED for (int j = 0; j <= side; j++) norm *= j == i ? 1 : point[i] - point[j];
    u[i * u_step] = (g[0] + point[i] * (g[g_step] + point[i] * g[2 * g_step])) / norm;
  }
  u[(side + 1) * u_step] = g[2 * g_step];
}

INLINE void transform_inputs(const Floats *d, Floats *v, const int side) {
  if (side == 2) {
    v[0] = d[2] - d[0], v[1] = d[2] + d[1], v[2] = d[2] - d[1], v[3] = d[3] - d[1];
    return;
  }
  Floats even_a = mul_add(d[2], constant(-B * B), d[4]),
         odd_a = mul_add(d[1], constant(-B * B), d[3]);
  Floats even_b = mul_add(d[2], constant(-A * A), d[4]),
         odd_b = mul_add(d[1], constant(-A * A), d[3]);
  // (x^2 - A^2)(x^2 - B^2), from the factors that are already there.
  v[0] = mul_add(mul_add(d[0], constant(-B * B), d[2]), constant(-A * A), even_a);
  v[5] = mul_add(odd_a, constant(-A * A), mul_add(d[3], constant(-B * B), d[5]));
  odd_a *= constant(A), odd_b *= constant(B);
  v[1] = even_a + odd_a, v[2] = even_a - odd_a, v[3] = even_b + odd_b, v[4] = even_b - odd_b;
}

INLINE void transform_outputs(const Floats *m, Floats *y, const int side) {
  Floats sum_a = m[1] + m[2], difference_a = m[1] - m[2];
  if (side == 2) {
    y[0] = m[0] + sum_a, y[1] = difference_a + m[3];
    return;
  }
  Floats sum_b = m[3] + m[4];
  Floats odd_a = difference_a * constant(A), odd_b = (m[3] - m[4]) * constant(B);
  y[0] = m[0] + sum_a + sum_b;
  y[1] = odd_a + odd_b;
  y[2] = mul_add(sum_a, constant(A * A), sum_b * constant(B * B));
  y[3] = mul_add(odd_a, constant(A * A), mul_add(odd_b, constant(B * B), m[5]));
}

// The packed weights are one `[depth, columns]` matrix for each place in a patch.
INLINE ptrdiff_t packed_size(int depth, int columns) {
  return (ptrdiff_t)divide_up(columns, PANEL) * PANEL * depth;
}

INLINE int depth_of(int channels, int line_taps) {
  return line_taps ? channels * divide_up(line_taps, 3) : channels;
}

INLINE void pack_filters(const WinogradPack *command, const float *weights, float *packed,
                         int column, const int side) {
  const int size = side + 2;
  for (int row = 0; row < command->depth; row++, packed += PANEL) {
    Floats filter[9] = {0}, half[LARGEST_PATCH * 3], full[LARGEST_PATCH * LARGEST_PATCH];
    for (int lane = 0; lane < smaller(LANES, command->columns - column); lane++) {
      const float *from = weights + ((ptrdiff_t)(column + lane) * command->depth + row) * 9;
      for (int tap = 0; tap < 9; tap++) filter[tap][lane] = from[tap];
    }
    for (int x = 0; x < 3; x++) transform_weights(filter + x, 3, half + x, 3, side);
    for (int y = 0; y < size; y++) transform_weights(half + y * 3, 1, full + y * size, 1, side);
    for (int i = 0; i < size * size; i++)
      store(packed + i * packed_size(command->depth, command->columns), full[i]);
  }
}

OUTLINE void pack_line_filters(const WinogradPack *command, const float *weights, float *packed,
                               int column) {
  int taps = command->line_taps, lanes = smaller(LANES, command->columns - column);
  ptrdiff_t step = packed_size(depth_of(command->depth, taps), command->columns);
  for (int first = 0; first < taps; first += 3) {
    for (int row = 0; row < command->depth; row++, packed += PANEL) {
      Floats filter[3] = {0}, full[LARGEST_PATCH];
      for (int lane = 0; lane < lanes; lane++) {
        const float *from =
            weights + ((ptrdiff_t)(column + lane) * command->depth + row) * taps + first;
        for (int tap = 0; tap < smaller(3, taps - first); tap++) filter[tap][lane] = from[tap];
      }
      transform_weights(filter, 1, full, 1, LINE_SIDE);
      for (int i = 0; i < LARGEST_PATCH; i++) store(packed + i * step, full[i]);
    }
  }
}

// A tile is one panel.
void winograd_pack_kernel(const WinogradPack *command, int tile, const Context *context) {
  const float *weights = resolve(context, command->input);
  float *packed = (float *)resolve(context, command->output) +
                  (ptrdiff_t)tile * PANEL * depth_of(command->depth, command->line_taps);
  for (int i = 0; i < PANEL; i += LANES) {
    if (command->line_taps) pack_line_filters(command, weights, packed + i, tile * PANEL + i);
    else if (command->side == 4) pack_filters(command, weights, packed + i, tile * PANEL + i, 4);
    else pack_filters(command, weights, packed + i, tile * PANEL + i, 2);
  }
}

// The first output pixel of a patch.
INLINE Pixel patch_at(const Winograd *command, int index) {
  int side = command->side;
  if (command->line_taps) {
    int length = command->window.axes[2].output, dilation = command->window.axes[2].dilation,
        period = side * dilation;
    int in_line = length / period * dilation + smaller(length % period, dilation),
        at = index % in_line;
    return (Pixel){index / in_line, 0, 0, at / dilation * period + at % dilation};
  }
  int across = divide_up(command->window.axes[2].output, side),
      down = divide_up(command->window.axes[1].output, side);
  return (Pixel){index / across / down, 0, index / across % down * side, index % across * side};
}

// Writes each place of a transformed patch `step` after the one before.
INLINE void enter_patch(const float *const *pixels, int channels, float *to, ptrdiff_t step,
                        const int side) {
  const int size = side + 2;
  ROLLED for (int channel = 0; channel < channels; channel += LANES) {
    Floats half[LARGEST_PATCH][LARGEST_PATCH], before[LARGEST_PATCH], after[LARGEST_PATCH];
    ROLLED for (int y = 0; y < size; y++) {
      UNROLLED for (int x = 0; x < size; x++) before[x] = load(pixels[y * size + x] + channel);
      transform_inputs(before, after, side);
      UNROLLED for (int x = 0; x < size; x++) half[x][y] = after[x];
    }
    ROLLED for (int x = 0; x < size; x++) {
      transform_inputs(half[x], after, side);
      UNROLLED for (int y = 0; y < size; y++) store(to + (y * size + x) * step + channel, after[y]);
    }
  }
}

OUTLINE void enter(const Winograd *command, const float *input, const float *zeros, Pixel corner,
                   float *to, ptrdiff_t step) {
  const Window *window = &command->window;
  const float *pixels[LARGEST_PATCH * LARGEST_PATCH];
  int size = command->side + 2;
  for (int y = 0; y < size; y++) {
    const float *line =
        input_line(window, input, corner.image, 0, tap_position(&window->axes[1], corner.y, y));
    for (int x = 0; x < size; x++) {
      int position = tap_position(&window->axes[2], corner.x, x);
      bool is_real = line && is_inside(&window->axes[2], position);
      pixels[y * size + x] = is_real ? line + (ptrdiff_t)position * window->input_stride : zeros;
    }
  }
  if (command->side == 4) enter_patch(pixels, window->channels, to, step, 4);
  else enter_patch(pixels, window->channels, to, step, 2);
}

// The runs of taps follow each other in a place. Each may spill a vector into what is written next.
OUTLINE void enter_line(const Winograd *command, const float *input, const float *zeros,
                        Pixel first, float *to, ptrdiff_t step) {
  const Window *window = &command->window;
  const float *line = input_line(window, input, first.image, 0, 0), *pixels[LARGEST_PATCH];
  int channels = window->channels;
  for (int tap = 0; tap < command->line_taps; tap += 3, to += channels) {
    UNROLLED for (int x = 0; x < LARGEST_PATCH; x++) {
      int position = tap_position(&window->axes[2], first.x, tap + x);
      pixels[x] = is_inside(&window->axes[2], position)
                      ? line + (ptrdiff_t)position * window->input_stride
                      : zeros;
    }
    ROLLED for (int channel = 0; channel < channels; channel += LANES) {
      Floats before[LARGEST_PATCH], after[LARGEST_PATCH];
      UNROLLED for (int x = 0; x < LARGEST_PATCH; x++) before[x] = load(pixels[x] + channel);
      transform_inputs(before, after, LINE_SIDE);
      UNROLLED for (int x = 0; x < LARGEST_PATCH; x++) store(to + x * step + channel, after[x]);
    }
  }
}

// Where some channels of a patch's outputs go. The patch may overhang the image.
typedef struct {
  float *output;
  const float *bias, *residual;
  int height, width, channels;
} Exit;

INLINE void leave_patch(const Winograd *command, const Exit *exit, const float *from,
                        ptrdiff_t step, const int side) {
  const int size = side + 2;
  const Epilogue *epilogue = &command->epilogue;
  ptrdiff_t line = command->window.axes[2].output, stride = command->output_stride;
  ptrdiff_t residual_stride = command->residual_stride;
  int width = exit->width;
  ROLLED for (int channel = 0; channel < exit->channels; channel += LANES) {
    Floats half[LARGEST_PATCH - 2][LARGEST_PATCH], before[LARGEST_PATCH], after[LARGEST_PATCH - 2];
    ROLLED for (int x = 0; x < size; x++) {
      UNROLLED for (int y = 0; y < size; y++) before[y] =
          load(from + (y * size + x) * step + channel);
      transform_outputs(before, after, side);
      UNROLLED for (int y = 0; y < side; y++) half[y][x] = after[y];
    }
    Floats bias = exit->bias ? load(exit->bias + channel) : splat(0.0f);
    Floats low = load_splat(&epilogue->low), high = load_splat(&epilogue->high);
    int remaining = exit->channels - channel;
    ROLLED for (int y = 0; y < exit->height; y++) {
      transform_outputs(half[y], after, side);
      float *to = exit->output + y * line * stride + channel;
      const float *residual =
          exit->residual ? exit->residual + y * line * residual_stride + channel : NULL;
      UNROLLED for (int x = 0; x < side; x++) {
        if (x >= width) break;
        Floats sum = after[x] + bias;
        if (residual) sum += load(residual + x * residual_stride);
        store_first(to + x * stride, clamp(sum, low, high), remaining);
      }
    }
  }
  for (int y = 0; y < exit->height; y++) {
    run_chain(&epilogue->chain, exit->output + y * line * stride, width, exit->channels, stride);
  }
}

INLINE void leave_line(const Winograd *command, const Exit *exit, const float *from,
                       ptrdiff_t step) {
  const Epilogue *epilogue = &command->epilogue;
  ptrdiff_t dilation = command->window.axes[2].dilation;
  ptrdiff_t stride = dilation * command->output_stride,
            residual_stride = dilation * command->residual_stride;
  Floats low = load_splat(&epilogue->low), high = load_splat(&epilogue->high);
  ROLLED for (int channel = 0; channel < exit->channels; channel += LANES) {
    Floats before[LARGEST_PATCH], after[LINE_SIDE],
        bias = exit->bias ? load(exit->bias + channel) : splat(0.0f);
    UNROLLED for (int x = 0; x < LARGEST_PATCH; x++) before[x] = load(from + x * step + channel);
    transform_outputs(before, after, LINE_SIDE);
    UNROLLED for (int x = 0; x < LINE_SIDE; x++) {
      if (x >= exit->width) break;
      Floats sum = after[x] + bias;
      if (exit->residual) sum += load(exit->residual + x * residual_stride + channel);
      store_first(exit->output + x * stride + channel, clamp(sum, low, high),
                  exit->channels - channel);
    }
  }
  run_chain(&epilogue->chain, exit->output, exit->width, exit->channels, stride);
}

OUTLINE void leave(const Winograd *command, const Context *context, Pixel corner, int column,
                   int columns, const float *from, ptrdiff_t step) {
  const Axis *axes = command->window.axes;
  const float *bias = resolve(context, command->bias),
              *residual = resolve(context, command->residual);
  ptrdiff_t pixel = (corner.image * axes[1].output + corner.y) * axes[2].output + corner.x;
  Exit exit = {
      .output =
          (float *)resolve(context, command->output) + pixel * command->output_stride + column,
      .bias = bias ? bias + column : NULL,
      .residual = residual ? residual + pixel * command->residual_stride + column : NULL,
      .height = smaller(command->side, axes[1].output - corner.y),
      .width = smaller(command->side, divide_up(axes[2].output - corner.x, axes[2].dilation)),
      .channels = columns,
  };
  if (command->line_taps) leave_line(command, &exit, from, step);
  else if (command->side == 4) leave_patch(command, &exit, from, step, 4);
  else leave_patch(command, &exit, from, step, 2);
}

// An odd number of cache lines, so that the places of a patch do not all fall in one set of the
// cache.
INLINE ptrdiff_t place_step(int count) { return (divide_up(count, 16) | 1) * 16; }

// Scratch: a pixel of zeros, the transformed inputs of a block of patches, and a chunk of their
// products.
void winograd_kernel(const Winograd *command, int tile, const Context *context) {
  int column_blocks = divide_up(command->columns, command->block_columns);
  int first = tile / column_blocks * command->block_patches,
      first_column = tile % column_blocks * command->block_columns;
  int count = smaller(command->block_patches, command->patches - first), size = command->side + 2;
  int places = command->line_taps ? size : size * size, chunk = command->chunk_columns;
  int channels = command->window.channels, depth = depth_of(channels, command->line_taps);
  int row = whole_vectors(depth - channels) + whole_vectors(channels);
  ptrdiff_t input_step = place_step(count * row), product_step = place_step(count * chunk);
  float *zeros = context->scratch, *inputs = zeros + place_step(row),
        *products = inputs + places * input_step;
  const float *input = resolve(context, command->input),
              *weights = resolve(context, command->weights);

  fill_floats(zeros, splat(0.0f), row);
  for (int i = 0; i < count; i++) {
    (command->line_taps ? enter_line : enter)(command, input, zeros, patch_at(command, first + i),
                                              inputs + i * row, input_step);
  }

  int end = tile_end(first_column, command->block_columns, command->columns);
  for (int column = first_column; column < end; column += chunk) {
    int columns = smaller(chunk, end - column);
    Product product = {.a_stride = row, .c_stride = chunk, .rows = count, .depth = depth};
    product.columns = divide_up(columns, PANEL) * PANEL;
    for (int place = 0; place < places; place++) {
      product.a = inputs + place * input_step;
      product.b =
          weights + place * packed_size(depth, command->columns) + (ptrdiff_t)column * depth;
      product.c = products + place * product_step;
      multiply(&product, context->frame->tile);
    }
    for (int i = 0; i < count; i++) {
      leave(command, context, patch_at(command, first + i), column, columns, products + i * chunk,
            product_step);
    }
  }
}

#undef A
#undef B
