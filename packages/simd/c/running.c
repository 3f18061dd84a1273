// CumSum and CumProd over the middle axis of `[outer, size, inner]`, for float32, float64 and int64. Floats run as doubles.
#include "block.h"
#include "convert.h"

#define LINES_TOGETHER 4

// `count` lines that lie side by side, for `steps` steps.
typedef struct {
  void *to, *totals;
  const void *from;
  ptrdiff_t stride;
  int count, steps;
  bool is_exclusive;
} Lines;

#define DEFINE_RUNNING(name, Element, Total, op)                                                             \
  OUTLINE void name(const Lines *given) {                                                                    \
    typedef Element Elements __attribute__((vector_size(LINES_TOGETHER * sizeof(Element)), aligned(1), may_alias)); \
    typedef Total Totals __attribute__((vector_size(LINES_TOGETHER * sizeof(Total)), aligned(1), may_alias)); \
    Lines lines = *given;                                                                                    \
    Element *to = lines.to;                                                                                  \
    const Element *from = lines.from;                                                                        \
    int line = 0;                                                                                            \
    for (; line + LINES_TOGETHER <= lines.count; line += LINES_TOGETHER) {                                   \
      RUN_ALONG(Totals, __builtin_convertvector(*(const Elements *)(from + at), Totals), op,                 \
                *(Elements *)(to + at) = __builtin_convertvector(shown, Elements))                           \
    }                                                                                                        \
    for (; line < lines.count; line++) { RUN_ALONG(Total, from[at], op, to[at] = shown) }                    \
  }

// Takes the total of `line`, or of some lines from it on, through the steps.
#define RUN_ALONG(Total, element, op, store)                                        \
  Total *place = (Total *)((int64_t *)lines.totals + line), total = *place;         \
  ptrdiff_t at = line;                                                              \
  ROLLED for (int step = lines.steps; step > 0; step--, at += lines.stride) {       \
    Total shown = total;                                                            \
    total = total op element;                                                       \
    if (!lines.is_exclusive) shown = total;                                         \
    store;                                                                          \
  }                                                                                 \
  *place = total;

DEFINE_RUNNING(sum_floats, float, double, +)
DEFINE_RUNNING(sum_doubles, double, double, +)
DEFINE_RUNNING(sum_longs, uint64_t, uint64_t, +)
DEFINE_RUNNING(multiply_floats, float, double, *)
DEFINE_RUNNING(multiply_doubles, double, double, *)
DEFINE_RUNNING(multiply_longs, uint64_t, uint64_t, *)

// A tile is some lines. It takes the steps from `first_step` up to `end_step`, a block that the cache holds at a time.
void running_kernel(const Running *command, int tile, const Context *context) {
  static void (*const runs[][2])(const Lines *) = {
      [TYPE_FLOAT32] = {sum_floats, multiply_floats}, [TYPE_FLOAT64] = {sum_doubles, multiply_doubles}, [TYPE_INT64] = {sum_longs, multiply_longs}};
  const Around *around = &command->around;
  int width = width_of(command->type), line = tile * command->span, end = tile_end(line, command->span, around->outer * around->inner);
  const int64_t *identity = resolve(context, command->identity);
  int64_t totals[BLOCK / 4], *carried = resolve(context, command->carried);
  Lines lines = {.stride = command->is_reversed ? -around->inner : around->inner, .is_exclusive = command->is_exclusive};
  for (; line < end; line += lines.count) {
    lines.count = smaller(BLOCK / 4, smaller(end - line, around->inner - line % around->inner));
    lines.totals = carried ? carried + line : totals;
    ROLLED for (int i = 0; command->first_step == 0 && i < lines.count; i++) ((int64_t *)lines.totals)[i] = *identity;
    ptrdiff_t start = line_start(around, around->size, line) - (command->is_reversed ? (around->size - 1) * lines.stride : 0);
    for (int step = command->first_step; step < command->end_step; step += lines.steps) {
      lines.steps = smaller(around->inner < LONG_RUN ? 64 : 8, command->end_step - step);
      lines.from = (const uint8_t *)resolve(context, command->input) + (start + step * lines.stride) * width;
      lines.to = (uint8_t *)resolve(context, command->output) + (start + step * lines.stride) * width;
      runs[command->type][command->is_product](&lines);
    }
  }
}
