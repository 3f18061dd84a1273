// CumSum and CumProd over the middle axis of `[outer, size, inner]`, for float32, float64 and
// int64. Floats run as doubles.
#include "block.h"
#include "convert.h"

// `count` lines that lie side by side, for `steps` steps.
typedef struct {
  void *to, *totals;
  const void *from;
  ptrdiff_t stride;
  int count, steps;
} Lines;

typedef float FloatPair __attribute__((vector_size(8), aligned(1), may_alias));
typedef double DoublePair __attribute__((vector_size(16), aligned(1), may_alias));
typedef uint64_t LongPair __attribute__((vector_size(16), aligned(1), may_alias));

// The compiler would narrow each lane by itself.
INLINE FloatPair narrow_pair(DoublePair pair) {
#ifdef __wasm__
  Floats narrowed = opaque((Floats)wasm_f32x4_demote_f64x2_zero((v128_t)pair));
  return __builtin_shufflevector(narrowed, narrowed, 0, 1);
#else
  return __builtin_convertvector(pair, FloatPair);
#endif
}

#define AS_IS(pair) (pair)
#define EACH_STEP                                                                      \
  ROLLED for (ptrdiff_t at = line, end = line + lines.steps * lines.stride; at != end; \
              at += lines.stride)

// Converting takes most of the time, so one instruction converts as many lines as the registers
// allow.
#if LANES == 4
#define RUN_FOUR_LINES(Element, Total, Pair, Totals, narrow, op)                    \
  Totals *place = (Totals *)(totals + line), low = place[0], high = place[1];       \
  EACH_STEP {                                                                       \
    low = low op __builtin_convertvector(*(const Pair *)(from + at), Totals);       \
    high = high op __builtin_convertvector(*(const Pair *)(from + at + 2), Totals); \
    *(Pair *)(to + at) = narrow(low), *(Pair *)(to + at + 2) = narrow(high);        \
  }                                                                                 \
  place[0] = low, place[1] = high;
#else
#define RUN_FOUR_LINES(Element, Total, Pair, Totals, narrow, op)                                   \
  typedef Element Four __attribute__((vector_size(4 * sizeof(Element)), aligned(1), may_alias));   \
  typedef Total FourTotals __attribute__((vector_size(4 * sizeof(Total)), aligned(1), may_alias)); \
  FourTotals four = *(FourTotals *)(totals + line);                                                \
  EACH_STEP {                                                                                      \
    Four x = *(const Four *)(from + at);                                                           \
    four = four op(FourTotals){x[0], x[1], x[2], x[3]};                                            \
    *(Four *)(to + at) = __builtin_convertvector(four, Four);                                      \
  }                                                                                                \
  *(FourTotals *)(totals + line) = four;
#endif

// Each total waits for the one before it, so it takes four lines together. A single line runs as a
// pair too, since a scalar conversion also waits for its register.
#define DEFINE_RUNNING(name, Element, Total, Pair, Totals, narrow, op)                \
  OUTLINE void name(const Lines *given) {                                             \
    Lines lines = *given;                                                             \
    Element *to = lines.to;                                                           \
    const Element *from = lines.from;                                                 \
    Total *totals = lines.totals;                                                     \
    int line = 0;                                                                     \
    for (; line + 4 <= lines.count; line += 4) {                                      \
      RUN_FOUR_LINES(Element, Total, Pair, Totals, narrow, op)                        \
    }                                                                                 \
    for (; line < lines.count; line++) {                                              \
      Totals total = {totals[line]};                                                  \
      EACH_STEP {                                                                     \
        total = total op __builtin_convertvector(*(const Pair *)(from + at), Totals); \
        to[at] = narrow(total)[0];                                                    \
      }                                                                               \
      totals[line] = total[0];                                                        \
    }                                                                                 \
  }

DEFINE_RUNNING(sum_floats, float, double, FloatPair, DoublePair, narrow_pair, +)
DEFINE_RUNNING(sum_doubles, double, double, DoublePair, DoublePair, AS_IS, +)
DEFINE_RUNNING(sum_longs, uint64_t, uint64_t, LongPair, LongPair, AS_IS, +)
DEFINE_RUNNING(multiply_floats, float, double, FloatPair, DoublePair, narrow_pair, *)
DEFINE_RUNNING(multiply_doubles, double, double, DoublePair, DoublePair, AS_IS, *)
DEFINE_RUNNING(multiply_longs, uint64_t, uint64_t, LongPair, LongPair, AS_IS, *)

// A tile is some lines. It takes the steps from `first_step` up to `end_step`, a block that the
// cache holds at a time.
void running_kernel(const Running *command, int tile, const Context *context) {
  static void (*const runs[][2])(const Lines *) = {[TYPE_FLOAT32] = {sum_floats, multiply_floats},
                                                   [TYPE_FLOAT64] = {sum_doubles, multiply_doubles},
                                                   [TYPE_INT64] = {sum_longs, multiply_longs}};
  const Around *around = &command->around;
  int width = width_of(command->type), line = tile * command->span,
      end = tile_end(line, command->span, around->outer * around->inner);
  const int64_t *identity = resolve(context, command->identity);
  int64_t totals[BLOCK / 4], *carried = resolve(context, command->carried);
  Lines lines = {.stride = command->is_reversed ? -around->inner : around->inner};
  for (; line < end; line += lines.count) {
    lines.count = smaller(BLOCK / 4, smaller(end - line, around->inner - line % around->inner));
    lines.totals = carried ? carried + line : totals;
    int64_t *starts = lines.totals;
    ROLLED for (int i = 0; command->first_step == 0 && i < lines.count; i++) starts[i] = *identity;
    ptrdiff_t start = line_start(around, around->size, line) -
                      (command->is_reversed ? (around->size - 1) * lines.stride : 0);
    uint8_t *output = (uint8_t *)resolve(context, command->output) + start * width;
    // An exclusive result is the inclusive one, a step later.
    int lag = command->is_exclusive, end_step = smaller(command->end_step, around->size - lag);
    if (lag && command->first_step == 0) {
      float single = *(const double *)identity;
      ROLLED for (int i = 0; i < lines.count; i++)
          copy_element(output + i * width, width == 4 ? (const void *)&single : identity, width);
    }
    for (int step = command->first_step; step < end_step; step += lines.steps) {
      lines.steps = smaller(around->inner < LONG_RUN ? 64 : 8, end_step - step);
      lines.from =
          (const uint8_t *)resolve(context, command->input) + (start + step * lines.stride) * width;
      lines.to = output + (step + lag) * lines.stride * width;
      runs[command->type][command->is_product](&lines);
    }
  }
}
