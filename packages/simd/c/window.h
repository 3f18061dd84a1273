// Positions in a window that slides over a channels-last image.
#pragma once
#include "kernel.h"

// An output pixel.
typedef struct {
  int image, z, y, x;
} Pixel;

INLINE Pixel pixel_at(const Window *window, int index) {
  const Axis *axes = window->axes;
  int line = index / axes[2].output, plane = line / axes[1].output;
  return (Pixel){plane / axes[0].output, plane % axes[0].output, line % axes[1].output,
                 index % axes[2].output};
}

INLINE void next_pixel(const Window *window, Pixel *pixel) {
  if (++pixel->x < window->axes[2].output) return;
  pixel->x = 0;
  if (++pixel->y < window->axes[1].output) return;
  pixel->y = 0;
  if (++pixel->z < window->axes[0].output) return;
  pixel->z = 0;
  pixel->image++;
}

INLINE int tap_position(const Axis *axis, int output, int tap) {
  return output * axis->stride - axis->pad_before + tap * axis->dilation;
}

INLINE bool is_inside(const Axis *axis, int position) {
  return (unsigned)position < (unsigned)axis->input;
}
INLINE int taps_of(const Window *window) {
  return window->axes[0].kernel * window->axes[1].kernel * window->axes[2].kernel;
}

// The start of the input line at (z, y), or null if that is padding.
INLINE const float *input_line(const Window *window, const float *input, int image, int z, int y) {
  const Axis *axes = window->axes;
  if (!is_inside(&axes[0], z) || !is_inside(&axes[1], y)) return NULL;
  return input + (ptrdiff_t)((image * axes[0].input + z) * axes[1].input + y) * axes[2].input *
                     window->input_stride;
}

INLINE int lines_of(const Window *window) {
  return window->axes[0].kernel * window->axes[1].kernel;
}

// Lists the input lines that a pixel's window covers, with null for those in the padding. They hold
// for its whole row.
INLINE void list_lines(const Window *window, const float *input, Pixel pixel, const float **lines) {
  for (int tap_z = 0; tap_z < window->axes[0].kernel; tap_z++) {
    int z = tap_position(&window->axes[0], pixel.z, tap_z);
    for (int tap_y = 0; tap_y < window->axes[1].kernel; tap_y++) {
      *lines++ =
          input_line(window, input, pixel.image, z, tap_position(&window->axes[1], pixel.y, tap_y));
    }
  }
}
