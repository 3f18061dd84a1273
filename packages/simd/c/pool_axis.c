// Pooling along one axis. A wide window is made of shorter ones, so it costs little more than a
// narrow one, and the vectors run along whatever lies side by side.
#include "copy.h"
#include "rows.h"

// How many windows make one of the next width, and the most that make the last. A sum costs far
// less than a maximum.
#define SUM_RADIX 8
#define MAX_RADIX 3
#define FOLDED_VECTORS 4

INLINE void fold(float *to, const float *first, const float *others, int taps, ptrdiff_t step,
                 int count, const bool is_max) {
  ROLLED for (int i = 0; i < count; i += FOLDED_VECTORS * LANES) {
    Floats pooled[FOLDED_VECTORS];
    UNROLLED for (int v = 0; v < FOLDED_VECTORS; v++) pooled[v] = load(first + i + v * LANES);
    ROLLED for (const float *tap = others + i, *end = tap + taps * step; tap != end; tap += step) {
      UNROLLED for (int v = 0; v < FOLDED_VECTORS; v++) pooled[v] =
          is_max ? maximum(pooled[v], load(tap + v * LANES)) : pooled[v] + load(tap + v * LANES);
    }
    UNROLLED for (int v = 0; v < FOLDED_VECTORS; v++) store(to + i + v * LANES, pooled[v]);
  }
}

// Combines `first` with `taps` others, which are `step` apart. It may write over `first`, and reads
// ahead of what it writes.
OUTLINE void fold_windows(float *to, const float *first, const float *others, int taps,
                          ptrdiff_t step, int count, bool is_max) {
  if (is_max) fold(to, first, others, taps, step, count, true);
  else fold(to, first, others, taps, step, count, false);
}

// Where windows hardly overlap, reading each tap where it lies costs less. `line` is the start of
// the axis.
OUTLINE void pool_directly(float *to, const float *line, const PoolAxis *command,
                           const float *divisors, int first, int outputs, int count) {
  const Axis axis = command->axis;
  ptrdiff_t inner = command->inner;
  bool is_max = command->is_max;
  for (int output = first; output < first + outputs; output++, to += inner) {
    int start = output * axis.stride - axis.pad_before,
        taps = smaller(start + axis.kernel, axis.input) - larger(start, 0);
    const float *from = line + larger(start, 0) * inner;
    if (inner == 1) {
      *to = is_max ? extreme_of(from, taps, true)
                   : sum_around(from, taps, 0, false) / divisors[output];
      continue;
    }
    const float *end = from + larger(taps, 0) * inner;
    EACH_VECTOR {
      Floats pooled = splat(is_max ? -INF : 0.0f);
      if (is_max)
        ROLLED for (const float *tap = from; tap < end; tap += inner) pooled =
            maximum(pooled, load(tap + i));
      else ROLLED for (const float *tap = from; tap < end; tap += inner) pooled += load(tap + i);
      store_first(to + i, is_max ? pooled : pooled / divisors[output], count - i);
    }
  }
}

// A tile is some outputs of some columns of `[outer, size, inner]`. Scratch: their inputs with the
// padding, twice.
void pool_axis_kernel(const PoolAxis *command, int tile, const Context *context) {
  const Axis *axis = &command->axis;
  int inner = command->inner, chunks = divide_up(inner, command->columns),
      spans = divide_up(axis->output, command->span);
  int column = tile % chunks * command->columns,
      columns = smaller(command->columns, inner - column);
  int first = tile / chunks % spans * command->span,
      count = smaller(command->span, axis->output - first);
  int start = first * axis->stride - axis->pad_before, starts = (count - 1) * axis->stride + 1;
  int length = starts + (axis->kernel - 1) * axis->dilation, step = axis->dilation * columns;
  int inside = smaller(larger(-start, 0), length),
      inside_end = larger(smaller(axis->input - start, length), inside);
  float *windows = context->scratch,
        *results = windows + whole_vectors(length * columns) + FOLDED_VECTORS * LANES;
  const float *divisors = resolve(context, command->divisors);
  Floats identity = splat(command->is_max ? -INF : 0.0f);

  int first_line = tile / chunks / spans * command->lines,
      end_line = tile_end(first_line, command->lines, command->outer);
  for (ptrdiff_t line = first_line; line < end_line; line++) {
    const float *input =
        (const float *)resolve(context, command->input) + line * axis->input * inner + column;
    float *to =
        (float *)resolve(context, command->output) + (line * axis->output + first) * inner + column;
    if (command->is_direct) {
      pool_directly(to, input, command, divisors, first, count, columns);
      continue;
    }
    const float *from = input + (ptrdiff_t)(start + inside) * inner;
    fill_floats(windows, identity, inside * columns);
    if (columns == inner)
      copy_floats(windows + inside * columns, from, (inside_end - inside) * columns);
    else
      for (int i = inside; i < inside_end; i++, from += inner)
        copy_floats(windows + i * columns, from, columns);
    fill_floats(windows + inside_end * columns, identity, (length - inside_end) * columns + LANES);

    // Each digit of the kernel's length adds that many windows of its width.
    int radix = command->is_max ? MAX_RADIX : SUM_RADIX;
    for (int width = 1, covered = 0, rest = axis->kernel; rest > 0; width *= radix) {
      int digit = rest < (command->is_max ? 2 : 3) * radix ? rest : rest % radix,
          is_first = covered == 0;
      const float *next = windows + covered * step;
      if (digit > 0)
        fold_windows(results, is_first ? next : results, next + is_first * width * step,
                     digit - is_first, width * step, starts * columns, command->is_max);
      covered += digit * width;
      rest = (rest - digit) / radix;
      if (rest > 0)
        fold_windows(windows, windows, windows + width * step, radix - 1, width * step,
                     length * columns - (radix * width - 1) * step, command->is_max);
    }

    const float *pooled = results;
    if (inner == 1) {
      if (axis->stride > 1)
        copy_strided(windows, 1, results, axis->stride, count, sizeof(float)), pooled = windows;
      ROLLED for (int i = 0; i < count; i += LANES) store_first(
          to + i, divisors ? load(pooled + i) / load(divisors + first + i) : load(pooled + i),
          count - i);
      continue;
    }
    for (int i = 0; i < count; i++, to += inner, pooled += axis->stride * columns) {
      ROLLED for (int j = 0; j < columns; j += LANES)
          store_first(to + j, divisors ? load(pooled + j) / divisors[first + i] : load(pooled + j),
                      columns - j);
    }
  }
}
