// A module that is valid only where relaxed SIMD is, and tells whether the engine fuses its
// multiply-add.
#include "vector.h"

__attribute__((export_name("multiply_add"))) float multiply_add(float a, float b, float c) {
  return mul_add(splat(a), splat(b), splat(c))[0];
}
