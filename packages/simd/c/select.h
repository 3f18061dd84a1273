// A heap of the best candidates, which TopK and the suppression of boxes share.
#pragma once
#include "kernel.h"

typedef struct {
  int64_t rank;
  int32_t index;
} Candidate;

// Puts a candidate in a heap that has its worst at the root, in place of the entry at `hole`. Of two equal ones, the later is worse.
void sift_down(Candidate *heap, int count, int hole, Candidate candidate) SYMBOL(sift_down);

// A whole number in the order of a float that is not NaN.
INLINE int32_t rank_of_float(float value) {
  int32_t bits;
  __builtin_memcpy(&bits, &value, sizeof bits);
  return bits < 0 ? -(bits & INT32_MAX) : bits;
}
