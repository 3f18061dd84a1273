// Kernels whose output is as large as what they find. It has room for the most that there can be,
// and they write its size.
#include "select.h"

// A tile is `span` bools.
void count_true_kernel(const CountTrue *command, int tile, const Context *context) {
  const uint8_t *input = (const uint8_t *)resolve(context, command->input) + tile * command->span;
  int count = smaller(command->span, command->size - tile * command->span), total = 0;
  Ints found = {0};
  EACH_VECTOR found -= (load_uint8s(input + i) != 0) & lanes_below(count - i);
  UNROLLED for (int lane = 0; lane < LANES; lane++) total += found[lane];
  ((int32_t *)resolve(context, command->counts))[tile] = total;
}

// Its tiles are those that were counted.
void non_zero_kernel(const NonZero *command, int tile, const Context *context) {
  const CountTrue *counted = &command->counted;
  const int32_t *dims = resolve(context, command->dims),
                *counts = resolve(context, counted->counts);
  int rank = command->rank, count = 0, found = 0;
  ROLLED for (int other = 0; other < divide_up(counted->size, counted->span); other++) {
    if (other == tile) found = count;
    count += counts[other];
  }
  if (tile == 0) *(int32_t *)resolve(context, command->count) = count;
  if (rank == 0 || count == 0) return;

  int length = dims[rank - 1], row = tile * counted->span / length,
      column = tile * counted->span % length;
  const uint8_t *input =
      (const uint8_t *)resolve(context, counted->input) + (ptrdiff_t)row * length;
  int64_t *output = resolve(context, command->output),
          *columns = output + (ptrdiff_t)(rank - 1) * count;
  for (int end = found + counts[tile]; found < end; row++, input += length, column = 0) {
    int first = found;
    // It writes each column, and keeps it only by moving on, which costs no mispredicted branch.
    ROLLED for (int i = column; i < length && found < end; i++) columns[found] = i,
                                                                found += input[i] != 0;
    for (int axis = rank - 2, rest = row; found > first && axis >= 0; axis--) {
      int64_t coordinate = axis > 0 ? rest % dims[axis] : rest,
              *to = output + (ptrdiff_t)axis * count;
      ROLLED for (int i = first; i < found; i++) to[i] = coordinate;
      if (axis > 0) rest /= dims[axis];
    }
  }
}

// Of two equal boxes, the earlier one comes first.
INLINE bool comes_before(Candidate a, Candidate b) {
  return a.rank > b.rank || (a.rank == b.rank && a.index < b.index);
}

// Puts a candidate in a heap that has its best at the root, in place of the entry at `hole`.
OUTLINE void sift_down(Candidate *heap, int count, int hole, Candidate candidate) {
  for (int child; hole < count / 2; hole = child) {
    child = 2 * hole + 1;
    if (child + 1 < count && comes_before(heap[child + 1], heap[child])) child++;
    if (!comes_before(heap[child], candidate)) break;
    heap[hole] = heap[child];
  }
  heap[hole] = candidate;
}

enum { TOP, LEFT_EDGE, BOTTOM, RIGHT_EDGE, AREA, BOX_FIELDS };

INLINE void read_box(float *box, const float *given, bool is_centred) {
  for (int axis = 0; axis < 2; axis++) {
    float a = given[axis], b = given[axis + 2];
    bool is_ordered = a < b || a != a;
    box[TOP + axis] = is_centred ? a - b / 2 : is_ordered ? a : b;
    box[BOTTOM + axis] = is_centred ? a + b / 2 : is_ordered ? b : a;
  }
  box[AREA] = (box[BOTTOM] - box[TOP]) * (box[RIGHT_EDGE] - box[LEFT_EDGE]);
}

