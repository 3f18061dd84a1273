// ArgMax, ArgMin and TopK over the middle axis of `[outer, size, inner]`. A tile is some of the `outer * inner` lines.
#include "copy.h"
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

void arg_extreme_kernel(const ArgExtreme *command, int tile, const Context *context) {
  const Around *around = &command->around;
  int64_t *output = resolve(context, command->output);
  const uint8_t *input = resolve(context, command->input);
  int first = tile * command->span;
  for (int line = first; line < tile_end(first, command->span, around->outer * around->inner); line++) {
    output[line] = find_extreme(input + line_start(around, around->size, line) * width_of(command->type), command);
  }
}

typedef struct {
  int64_t rank;
  int32_t index;
} Candidate;

// Of two equal elements, the earlier one wins.
INLINE bool loses_to(Candidate a, Candidate b) { return a.rank < b.rank || (a.rank == b.rank && a.index > b.index); }

// Puts a candidate in a heap that has its worst at the root, in place of the entry at `hole`.
OUTLINE void sift_down(Candidate *heap, int count, int hole, Candidate candidate) {
  for (int child; hole < count / 2; hole = child) {
    child = 2 * hole + 1;
    if (child + 1 < count && loses_to(heap[child + 1], heap[child])) child++;
    if (!loses_to(heap[child], candidate)) break;
    heap[hole] = heap[child];
  }
  heap[hole] = candidate;
}

// Leaves the best `k` of a line in `heap`, best first.
OUTLINE void select_best(const uint8_t *from, const TopK *command, Candidate *heap) {
  int type = command->type, size = command->around.size, k = command->k;
  ptrdiff_t stride = command->around.inner;
  Wide ranks[WIDE_RUN];
  for (int first = 0; first < size; first += WIDE_RUN) {
    int count = smaller(WIDE_RUN, size - first);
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
