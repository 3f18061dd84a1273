// The functions of one float64.
#include "block.h"

#define MAP_DOUBLES(expression)            \
  ROLLED for (int i = 0; i < count; i++) { \
    double x = from[i];                    \
    to[i] = expression;                    \
  }                                        \
  return

OUTLINE void map_doubles(double *to, const double *from, int count, int op) {
  switch (op) {
    case UNARY_ABS: MAP_DOUBLES(__builtin_fabs(x));
    case UNARY_NEG: MAP_DOUBLES(-x);
    case UNARY_FLOOR: MAP_DOUBLES(__builtin_floor(x));
    case UNARY_CEIL: MAP_DOUBLES(__builtin_ceil(x));
    case UNARY_ROUND: MAP_DOUBLES(__builtin_rint(x));
    case UNARY_SQRT: MAP_DOUBLES(__builtin_sqrt(x));
    case UNARY_RECIPROCAL: MAP_DOUBLES(1 / x);
    case UNARY_EXP: MAP_DOUBLES(__builtin_exp(x));
    case UNARY_TANH: MAP_DOUBLES(__builtin_tanh(x));
  }
}

void map_doubles_kernel(const MapDoubles *command, int tile, const Context *context) {
  Buffer input, output;
  Cursor cursor = cursor_for_tile(&command->nest, 2, tile, command->span);
  while (next_elements(&cursor)) {
    double *results = block_target(&cursor, context, sizeof(double), &output);
    map_doubles(results, read_block(&cursor, context, 1, sizeof(double), &input),
                block_size(&cursor), command->op);
    write_block(&cursor, context, sizeof(double), results);
  }
}
