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
    case BINARY_SHIFT_LEFT: COMBINE(uint64_t, whole, whole, b < 64 ? a << b : 0);
    case BINARY_SHIFT_RIGHT: COMBINE(uint64_t, whole, whole, b < 64 ? a >> b : 0);
  }
}

OUTLINE void combine_uint64s(Wide *left, const Wide *right, int count, int op) {
  switch (op) {
    case BINARY_DIV: COMBINE(uint64_t, whole, whole, b ? a / b : 0);
    case BINARY_MOD:
    case BINARY_FMOD: COMBINE(uint64_t, whole, whole, b ? a % b : 0);
    case BINARY_MAX: COMBINE(uint64_t, whole, whole, a < b ? b : a);
    case BINARY_MIN: COMBINE(uint64_t, whole, whole, a > b ? b : a);
    case BINARY_LESS: COMBINE(uint64_t, whole, whole, a < b);
    case BINARY_LESS_OR_EQUAL: COMBINE(uint64_t, whole, whole, a <= b);
  }
  combine_wholes(left, right, count, op);
}

typedef int64_t Longs __attribute__((vector_size(LANES * 4)));

// A vector of consecutive elements, or of one that is repeated.
INLINE Ints repeated_element(const uint8_t *from, int width) {
  if (width == 8) return (Ints)((Longs){0} + *(const int64_t *)from);
  return (Ints){0} + (width == 4 ? *(const int32_t *)from : width == 2 ? *(const uint16_t *)from * 0x10001 : (int32_t)(*from * 0x1010101u));
}

#define COMBINE_VECTORS(expression)                                                                \
  ROLLED for (size_t i = 0; i < bytes; i += sizeof(Ints), left += left_step, right += right_step) { \
    Ints a = load_ints(left), b = load_ints(right);                                                \
    store_ints(to + i, (Ints)(expression));                                                        \
  }                                                                                                \
  return bytes / width

// Takes the operations that need no widening, for as many whole vectors as there are. It returns how many elements that was.
OUTLINE int combine_vectors(uint8_t *to, const uint8_t *left, ptrdiff_t left_stride, const uint8_t *right, ptrdiff_t right_stride,
                            int count, int op, int width) {
  Ints only_left = repeated_element(left, width), only_right = repeated_element(right, width);
  if (left_stride == 0) left = (const uint8_t *)&only_left;
  if (right_stride == 0) right = (const uint8_t *)&only_right;
  size_t bytes = (size_t)count * width & -sizeof(Ints), left_step = left_stride * sizeof(Ints), right_step = right_stride * sizeof(Ints);
  if (op == BINARY_AND) { COMBINE_VECTORS(a & b); }
  if (op == BINARY_OR) { COMBINE_VECTORS(a | b); }
  if (op == BINARY_XOR) { COMBINE_VECTORS(a ^ b); }
  if (width == 4 && op == BINARY_ADD) { COMBINE_VECTORS(a + b); }
  if (width == 4 && op == BINARY_SUB) { COMBINE_VECTORS(a - b); }
  if (width == 4 && op == BINARY_MUL) { COMBINE_VECTORS(a * b); }
  if (width == 8 && op == BINARY_ADD) { COMBINE_VECTORS((Longs)a + (Longs)b); }
  if (width == 8 && op == BINARY_SUB) { COMBINE_VECTORS((Longs)a - (Longs)b); }
  if (width == 8 && op == BINARY_MUL) { COMBINE_VECTORS((Longs)a * (Longs)b); }
  return 0;
}

void binary_kernel(const Binary *command, int tile, const Context *context) {
  const Nest *nest = &command->nest;
  int type = command->type, width = width_of(type);
  Wide left[WIDE_RUN], right[WIDE_RUN];
  Cursor cursor = cursor_for_tile(nest, 3, tile, command->span);
  ptrdiff_t output_stride = inner_stride(nest, 0), left_stride = inner_stride(nest, 1), right_stride = inner_stride(nest, 2);
  bool has_vectors = !is_real(type) && output_stride == 1 && (size_t)(left_stride | right_stride) <= 1;
  int output_width = width_of(command->output_type);
  while (next_run(&cursor, INT32_MAX)) {
    uint8_t *output = run_start(&cursor, context, 0, output_width);
    const uint8_t *a = run_start(&cursor, context, 1, width), *b = run_start(&cursor, context, 2, width);
    ptrdiff_t done = has_vectors ? combine_vectors(output, a, left_stride, b, right_stride, cursor.length, command->op, width) : 0;
    for (; done < cursor.length; done += WIDE_RUN) {
      int count = smaller(WIDE_RUN, cursor.length - done);
      widen(left, a + done * left_stride * width, left_stride, count, type);
      widen(right, b + done * right_stride * width, right_stride, count, type);
      (is_real(type) ? combine_reals : type == TYPE_UINT64 ? combine_uint64s : combine_wholes)(left, right, count, command->op);
      narrow(output + done * output_stride * output_width, output_stride, left, count, command->output_type);
    }
  }
}