// `kept` has a row of `stride` for each field.
OUTLINE bool overlaps_any(const float *box, const float *kept, ptrdiff_t stride, int count,
                          float most) {
  Floats own[BOX_FIELDS];
  UNROLLED for (int field = 0; field < BOX_FIELDS; field++) own[field] = load_splat(box + field);
  ROLLED for (int i = 0; i < count; i += LANES, kept += LANES) {
    Floats height = minimum(own[BOTTOM], load(kept + BOTTOM * stride)) -
                    maximum(own[TOP], load(kept + TOP * stride));
    Floats width = minimum(own[RIGHT_EDGE], load(kept + RIGHT_EDGE * stride)) -
                   maximum(own[LEFT_EDGE], load(kept + LEFT_EDGE * stride));
    Floats shared = height * width,
           overlap = shared / (own[AREA] + load(kept + AREA * stride) - shared);
    if (any((height > 0.0f) & (width > 0.0f) & (overlap > most) & lanes_below(count - i)))
      return true;
  }
  return false;
}

// Returns how many boxes are in the heap.
INLINE int heap_boxes(Candidate *heap, const float *scores, int boxes, const float *least_score) {
  int count = 0;
  for (int i = 0; i < boxes; i += LANES) {
    if (least_score && !any(load(scores + i) > *least_score)) continue;
    ROLLED for (int j = i; j < smaller(i + LANES, boxes); j++) {
      heap[count] = (Candidate){rank_of_float(scores[j]), j};
      count += least_score ? scores[j] > *least_score : scores[j] == scores[j];
    }
  }
  for (int hole = count / 2 - 1; hole >= 0; hole--) sift_down(heap, count, hole, heap[hole]);
  return count;
}

// A tile is one class of one image, and tries `tries` boxes. Its row of `chosen` gets a count, and
// then the boxes. Its state is the heap's size, the heap and the kept boxes. That is in the
// scratch, unless a later command goes on with it.
void suppress_kernel(const Suppress *command, int tile, const Context *context) {
  const int64_t *most_boxes = resolve(context, command->most_boxes);
  const float *most_overlap = resolve(context, command->most_overlap);
  float threshold = most_overlap ? *most_overlap : 0;
  if (!(threshold >= 0 && threshold <= 1))
    return report_fault(context, FAULT_OVERLAP_THRESHOLD, threshold);
  ptrdiff_t boxes = command->boxes, row = command->first_row + tile;
  const float *scores = (const float *)resolve(context, command->scores) + row * boxes;
  const float *corners =
      (const float *)resolve(context, command->corners) + row / command->classes * boxes * 4;
  int32_t *chosen = (int32_t *)resolve(context, command->chosen) + row * (command->room + 1);
  Candidate *states = resolve(context, command->states),
            *state = states ? states + (ptrdiff_t)tile * command->state_size : context->scratch;
  Candidate *heap = state + 1;
  float *kept = (float *)(heap + boxes);

  int count = command->goes_on
                  ? state->index
                  : heap_boxes(heap, scores, boxes, resolve(context, command->least_score));
  int found = command->goes_on ? chosen[0] : 0;
  for (int tries = command->tries; tries > 0 && count > 0 && most_boxes && found < *most_boxes;
       tries--) {
    int index = heap[0].index;
    count--;
    sift_down(heap, count, 0, heap[count]);
    float box[BOX_FIELDS];
    read_box(box, corners + 4 * index, command->is_centred);
    if (overlaps_any(box, kept, command->room, found, threshold)) continue;
    for (int field = 0; field < BOX_FIELDS; field++)
      kept[field * command->room + found] = box[field];
    chosen[++found] = index;
  }
  state->index = count, chosen[0] = found;
}

// It is one tile, which lists what `suppress_kernel` chose as rows of image, class and box.
void list_boxes_kernel(const ListBoxes *command, int tile, const Context *context) {
  (void)tile;
  const int32_t *chosen = resolve(context, command->chosen);
  int64_t *to = resolve(context, command->output);
  int count = 0;
  for (int row = 0; row < command->rows; row++, count += chosen[0], chosen += command->room + 1) {
    ROLLED for (int i = 1; i <= chosen[0]; i++, to += 3) to[0] = row / command->classes,
                                                         to[1] = row % command->classes,
                                                         to[2] = chosen[i];
  }
  *(int32_t *)resolve(context, command->count) = count;
}
