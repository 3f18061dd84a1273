// The one vector type that every kernel is written against. All that depends on the instruction set
// is in `vector/`.
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define INLINE static inline __attribute__((always_inline))
// Engines optimise a function only between calls, so hot loops live in functions that return often.
#define OUTLINE static __attribute__((noinline))
#ifdef __clang__
#define UNROLLED _Pragma("clang loop unroll(full)")
#else
#define UNROLLED _Pragma("GCC unroll 32")
#endif

#if defined(__wasm_simd128__) || defined(__ARM_NEON)
#define LANES 4
#elif defined(__AVX512F__) || defined(EMULATES_AVX512)
#define LANES 16
#else
#define LANES 8
#endif
#define INF __builtin_inff()

typedef float Floats __attribute__((vector_size(LANES * 4)));
typedef int32_t Ints __attribute__((vector_size(LANES * 4)));
// It fills two registers.
typedef double WideFloats __attribute__((vector_size(LANES * 8), aligned(8), may_alias));
typedef Floats FloatsInMemory __attribute__((aligned(4), may_alias));
typedef Ints IntsInMemory __attribute__((aligned(1), may_alias));

// Every buffer has spare bytes at its end, so a load may run past the last element. A store may
// not.
INLINE Floats load(const float *from) { return *(const FloatsInMemory *)from; }
INLINE void store(float *to, Floats value) { *(FloatsInMemory *)to = value; }
INLINE Ints load_ints(const void *from) { return *(const IntsInMemory *)from; }
INLINE void store_ints(void *to, Ints value) { *(IntsInMemory *)to = value; }

// What each instruction set defines. It also defines LANE_INDICES, REGISTERS, the constraint
// IN_REGISTER, and LARGEST_QUAD_LEVEL, which may be 0.
INLINE Floats splat(float value);
INLINE Floats load_splat(const float *from);
// Stores the first `count` lanes, which are fewer than all.
INLINE void store_some(float *to, Floats value, int count);
INLINE Floats mul_add(Floats a, Floats b, Floats c);
INLINE Floats choose(Ints mask, Floats a, Floats b);
INLINE bool any(Ints mask);
// These keep a NaN in `x`, and ignore one in `bound`.
INLINE Floats at_least(Floats x, Floats bound);
INLINE Floats at_most(Floats x, Floats bound);
INLINE Floats square_root(Floats x);
INLINE Floats round_down(Floats x);
INLINE Floats round_up(Floats x);
INLINE Floats round_to_even(Floats x);
// For whole numbers that fit.
INLINE Ints to_ints(Floats x);
INLINE Ints load_uint16s(const uint16_t *from);
INLINE Ints load_uint8s(const uint8_t *from);
INLINE void store_low_bytes(uint8_t *to, Ints x);
INLINE void store_low_halves(uint16_t *to, Ints x);
// A pair is two int16 in one lane. These load a vector of pairs from int8, and add the two products
// of each lane.
INLINE Ints load_byte_pairs(const void *from);
INLINE Ints add_dot_pairs(Ints a, Ints b, Ints sums);
// A quad is four bytes in one lane. Those of `a` are signed, and those of `b` go from 0 to
// LARGEST_QUAD_LEVEL.
INLINE Ints add_dot_quads(Ints a, Ints b, Ints sums);
// With HAS_SHORT_SUMS it also has these two, which keep the sums of quads up to 15 in halves of a
// lane, for eight quads.
INLINE Ints add_small_quads(Ints a, Ints b, Ints sums);
INLINE Ints total_of_small_quads(Ints sums);
// With HAS_HALVES it also has this, for float16.
INLINE Floats load_halves(const uint16_t *from);
// With HAS_PACKED_MASKS it also has this, which makes four masks into one of bytes.
INLINE Ints pack_masks(const Ints *masks);
// The lanes of the lower or upper halves of two vectors, in turns.
INLINE Floats zip_low(Floats a, Floats b);
INLINE Floats zip_high(Floats a, Floats b);

#if defined(__wasm_simd128__)
#include "vector/wasm.h"
#elif defined(__ARM_NEON)
#include "vector/neon.h"
#elif LANES == 16
#include "vector/avx512.h"
#else
#include "vector/avx2.h"
#endif

#if LARGEST_QUAD_LEVEL == 0
INLINE Ints add_dot_quads(Ints a, Ints b, Ints sums) {
  (void)a, (void)b, (void)sums, __builtin_unreachable();
}
#endif

#ifndef HAS_PACKED_MASKS
INLINE Ints pack_masks(const Ints *masks) {
  Ints bytes;
  UNROLLED for (int v = 0; v < 4; v++) store_low_bytes((uint8_t *)&bytes + v * LANES, masks[v]);
  return bytes;
}
#endif

#ifndef HAS_SHORT_SUMS
INLINE Ints add_small_quads(Ints a, Ints b, Ints sums) { return add_dot_quads(a, b, sums); }
INLINE Ints total_of_small_quads(Ints sums) { return sums; }
#endif

#ifdef __wasm__
// Size counts, and engines unroll for themselves.
#define ROLLED _Pragma("clang loop unroll(disable) vectorize(disable)")
#else
#define ROLLED
INLINE Floats constant(float number) { return splat(number); }
#endif

INLINE Ints constant_bits(int32_t bits) {
  return (Ints)constant(((union {
                          int32_t bits;
                          float number;
                        }){bits})
                            .number);
}

