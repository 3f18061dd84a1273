// Conversions between types. They take consecutive elements, and write whole vectors.
#pragma once
#include "kernel.h"

int width_of(int type) SYMBOL(width_of);

// As Cast, for up to a BLOCK of elements. From float16 to float32 there may be any number.
void convert(void *to, int to_type, const void *from, int from_type, int count) SYMBOL(convert);

// The same in less time. For an integer type, the floats must be whole numbers that it can hold.
void convert_exact_floats(void *to, int type, const float *from, int count) SYMBOL(convert_exact_floats);
