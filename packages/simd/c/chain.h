// Steps of float32 elementwise chains, which the elementwise kernel and the epilogues share.
#pragma once
#include "kernel.h"

// `rows` rows of `length` elements, `stride` apart in `to` and in `from`, which may be the same.
typedef struct {
  float *to;
  const float *from;
  int length;
  int rows;
  ptrdiff_t stride;
} Rows;

// `other` is the second operand of a step whose source is a tensor: one row, or one number if
// `other_is_scalar`.
void run_step(const Step *step, const Rows *rows, const float *other, bool other_is_scalar)
    SYMBOL(run_step);

// Runs, in place, a chain that reads no other tensor.
INLINE void run_chain(const Chain *chain, float *block, int rows, int length, ptrdiff_t stride) {
  if (chain->length == 0) return;
  Rows all = stride == length ? (Rows){block, block, rows * length, 1, 0}
                              : (Rows){block, block, length, rows, stride};
  for (int i = 0; i < chain->length; i++) run_step(&chain->steps[i], &all, NULL, false);
}
