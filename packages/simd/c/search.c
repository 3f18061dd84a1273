// Kernels whose output is as large as what they find. It has room for the most that there can be, and they write its size.
#include "select.h"

// It is one tile. The input is bools.
void non_zero_kernel(const NonZero *command, int tile, const Context *context) {
  (void)tile;
  const uint8_t *input = resolve(context, command->input);
  const int32_t *dims = resolve(context, command->dims);
  int64_t *output = resolve(context, command->output);
  int rank = command->rank, size = command->size, count = 0;
  ROLLED for (int i = 0; i < size; i++) count += input[i] != 0;
  *(int32_t *)resolve(context, command->count) = count;
  if (rank == 0 || count == 0) return;

  int length = dims[rank - 1];
  int64_t *columns = output + (ptrdiff_t)(rank - 1) * count;
  for (int row = 0, found = 0; found < count; row++, input += length) {
    int first = found;
    // It writes each column, and keeps it only by moving on, which costs no mispredicted branch.
    ROLLED for (int i = 0; i < length && found < count; i++) columns[found] = i, found += input[i] != 0;
    for (int axis = rank - 2, rest = row; found > first && axis >= 0; rest /= dims[axis--]) {
      int64_t coordinate = rest % dims[axis], *to = output + (ptrdiff_t)axis * count;
      ROLLED for (int i = first; i < found; i++) to[i] = coordinate;
    }
  }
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
OUTLINE bool overlaps_any(const float *box, const float *kept, ptrdiff_t stride, int count, float most) {
  Floats own[BOX_FIELDS];
  UNROLLED for (int field = 0; field < BOX_FIELDS; field++) own[field] = load_splat(box + field);
  ROLLED for (int i = 0; i < count; i += LANES, kept += LANES) {
    Floats height = minimum(own[BOTTOM], load(kept + BOTTOM * stride)) - maximum(own[TOP], load(kept + TOP * stride));
    Floats width = minimum(own[RIGHT_EDGE], load(kept + RIGHT_EDGE * stride)) - maximum(own[LEFT_EDGE], load(kept + LEFT_EDGE * stride));
    Floats shared = height * width, overlap = shared / (own[AREA] + load(kept + AREA * stride) - shared);
    if (any((height > 0.0f) & (width > 0.0f) & (overlap > most) & lanes_below(count - i))) return true;
  }
  return false;
}

// A tile is one class of one image. Its row of `chosen` gets a count, and then the boxes. Scratch: candidates, then kept boxes.
void suppress_kernel(const Suppress *command, int tile, const Context *context) {
  const int64_t *most_boxes = resolve(context, command->most_boxes);
  const float *most_overlap = resolve(context, command->most_overlap), *least_score = resolve(context, command->least_score);
  float threshold = most_overlap ? *most_overlap : 0;
  if (!(threshold >= 0 && threshold <= 1)) return report_fault(context, FAULT_OVERLAP_THRESHOLD, threshold);
  int boxes = command->boxes, count = 0, found = 0;
  const float *scores = (const float *)resolve(context, command->scores) + (ptrdiff_t)tile * boxes;
  const float *corners = (const float *)resolve(context, command->corners) + (ptrdiff_t)(tile / command->classes) * boxes * 4;
  int32_t *chosen = (int32_t *)resolve(context, command->chosen) + (ptrdiff_t)tile * (command->room + 1);
  Candidate *heap = context->scratch;
  float *kept = (float *)(heap + boxes);

  // With both negated, the heap has the best at its root, and of equal ones the first.
  for (int i = 0; i < boxes; i += LANES) {
    if (least_score && !any(load(scores + i) > *least_score)) continue;
    ROLLED for (int j = i; j < smaller(i + LANES, boxes); j++) {
      heap[count] = (Candidate){-(int64_t)rank_of_float(scores[j]), -j};
      count += least_score ? scores[j] > *least_score : scores[j] == scores[j];
    }
  }
  for (int hole = count / 2 - 1; hole >= 0; hole--) sift_down(heap, count, hole, heap[hole]);
  while (count > 0 && most_boxes && found < *most_boxes) {
    int index = -heap[0].index;
    count--;
    sift_down(heap, count, 0, heap[count]);
    float box[BOX_FIELDS];
    read_box(box, corners + 4 * index, command->is_centred);
    if (overlaps_any(box, kept, command->room, found, threshold)) continue;
    for (int field = 0; field < BOX_FIELDS; field++) kept[field * command->room + found] = box[field];
    chosen[++found] = index;
  }
  chosen[0] = found;
}

// It is one tile, which lists what `suppress_kernel` chose as rows of image, class and box.
void list_boxes_kernel(const ListBoxes *command, int tile, const Context *context) {
  (void)tile;
  const int32_t *chosen = resolve(context, command->chosen);
  int64_t *to = resolve(context, command->output);
  int count = 0;
  for (int row = 0; row < command->rows; row++, count += chosen[0], chosen += command->room + 1) {
    ROLLED for (int i = 1; i <= chosen[0]; i++, to += 3) to[0] = row / command->classes, to[1] = row % command->classes, to[2] = chosen[i];
  }
  *(int32_t *)resolve(context, command->count) = count;
}
