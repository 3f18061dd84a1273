// The matrix product behind MatMul, Gemm and every dense convolution.
#pragma once
#include "kernel.h"

// B is packed in panels of this many columns. A panel holds its rows one after another, padded with zeros.
#define PANEL (2 * LANES)

// c = chain(clamp(a * b + bias + residual)). The rows of a, c and the residual have consecutive elements.
typedef struct {
  const float *a;
  const float *b;
  float *c;
  const float *bias;
  const float *residual;
  // Null for none.
  const Epilogue *epilogue;
  ptrdiff_t a_stride, c_stride, residual_stride;
  int rows, depth, columns;
} Product;

void multiply(const Product *product, int tile_shape);
