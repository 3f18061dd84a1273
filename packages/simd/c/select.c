// ArgMax, ArgMin and TopK over the middle axis of `[outer, size, inner]`. A tile is some of the `outer * inner` lines.
#include "select.h"

#include "copy.h"
#include "rows.h"
#include "wide.h"

// Whole numbers in the order of `count` elements, the wanted ones higher. A NaN is the highest or the lowest.
INLINE void rank_elements(Wide *ranks, const uint8_t *from, ptrdiff_t stride, int count, int type, bool wants_largest,
                          bool wants_nan) {
  widen(ranks, from, stride, count, type);
  int64_t flip = wants_largest ? 0 : -1;
  ROLLED for (int i = 0; i < count; i++) {
    double real = ranks[i].real;
    int64_t rank = ranks[i].whole;
    if (is_real(type) && rank < 0) rank = -(rank & INT64_MAX);
    ranks[i].whole = is_real(type) && real != real ? (wants_nan ? INT64_MAX : INT64_MIN) : rank ^ flip;
  }
}

OUTLINE int find_extreme(const uint8_t *from, const ArgExtreme *command) {
  int type = command->type, size = command->around.size, position = 0;
  ptrdiff_t stride = command->around.inner;
  Wide ranks[WIDE_RUN];
  int64_t best = INT64_MIN;
  for (int first = 0; first < size; first += WIDE_RUN) {
    int count = smaller(WIDE_RUN, size - first);
    rank_elements(ranks, from + first * stride * width_of(type), stride, count, type, command->is_max, true);
    ROLLED for (int i = 0; i < count; i++) {
      if (ranks[i].whole > best || (ranks[i].whole == best && command->takes_last)) best = ranks[i].whole, position = first + i;
    }
  }
  return position;
}

// The lanes in which `x` takes the place of `best`. A NaN beats any number.
INLINE Ints is_better(Floats x, Floats best, bool takes_last) {
  return takes_last ? (x >= best) | (x != x) : (x > best) | ((x != x) & (best == best));
}

// For each lane, the position of the extreme among `count` vectors of floats, `stride` apart.
OUTLINE Ints find_extremes(const float *from, ptrdiff_t stride, int count, const ArgExtreme *command, Floats *extremes) {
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
  *extremes = best;
  return positions;
}

INLINE int find_float_extreme(const float *row, const ArgExtreme *command) {
  int size = command->around.size, vectors = size / LANES, position = 0;
  float sign = command->is_max ? 1 : -1, best = row[0] * sign;
  Floats extremes = {0};
  Ints found = vectors > 0 ? find_extremes(row, LANES, vectors, command, &extremes) : (Ints){0};
  // The winners of the lanes, and then the rest of the row.
  int winners = vectors > 0 ? LANES : 0;
  ROLLED for (int i = 0; i < winners + size % LANES; i++) {
    int index = i < winners ? found[i] * LANES + i : vectors * LANES + i - winners;
    float x = row[index] * sign;
    bool is_tie = x == best || (x != x && best != best);
    if (is_tie ? (index > position) == command->takes_last : x > best || x != x) best = x, position = index;
  }
  return position;
}

void arg_extreme_kernel(const ArgExtreme *command, int tile, const Context *context) {
  const Around *around = &command->around;
  int64_t *output = resolve(context, command->output);
  const uint8_t *input = resolve(context, command->input);
  int line = tile * command->span, end = tile_end(line, command->span, around->outer * around->inner);
  while (line < end) {
    const void *from = input + line_start(around, around->size, line) * width_of(command->type);
    if (command->type != TYPE_FLOAT32) output[line++] = find_extreme(from, command);
    else if (around->inner == 1) output[line++] = find_float_extreme(from, command);
    else {
      Floats extremes;
      Ints found = find_extremes(from, around->inner, around->size, command, &extremes);
      int count = smaller(LANES, smaller(end - line, around->inner - line % around->inner));
      ROLLED for (int lane = 0; lane < count; lane++) output[line++] = found[lane];
    }
  }
}

// Of two equal elements, the earlier one wins.
INLINE bool loses_to(Candidate a, Candidate b) { return a.rank < b.rank || (a.rank == b.rank && a.index > b.index); }

void sift_down(Candidate *heap, int count, int hole, Candidate candidate) {
  for (int child; hole < count / 2; hole = child) {
    child = 2 * hole + 1;
    if (child + 1 < count && loses_to(heap[child + 1], heap[child])) child++;
    if (!loses_to(heap[child], candidate)) break;
    heap[hole] = heap[child];
  }
  heap[hole] = candidate;
}

// Whether any of so many floats beats the one at `worst`, or is a NaN.
INLINE bool may_beat(const float *row, int count, float worst, bool wants_largest) {
  Ints beats = {0};
  ROLLED for (int i = 0; i < count; i += LANES) beats |= wants_largest ? ~(load(row + i) <= worst) : ~(load(row + i) >= worst);
  return any(beats);
}

#define CANDIDATE_RUN 16

// Leaves the best `k` of a line in `heap`, best first.
OUTLINE void select_best(const uint8_t *from, const TopK *command, Candidate *heap) {
  int type = command->type, size = command->around.size, k = command->k;
  ptrdiff_t stride = command->around.inner;
  Wide ranks[CANDIDATE_RUN];
  const float *row = type == TYPE_FLOAT32 && stride == 1 ? (const float *)from : NULL;
  for (int first = 0; first < size; first += CANDIDATE_RUN) {
    // Once the heap holds good ones, most runs have nothing for it.
    if (row && first >= k && !may_beat(row + first, CANDIDATE_RUN, row[heap[0].index], command->is_largest)) continue;
    int count = smaller(CANDIDATE_RUN, size - first);
    rank_elements(ranks, from + first * stride * width_of(type), stride, count, type, command->is_largest, command->is_largest);
    for (int i = 0; i < count; i++) {
      Candidate candidate = {ranks[i].whole, first + i};
      // The first k are entered from the last place to the root, which builds the heap.
      if (candidate.index < k) sift_down(heap, k, k - 1 - candidate.index, candidate);
      else if (candidate.rank > heap[0].rank) sift_down(heap, k, 0, candidate);
    }
  }
  for (int last = k - 1; last > 0; last--) {
    Candidate worst = heap[0];
    sift_down(heap, last, 0, heap[last]);
    heap[last] = worst;
  }
}

// Scratch: k candidates.
void top_k_kernel(const TopK *command, int tile, const Context *context) {
  const Around *around = &command->around;
  uint8_t *values = resolve(context, command->values);
  int64_t *indices = resolve(context, command->indices);
  Candidate *best = context->scratch;
  int width = width_of(command->type), first = tile * command->span;
  for (int line = first; line < tile_end(first, command->span, around->outer * around->inner); line++) {
    const uint8_t *from = (const uint8_t *)resolve(context, command->input) + line_start(around, around->size, line) * width;
    select_best(from, command, best);
    ptrdiff_t position = line_start(around, command->k, line);
    for (int i = 0; i < command->k; i++, position += around->inner) {
      indices[position] = best[i].index;
      copy_element(values + position * width, from + (ptrdiff_t)best[i].index * around->inner * width, width);
    }
  }
}
