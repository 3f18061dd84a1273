#pragma once
#include "kernel.h"

// Combines consecutive elements, and writes whole vectors. A comparison gives bools, and does not
// take 16-bit types.
void combine(void *to, const void *left, const void *right, int count, int op, int type)
    SYMBOL(combine);
