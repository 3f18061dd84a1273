// Arithmetic, comparisons and logic on any type. Float32 arithmetic has the elementwise kernel,
// which runs chains.
#include "binary.h"

#include "block.h"
#include "convert.h"

// Each of these is a loop over an expression of `a` and `b`, for the type `Element`.
#define IN_VECTORS(expression)                                                \
  ROLLED for (size_t i = 0; i < count * sizeof(Element); i += sizeof(Ints)) { \
    typedef Element Vector __attribute__((vector_size(sizeof(Ints))));        \
    Vector a = (Vector)load_ints(left + i), b = (Vector)load_ints(right + i); \
    store_ints(to + i, (Ints)(expression));                                   \
  }                                                                           \
  return

#define COMPARED(expression)                                                     \
  if (sizeof(Element) == 1) {                                                    \
    IN_VECTORS(-(expression));                                                   \
  }                                                                              \
  ROLLED for (int i = 0; sizeof(Element) >= 4 && i < count; i += sizeof(Ints)) { \
    typedef Element Vector __attribute__((vector_size(sizeof(Ints))));           \
    Ints masks[8];                                                               \
    UNROLLED for (size_t v = 0; v < sizeof(Element);                             \
                  v++, left += sizeof(Ints), right += sizeof(Ints)) {            \
      Vector a = (Vector)load_ints(left), b = (Vector)load_ints(right);          \
      masks[v] = (Ints)(expression);                                             \
    }                                                                            \
    store_ints(to + i, bools_of(masks, sizeof(Element)));                        \
  }                                                                              \
  return

INLINE Ints bools_of(Ints *masks, const int width) {
  UNROLLED for (int v = 0; width == 8 && v < 4; v++) masks[v] =
      unzip_even((Floats)masks[2 * v], (Floats)masks[2 * v + 1]);
  return pack_masks(masks) & constant_bits(0x01010101);
}

#define ONE_BY_ONE(expression)                                               \
  ROLLED for (int i = 0; i < count; i++) {                                   \
    Element a = ((const Element *)left)[i], b = ((const Element *)right)[i]; \
    ((Element *)to)[i] = expression;                                         \
  }                                                                          \
  return

#define B_WHERE(mask) (((Ints)(mask) & (Ints)b) | (~(Ints)(mask) & (Ints)a))

#define DEFINE_COMBINE(type, Type, cases, otherwise)                                             \
  OUTLINE void combine_##type(uint8_t *to, const uint8_t *left, const uint8_t *right, int count, \
                              int op) {                                                          \
    typedef Type Element;                                                                        \
    switch (op) { cases }                                                                        \
    otherwise;                                                                                   \
  }

#define ORDER_CASES                  \
  case BINARY_LESS: COMPARED(a < b); \
  case BINARY_LESS_OR_EQUAL: COMPARED(a <= b);

#define WHOLE_ORDER_CASES                      \
  ORDER_CASES                                  \
  case BINARY_MAX: IN_VECTORS(B_WHERE(a < b)); \
  case BINARY_MIN: IN_VECTORS(B_WHERE(a > b));

// No instruction set multiplies bytes, so the even and the odd ones are multiplied as halves.
INLINE Ints multiply_bytes(Ints a, Ints b) {
  typedef uint16_t Shorts __attribute__((vector_size(sizeof(Ints))));
  Shorts x = (Shorts)a, y = (Shorts)b;
  return (Ints)((x * y & 0xff) | (x & 0xff00) * (y >> 8));
}

// As in core, a division by zero gives 0.
#define UNSIGNED_CASES                                                                   \
  WHOLE_ORDER_CASES                                                                      \
  case BINARY_ADD: IN_VECTORS(a + b);                                                    \
  case BINARY_SUB: IN_VECTORS(a - b);                                                    \
  case BINARY_MUL:                                                                       \
    IN_VECTORS(sizeof(Element) == 1 ? multiply_bytes((Ints)a, (Ints)b) : (Ints)(a * b)); \
  case BINARY_EQUAL: COMPARED(a == b);                                                   \
  case BINARY_DIV: ONE_BY_ONE(b ? a / b : 0);                                            \
  case BINARY_MOD:                                                                       \
  case BINARY_FMOD: ONE_BY_ONE(b ? a % b : 0);                                           \
  case BINARY_SHIFT_LEFT: ONE_BY_ONE(b < 8 * sizeof b ? a << b : 0);                     \
  case BINARY_SHIFT_RIGHT: ONE_BY_ONE(b < 8 * sizeof b ? a >> b : 0);

// It wraps. A negative exponent truncates, as a division would.
INLINE int64_t whole_power(int64_t base, int64_t exponent) {
  if (exponent < 0 && base != 1 && base != -1) return 0;
  uint64_t result = 1, factor = base;
  for (uint64_t rest = exponent < 0 ? exponent & 1 : exponent; rest > 0;
       rest >>= 1, factor *= factor)
    result *= rest & 1 ? factor : 1;
  return result;
}

