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

// Copies the patches of `count` output pixels into rows. `lines` has room for the lines of a
// window.
OUTLINE void gather_patches(const Window *window, const float *input, int first, int count,
                            float *to, const float **lines) {
  const Axis across = window->axes[2];
  int channels = window->channels, line_count = lines_of(window),
      line_length = across.kernel * channels;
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
          if (is_inside(&across, x))
            append_floats(to + tap * channels, lines[i] + x * stride, channels);
          else append_zeros(to + tap * channels, channels);
        }
      }
    }
  }
}

enum { RESULT, LEFT, RIGHT, RESIDUAL, BIAS, FACTORS, ZERO_POINTS, WHOLE_BIAS, OPERANDS };

// An operand of 4-byte elements, from some element on. Null if it is left out.
INLINE void *operand_from(const Cursor *matrix, const Context *context, int operand,
                          ptrdiff_t element) {
  float *start = run_start(matrix, context, operand, sizeof(float));
  return start ? start + element : NULL;
}

// Scratch, with a window: the lines of a window, then a block of patches, then a spare vector.
// With float16 weights, which take no window: a chunk of B.
void gemm_kernel(const Gemm *command, int tile, const Context *context) {
  int column_blocks = divide_up(command->columns, command->block_columns);
  int row_blocks = divide_up(command->rows, command->block_rows);
  int first_column = tile % column_blocks * command->block_columns;
  ptrdiff_t row = tile / column_blocks % row_blocks * command->block_rows;
  Cursor matrix = cursor_at(&command->nest, OPERANDS, tile / column_blocks / row_blocks, 1);
  Product product = {
      .a = operand_from(&matrix, context, LEFT, command->has_window ? 0 : row * command->a_stride),
      .epilogue = &command->epilogue,
      .a_stride = command->has_window ? command->depth : command->a_stride,
      .c_stride = command->c_stride,
      .residual_stride = command->residual_stride,
      .rows = smaller(command->block_rows, command->rows - row),
      .depth = command->depth,
      .elements = command->elements,
      .has_one_factor = command->has_one_factor,
  };
  const void *a_zero_point = resolve(context, command->a_zero_point);
  if (a_zero_point)
    product.a_shift = command->a_type == TYPE_UINT8 ? 128 - *(const uint8_t *)a_zero_point
                                                    : -*(const int8_t *)a_zero_point;
  if (command->has_window) {
    float *patches = (float *)context->scratch + 2 * whole_vectors(lines_of(&command->window));
    gather_patches(&command->window, product.a, row, product.rows, patches, context->scratch);
    product.a = patches;
  }

  // Pairs are counted in bytes.
  const uint8_t *b =
      run_start(&matrix, context, RIGHT,
                command->elements == ELEMENTS_PAIRS ? 1 : packed_width(command->elements));
  int end = tile_end(first_column, command->block_columns, command->columns);
  for (int column = first_column; column < end; column += product.columns) {
    product.columns = smaller(end - column, command->chunk_columns);
    product.b = b + (size_t)column * product.depth * packed_width(product.elements);
    product.c = operand_from(&matrix, context, RESULT, row * product.c_stride + column);
    product.residual =
        operand_from(&matrix, context, RESIDUAL, row * product.residual_stride + column);
    product.bias = operand_from(&matrix, context, BIAS, column);
    product.factors = operand_from(&matrix, context, FACTORS, product.has_one_factor ? 0 : column);
    product.zero_points = operand_from(&matrix, context, ZERO_POINTS, column);
    *(a_zero_point ? &product.column_sums : &product.whole_bias) =
        operand_from(&matrix, context, WHOLE_BIAS, column);
    multiply_packed(&product, context->frame->tile, context->scratch);
  }
}
