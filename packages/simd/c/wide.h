// Any conversion, by way of a wide form: doubles for floats, and int64 for the rest.
#pragma once
#include "kernel.h"

INLINE bool is_real(int type) {
  return type == TYPE_FLOAT32 || type == TYPE_FLOAT64 || type == TYPE_FLOAT16 ||
         type == TYPE_BFLOAT16;
}

// For up to a BLOCK of elements. Integers wrap, and floats round.
void convert_each(void *to, int to_type, const void *from, int from_type, int count)
    SYMBOL(convert_each);
