// Kernels that pick entries of an axis by index.
#include "copy.h"
#include "nest.h"

// A tile is some of the `outer * count` slices of the output.
void gather_kernel(const Gather *command, int tile, const Context *context) {
  const Around *around = &command->around;
  uint8_t *output = resolve(context, command->output);
  const uint8_t *input = resolve(context, command->input), *indices = resolve(context, command->indices);
  size_t bytes = (size_t)around->inner * command->width;
  int first = tile * command->span, end = tile_end(first, command->span, around->outer * command->count);
  int outer = first / command->count, position = first % command->count;
  for (int slice = first; slice < end; slice++) {
    int index = read_index(indices, position, command->index_width, around->size, context);
    if (index < 0) return;
    const uint8_t *from = input + ((size_t)outer * around->size + index) * bytes;
    if (bytes == sizeof(float)) copy_element(output + slice * bytes, from, sizeof(float));
    else copy_bytes(output + slice * bytes, from, bytes);
    if (++position == command->count) position = 0, outer++;
  }
}

void gather_elements_kernel(const GatherElements *command, int tile, const Context *context) {
  const Nest *nest = &command->nest;
  int width = command->width;
  Cursor cursor = cursor_for_tile(nest, 3, tile, command->span);
  while (next_run(&cursor, INT32_MAX)) {
    uint8_t *to = run_start(&cursor, context, 0, width);
    const uint8_t *indices = run_start(&cursor, context, 1, command->index_width);
    const uint8_t *data = run_start(&cursor, context, 2, width);
    for (int i = 0; i < cursor.length; i++) {
      int index = read_index(indices, i * inner_stride(nest, 1), command->index_width, command->size, context);
      if (index < 0) return;
      ptrdiff_t position = i * inner_stride(nest, 2) + (ptrdiff_t)index * command->stride;
      copy_element(to + i * inner_stride(nest, 0) * width, data + position * width, width);
    }
  }
}

INLINE float reduced(float held, float update, int reduction) {
  if (reduction == REDUCTION_SUM) return held + update;
  if (reduction == REDUCTION_PRODUCT) return held * update;
  return update != update || (reduction == REDUCTION_MAX ? update > held : update < held) ? update : held;
}

// It is one tile, since two updates may go to one place.
void scatter_elements_kernel(const ScatterElements *command, int tile, const Context *context) {
  (void)tile;
  const Nest *nest = &command->nest;
  int width = command->width;
  Cursor cursor = cursor_at(nest, 3, 0, nest_size(nest));
  while (next_run(&cursor, INT32_MAX)) {
    uint8_t *data = run_start(&cursor, context, 0, width);
    const uint8_t *indices = run_start(&cursor, context, 1, command->index_width);
    const uint8_t *updates = run_start(&cursor, context, 2, width);
    for (int i = 0; i < cursor.length; i++) {
      int64_t given = index_at(indices, i * inner_stride(nest, 1), command->index_width);
      if (given < 0 && command->refuses_negatives) return report_bad_index(context, given, 0);
      int index = read_index(indices, i * inner_stride(nest, 1), command->index_width, command->size, context);
      if (index < 0) return;
      void *to = data + (i * inner_stride(nest, 0) + (ptrdiff_t)index * command->stride) * width;
      const void *from = updates + i * inner_stride(nest, 2) * width;
      if (command->reduces) *(float *)to = reduced(*(float *)to, *(const float *)from, command->reduction);
      else copy_element(to, from, width);
    }
  }
}

// GatherND and ScatterND. A tile is some slices. Those of a scatter are one tile, since two may go to one place.
void slices_kernel(const Slices *command, int tile, const Context *context) {
  uint8_t *data = resolve(context, command->data);
  const void *indices = resolve(context, command->indices);
  const int32_t *sizes = resolve(context, command->sizes);
  int first = tile * command->span, end = tile_end(first, command->span, command->count), depth = command->depth;
  size_t bytes = (size_t)command->length * command->width;
  uint8_t *slice = (uint8_t *)resolve(context, command->slices) + first * bytes;
  for (int i = first; i < end; i++, slice += bytes) {
    size_t start = command->per_batch < command->count ? i / command->per_batch : 0;
    ROLLED for (int axis = 0; axis < depth; axis++) {
      int index = read_index(indices, (ptrdiff_t)i * depth + axis, command->index_width, sizes[axis], context);
      if (index < 0) return;
      start = start * sizes[axis] + index;
    }
    uint8_t *place = data + start * bytes;
    if (!command->scatters) copy_bytes(slice, place, bytes);
    else if (!command->reduces) copy_bytes(place, slice, bytes);
    else if (command->reduction == REDUCTION_SUM) add_floats((float *)place, (const float *)slice, command->length);
    else {
      ROLLED for (int j = 0; j < command->length; j++) ((float *)place)[j] = reduced(((float *)place)[j], ((float *)slice)[j], command->reduction);
    }
  }
}

// One axis of Resize. A tile is some of the `outer * count` slices of the output.
void blend_kernel(const Blend *command, int tile, const Context *context) {
  const Around *around = &command->around;
  const int32_t *starts = resolve(context, command->starts), *indices = resolve(context, command->indices);
  const float *input = resolve(context, command->input), *weights = resolve(context, command->weights);
  ptrdiff_t inner = around->inner;
  int first = tile * command->span, end = tile_end(first, command->span, around->outer * command->count);
  int outer = first / command->count, position = first % command->count;
  float *to = (float *)resolve(context, command->output) + first * inner;
  for (int slice = first; slice < end; slice++, to += inner) {
    const float *from = input + (ptrdiff_t)outer * around->size * inner;
    int first_tap = starts[position], end_tap = starts[position + 1];
    ROLLED for (int i = 0; i < inner; i += LANES) {
      Floats sum = splat(0.0f);
      ROLLED for (int tap = first_tap; tap < end_tap; tap++) {
        sum = mul_add(load(from + indices[tap] * inner + i), load_splat(weights + tap), sum);
      }
      store_first(to + i, sum, inner - i);
    }
    if (++position == command->count) position = 0, outer++;
  }
}
