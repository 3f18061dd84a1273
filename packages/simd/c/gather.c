// Kernels that read and write by index.
#include "block.h"

// Returns false after a bad index.
INLINE bool pick_slices(uint8_t *to, const uint8_t *from, const uint8_t *indices, int first,
                        int count, const Gather *command, const Context *context, size_t bytes,
                        const bool is_element) {
  int index_width = command->index_width, size = command->around.size;
  ROLLED for (int i = first; i < first + count; i++, to += bytes) {
    int index = read_index(indices, i, index_width, size, context);
    if (index < 0) return false;
    if (is_element) copy_element(to, from + index * bytes, bytes);
    else copy_bytes(to, from + index * bytes, bytes);
  }
  return true;
}

// A table with a byte for each level of a byte. Its indices are checked together, after their use,
// which is safe.
OUTLINE bool look_up_levels(uint8_t *to, const uint8_t *table, const int32_t *indices, int count) {
  uint32_t seen = 0;
  for (int i = 0; i + 4 <= count; i += 4) {
    UNROLLED for (int j = 0; j < 4; j++) {
      uint32_t index = indices[i + j];
      seen |= index + 256;
      to[i + j] = table[index & 255];
    }
  }
  return seen < 512;
}

// A tile is some of the `outer * count` slices of the output.
void gather_kernel(const Gather *command, int tile, const Context *context) {
  const Around *around = &command->around;
  size_t bytes = (size_t)around->inner * command->width;
  int slice = tile * command->span,
      end = tile_end(slice, command->span, around->outer * command->count);
  int position = slice % command->count;
  const uint8_t *from = (const uint8_t *)resolve(context, command->input) +
                        (size_t)(slice / command->count) * around->size * bytes;
  uint8_t *to = (uint8_t *)resolve(context, command->output) + slice * bytes;
  const uint8_t *indices = resolve(context, command->indices);
  for (int count; slice < end;
       slice += count, to += count * bytes, from += around->size * bytes, position = 0) {
    count = smaller(end - slice, command->count - position);
    bool is_table = bytes == 1 && around->size == 256 && command->index_width == 4;
    if (is_table && look_up_levels(to, from, (const int32_t *)indices + position, count)) {
      if (!pick_slices(to + (count & -4), from, indices, position + (count & -4), count & 3,
                       command, context, 1, true))
        return;
      continue;
    }
    bool is_done =
        bytes == 4 ? pick_slices(to, from, indices, position, count, command, context, 4, true)
        : bytes == 1
            ? pick_slices(to, from, indices, position, count, command, context, 1, true)
            : pick_slices(to, from, indices, position, count, command, context, bytes, false);
    if (!is_done) return;
  }
}

#define REDUCE_INTO(Element, Wrapping)                                                            \
  {                                                                                               \
    Element held = *(Element *)to, update = *(const Element *)from;                               \
    if (reduction == REDUCTION_SUM) *(Wrapping *)to = (Wrapping)held + (Wrapping)update;          \
    else if (reduction == REDUCTION_PRODUCT) *(Wrapping *)to = (Wrapping)held * (Wrapping)update; \
    else                                                                                          \
      *(Element *)to =                                                                            \
          (update != update) | (reduction == REDUCTION_MAX ? update > held : update < held)       \
              ? update                                                                            \
              : held;                                                                             \
  }

INLINE void reduce_into(void *to, const void *from, int reduction, int type) {
  if (type == TYPE_FLOAT32) REDUCE_INTO(float, float)
  else if (type == TYPE_INT64) REDUCE_INTO(int64_t, uint64_t)
  else if (type == TYPE_INT32) REDUCE_INTO(int32_t, uint32_t)
  else REDUCE_INTO(double, double)
}

// Moves the elements of a block from or to the places of `data` that their indices name. Returns
// false after a bad index.
INLINE bool move_elements(const Cursor *cursor, const Context *context, IndexedElements mode,
                          const int width) {
  enum { DATA, INDICES, ELEMENTS };
  Grid data = grid_of(cursor, context, DATA, width),
       elements = grid_of(cursor, context, ELEMENTS, width);
  Grid indices = grid_of(cursor, context, INDICES, mode.index_width);
  ptrdiff_t step = (ptrdiff_t)mode.stride * width;
  for (int row = 0, rows = cursor->rows; row < rows; row++) {
    uint8_t *line = data.start + row * data.row_step,
            *element = elements.start + row * elements.row_step;
    const uint8_t *next = indices.start + row * indices.row_step;
    ROLLED for (int left = cursor->length; left > 0;
                left--, line += data.step, element += elements.step, next += indices.step) {
      int64_t index = index_at(next, 0, mode.index_width);
      if (__builtin_expect((uint64_t)index >= (uint64_t)mode.size, 0)) {
        if (mode.skips_outside && (index >= 0 || index < -mode.size)) continue;
        if (mode.refuses_negatives && index < 0) return report_bad_index(context, index, 0), false;
        if ((index = read_index(next, 0, mode.index_width, mode.size, context)) < 0) return false;
      }
      uint8_t *place = line + (ptrdiff_t)index * step;
      if (!mode.scatters) copy_element(element, place, width);
      else if (mode.reduces) reduce_into(place, element, mode.reduction, mode.type);
      else copy_element(place, element, width);
    }
  }
  return true;
}

// GatherElements and ScatterElements. A tile is some elements.
void elements_kernel(const Elements *command, int tile, const Context *context) {
  IndexedElements mode = command->mode, gathering = mode;
  gathering.scatters = false, gathering.index_width = sizeof(int64_t);
  bool is_usual = mode.width == 4 && !mode.scatters && mode.index_width == sizeof(int64_t);
  Cursor cursor = cursor_for_tile(&command->nest, 3, tile, command->span);
  while (next_block(&cursor, INT32_MAX)) {
    bool is_done = is_usual          ? move_elements(&cursor, context, gathering, 4)
                   : mode.width == 4 ? move_elements(&cursor, context, mode, 4)
                                     : move_elements(&cursor, context, mode, mode.width);
    if (!is_done) return;
  }
}

// GatherND and ScatterND. A tile is some slices.
void slices_kernel(const Slices *given, int tile, const Context *context) {
  const Slices command = *given;
  uint8_t *data = resolve(context, command.data);
  const void *indices = resolve(context, command.indices);
  const int32_t *sizes = resolve(context, command.sizes);
  int first = tile * command.span, end = tile_end(first, command.span, command.count),
      depth = command.depth, width = command.width;
  size_t bytes = (size_t)command.length * width;
  uint8_t *slice = (uint8_t *)resolve(context, command.slices) + first * bytes;
  bool adds_vectors =
      command.reduction == REDUCTION_SUM && command.type == TYPE_FLOAT32 && command.length >= LANES;
  for (int i = first; i < end; i++, slice += bytes) {
    size_t start = command.per_batch < command.count ? i / command.per_batch : 0;
    ROLLED for (int axis = 0; axis < depth; axis++) {
      int index = read_index(indices, (ptrdiff_t)i * depth + axis, command.index_width, sizes[axis],
                             context);
      if (index < 0) return;
      start = start * sizes[axis] + index;
    }
    uint8_t *place = data + start * bytes;
    if (!command.reduces)
      copy_bytes(command.scatters ? place : slice, command.scatters ? slice : place, bytes);
    else if (adds_vectors) add_floats((float *)place, (const float *)slice, command.length);
    else
      ROLLED for (size_t j = 0; j < bytes; j += width)
          reduce_into(place + j, slice + j, command.reduction, command.type);
  }
}
