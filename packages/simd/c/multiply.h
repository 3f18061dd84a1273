// The matrix product behind MatMul, Gemm and every dense convolution.
#pragma once
#include "kernel.h"

// B is packed in panels of this many columns. A panel holds its rows one after another, padded with zeros.
#define PANEL (2 * LANES)

// c = clamp(a * b + bias + residual). The rows of a, c and the residual have consecutive elements.
typedef struct {
  const float *a;
  const float *b;
  float *c;
  const float *bias;
  const float *residual;
  ptrdiff_t a_stride, c_stride, residual_stride;
  int rows, depth, columns;
  bool clamps;
  float low, high;
} Product;

void multiply(const Product *product, int tile_shape);
