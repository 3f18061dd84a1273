// Matrix products that read B where it lies: where too few rows would share a packed copy, and for
// types other than float32.
#include "block.h"
#include "convert.h"
#include "rows.h"

#define PLAIN_VECTORS 4

typedef void RowProduct(void *c, const void *a, const void *b, const PlainProduct *command);

// Where the columns of B are consecutive, as the row of A is, each result is a dot product.
OUTLINE void multiply_by_columns(void *c, const void *left, const void *right,
                                 const PlainProduct *command) {
  const float *a = left, *b = right;
  for (int column = 0, depth = command->depth; column < command->columns;
       column++, b += command->b_stride) {
    Floats sums[PLAIN_VECTORS] = {0};
    int k = 0;
    ROLLED for (; k + PLAIN_VECTORS * LANES <= depth; k += PLAIN_VECTORS * LANES) {
      UNROLLED for (int v = 0; v < PLAIN_VECTORS; v++) sums[v] =
          mul_add(load(a + k + v * LANES), load(b + k + v * LANES), sums[v]);
    }
    ROLLED for (; k < depth; k += LANES) sums[0] =
        mul_add(load_first(a + k, depth - k, 0), load_first(b + k, depth - k, 0), sums[0]);
    ((float *)c)[column] = sum_of_lanes(sums[0] + sums[1] + (sums[2] + sums[3]));
  }
}

// Some vectors of the result, from `column` on, as a sum of the rows of B.
#define SUM_ROWS(vectors)                                                                    \
  Vector sums[vectors] = {0};                                                                \
  const Element *row = (const Element *)b + column;                                          \
  ROLLED for (int k = 0; k < depth; k++, row += stride) {                                    \
    Element factor = ((const Element *)a)[k];                                                \
    UNROLLED for (int v = 0; v < vectors; v++) sums[v] += ((const Vector *)row)[v] * factor; \
  }

#define DEFINE_ROW_PRODUCT(name, Type)                                                         \
  OUTLINE void name(void *c, const void *a, const void *b, const PlainProduct *command) {      \
    typedef Type Element;                                                                      \
    typedef Element Vector __attribute__((vector_size(sizeof(Ints)), aligned(1), may_alias));  \
    const int lanes = sizeof(Vector) / sizeof(Element), depth = command->depth,                \
              columns = command->columns;                                                      \
    ptrdiff_t stride = command->b_stride;                                                      \
    int column = 0;                                                                            \
    for (; column + PLAIN_VECTORS * lanes <= columns; column += PLAIN_VECTORS * lanes) {       \
      SUM_ROWS(PLAIN_VECTORS)                                                                  \
      UNROLLED for (int v = 0; v < PLAIN_VECTORS; v++)((Vector *)((Element *)c + column))[v] = \
          sums[v];                                                                             \
    }                                                                                          \
    for (; column < columns; column += lanes) {                                                \
      SUM_ROWS(1)                                                                              \
      store_first((float *)((Element *)c + column), (Floats)sums[0],                           \
                  smaller(columns - column, lanes) * (LANES / lanes));                         \
    }                                                                                          \
  }

DEFINE_ROW_PRODUCT(multiply_float_rows, float)
DEFINE_ROW_PRODUCT(multiply_double_rows, double)
DEFINE_ROW_PRODUCT(multiply_int_rows, uint32_t)
DEFINE_ROW_PRODUCT(multiply_long_rows, uint64_t)

// A tile is some rows of the result.
void plain_product_kernel(const PlainProduct *command, int tile, const Context *context) {
  int type = command->type, width = width_of(type);
  RowProduct *multiply_row = command->is_by_columns ? multiply_by_columns
                             : type == TYPE_FLOAT32 ? multiply_float_rows
                             : type == TYPE_FLOAT64 ? multiply_double_rows
                             : width == 4           ? multiply_int_rows
                                                    : multiply_long_rows;
  Cursor cursor = cursor_for_tile(&command->nest, 3, tile, command->span);
  while (next_block(&cursor, INT32_MAX)) {
    Grid c = grid_of(&cursor, context, 0, width), a = grid_of(&cursor, context, 1, width),
         b = grid_of(&cursor, context, 2, width);
    for (int row = 0; row < cursor.rows;
         row++, c.start += c.row_step, a.start += a.row_step, b.start += b.row_step) {
      ROLLED for (int i = 0; i < cursor.length; i++)
          multiply_row(c.start + i * c.step, a.start + i * a.step, b.start + i * b.step, command);
    }
  }
}
