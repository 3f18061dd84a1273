#pragma once
#include "kernel.h"

// Copies `count` elements of `width` bytes. The strides count elements.
void copy_strided(void *to, ptrdiff_t to_stride, const void *from, ptrdiff_t from_stride, int count, int width) SYMBOL(copy_strided);

INLINE void copy_element(void *to, const void *from, int width) {
  if (width == 4) __builtin_memcpy(to, from, 4);
  else if (width == 8) __builtin_memcpy(to, from, 8);
  else if (width == 2) __builtin_memcpy(to, from, 2);
  else __builtin_memcpy(to, from, 1);
}

INLINE void copy_bytes(uint8_t *to, const uint8_t *from, size_t count) {
  size_t i = 0;
  ROLLED for (; i + sizeof(Ints) <= count; i += sizeof(Ints)) store_ints(to + i, load_ints(from + i));
  ROLLED for (; i + 4 <= count; i += 4) copy_element(to + i, from + i, 4);
  ROLLED for (; i < count; i++) to[i] = from[i];
}
