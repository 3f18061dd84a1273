#include "convert.h"

#include "copy.h"
#include "maths.h"
#include "wide.h"

#define TO_FLOATS(integers)                                                                       \
  ROLLED for (int i = 0; i < count; i += LANES) store(to + i, __builtin_convertvector(integers, Floats)); \
  return

INLINE Floats decode_halves(Ints halves) {
  Ints bits = (halves & 0x7fff) << 13;
  // The product moves the exponent's bias, and makes subnormal values normal.
  Ints finite = (Ints)((Floats)bits * 0x1p112f);
  return (Floats)(finite | ((bits >= 0x0f800000) & 0x7f800000) | (halves & 0x8000) << 16);
}

void convert_to_floats(float *to, const void *from, ptrdiff_t stride, int count, int type) {
  if (type == TYPE_FLOAT32) return copy_strided(to, 1, from, stride, count, sizeof(float));
  switch (stride == 1 ? type : -1) {
    case TYPE_UINT8: TO_FLOATS(load_uint8s((const uint8_t *)from + i));
    case TYPE_INT8: TO_FLOATS(load_uint8s((const uint8_t *)from + i) << 24 >> 24);
    case TYPE_INT32: TO_FLOATS(load_ints((const int32_t *)from + i));
    case TYPE_FLOAT16:
      ROLLED for (int i = 0; i < count; i += LANES) store(to + i, decode_halves(load_uint16s((const uint16_t *)from + i)));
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
  } else if (width == 2) {
    ROLLED for (int i = 0; i < count; i += LANES) store_low_halves((uint16_t *)from + i, (Ints)(load(from + i) + constant(ROUNDER)));
  } else if (type == TYPE_INT32) {
    ROLLED for (int i = 0; i < count; i += LANES) store(from + i, (Floats)to_ints(load(from + i)));
  }
  copy_strided(to, stride, from, 1, count, width);
}
