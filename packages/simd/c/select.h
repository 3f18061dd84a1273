// The order in which ArgMax, TopK and the suppression of boxes rank elements.
#pragma once
#include "kernel.h"

typedef struct {
  int64_t rank, index;
} Candidate;

// A whole number in the order of a float that is not NaN.
INLINE int32_t rank_of_float(float value) {
  int32_t bits;
  __builtin_memcpy(&bits, &value, sizeof bits);
  return bits < 0 ? -(bits & INT32_MAX) : bits;
}

// The same for an element of float32, float64 or int64, with the wanted ones higher. A NaN is the
// highest or the lowest.
INLINE int64_t rank_at(const void *line, int index, int type, bool wants_largest, bool wants_nan) {
  int64_t rank;
  bool is_nan = false;
  if (type == TYPE_FLOAT32) {
    float value = ((const float *)line)[index];
    rank = rank_of_float(value), is_nan = value != value;
  } else {
    rank = ((const int64_t *)line)[index];
    if (type == TYPE_FLOAT64)
      is_nan = (rank & INT64_MAX) > 0x7ff0000000000000,
      rank = rank < 0 ? -(rank & INT64_MAX) : rank;
  }
  return is_nan ? (wants_nan ? INT64_MAX : INT64_MIN) : wants_largest ? rank : ~rank;
}
