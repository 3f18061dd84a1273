#include "chain.h"

#include "rare_maths.h"

// Defines a function that maps rows through an expression of `x`, the step's `alpha` and `beta`,
// and `other[i]`.
#define DEFINE_MAP(name, expression)                                          \
  OUTLINE void name(const Step *step, const Rows *rows, const float *other) { \
    Floats alpha = load_splat(&step->alpha), beta = load_splat(&step->beta);  \
    (void)alpha, (void)beta, (void)other;                                     \
    int length = rows->length;                                                \
    for (int row = 0; row < rows->rows; row++) {                              \
      const float *from = rows->from + row * rows->stride;                    \
      float *to = rows->to + row * rows->stride;                              \
      for (int i = 0;; i += LANES) {                                          \
        Floats x = load(from + i), y = expression;                            \
        if (__builtin_expect(length - i <= LANES, 0)) {                       \
          store_first(to + i, y, length - i);                                 \
          break;                                                              \
        }                                                                     \
        store(to + i, y);                                                     \
      }                                                                       \
    }                                                                         \
  }

typedef void Map(const Step *step, const Rows *rows, const float *other);

INLINE Floats sign(Floats x) { return choose(absolute(x) > 0.0f, with_sign_of(splat(1.0f), x), x); }
INLINE Floats leak(Floats x, Floats slope) { return choose(x < 0.0f, x * slope, x); }
INLINE Floats unit_ramp(Floats x, Floats slope, Floats offset) {
  return clamp(mul_add(x, slope, offset), splat(0.0f), constant(1.0f));
}

#define FOR_EACH_UNARY(X)                                                           \
  X(CLAMP, clamp(x, alpha, beta))                                                   \
  X(ABS, absolute(x))                                                               \
  X(NEG, -x)                                                                        \
  X(FLOOR, round_down(x))                                                           \
  X(CEIL, round_up(x))                                                              \
  X(ROUND, round_to_even(x))                                                        \
  X(SIGN, sign(x))                                                                  \
  X(SQRT, square_root(x))                                                           \
  X(RECIPROCAL, 1.0f / x)                                                           \
  X(SQUARE, (x * x))                                                                \
  X(EXP, exponential(x))                                                            \
  X(LOG, logarithm(x))                                                              \
  X(ERF, error_function(x))                                                         \
  X(SIN, sine(x, false))                                                            \
  X(COS, sine(x, true))                                                             \
  X(TANH, hyperbolic_tangent(x))                                                    \
  X(SIGMOID, sigmoid(x))                                                            \
  X(SOFTPLUS, softplus(x))                                                          \
  X(LEAKY_RELU, leak(x, alpha))                                                     \
  X(HARD_SIGMOID, unit_ramp(x, alpha, beta))                                        \
  X(HARD_SWISH, (x * unit_ramp(x, constant(1.0f / 6), constant(0.5f))))             \
  X(SWISH, swish(x, alpha))                                                         \
  X(GELU, gelu(x))                                                                  \
  X(GELU_TANH, gelu_tanh(x))                                                        \
  X(TAN, sine(x, false) / sine(x, true))                                            \
  X(ASIN, arcsine(x))                                                               \
  X(ACOS, arccosine(x))                                                             \
  X(ATAN, arctangent(x))                                                            \
  X(SINH, hyperbolic_sine(x))                                                       \
  X(COSH, hyperbolic_cosine(x))                                                     \
  X(ASINH, area_sine(x))                                                            \
  X(ACOSH, area_cosine(x))                                                          \
  X(ATANH, area_tangent(x))                                                         \
  X(AFFINE, mul_add(x, alpha, beta))                                                \
  X(SCALED_TANH, (alpha * hyperbolic_tangent(beta * x)))                            \
  X(SOFTSIGN, x / (absolute(x) + constant(1.0f)))                                   \
  X(ELU, choose(x < 0.0f, alpha * (exponential(x) - constant(1.0f)), x))            \
  X(THRESHOLD, choose(x > alpha, x, splat(0.0f)))                                   \
  X(CUBE, (x * x * x))                                                              \
  X(ROOT, choose(x == -INF, -x, square_root(x + 0.0f)))                             \
  X(SHRINK, choose(x < -alpha, x + beta, choose(x > alpha, x - beta, splat(0.0f)))) \
  X(QUANTISE, round_to_even(x / alpha) + beta)                                      \
  X(DEQUANTISE, ((x - beta) * alpha))                                               \
  X(SATURATE, saturate(x, alpha, beta))

#define DEFINE_UNARY(op, expression) DEFINE_MAP(map_##op, expression)
#define LIST_UNARY(op, expression) [UNARY_##op] = map_##op,
FOR_EACH_UNARY(DEFINE_UNARY)
static Map *const unary_maps[] = {FOR_EACH_UNARY(LIST_UNARY)};

INLINE Floats add(Floats a, Floats b) { return a + b; }
INLINE Floats subtract(Floats a, Floats b) { return a - b; }
INLINE Floats times(Floats a, Floats b) { return a * b; }
INLINE Floats divide(Floats a, Floats b) { return a / b; }

#define FOR_EACH_BINARY(X) \
  X(ADD, add)              \
  X(SUB, subtract)         \
  X(MUL, times)            \
  X(DIV, divide)           \
  X(MAX, maximum)          \
  X(MIN, minimum)          \
  X(PRELU, leak)           \
  X(POW, power)

#define DEFINE_BINARY(op, function)                           \
  DEFINE_MAP(row_##op, function(x, load(other + i)))          \
  DEFINE_MAP(scalar_##op, function(x, alpha))                 \
  DEFINE_MAP(reversed_row_##op, function(load(other + i), x)) \
  DEFINE_MAP(reversed_scalar_##op, function(alpha, x))
#define LIST_BINARY(op, function) \
  [BINARY_##op] = {{row_##op, scalar_##op}, {reversed_row_##op, reversed_scalar_##op}},
FOR_EACH_BINARY(DEFINE_BINARY)
static Map *const binary_maps[][2][2] = {FOR_EACH_BINARY(LIST_BINARY)};

void run_step(const Step *step, const Rows *rows, const float *other, bool other_is_scalar) {
  if (step->source == SOURCE_NONE) return unary_maps[step->op](step, rows, NULL);
  Map *const *maps = binary_maps[step->op][step->reversed];
  if (step->source == SOURCE_IMMEDIATE) maps[1](step, rows, NULL);
  else if (other_is_scalar) maps[1](&(Step){.alpha = *other}, rows, NULL);
  else maps[0](step, rows, other);
}
