#pragma once
#include "kernel.h"
#include "maths.h"

typedef struct {
  float scale;
  int zero;
} Levels;

// The 256 levels that DynamicQuantizeLinear gives to these values.
Levels levels_of(const float *input, int size) SYMBOL(levels_of);

// It counts from the zero point.
INLINE Floats unrounded_level(Floats x, Floats scale, int zero) {
  return saturate(x / scale, splat(-zero), splat(255 - zero));
}
