// Most conversions go through vectors of int32 or float32. What those cannot hold goes an element
// at a time (wide.c).
#include "convert.h"

#include "block.h"
#include "maths.h"
#include "wide.h"

int width_of(int type) {
  static const uint8_t widths[] = {
      [TYPE_FLOAT32] = 4, [TYPE_FLOAT64] = 8, [TYPE_INT64] = 8,   [TYPE_INT32] = 4,
      [TYPE_UINT32] = 4,  [TYPE_INT16] = 2,   [TYPE_UINT16] = 2,  [TYPE_INT8] = 1,
      [TYPE_UINT8] = 1,   [TYPE_BOOL] = 1,    [TYPE_FLOAT16] = 2, [TYPE_BFLOAT16] = 2,
      [TYPE_UINT64] = 8,
  };
  return widths[type];
}

// Rounds to the nearest float16, and a tie to the even one.
INLINE Ints encode_halves(Floats x) {
  Floats magnitude = at_most(absolute(x), constant(65536.0f));
  // Adding a power of two that is 13 binades higher rounds off the bits that float16 lacks.
  Ints shifter = ((Ints)at_least(magnitude, constant(0x1p-14f)) & (Ints)constant(INF)) + (13 << 23);
  Ints steps = (Ints)(magnitude + (Floats)shifter) - shifter;
  Ints halves = ((shifter - (126 << 23)) >> 13) + steps;
  return (Ints)choose(x != x, (Floats)constant_bits(0x7e00), (Floats)halves) |
         ((Ints)x >> 16 & 0x8000);
}

#define READ_INTS(ints)                                                                          \
  EACH_VECTOR store(to + i, as_floats ? __builtin_convertvector(ints, Floats) : (Floats)(ints)); \
  return

// An int64 gives its low half.
INLINE void read_ints(float *to, const void *from, int type, int count, const bool as_floats) {
  switch (type) {
    case TYPE_UINT8: READ_INTS(load_uint8s((const uint8_t *)from + i));
    case TYPE_BOOL: READ_INTS(-(load_uint8s((const uint8_t *)from + i) != 0));
    case TYPE_INT8: READ_INTS(load_uint8s((const uint8_t *)from + i) << 24 >> 24);
    case TYPE_UINT16: READ_INTS(load_uint16s((const uint16_t *)from + i));
    case TYPE_INT16: READ_INTS(load_uint16s((const uint16_t *)from + i) << 16 >> 16);
    case TYPE_INT32: READ_INTS(load_ints((const int32_t *)from + i));
    default:
      READ_INTS(
          unzip_even(load((const float *)from + 2 * i), load((const float *)from + 2 * i + LANES)));
  }
}

// Narrower types take the low bits.
INLINE void write_ints(void *to, int type, const float *from, int count) {
  int width = width_of(type);
  if (type == TYPE_BOOL)
    EACH_VECTOR store_low_bytes((uint8_t *)to + i, -(load_ints(from + i) != 0));
  else if (width == 1) EACH_VECTOR store_low_bytes((uint8_t *)to + i, load_ints(from + i));
  else if (width == 2) EACH_VECTOR store_low_halves((uint16_t *)to + i, load_ints(from + i));
  else if (width == 4) EACH_VECTOR store((float *)to + i, load(from + i));
  else {
    EACH_VECTOR {
      Floats low = load(from + i), high = (Floats)((Ints)low >> 31);
      store((float *)to + 2 * i, zip_low(low, high));
      store((float *)to + 2 * i + LANES, zip_high(low, high));
    }
  }
}

// Whether int64 elements all fit int32. Those that fill up the last vector count too, which at
// worst costs time.
INLINE bool are_short(const float *from, int count) {
  Ints differences = {0};
  EACH_VECTOR {
    Floats a = load(from + 2 * i), b = load(from + 2 * i + LANES);
    differences |= (unzip_even(a, b) >> 31) ^ unzip_odd(a, b);
  }
  return !any(differences != 0);
}

