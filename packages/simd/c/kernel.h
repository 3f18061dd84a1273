// What every kernel shares. A kernel runs one tile of a command, never allocates, and writes only
// what is that tile's.
#pragma once
#include "generated/commands.h"
#include "symbol.h"
#include "vector.h"

typedef struct {
  // Addresses count from here.
  uint8_t *memory;
  Frame *frame;
  const uint32_t *slots;
  // This thread's own, as large as the command asked for.
  void *scratch;
  uint32_t command;
} Context;

#define DECLARE_KERNEL(name, Parameters)                                          \
  void name##_kernel(const Parameters *command, int tile, const Context *context) \
      SYMBOL(name##_kernel);
FOR_EACH_KERNEL(DECLARE_KERNEL)

// Null for an operand that is left out.
INLINE void *resolve(const Context *context, Ref ref) {
  if (ref.slot == 0 && ref.offset == 0) return NULL;
#ifndef __wasm__
  // A negative slot is a bank of weights. The memory begins with their addresses.
  if ((int32_t)ref.slot < 0) return ((uint8_t *const *)context->memory)[~ref.slot] + ref.offset;
#endif
  return context->memory + (context->slots[ref.slot] + ref.offset);
}

// Ends the run after this command. The kernel must not use the index.
INLINE void report_bad_index(const Context *context, int64_t index, int size) {
  context->frame->faulty_command = context->command;
  context->frame->faulty_size = size;
  __builtin_memcpy(context->frame->faulty_index, &index, sizeof index);
}

// The same for another fault, which takes the place of the size as a negative number. It names a
// float of the operands.
INLINE void report_fault(const Context *context, int fault, float value) {
  int32_t bits;
  __builtin_memcpy(&bits, &value, sizeof bits);
  report_bad_index(context, bits, -1 - fault);
}

INLINE int64_t index_at(const void *indices, ptrdiff_t position, int width) {
  return width == 8 ? ((const int64_t *)indices)[position] : ((const int32_t *)indices)[position];
}

// Reads an index, which may count from the end. It reports one that is out of range, and returns
// -1.
INLINE int read_index(const void *indices, ptrdiff_t position, int width, int size,
                      const Context *context) {
  int64_t index = index_at(indices, position, width);
  int64_t place = index + (size & index >> 63);
  if (__builtin_expect((uint64_t)place < (uint64_t)size, 1)) return place;
  report_bad_index(context, index, size);
  return -1;
}

INLINE int smaller(int a, int b) { return a < b ? a : b; }
INLINE int larger(int a, int b) { return a > b ? a : b; }
INLINE int divide_up(int a, int b) { return (a + (unsigned)b - 1) / b; }
INLINE int whole_vectors(int count) { return divide_up(count, LANES) * LANES; }

// The end of the tile that starts at `first`, for work of `total` units.
INLINE int tile_end(int first, int span, int total) { return first + smaller(span, total - first); }

// Starts a loop over `count` elements in whole vectors.
#define EACH_VECTOR ROLLED for (int i = 0; i < count; i += LANES)

INLINE void copy_floats(float *to, const float *from, int count) {
  ROLLED for (int i = 0; i < count; i += LANES) store_first(to + i, load(from + i), count - i);
}

INLINE void fill_floats(float *to, Floats value, int count) {
  ROLLED for (int i = 0; i < count; i += LANES) store_first(to + i, value, count - i);
}

INLINE void add_floats(float *to, const float *from, int count) {
  ROLLED for (int i = 0; i < count; i += LANES)
      store_first(to + i, load(to + i) + load(from + i), count - i);
}

// Where one of the `outer * inner` lines starts, in a tensor whose middle axis has this size.
INLINE ptrdiff_t line_start(const Around *around, int size, int line) {
  return (ptrdiff_t)(line / around->inner) * size * around->inner + line % around->inner;
}
