// The matrix product behind MatMul, Gemm and every dense convolution.
#pragma once
#include "kernel.h"

// B is packed in panels of this many columns. A panel holds its rows one after another, padded with
// zeros.
#define PANEL (2 * LANES)

// c = chain(clamp(a * b + bias + residual)). The rows of a, c and the residual have consecutive
// elements.
typedef struct {
  const float *a;
  const void *b;
  float *c;
  const float *bias;
  const float *residual;
  // Null for none.
  const Epilogue *epilogue;
  ptrdiff_t a_stride, c_stride, residual_stride;
  int rows, depth, columns;

  // An integer product (see quantised.c) sums `whole_bias + a * (b - zero_points)`. If it has
  // factors, they turn the sums into the floats that the bias, the residual and the epilogue apply
  // to.
  int elements;
  const int32_t *whole_bias, *zero_points;
  const float *factors;
  bool has_one_factor;
  // If there are these, the sums gain `a_shift` times each.
  const int32_t *column_sums;
  int32_t a_shift;
} Product;

void multiply(const Product *product, int tile_shape) SYMBOL(multiply);

// The same where B may be float16. For more than a few rows it is widened into `scratch`, which
// must hold all its panels.
void multiply_packed(const Product *product, int tile_shape, float *scratch)
    SYMBOL(multiply_packed);

// The size of one element of a packed B.
INLINE int packed_width(int elements) {
  return elements == ELEMENTS_PAIRS || elements == ELEMENTS_HALVES ? 2 : 4;
}
INLINE bool is_integer_product(int elements) {
  return elements == ELEMENTS_PAIRS || elements == ELEMENTS_QUADS;
}