// Cuts floats to int32, unless one is NaN or too large for that.
INLINE bool truncate_floats(float *to, const float *from, int count) {
  Ints fits = ~(Ints){0};
  EACH_VECTOR {
    Floats x = load(from + i);
    fits &= absolute(x) < constant(0x1p31f);
    store_ints(to + i, to_ints(x));
  }
  return !any(~fits);
}

INLINE bool convert_floats(void *to, int type, const float *from, int count, float *words) {
  if (type == TYPE_FLOAT64)
    EACH_VECTOR *(WideFloats *)((double *)to + i) =
        __builtin_convertvector(load(from + i), WideFloats);
  else if (type == TYPE_FLOAT16)
    EACH_VECTOR store_low_halves((uint16_t *)to + i, encode_halves(load(from + i)));
  else if (type == TYPE_BOOL)
    EACH_VECTOR store_low_bytes((uint8_t *)to + i, -(load(from + i) != 0.0f));
  else if (is_real(type) || type == TYPE_UINT32 || !truncate_floats(words, from, count))
    return false;
  else write_ints(to, type, words, count);
  return true;
}

INLINE bool convert_ints(void *to, int to_type, const void *from, int from_type, int count,
                         float *words) {
  bool keeps_low_bits = !is_real(to_type) && to_type != TYPE_BOOL && width_of(to_type) <= 4;
  if (is_real(to_type) && to_type != TYPE_FLOAT32) return false;
  if (width_of(from_type) == 4 && keeps_low_bits) from_type = TYPE_INT32;
  if (from_type == TYPE_UINT32 ||
      (width_of(from_type) == 8 && !keeps_low_bits && !are_short(from, count)))
    return false;
  if (to_type == TYPE_FLOAT32) return read_ints(to, from, from_type, count, true), true;
  bool is_done = width_of(to_type) == 4;
  if (is_done || from_type != TYPE_INT32)
    read_ints(is_done ? to : words, from, from_type, count, false);
  if (!is_done) write_ints(to, to_type, from_type == TYPE_INT32 ? from : words, count);
  return true;
}

void convert(void *to, int to_type, const void *from, int from_type, int count) {
  float words[BLOCK];
  if (from_type == TYPE_FLOAT16 && to_type == TYPE_FLOAT32) {
    EACH_VECTOR store((float *)to + i, load_halves((const uint16_t *)from + i));
  } else if (from_type == TYPE_FLOAT64 && to_type == TYPE_FLOAT32) {
    EACH_VECTOR store(
        (float *)to + i,
        __builtin_convertvector(*(const WideFloats *)((const double *)from + i), Floats));
  } else if (from_type == TYPE_FLOAT32
                 ? !convert_floats(to, to_type, from, count, words)
                 : is_real(from_type) ||
                       !convert_ints(to, to_type, from, from_type, count, words)) {
    convert_each(to, to_type, from, from_type, count);
  }
}

void store_floats_as(void *to, int type, const float *from, int count) {
  int width = width_of(type);
  if (is_real(type) || width > 2) return convert(to, type, from, TYPE_FLOAT32, count);
  int levels = 1 << 8 * width, least = type == TYPE_INT8 || type == TYPE_INT16 ? -levels / 2 : 0;
  Floats low = splat(least), high = splat(least + levels - 1);
  if (width == 1)
    EACH_VECTOR store_low_bytes((uint8_t *)to + i,
                                (Ints)(saturate(load(from + i), low, high) + constant(ROUNDER)));
  else
    EACH_VECTOR store_low_halves((uint16_t *)to + i,
                                 (Ints)(saturate(load(from + i), low, high) + constant(ROUNDER)));
}

void cast_kernel(const Cast *command, int tile, const Context *context) {
  int width = width_of(command->to);
  Buffer input, output;
  Cursor cursor = cursor_for_tile(&command->nest, 2, tile, command->span);
  while (next_elements(&cursor)) {
    void *results = block_target(&cursor, context, width, &output);
    convert(results, command->to, read_block(&cursor, context, 1, width_of(command->from), &input),
            command->from, block_size(&cursor));
    write_block(&cursor, context, width, results);
  }
}
