// Kernels that take any type compute on a wide form of it: doubles for floats, and int64 for the rest.
#pragma once
#include "kernel.h"

#define WIDE_RUN 256

typedef union {
  double real;
  int64_t whole;
} Wide;

INLINE bool is_real(int type) {
  return type == TYPE_FLOAT32 || type == TYPE_FLOAT64 || type == TYPE_FLOAT16 || type == TYPE_BFLOAT16;
}

int width_of(int type) SYMBOL(width_of);

// The strides count elements.
void widen(Wide *to, const void *from, ptrdiff_t stride, int count, int type) SYMBOL(widen);
// Integers wrap, and floats round.
void narrow(void *to, ptrdiff_t stride, const Wide *from, int count, int type) SYMBOL(narrow);
