// Softmax, LayerNormalization and RMSNormalization, over rows of consecutive elements.
#include "rows.h"

OUTLINE void softmax_row(float *to, const float *from, int count) {
  scale_floats(to, 1.0 / sum_of_exponentials(from, count, extreme_of(from, count, true), to),
               count);
}

OUTLINE void log_softmax_row(float *to, const float *from, int count) {
  float largest = extreme_of(from, count, true);
  Floats log_sum = logarithm(splat(sum_of_exponentials(from, count, largest, NULL)));
  ROLLED for (int i = 0; i < count; i += LANES)
      store_first(to + i, load(from + i) - largest - log_sum, count - i);
}

void softmax_kernel(const Softmax *command, int tile, const Context *context) {
  float *output = resolve(context, command->output);
  const float *input = resolve(context, command->input);
  int first = tile * command->span, columns = command->columns;
  for (ptrdiff_t row = first; row < tile_end(first, command->span, command->rows); row++) {
    ptrdiff_t start = row * columns;
    (command->is_log ? log_softmax_row : softmax_row)(output + start, input + start, columns);
  }
}

OUTLINE void normalise_row(float *to, const float *from, const float *scale, const float *bias,
                           const LayerNorm *command) {
  int count = command->columns;
  // The variance is taken around the mean, in a pass of its own, so that a large mean does not
  // cancel it.
  float mean = command->is_rms ? 0 : sum_around(from, count, 0, false) / count;
  Floats factor =
      splat(1.0 / __builtin_sqrt(sum_around(from, count, mean, true) / count + command->epsilon));
  ROLLED for (int i = 0; i < count; i += LANES) {
    Floats scaled = (load(from + i) - mean) * factor;
    if (scale) scaled *= load(scale + i);
    store_first(to + i, bias ? scaled + load(bias + i) : scaled, count - i);
  }
}

void layer_norm_kernel(const LayerNorm *command, int tile, const Context *context) {
  float *output = resolve(context, command->output);
  const float *input = resolve(context, command->input);
  const float *scale = resolve(context, command->scale), *bias = resolve(context, command->bias);
  int first = tile * command->span, columns = command->columns;
  for (ptrdiff_t row = first; row < tile_end(first, command->span, command->rows); row++) {
    normalise_row(output + row * columns, input + row * columns, scale, bias, command);
  }
}
