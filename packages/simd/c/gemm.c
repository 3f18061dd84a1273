// Matrix products, and convolutions as products whose rows are image patches.
#include "multiply.h"
#include "nest.h"
#include "window.h"

// These two write whole vectors, so they may spill into what is written next.
INLINE void append_floats(float *to, const float *from, int count) {
  ROLLED for (int i = 0; i < count; i += LANES) store(to + i, load(from + i));
}

INLINE void append_zeros(float *to, int count) {
  ROLLED for (int i = 0; i < count; i += LANES) store(to + i, splat(0.0f));
}

// Copies the patches of `count` output pixels into rows. `lines` has room for the lines of a window.
OUTLINE void gather_patches(const Window *window, const float *input, int first, int count, float *to, const float **lines) {
  const Axis across = window->axes[2];
  int channels = window->channels, line_count = lines_of(window), line_length = across.kernel * channels;
  ptrdiff_t stride = window->input_stride;
  bool taps_are_adjacent = across.kernel == 1 || (across.dilation == 1 && stride == channels);
  Pixel pixel = pixel_at(window, first);
  for (int row = 0; row < count; row++, next_pixel(window, &pixel)) {
    if (row == 0 || pixel.x == 0) list_lines(window, input, pixel, lines);
    int left = tap_position(&across, pixel.x, 0);
    bool is_one_run = taps_are_adjacent && left >= 0 && left + across.kernel <= across.input;
    for (int i = 0; i < line_count; i++, to += line_length) {
      if (!lines[i]) append_zeros(to, line_length);
      else if (is_one_run) append_floats(to, lines[i] + left * stride, line_length);
      else {
        for (int tap = 0, x = left; tap < across.kernel; tap++, x += across.dilation) {
          if (is_inside(&across, x)) append_floats(to + tap * channels, lines[i] + x * stride, channels);
          else append_zeros(to + tap * channels, channels);
        }
      }
    }
  }
}

// Scratch, with a window: the lines of a window, then a block of patches, then a spare vector.
void gemm_kernel(const Gemm *command, int tile, const Context *context) {
  int column_blocks = divide_up(command->columns, command->block_columns);
  int row_blocks = divide_up(command->rows, command->block_rows);
  int column = tile % column_blocks * command->block_columns;
  int row = tile / column_blocks % row_blocks * command->block_rows;
  Cursor matrix = cursor_at(&command->nest, 5, tile / column_blocks / row_blocks, 1);
  float *c = run_start(&matrix, context, 0, sizeof(float));
  const float *a = run_start(&matrix, context, 1, sizeof(float)), *b = run_start(&matrix, context, 2, sizeof(float));
  const float *residual = run_start(&matrix, context, 3, sizeof(float));
  const float *bias = run_start(&matrix, context, 4, sizeof(float));

  Product product = {
      .a = a + (ptrdiff_t)row * command->a_stride,
      .b = b + (ptrdiff_t)column * command->depth,
      .c = c + (ptrdiff_t)row * command->c_stride + column,
      .bias = bias ? bias + column : NULL,
      .residual = residual ? residual + (ptrdiff_t)row * command->residual_stride + column : NULL,
      .epilogue = &command->epilogue,
      .a_stride = command->a_stride,
      .c_stride = command->c_stride,
      .residual_stride = command->residual_stride,
      .rows = smaller(command->block_rows, command->rows - row),
      .depth = command->depth,
  };
  if (command->has_window) {
    float *patches = (float *)context->scratch + 2 * whole_vectors(lines_of(&command->window));
    gather_patches(&command->window, a, row, product.rows, patches, context->scratch);
    product.a = patches;
    product.a_stride = command->depth;
  }
  for (int rest = smaller(command->block_columns, command->columns - column); rest > 0; rest -= product.columns) {
    product.columns = smaller(rest, command->chunk_columns);
    multiply(&product, context->frame->tile);
    product.b += (ptrdiff_t)product.columns * product.depth;
    product.c += product.columns;
    if (bias) product.bias += product.columns;
    if (residual) product.residual += product.columns;
  }
}
