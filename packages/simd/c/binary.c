// Arithmetic, comparisons and logic on any type. Float32 arithmetic has the faster elementwise kernel.
#include "nest.h"
#include "wide.h"

#define COMBINE(Element, member, result, expression) \
  ROLLED for (int i = 0; i < count; i++) {           \
    Element a = left[i].member, b = right[i].member; \
    left[i].result = expression;                     \
  }                                                  \
  return

OUTLINE void combine_reals(Wide *left, const Wide *right, int count, int op) {
  switch (op) {
    case BINARY_ADD: COMBINE(double, real, real, a + b);
    case BINARY_SUB: COMBINE(double, real, real, a - b);
    case BINARY_MUL: COMBINE(double, real, real, a * b);
    case BINARY_DIV: COMBINE(double, real, real, a / b);
    case BINARY_MAX: COMBINE(double, real, real, a < b || b != b ? b : a);
    case BINARY_MIN: COMBINE(double, real, real, a > b || b != b ? b : a);
    case BINARY_POW: COMBINE(double, real, real, __builtin_pow(a, b));
    case BINARY_FMOD: COMBINE(double, real, real, __builtin_fmod(a, b));
    case BINARY_EQUAL: COMBINE(double, real, whole, a == b);
    case BINARY_LESS: COMBINE(double, real, whole, a < b);
    case BINARY_LESS_OR_EQUAL: COMBINE(double, real, whole, a <= b);
  }
}

// As in core, a division by zero gives 0. Dividing the least int64 by -1 would trap, so it wraps by negation.
INLINE int64_t quotient(int64_t a, int64_t b) { return b == 0 ? 0 : b == -1 ? -(uint64_t)a : (uint64_t)(a / b); }
INLINE int64_t truncated_remainder(int64_t a, int64_t b) { return b == 0 || b == -1 ? 0 : a % b; }

INLINE int64_t floored_remainder(int64_t a, int64_t b) {
  int64_t rest = truncated_remainder(a, b);
  return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

OUTLINE void combine_wholes(Wide *left, const Wide *right, int count, int op) {
  switch (op) {
    case BINARY_ADD: COMBINE(uint64_t, whole, whole, a + b);
    case BINARY_SUB: COMBINE(uint64_t, whole, whole, a - b);
    case BINARY_MUL: COMBINE(uint64_t, whole, whole, a * b);
    case BINARY_DIV: COMBINE(int64_t, whole, whole, quotient(a, b));
    case BINARY_MAX: COMBINE(int64_t, whole, whole, a < b ? b : a);
    case BINARY_MIN: COMBINE(int64_t, whole, whole, a > b ? b : a);
    case BINARY_MOD: COMBINE(int64_t, whole, whole, floored_remainder(a, b));
    case BINARY_FMOD: COMBINE(int64_t, whole, whole, truncated_remainder(a, b));
    case BINARY_EQUAL: COMBINE(int64_t, whole, whole, a == b);
    case BINARY_LESS: COMBINE(int64_t, whole, whole, a < b);
    case BINARY_LESS_OR_EQUAL: COMBINE(int64_t, whole, whole, a <= b);
    case BINARY_AND: COMBINE(int64_t, whole, whole, a & b);
    case BINARY_OR: COMBINE(int64_t, whole, whole, a | b);
    case BINARY_XOR: COMBINE(int64_t, whole, whole, a ^ b);
  }
}

void binary_kernel(const Binary *command, int tile, const Context *context) {
  const Nest *nest = &command->nest;
  int type = command->type, width = width_of(type);
  Wide left[WIDE_RUN], right[WIDE_RUN];
  Cursor cursor = cursor_for_tile(nest, 3, tile, command->span);
  while (next_run(&cursor, WIDE_RUN)) {
    widen(left, run_start(&cursor, context, 1, width), inner_stride(nest, 1), cursor.length, type);
    widen(right, run_start(&cursor, context, 2, width), inner_stride(nest, 2), cursor.length, type);
    (is_real(type) ? combine_reals : combine_wholes)(left, right, cursor.length, command->op);
    void *output = run_start(&cursor, context, 0, width_of(command->output_type));
    narrow(output, inner_stride(nest, 0), left, cursor.length, command->output_type);
  }
}
