// Kernels that pick entries of an axis by index.
#include "copy.h"
#include "nest.h"

// Reads an index, which may count from the end. It reports one that is out of range, and returns -1.
INLINE int read_index(const void *indices, ptrdiff_t position, int width, int size, const Context *context) {
  int64_t index = width == 8 ? ((const int64_t *)indices)[position] : ((const int32_t *)indices)[position];
  if (index >= -size && index < size) return index < 0 ? index + size : index;
  report_bad_index(context, index, size);
  return -1;
}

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
    copy_bytes(output + slice * bytes, input + ((size_t)outer * around->size + index) * bytes, bytes);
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
