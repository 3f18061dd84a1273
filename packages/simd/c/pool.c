// MaxPool and AveragePool on channels-last images.
#include "window.h"

#define POOL_VECTORS 4

INLINE void pool_vectors(const float *const *pixels, int count, float *to, int channel, int remaining, Floats divisor,
                         const int vectors, const bool is_max) {
  Floats results[POOL_VECTORS];
  UNROLLED for (int v = 0; v < vectors; v++) results[v] = splat(is_max ? -INF : 0.0f);
  ROLLED for (int i = 0; i < count; i++) {
    const float *pixel = pixels[i] + channel;
    UNROLLED for (int v = 0; v < vectors; v++) {
      Floats value = load(pixel + v * LANES);
      results[v] = is_max ? maximum(results[v], value) : results[v] + value;
    }
  }
  UNROLLED for (int v = 0; v < vectors; v++) {
    store_first(to + channel + v * LANES, is_max ? results[v] : results[v] / divisor, vectors > 1 ? LANES : remaining);
  }
}

INLINE void pool_pixel(const float *const *pixels, int count, float *to, int channels, float divisor, const bool is_max) {
  int channel = 0;
  for (; channel + POOL_VECTORS * LANES <= channels; channel += POOL_VECTORS * LANES) {
    pool_vectors(pixels, count, to, channel, LANES, splat(divisor), POOL_VECTORS, is_max);
  }
  for (; channel < channels; channel += LANES) {
    pool_vectors(pixels, count, to, channel, channels - channel, splat(divisor), 1, is_max);
  }
}

// The taps that fall on the input or its declared padding, and not beyond, where ceil_mode may reach.
INLINE int padded_taps(const Axis *axis, int output) {
  return smaller(axis->kernel, divide_up(axis->input + axis->pad_after - tap_position(axis, output, 0), axis->dilation));
}

// A tile is some output pixels. Scratch: the lines and the pixels of a window.
void pool_kernel(const Pool *command, int tile, const Context *context) {
  const Window *window = &command->window;
  const Axis *axes = window->axes;
  const float **lines = context->scratch, **pixels = lines + lines_of(window);
  float *output = resolve(context, command->output);
  int first = tile * command->span, end = tile_end(first, command->span, command->pixels);
  Pixel pixel = pixel_at(window, first);
  for (int index = first; index < end; index++, next_pixel(window, &pixel)) {
    if (index == first || pixel.x == 0) list_lines(window, resolve(context, command->input), pixel, lines);
    int count = 0;
    for (int i = 0; i < lines_of(window); i++) {
      for (int tap = 0; lines[i] && tap < axes[2].kernel; tap++) {
        int x = tap_position(&axes[2], pixel.x, tap);
        if (is_inside(&axes[2], x)) pixels[count++] = lines[i] + (ptrdiff_t)x * window->input_stride;
      }
    }
    float *to = output + (ptrdiff_t)index * command->output_stride;
    if (command->is_max) {
      pool_pixel(pixels, count, to, window->channels, 1, true);
      continue;
    }
    int divisor = count;
    if (command->counts_padding) {
      divisor = padded_taps(&axes[0], pixel.z) * padded_taps(&axes[1], pixel.y) * padded_taps(&axes[2], pixel.x);
    }
    pool_pixel(pixels, count, to, window->channels, larger(divisor, 1), false);
  }
}
