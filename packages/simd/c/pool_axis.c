// Pooling along one axis. A window is made of shorter ones whose lengths are powers of two, so a wide one costs little
// more than a narrow one, and the vectors run along whatever lies side by side.
#include "copy.h"
#include "rows.h"

// It may write over `a`, and reads ahead of what it writes.
OUTLINE void combine_windows(float *to, const float *a, const float *b, int count, bool is_max) {
  if (is_max) {
    ROLLED for (int i = 0; i < count; i += LANES) store(to + i, maximum(load(a + i), load(b + i)));
  } else {
    ROLLED for (int i = 0; i < count; i += LANES) store(to + i, load(a + i) + load(b + i));
  }
}

// Where windows hardly overlap, reading each tap where it lies costs less. `line` is the start of the axis.
OUTLINE void pool_directly(float *to, const float *line, const PoolAxis *command, const float *divisors, int first, int outputs, int count) {
  const Axis axis = command->axis;
  ptrdiff_t inner = command->inner;
  bool is_max = command->is_max;
  for (int output = first; output < first + outputs; output++, to += inner) {
    int start = output * axis.stride - axis.pad_before, taps = smaller(start + axis.kernel, axis.input) - larger(start, 0);
    const float *from = line + larger(start, 0) * inner;
    if (inner == 1) {
      *to = is_max ? extreme_of(from, taps, true) : sum_around(from, taps, 0, false) / divisors[output];
      continue;
    }
    const float *end = from + larger(taps, 0) * inner;
    EACH_VECTOR {
      Floats pooled = splat(is_max ? -INF : 0.0f);
      if (is_max) ROLLED for (const float *tap = from; tap < end; tap += inner) pooled = maximum(pooled, load(tap + i));
      else ROLLED for (const float *tap = from; tap < end; tap += inner) pooled += load(tap + i);
      store_first(to + i, is_max ? pooled : pooled / divisors[output], count - i);
    }
  }
}

// A tile is some outputs of some columns of `[outer, size, inner]`. Scratch: their inputs with the padding, twice.
void pool_axis_kernel(const PoolAxis *command, int tile, const Context *context) {
  const Axis *axis = &command->axis;
  int inner = command->inner, chunks = divide_up(inner, command->columns), spans = divide_up(axis->output, command->span);
  int column = tile % chunks * command->columns, columns = smaller(command->columns, inner - column);
  int first = tile / chunks % spans * command->span, count = smaller(command->span, axis->output - first);
  int start = first * axis->stride - axis->pad_before, starts = (count - 1) * axis->stride + 1;
  int length = starts + (axis->kernel - 1) * axis->dilation, step = axis->dilation * columns;
  int inside = smaller(larger(-start, 0), length), inside_end = larger(smaller(axis->input - start, length), inside);
  float *windows = context->scratch, *results = windows + whole_vectors(length * columns) + LANES;
  const float *divisors = resolve(context, command->divisors);
  Floats identity = splat(command->is_max ? -INF : 0.0f);

  int first_line = tile / chunks / spans * command->lines, end_line = tile_end(first_line, command->lines, command->outer);
  for (ptrdiff_t line = first_line; line < end_line; line++) {
    const float *input = (const float *)resolve(context, command->input) + line * axis->input * inner + column;
    float *to = (float *)resolve(context, command->output) + (line * axis->output + first) * inner + column;
    if (command->is_direct) {
      pool_directly(to, input, command, divisors, first, count, columns);
      continue;
    }
    const float *from = input + (ptrdiff_t)(start + inside) * inner;
    fill_floats(windows, identity, inside * columns);
    if (columns == inner) copy_floats(windows + inside * columns, from, (inside_end - inside) * columns);
    else for (int i = inside; i < inside_end; i++, from += inner) copy_floats(windows + i * columns, from, columns);
    fill_floats(windows + inside_end * columns, identity, (length - inside_end) * columns + LANES);

    const float *pooled = NULL;
    for (int width = 1, covered = 0; width <= axis->kernel; width *= 2) {
      bool is_last = 2 * width > axis->kernel;
      if (axis->kernel & width) {
        if (covered > 0) combine_windows(results, results, windows + covered * step, starts * columns, command->is_max);
        else if (!is_last) copy_floats(results, windows, whole_vectors(starts * columns));
        pooled = covered > 0 ? results : windows;
        covered += width;
      }
      if (!is_last) combine_windows(windows, windows, windows + width * step, length * columns - (2 * width - 1) * step, command->is_max);
    }

    if (inner == 1) {
      if (axis->stride > 1) copy_strided(results, 1, pooled, axis->stride, count, sizeof(float)), pooled = results;
      ROLLED for (int i = 0; i < count; i += LANES) store_first(to + i, divisors ? load(pooled + i) / load(divisors + first + i) : load(pooled + i), count - i);
      continue;
    }
    for (int i = 0; i < count; i++, to += inner, pooled += axis->stride * columns) {
      ROLLED for (int j = 0; j < columns; j += LANES) store_first(to + j, divisors ? load(pooled + j) / divisors[first + i] : load(pooled + j), columns - j);
    }
  }
}
