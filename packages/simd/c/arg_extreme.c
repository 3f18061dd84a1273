// ArgMax and ArgMin over the middle axis of `[outer, size, inner]`. A tile is some of the
// `outer * inner` lines.
#include "rows.h"
#include "select.h"

// For a consecutive line of float64 or int64.
OUTLINE int find_extreme(const int64_t *line, const ArgExtreme *command) {
  int position = 0;
  bool is_max = command->is_max, takes_last = command->takes_last,
       is_whole = command->type == TYPE_INT64;
  int64_t best = INT64_MIN, flip = is_max ? 0 : -1;
  for (int i = 0, size = command->around.size; i < size; i++) {
    ROLLED while (is_whole && i + 1 < size && (line[i] ^ flip) < best) i++;
    int64_t rank = is_whole ? line[i] ^ flip : rank_at(line, i, TYPE_FLOAT64, is_max, true);
    if (rank > best || (rank == best && takes_last)) best = rank, position = i;
  }
  return position;
}

// The lanes in which `x` takes the place of `best`. A NaN beats any number.
INLINE Ints is_better(Floats x, Floats best, bool takes_last) {
  return takes_last ? (x >= best) | (x != x) : (x > best) | ((x != x) & (best == best));
}

// For each lane, the position of the extreme among `count` vectors of floats, `stride` apart.
OUTLINE Ints find_extremes(const float *from, ptrdiff_t stride, int count,
                           const ArgExtreme *command) {
  Floats sign = splat(command->is_max ? 1.0f : -1.0f), best = load(from) * sign;
  Ints positions = {0}, position = {0};
  bool takes_last = command->takes_last;
  ROLLED for (int i = 1; i < count; i++) {
    Floats x = load(from += stride) * sign;
    Ints wins = is_better(x, best, takes_last);
    position += 1;
    best = choose(wins, x, best);
    positions = (Ints)choose(wins, (Floats)position, (Floats)positions);
  }
  return positions;
}

// It finds the extreme, and then the first or last vector that holds it.
OUTLINE int find_float_extreme(const float *row, const ArgExtreme *command) {
  int size = command->around.size, step = command->takes_last ? -1 : 1;
  float best = command->is_max ? extreme_of(row, size, true) : extreme_of(row, size, false);
  int position = command->takes_last ? size - 1 : 0;
  ROLLED for (int start = command->takes_last ? size - LANES : 0; start >= 0;
              start += step * LANES, position += step * LANES) {
    Floats x = load(row + start);
    if (any((x == best) | (x != x))) break;
  }
  while (row[position] < best || row[position] > best ||
         (best != best && row[position] == row[position]))
    position += step;
  return position;
}

void arg_extreme_kernel(const ArgExtreme *command, int tile, const Context *context) {
  const Around *around = &command->around;
  int64_t *output = resolve(context, command->output);
  const float *input = resolve(context, command->input);
  int line = tile * command->span,
      end = tile_end(line, command->span, around->outer * around->inner);
  while (line < end) {
    ptrdiff_t start = around->inner == 1 ? (ptrdiff_t)line * around->size
                                         : line_start(around, around->size, line);
    if (command->type != TYPE_FLOAT32)
      output[line++] = find_extreme((const int64_t *)input + start, command);
    else if (around->inner == 1) output[line++] = find_float_extreme(input + start, command);
    else {
      for (int stop = tile_end(line, around->inner - line % around->inner, end); line < stop;
           start += LANES) {
        Ints found = find_extremes(input + start, around->inner, around->size, command);
        ROLLED for (int lane = 0; lane < LANES && line < stop; lane++) output[line++] = found[lane];
      }
    }
  }
}
