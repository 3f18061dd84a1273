// MaxPool and AveragePool on channels-last images.
#include "window.h"

#define POOL_VECTORS 4

INLINE void pool_vectors(const float *const *pixels, int count, float *to, int channel,
                         int remaining, Floats divisor, const int vectors, const bool is_max) {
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
    store_first(to + channel + v * LANES, is_max ? results[v] : results[v] / divisor,
                vectors > 1 ? LANES : remaining);
  }
}

INLINE void pool_pixel(const float *const *pixels, int count, float *to, int channels,
                       float divisor, const bool is_max) {
  int channel = 0;
  for (; channel + POOL_VECTORS * LANES <= channels; channel += POOL_VECTORS * LANES) {
    pool_vectors(pixels, count, to, channel, LANES, splat(divisor), POOL_VECTORS, is_max);
  }
  for (; channel < channels; channel += LANES) {
    pool_vectors(pixels, count, to, channel, channels - channel, splat(divisor), 1, is_max);
  }
}

// The first maximum of each channel, and where it lies among the `places` of the pixels. A NaN
// beats any number.
OUTLINE void find_maxima(const float *const *pixels, const int32_t *places, int count, float *to,
                         int64_t *indices, int channels, int64_t first_plane, int plane) {
  for (int channel = 0; channel < channels; channel += LANES) {
    Floats best = count > 0 ? load(pixels[0] + channel) : splat(-INF);
    Ints found = (Ints){0} + (count > 0 ? places[0] : 0);
    ROLLED for (int i = 1; i < count; i++) {
      Floats x = load(pixels[i] + channel);
      Ints wins = (x > best) | ((x != x) & (best == best));
      best = choose(wins, x, best);
      found = (Ints)choose(wins, load_splat((const float *)places + i), (Floats)found);
    }
    store_first(to + channel, best, channels - channel);
    int32_t lanes[LANES];
    store_ints(lanes, found);
    ROLLED for (int i = channel; i < smaller(channel + LANES, channels); i++) {
      indices[i] = count > 0 ? (first_plane + i) * plane + lanes[i - channel] : -1;
    }
  }
}

// Where the lines of a window start in their plane, whose axes may be in reverse order.
INLINE void list_line_places(const Pool *command, Pixel pixel, int32_t *places) {
  const Axis *axes = command->window.axes;
  for (int tap_z = 0; tap_z < axes[0].kernel; tap_z++) {
    for (int tap_y = 0; tap_y < axes[1].kernel; tap_y++) {
      uint32_t z = tap_position(&axes[0], pixel.z, tap_z),
               y = tap_position(&axes[1], pixel.y, tap_y);
      *places++ = command->is_column_major ? y * axes[0].input + z
                                           : (z * axes[1].input + y) * axes[2].input;
    }
  }
}

// The taps that fall on the input or its declared padding, and not beyond, where ceil_mode may
// reach.
INLINE int padded_taps(const Axis *axis, int output) {
  return smaller(
      axis->kernel,
      divide_up(axis->input + axis->pad_after - tap_position(axis, output, 0), axis->dilation));
}

// A tile is some output pixels. Scratch: the lines and the pixels of a window, and their places.
void pool_kernel(const Pool *command, int tile, const Context *context) {
  const Window *window = &command->window;
  const Axis *axes = window->axes;
  const float **lines = context->scratch, **pixels = lines + lines_of(window);
  int32_t *places = (int32_t *)(pixels + taps_of(window)), *line_places = places + taps_of(window);
  float *output = resolve(context, command->output);
  int64_t *indices = resolve(context, command->indices);
  int first = tile * command->span, end = tile_end(first, command->span, command->pixels),
      line_count = lines_of(window);
  int plane = axes[0].input * axes[1].input * axes[2].input,
      place_step = command->is_column_major ? axes[0].input * axes[1].input : 1;
  const Axis across = axes[2];
  ptrdiff_t stride = window->input_stride;
  Pixel pixel = pixel_at(window, first);
  for (int index = first; index < end; index++, next_pixel(window, &pixel)) {
    if (index == first || pixel.x == 0) {
      list_lines(window, resolve(context, command->input), pixel, lines);
      if (indices) list_line_places(command, pixel, line_places);
    }
    int count = 0, left = tap_position(&across, pixel.x, 0);
    for (int i = 0; i < line_count; i++) {
      const float *line = lines[i];
      for (int tap = 0; line && tap < across.kernel; tap++) {
        int x = left + tap * across.dilation;
        if (!is_inside(&across, x)) continue;
        if (indices) places[count] = line_places[i] + x * place_step;
        pixels[count++] = line + x * stride;
      }
    }
    float *to = output + (ptrdiff_t)index * command->output_stride;
    if (indices) {
      int channels = window->channels;
      find_maxima(pixels, places, count, to, indices + (ptrdiff_t)index * channels, channels,
                  (int64_t)pixel.image * channels, plane);
      continue;
    }
    if (command->is_max) {
      pool_pixel(pixels, count, to, window->channels, 1, true);
      continue;
    }
    int divisor = count;
    if (command->counts_padding) {
      divisor = padded_taps(&axes[0], pixel.z) * padded_taps(&axes[1], pixel.y) *
                padded_taps(&axes[2], pixel.x);
    }
    pool_pixel(pixels, count, to, window->channels, larger(divisor, 1), false);
  }
}
