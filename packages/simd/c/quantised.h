#pragma once
#include "multiply.h"

// Turns `rows` rows of an integer product's sums, from `row` on, into its results.
void finish_integer_rows(const Product *product, int row, int rows) SYMBOL(finish_integer_rows);

// Adds a product's bias and residual to one row of floats, and applies its epilogue.
void finish_row(const Product *product, int row) SYMBOL(finish_row);
