// CumSum and CumProd over the middle axis of `[outer, size, inner]`. Floats are summed as doubles.
#include "wide.h"

#define RUN_TOGETHER(member, expression)        \
  ROLLED for (int i = 0; i < count; i++) {      \
    Wide before = totals[i * step], x = values[i]; \
    totals[i * step].member = expression;       \
    values[i] = is_exclusive ? before : totals[i * step]; \
  }                                             \
  return

// With a step of 0, the values follow one another in one line. With 1, each is the next of a line of its own.
INLINE void run_on(Wide *values, Wide *totals, const int step, int count, const Running *command) {
  bool is_exclusive = command->is_exclusive;
  if (is_real(command->type) && command->is_product) { RUN_TOGETHER(real, before.real * x.real); }
  if (is_real(command->type)) { RUN_TOGETHER(real, before.real + x.real); }
  if (command->is_product) { RUN_TOGETHER(whole, (uint64_t)before.whole * x.whole); }
  RUN_TOGETHER(whole, (uint64_t)before.whole + x.whole);
}

// A tile is some lines. Where they lie side by side in numbers, they go through the axis together.
void running_kernel(const Running *command, int tile, const Context *context) {
  const Around *around = &command->around;
  int type = command->type, width = width_of(type), size = around->size;
  ptrdiff_t stride = command->is_reversed ? -around->inner : around->inner;
  Wide values[WIDE_RUN], totals[WIDE_RUN];
  Wide identity = is_real(type) ? (Wide){.real = command->is_product} : (Wide){.whole = command->is_product};
  int line = tile * command->span, end = tile_end(line, command->span, around->outer * around->inner);
  for (int lines; line < end; line += lines) {
    lines = around->inner < FEWEST_RUNNING_LINES ? 1 : smaller(WIDE_RUN, smaller(end - line, around->inner - line % around->inner));
    ptrdiff_t start = line_start(around, size, line) - (command->is_reversed ? (size - 1) * stride : 0);
    const uint8_t *from = (const uint8_t *)resolve(context, command->input) + start * width;
    uint8_t *to = (uint8_t *)resolve(context, command->output) + start * width;
    ROLLED for (int i = 0; i < lines; i++) totals[i] = identity;
    for (int at = 0; at < size; at += lines > 1 ? 1 : WIDE_RUN) {
      int count = lines > 1 ? lines : smaller(WIDE_RUN, size - at);
      widen(values, from + at * stride * width, lines > 1 ? 1 : stride, count, type);
      if (lines > 1) run_on(values, totals, 1, count, command);
      else {
        Wide total = totals[0];
        run_on(values, &total, 0, count, command);
        totals[0] = total;
      }
      narrow(to + at * stride * width, lines > 1 ? 1 : stride, values, count, type);
    }
  }
}
