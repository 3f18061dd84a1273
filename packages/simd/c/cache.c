// What happens to keys and values on their way into a decoder's cache.
#include "copy.h"
#include "nest.h"

// The position of the first of `rows` rows that end at `last`. A padded prompt starts at 0.
INLINE int64_t first_position(int32_t last, int rows) {
  return last < rows ? 0 : (int64_t)last + 1 - rows;
}

OUTLINE void rotate_row(float *to, const float *from, const float *cosines, const float *sines,
                        const Rotate *command) {
  int pairs = command->pairs;
  if (command->is_interleaved) {
    ROLLED for (int i = 0; i < pairs; i++) {
      float a = from[2 * i], b = from[2 * i + 1];
      to[2 * i] = a * cosines[i] - b * sines[i];
      to[2 * i + 1] = a * sines[i] + b * cosines[i];
    }
  } else {
    ROLLED for (int i = 0; i < pairs; i += LANES) {
      Floats a = load(from + i), b = load(from + pairs + i), cosine = load(cosines + i),
             sine = load(sines + i);
      store_first(to + i, a * cosine - b * sine, pairs - i);
      store_first(to + pairs + i, a * sine + b * cosine, pairs - i);
    }
  }
  copy_floats(to + 2 * pairs, from + 2 * pairs, command->size - 2 * pairs);
}

// A tile is some rows.
void rotate_kernel(const Rotate *command, int tile, const Context *context) {
  enum { OUTPUT, INPUT, COSINES, SINES, LAST, OPERAND_COUNT };
  Cursor cursor = cursor_for_tile(&command->nest, OPERAND_COUNT, tile, command->span);
  while (next_run(&cursor, 1)) {
    const int32_t *last = run_start(&cursor, context, LAST, sizeof(int32_t));
    int64_t first = last ? first_position(*last, command->length) : 0;
    if (last && first + command->length > command->positions) {
      return report_bad_index(context, first > command->positions ? first : command->positions,
                              command->positions);
    }
    const float *cosines = run_start(&cursor, context, COSINES, sizeof(float)),
                *sines = run_start(&cursor, context, SINES, sizeof(float));
    rotate_row(run_start(&cursor, context, OUTPUT, sizeof(float)),
               run_start(&cursor, context, INPUT, sizeof(float)), cosines + first * command->pairs,
               sines + first * command->pairs, command);
  }
}

// A tile is one head of one item. The cache has its past rows already.
void append_kernel(const Append *command, int tile, const Context *context) {
  enum { CACHE, FRESH, LAST, OPERAND_COUNT };
  Cursor head = cursor_at(&command->nest, OPERAND_COUNT, tile, 1);
  int32_t last = *(const int32_t *)run_start(&head, context, LAST, sizeof(int32_t));
  if (last < 0 || last >= command->total)
    return report_bad_index(context, last < 0 ? INT32_MIN : last, command->total);
  uint8_t *cache = run_start(&head, context, CACHE, command->width);
  const uint8_t *fresh = run_start(&head, context, FRESH, command->width);
  size_t bytes = (size_t)command->size * command->width;
  int row = first_position(last, command->rows),
      end = smaller(row + command->rows, command->length);
  for (; row < end; row++, fresh += (ptrdiff_t)command->fresh_stride * command->width)
    copy_bytes(cache + row * bytes, fresh, bytes);
  if (command->is_in_place) return;
  ROLLED for (size_t i = row * bytes; i < command->length * bytes; i += 2) *
      (uint16_t *)(cache + i) = 0;
}
