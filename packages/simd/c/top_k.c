// TopK, as lists of candidates with the best first. Of equal ones the earlier wins, since every
// step is stable. A long line is cut into parts, whose lists are then merged in pairs, so that no
// tile takes long.
#include "select.h"

// Up to so many are kept in order as they come.
#define MOST_INSERTED 16
#define SKIPPED_RUN 16

INLINE void merge_lists(Candidate *to, const Candidate *a, const Candidate *a_end,
                        const Candidate *b, const Candidate *b_end, int count) {
  ROLLED for (Candidate *end = to + count; to < end; to++) {
    bool takes_b = (a == a_end) | ((b != b_end) & (b->rank > a->rank));
    *to = *(takes_b ? b : a);
    a += !takes_b, b += takes_b;
  }
}

// Leaves the best `kept` of a list at the start of one of the two buffers, and returns that one.
OUTLINE Candidate *sort_candidates(Candidate *list, Candidate *spare, int count, int kept) {
  for (int run = 1; run < count; run *= 2) {
    for (int first = 0; first < count; first += 2 * run) {
      int middle = smaller(first + run, count), end = smaller(middle + run, count),
          a_count = smaller(middle - first, kept);
      int b_count = smaller(end - middle, kept);
      merge_lists(spare + first, list + first, list + first + a_count, list + middle,
                  list + middle + b_count, smaller(a_count + b_count, kept));
    }
    Candidate *sorted = spare;
    spare = list, list = sorted;
  }
  return list;
}

// Whether any of a run of floats beats `worst`, or is a NaN.
INLINE bool may_beat(const float *run, float worst, bool wants_largest) {
  Ints beats = {0};
  UNROLLED for (int i = 0; i < SKIPPED_RUN; i += LANES) beats |=
      wants_largest ? ~(load(run + i) <= worst) : ~(load(run + i) >= worst);
  return any(beats);
}

// Gathers the elements that beat the worst of the best so far. When they are as many again, it
// sorts them all.
INLINE const Candidate *select_best(const void *line, int first, int end, int k, bool is_largest,
                                    Candidate *scratch, const int type) {
  Candidate *list = scratch, *other = scratch + 2 * k + 1;
  int count = 0;
  bool is_full = false;
  for (; first < end; first += SKIPPED_RUN) {
    if (type == TYPE_FLOAT32 && is_full &&
        !may_beat((const float *)line + first, ((const float *)line)[list[k - 1].index],
                  is_largest))
      continue;
    ROLLED for (int index = first, stop = tile_end(first, SKIPPED_RUN, end); index < stop;
                index++) {
      Candidate candidate = {rank_at(line, index, type, is_largest, is_largest), index};
      if (is_full && candidate.rank <= list[k - 1].rank) continue;
      int place = count++;
      if (k <= MOST_INSERTED) {
        ROLLED for (; place > 0 && candidate.rank > list[place - 1].rank; place--) list[place] =
            list[place - 1];
        count = smaller(count, k), is_full = count == k;
      }
      list[place] = candidate;
      if (count < 2 * k) continue;
      if (sort_candidates(list, list == other ? scratch : other, count, k) != list)
        list = list == other ? scratch : other;
      count = k, is_full = true;
    }
  }
  // A part that is too short is filled up with what loses to all.
  for (; count < k; count++) list[count] = (Candidate){INT64_MIN, 0};
  return k <= MOST_INSERTED ? list
                            : sort_candidates(list, list == other ? scratch : other, count, k);
}

// A tile is some parts of lines. Scratch: twice 2k + 1 candidates, and a spare one.
void top_k_kernel(const TopK *command, int tile, const Context *context) {
  int first = tile * command->span, k = command->k, type = command->type, size = command->size;
  Candidate *to = (Candidate *)resolve(context, command->output) + (ptrdiff_t)first * k;
  for (int list = first; list < tile_end(first, command->span, command->lists); list++, to += k) {
    ptrdiff_t line = command->parts > 1 ? list / command->parts : list;
    int start = (list - line * command->parts) * command->part,
        end = tile_end(start, command->part, size);
    const float *input = resolve(context, command->input);
    const Candidate *best = type == TYPE_FLOAT32
                                ? select_best(input + line * size, start, end, k,
                                              command->is_largest, context->scratch, TYPE_FLOAT32)
                                : select_best(input + 2 * line * size, start, end, k,
                                              command->is_largest, context->scratch, type);
    ROLLED for (int i = 0; i < k; i++) to[i] = best[i];
  }
}

// A few of many short lines of floats, with a line in each lane. A tile is some vectors of the
// `outer * inner` lines.
void top_few_kernel(const TopFew *command, int tile, const Context *context) {
  const Around *around = &command->around;
  int k = command->k, inner = around->inner, line = tile * command->span,
      end = tile_end(line, command->span, around->outer * inner);
  Ints flip = (Ints){0} - !command->is_largest;
  for (int count; line < end; line += count) {
    const float *from =
        (const float *)resolve(context, command->input) + line_start(around, around->size, line);
    Ints ranks[MOST_FEW], indices[MOST_FEW];
    for (int index = 0; index < around->size; index++, from += inner) {
      Floats x = load(from);
      Ints sign = (Ints)x >> 31, magnitude = (Ints)absolute(x), position = (Ints){0} + index,
           wins = {0};
      Ints rank = (Ints)choose(x != x, (Floats)constant_bits(INT32_MAX),
                               (Floats)((magnitude ^ sign) - sign)) ^
                  flip;
      // From the first place that it wins on, each entry moves down by one.
      ROLLED for (int place = 0; place < smaller(index, k); place++) {
        Ints held = ranks[place], held_position = indices[place];
        wins |= rank > held;
        Ints swapped = (rank ^ held) & wins, swapped_position = (position ^ held_position) & wins;
        ranks[place] = held ^ swapped, rank ^= swapped;
        indices[place] = held_position ^ swapped_position, position ^= swapped_position;
      }
      if (index < k) ranks[index] = rank, indices[index] = position;
    }
    count = smaller(LANES, smaller(end - line, inner - line % inner));
    float *to = (float *)resolve(context, command->output) + line_start(around, k, line);
    for (int place = 0; place < k; place++)
      store_first(to + (ptrdiff_t)place * inner, (Floats)indices[place], count);
  }
}

// A tile is `span` entries of the merge of two neighbouring lists.
void merge_candidates_kernel(const MergeCandidates *command, int tile, const Context *context) {
  int length = command->length, spans = divide_up(command->k, command->span),
      first = tile % spans * command->span;
  const Candidate *a = (const Candidate *)resolve(context, command->input) +
                       (ptrdiff_t)(tile / spans) * 2 * length,
                  *b = a + length;
  // How many of the entries before this tile's come from the first list.
  int low = larger(first - length, 0), high = smaller(first, length);
  while (low < high) {
    int middle = low + (high - low) / 2;
    if (b[first - middle - 1].rank > a[middle].rank) high = middle;
    else low = middle + 1;
  }
  Candidate *to = (Candidate *)resolve(context, command->output) +
                  (ptrdiff_t)(tile / spans) * command->k + first;
  merge_lists(to, a + low, b, b + first - low, b + length,
              smaller(command->span, command->k - first));
}
