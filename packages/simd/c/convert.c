#include "convert.h"

#include "copy.h"
#include "maths.h"
#include "wide.h"

#define TO_FLOATS(integers)                                                                       \
  ROLLED for (int i = 0; i < count; i += LANES) store(to + i, __builtin_convertvector(integers, Floats)); \
  return

// Rounds to the nearest float16, and a tie to the even one.
INLINE Ints encode_halves(Floats x) {
  Floats magnitude = at_most(absolute(x), constant(65536.0f));
  // Adding a power of two that is 13 binades higher rounds off the bits that float16 lacks.
  Ints shifter = ((Ints)at_least(magnitude, constant(0x1p-14f)) & (Ints)constant(INF)) + (13 << 23);
  Ints steps = (Ints)(magnitude + (Floats)shifter) - shifter;
  Ints halves = ((shifter - (126 << 23)) >> 13) + steps;
  return (Ints)choose(x != x, (Floats)constant_bits(0x7e00), (Floats)halves) | ((Ints)x >> 16 & 0x8000);
}

void convert_to_floats(float *to, const void *from, ptrdiff_t stride, int count, int type) {
  if (type == TYPE_FLOAT32) return copy_strided(to, 1, from, stride, count, sizeof(float));
  switch (stride == 1 ? type : -1) {
    case TYPE_UINT8: TO_FLOATS(load_uint8s((const uint8_t *)from + i));
    case TYPE_BOOL: TO_FLOATS(-(load_uint8s((const uint8_t *)from + i) != 0));
    case TYPE_INT8: TO_FLOATS(load_uint8s((const uint8_t *)from + i) << 24 >> 24);
    case TYPE_INT32: TO_FLOATS(load_ints((const int32_t *)from + i));
    case TYPE_FLOAT16:
      ROLLED for (int i = 0; i < count; i += LANES) store(to + i, load_halves((const uint16_t *)from + i));
      return;
  }
  Wide values[WIDE_RUN];
  for (int first = 0; first < count; first += WIDE_RUN) {
    int run = smaller(WIDE_RUN, count - first);
    widen(values, (const uint8_t *)from + first * stride * width_of(type), stride, run, type);
    // An int64 goes straight to float32, since going through a double would round twice.
    ROLLED for (int i = 0; i < run; i++) to[first + i] = is_real(type) ? (float)values[i].real : (float)values[i].whole;
  }
}

void convert_from_floats(void *to, ptrdiff_t stride, float *from, int count, int type) {
  int width = width_of(type);
  // In place, each vector is read before a narrower one is written over it.
  if (width == 1) {
    ROLLED for (int i = 0; i < count; i += LANES) store_low_bytes((uint8_t *)from + i, (Ints)(load(from + i) + constant(ROUNDER)));
  } else if (type == TYPE_FLOAT16) {
    ROLLED for (int i = 0; i < count; i += LANES) store_low_halves((uint16_t *)from + i, encode_halves(load(from + i)));
  } else if (width == 2) {
    ROLLED for (int i = 0; i < count; i += LANES) store_low_halves((uint16_t *)from + i, (Ints)(load(from + i) + constant(ROUNDER)));
  } else if (type == TYPE_INT32) {
    ROLLED for (int i = 0; i < count; i += LANES) store(from + i, (Floats)to_ints(load(from + i)));
  }
  copy_strided(to, stride, from, 1, count, width);
}