INLINE int64_t floored(int64_t rest, int64_t divisor) {
  return rest + (divisor & -((rest != 0) & ((rest ^ divisor) < 0)));
}

// Dividing the least number by -1 would trap, so it wraps by negation.
#define SIGNED_CASES                                                                   \
  WHOLE_ORDER_CASES                                                                    \
  case BINARY_DIV: ONE_BY_ONE(b == 0 ? 0 : b == -1 ? (Element) - (uint64_t)a : a / b); \
  case BINARY_MOD: ONE_BY_ONE(b == 0 || b == -1 ? 0 : floored(a % b, b));              \
  case BINARY_FMOD: ONE_BY_ONE(b == 0 || b == -1 ? 0 : a % b);                         \
  case BINARY_POW:                                                                     \
    if (sizeof(Element) == 8) {                                                        \
      ONE_BY_ONE(whole_power(a, b));                                                   \
    }

#define DEFINE_INTEGERS(bits)                                        \
  DEFINE_COMBINE(uint##bits, uint##bits##_t, UNSIGNED_CASES, return) \
  DEFINE_COMBINE(int##bits, int##bits##_t, SIGNED_CASES,             \
                 combine_uint##bits(to, left, right, count, op))

DEFINE_INTEGERS(8)
DEFINE_INTEGERS(16)
DEFINE_INTEGERS(32)
DEFINE_INTEGERS(64)

// In doubles it is exact, while the quotient has few enough bits.
INLINE float float_remainder(float a, float b) {
  double quotient = __builtin_trunc((double)a / b);
  bool is_exact = __builtin_fabs(quotient) < 0x1p28 && __builtin_fabsf(b) < INF;
  return is_exact ? __builtin_copysign(a - quotient * b, a) : __builtin_fmod(a, b);
}

#define FLOAT_CASES                                         \
  ORDER_CASES                                               \
  case BINARY_EQUAL: COMPARED(a == b);                      \
  case BINARY_NOT_EQUAL: COMPARED(a != b);                  \
  case BINARY_MAX: IN_VECTORS(B_WHERE((a < b) | (b != b))); \
  case BINARY_MIN: IN_VECTORS(B_WHERE((a > b) | (b != b)));

#define DOUBLE_CASES                  \
  FLOAT_CASES                         \
  case BINARY_ADD: IN_VECTORS(a + b); \
  case BINARY_SUB: IN_VECTORS(a - b); \
  case BINARY_MUL: IN_VECTORS(a *b);  \
  case BINARY_DIV: IN_VECTORS(a / b); \
  case BINARY_POW: ONE_BY_ONE(__builtin_pow(a, b));

#define BIT_CASES                    \
  case BINARY_AND: IN_VECTORS(a &b); \
  case BINARY_OR: IN_VECTORS(a | b);

DEFINE_COMBINE(float32, float, FLOAT_CASES, ONE_BY_ONE(float_remainder(a, b)))
DEFINE_COMBINE(float64, double, DOUBLE_CASES, ONE_BY_ONE(__builtin_fmod(a, b)))
DEFINE_COMBINE(bits, uint8_t, BIT_CASES, IN_VECTORS(a ^ b))

void combine(void *to, const void *left, const void *right, int count, int op, int type) {
  static __typeof__(combine_bits) *const by_type[] = {
      [TYPE_FLOAT32] = combine_float32, [TYPE_FLOAT64] = combine_float64,
      [TYPE_INT64] = combine_int64,     [TYPE_UINT64] = combine_uint64,
      [TYPE_INT32] = combine_int32,     [TYPE_UINT32] = combine_uint32,
      [TYPE_INT16] = combine_int16,     [TYPE_UINT16] = combine_uint16,
      [TYPE_INT8] = combine_int8,       [TYPE_UINT8] = combine_uint8,
      [TYPE_BOOL] = combine_uint8,
  };
  if (op == BINARY_AND || op == BINARY_OR || op == BINARY_XOR)
    combine_bits(to, left, right, count * width_of(type), op);
  else by_type[type](to, left, right, count, op);
}

void binary_kernel(const Binary *command, int tile, const Context *context) {
  int width = width_of(command->type), output_width = width_of(command->output_type);
  Buffer output, buffers[3];
  Reader readers[] = {{.buffer = &buffers[0]}, {.buffer = &buffers[1]}, {.buffer = &buffers[2]}};
  Cursor cursor = cursor_for_tile(&command->nest, 3 + command->has_second, tile, command->span);
  while (next_elements(&cursor)) {
    const void *a = read_again(&cursor, context, 1, width, &readers[0]),
               *b = read_again(&cursor, context, 2, width, &readers[1]);
    void *results = block_target(&cursor, context, output_width, &output);
    combine(results, a, b, block_size(&cursor), command->op, command->type);
    if (command->has_second) {
      combine(results, results, read_again(&cursor, context, 3, width, &readers[2]),
              block_size(&cursor), command->second_op, command->type);
    }
    write_block(&cursor, context, output_width, results);
  }
}
