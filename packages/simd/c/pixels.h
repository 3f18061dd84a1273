// Weighted sums of the pixels of a channels-last image.
#pragma once
#include "kernel.h"

#define SAMPLED_VECTORS 4

INLINE void blend_pixel_vectors(float *to, const float *const *pixels, const float *weights,
                                int count, int channel, int remaining, const int vectors) {
  Floats sums[SAMPLED_VECTORS] = {0};
  ROLLED for (int i = 0; i < count; i++) {
    Floats weight = load_splat(weights + i);
    UNROLLED for (int v = 0; v < vectors; v++) sums[v] =
        mul_add(load(pixels[i] + channel + v * LANES), weight, sums[v]);
  }
  UNROLLED for (int v = 0; v < vectors; v++)
      store_first(to + channel + v * LANES, sums[v], vectors > 1 ? LANES : remaining);
}

INLINE void blend_pixels(float *to, const float *const *pixels, const float *weights, int count,
                         int channels) {
  int channel = 0;
  ROLLED for (; channel + SAMPLED_VECTORS * LANES <= channels; channel += SAMPLED_VECTORS * LANES) {
    blend_pixel_vectors(to, pixels, weights, count, channel, LANES, SAMPLED_VECTORS);
  }
  ROLLED for (; channel < channels; channel += LANES)
      blend_pixel_vectors(to, pixels, weights, count, channel, channels - channel, 1);
}