#ifndef HAS_HALVES
// It never computes with a subnormal float, which some processors do a hundred times more slowly.
INLINE Floats load_halves(const uint16_t *from) {
  Ints halves = load_uint16s(from), bits = (halves << 13) & constant_bits(0x0fffe000);
  Floats normal = (Floats)(bits + constant_bits(112 << 23));
  Ints magnitude = (Ints)at_most(normal, normal + normal - constant(0x1p-14f));
  Ints is_special = bits > constant_bits(0x0f7fffff);
  return (Floats)(magnitude | (is_special & (Ints)constant(INF)) |
                  ((halves << 16) & (Ints)constant(-0.0f)));
}
#endif

// Computes a value where it stands. The compiler would sink it to its use, and keep all that it
// needs alive till then.
INLINE Floats in_order(Floats value) {
  __asm__ volatile("" : IN_REGISTER(value));
  return value;
}

// A step of a long sum, in order. On x86, GCC would move the sums from register to register, and
// spill some.
INLINE Floats mul_add_in_place(Floats a, Floats b, Floats sum) {
#if defined(__FMA__) && !defined(SIMDE_ENABLE_NATIVE_ALIASES)
  __asm__ volatile("vfmadd231ps %2, %1, %0" : IN_REGISTER(sum) : "v"(a), "v"(b));
  return sum;
#else
  return in_order(mul_add(a, b, sum));
#endif
}

// The same for sums of pairs and of quads, which are integers in float registers.
#if defined(__AVX512VNNI__)
INLINE Floats add_pairs_in_place(Ints a, Ints b, Floats sum) {
  __asm__ volatile("vpdpwssd %2, %1, %0" : IN_REGISTER(sum) : "v"(a), "v"(b));
  return sum;
}

INLINE Floats add_quads_in_place(Ints a, Ints b, Floats sum) {
  __asm__ volatile("vpdpbusd %2, %1, %0" : IN_REGISTER(sum) : "v"(b), "v"(a));
  return sum;
}
#elif defined(__FMA__) && !defined(SIMDE_ENABLE_NATIVE_ALIASES)
INLINE Floats add_ints_in_place(Ints term, Floats sum) {
  __asm__ volatile("vpaddd %1, %0, %0" : IN_REGISTER(sum) : "v"(term));
  return sum;
}

INLINE Floats add_pairs_in_place(Ints a, Ints b, Floats sum) {
  return add_ints_in_place(add_dot_pairs(a, b, (Ints){0}), sum);
}
INLINE Floats add_quads_in_place(Ints a, Ints b, Floats sum) {
  return add_ints_in_place(add_dot_quads(a, b, (Ints){0}), sum);
}
#else
INLINE Floats add_pairs_in_place(Ints a, Ints b, Floats sum) {
  return in_order((Floats)add_dot_pairs(a, b, (Ints)sum));
}
INLINE Floats add_quads_in_place(Ints a, Ints b, Floats sum) {
  return in_order((Floats)add_dot_quads(a, b, (Ints)sum));
}
#endif

// A hint for the second-level cache, which is harmless at any address. WebAssembly has none.
INLINE void prefetch(uintptr_t address) { __builtin_prefetch((const void *)address, 0, 2); }

INLINE Ints lanes_below(int count) { return (Ints){LANE_INDICES} < count; }

// Stores the first `count` lanes, or all if there are no more than that.
INLINE void store_first(float *to, Floats value, int count) {
  if (__builtin_expect(count >= LANES, 1)) store(to, value);
  else store_some(to, value, count);
}

// These keep a NaN in either.
INLINE Floats maximum(Floats a, Floats b) { return (Floats)((Ints)at_least(a, b) | (b != b)); }
INLINE Floats minimum(Floats a, Floats b) { return (Floats)((Ints)at_most(a, b) | (b != b)); }

INLINE Floats absolute(Floats x) { return (Floats)((Ints)x & ~(Ints)constant(-0.0f)); }

INLINE float sum_of_lanes(Floats x) {
  UNROLLED for (int count = LANES; count > 1; count /= 2) x = zip_low(x, x) + zip_high(x, x);
  return x[0];
}

#if LANES == 4
#define EVERY_OTHER(i) i, i + 2, i + 4, i + 6
#elif LANES == 8
#define EVERY_OTHER(i) i, i + 2, i + 4, i + 6, i + 8, i + 10, i + 12, i + 14
#else
#define EVERY_OTHER(i)                                                                           \
  i, i + 2, i + 4, i + 6, i + 8, i + 10, i + 12, i + 14, i + 16, i + 18, i + 20, i + 22, i + 24, \
      i + 26, i + 28, i + 30
#endif

// The even or the odd lanes of two vectors.
INLINE Ints unzip_even(Floats a, Floats b) {
  return (Ints)__builtin_shufflevector(a, b, EVERY_OTHER(0));
}
INLINE Ints unzip_odd(Floats a, Floats b) {
  return (Ints)__builtin_shufflevector(a, b, EVERY_OTHER(1));
}

// Turns LANES rows into columns.
INLINE void transpose(Floats *rows) {
  UNROLLED for (int count = LANES; count > 1; count /= 2) {
    Floats zipped[LANES];
    UNROLLED for (int i = 0; i < LANES / 2; i++) {
      zipped[2 * i] = zip_low(rows[i], rows[i + LANES / 2]);
      zipped[2 * i + 1] = zip_high(rows[i], rows[i + LANES / 2]);
    }
    UNROLLED for (int i = 0; i < LANES; i++) rows[i] = zipped[i];
  }
}
