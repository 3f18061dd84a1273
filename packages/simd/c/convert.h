// Between float32 and the other types, for the operands of an elementwise chain. The strides count elements.
#pragma once
#include "kernel.h"

// It may write a whole vector past `count`.
void convert_to_floats(float *to, const void *from, ptrdiff_t stride, int count, int type) SYMBOL(convert_to_floats);

// For an integer type, the floats must be whole numbers that it can hold. It overwrites `from`.
void convert_from_floats(void *to, ptrdiff_t stride, float *from, int count, int type) SYMBOL(convert_from_floats);
