#pragma once
#include "kernel.h"

// Combines consecutive elements, and writes whole vectors. A comparison gives 0 or 1, as an integer as wide as the type.
void combine(void *to, const void *left, const void *right, int count, int op, int type) SYMBOL(combine);
