#include "wide.h"

typedef union {
  double real;
  int64_t whole;
} Wide;

typedef union {
  float value;
  uint32_t bits;
} Word;

INLINE float float_of_bits(uint32_t bits) { return (Word){.bits = bits}.value; }
INLINE uint32_t bits_of_float(float value) { return (Word){.value = value}.bits; }

INLINE float decode_float16(uint32_t half) {
  uint32_t magnitude = (half & 0x7fff) << 13, sign = (half & 0x8000) << 16;
  if ((half & 0x7c00) == 0x7c00) return float_of_bits(sign | magnitude | 0x7f800000);
  // The product moves the exponent's bias, and makes subnormal values normal.
  return float_of_bits(sign | magnitude) * 0x1p112f;
}

// Drops the low `shift` bits, rounding half to even.
INLINE uint32_t round_off(uint32_t bits, int shift) {
  return (bits + (1u << (shift - 1)) - 1 + (bits >> shift & 1)) >> shift;
}

INLINE uint16_t encode_float16(float value) {
  uint32_t sign = bits_of_float(value) >> 16 & 0x8000;
  float magnitude = __builtin_fabsf(value);
  if (value != value) return 0x7e00;
  if (magnitude >= 65520.0f) return sign | 0x7c00;
  if (magnitude < 0x1p-14f) return sign | (uint32_t)__builtin_rintf(magnitude * 0x1p24f);
  return sign | round_off(bits_of_float(magnitude) - (112u << 23), 13);
}

INLINE uint16_t encode_bfloat16(float value) {
  return value != value ? 0x7fc0 : round_off(bits_of_float(value), 16);
}

#define WIDEN(Element, member, expression)  \
  ROLLED for (int i = 0; i < count; i++) {  \
    Element x = ((const Element *)from)[i]; \
    to[i].member = expression;              \
  }                                         \
  return

INLINE void widen(Wide *to, const void *from, int count, int type) {
  switch (type) {
    case TYPE_FLOAT32: WIDEN(float, real, x);
    case TYPE_FLOAT64: WIDEN(double, real, x);
    case TYPE_FLOAT16: WIDEN(uint16_t, real, decode_float16(x));
    case TYPE_BFLOAT16: WIDEN(uint16_t, real, float_of_bits((uint32_t)x << 16));
    case TYPE_UINT64:
    case TYPE_INT64: WIDEN(int64_t, whole, x);
    case TYPE_INT32: WIDEN(int32_t, whole, x);
    case TYPE_UINT32: WIDEN(uint32_t, whole, x);
    case TYPE_INT16: WIDEN(int16_t, whole, x);
    case TYPE_UINT16: WIDEN(uint16_t, whole, x);
    case TYPE_INT8: WIDEN(int8_t, whole, x);
    case TYPE_UINT8: WIDEN(uint8_t, whole, x);
    case TYPE_BOOL: WIDEN(uint8_t, whole, x != 0);
  }
}

#define NARROW(Element, expression)                                      \
  ROLLED for (int i = 0; i < count; i++)((Element *)to)[i] = expression; \
  return

INLINE void narrow(void *to, const Wide *from, int count, int type) {
  switch (type) {
    case TYPE_FLOAT32: NARROW(float, from[i].real);
    case TYPE_FLOAT64: NARROW(double, from[i].real);
    case TYPE_FLOAT16: NARROW(uint16_t, encode_float16(from[i].real));
    case TYPE_BFLOAT16: NARROW(uint16_t, encode_bfloat16(from[i].real));
    case TYPE_UINT64:
    case TYPE_INT64: NARROW(int64_t, from[i].whole);
    case TYPE_INT32:
    case TYPE_UINT32: NARROW(uint32_t, from[i].whole);
    case TYPE_INT16:
    case TYPE_UINT16: NARROW(uint16_t, from[i].whole);
    case TYPE_INT8:
    case TYPE_UINT8: NARROW(uint8_t, from[i].whole);
    case TYPE_BOOL: NARROW(uint8_t, from[i].whole != 0);
  }
}

// As core's Cast: NaN becomes 0, 32-bit and 64-bit integers saturate, and narrower ones take the
// low bits of the int32.
INLINE int64_t to_integer(double value, int type) {
  if (type == TYPE_BOOL) return value != 0;
  int64_t low = type == TYPE_INT64 ? INT64_MIN : type == TYPE_UINT32 ? 0 : INT32_MIN;
  int64_t high = type == TYPE_INT64 ? INT64_MAX : type == TYPE_UINT32 ? UINT32_MAX : INT32_MAX;
  if (value != value) return 0;
  return value <= (double)low ? low : value >= (double)high ? high : (int64_t)value;
}

void convert_each(void *to, int to_type, const void *from, int from_type, int count) {
  Wide values[BLOCK];
  widen(values, from, count, from_type);
  if (is_real(from_type) && !is_real(to_type)) {
    ROLLED for (int i = 0; i < count; i++) values[i].whole = to_integer(values[i].real, to_type);
  } else if (!is_real(from_type) && to_type == TYPE_FLOAT64) {
    ROLLED for (int i = 0; i < count; i++) values[i].real = values[i].whole;
  } else if (!is_real(from_type) && is_real(to_type)) {
    // Straight to float32, since going through a double would round twice.
    ROLLED for (int i = 0; i < count; i++) values[i].real = (float)values[i].whole;
  }
  narrow(to, values, count, to_type);
}
