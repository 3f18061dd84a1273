// The one vector type that every kernel is written against, and all that depends on the instruction set.
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <wasm_simd128.h>

#define INLINE static inline __attribute__((always_inline))
// Engines optimise a function only between calls, so hot loops live in functions that return often.
#define OUTLINE static __attribute__((noinline))
#define UNROLLED _Pragma("clang loop unroll(full)")
#define ROLLED _Pragma("clang loop unroll(disable) vectorize(disable)")

#define LANES 4
#define INF __builtin_inff()

typedef float Floats __attribute__((vector_size(LANES * 4), aligned(4), may_alias));
typedef int32_t Ints __attribute__((vector_size(LANES * 4), aligned(1), may_alias));

// Every buffer has spare bytes at its end, so a load may run past the last element. A store may not.
INLINE Floats load(const float *from) { return *(const Floats *)from; }
INLINE void store(float *to, Floats value) { *(Floats *)to = value; }
INLINE Floats splat(float value) { return (Floats)wasm_f32x4_splat(value); }
INLINE Floats load_splat(const float *from) { return (Floats)wasm_v128_load32_splat(from); }
INLINE Ints lanes_below(int count) { return (Ints){0, 1, 2, 3} < count; }

// Stores the first `count` lanes, or all if there are no more than that.
INLINE void store_first(float *to, Floats value, int count) {
  if (__builtin_expect(count >= LANES, 1)) return store(to, value);
  if (count > 0) to[0] = value[0];
  if (count > 1) to[1] = value[1];
  if (count > 2) to[2] = value[2];
}

#ifdef __wasm_relaxed_simd__
INLINE Floats mul_add(Floats a, Floats b, Floats c) { return (Floats)wasm_f32x4_relaxed_madd(a, b, c); }
INLINE Floats choose(Ints mask, Floats a, Floats b) { return (Floats)wasm_i32x4_relaxed_laneselect(a, b, mask); }
#else
INLINE Floats mul_add(Floats a, Floats b, Floats c) { return a * b + c; }
INLINE Floats choose(Ints mask, Floats a, Floats b) { return (Floats)wasm_v128_bitselect(a, b, mask); }
#endif

// Computes a value where it stands. The compiler would sink it to its use, and keep all that it needs alive till then.
INLINE Floats in_order(Floats value) {
  __asm__ volatile("" : "+r"(value));
  return value;
}

// Hidden from the compiler, a constant is made once before a loop. Engines would build it again in every turn.
INLINE Floats opaque(Floats value) {
  __asm__("" : "+r"(value));
  return value;
}

INLINE Floats constant(float number) { return opaque(splat(number)); }

// One instruction each. They keep a NaN in `x`, and ignore one in `bound`.
INLINE Floats at_least(Floats x, Floats bound) { return (Floats)wasm_f32x4_pmax(x, bound); }
INLINE Floats at_most(Floats x, Floats bound) { return (Floats)wasm_f32x4_pmin(x, bound); }
// These keep a NaN in either.
INLINE Floats maximum(Floats a, Floats b) { return (Floats)((Ints)at_least(a, b) | (b != b)); }
INLINE Floats minimum(Floats a, Floats b) { return (Floats)((Ints)at_most(a, b) | (b != b)); }

INLINE Floats absolute(Floats x) { return (Floats)wasm_f32x4_abs(x); }
INLINE Floats square_root(Floats x) { return (Floats)wasm_f32x4_sqrt(x); }
INLINE Floats round_down(Floats x) { return (Floats)wasm_f32x4_floor(x); }
INLINE Floats round_up(Floats x) { return (Floats)wasm_f32x4_ceil(x); }
INLINE Floats round_to_even(Floats x) { return (Floats)wasm_f32x4_nearest(x); }
INLINE bool any(Ints mask) { return wasm_v128_any_true(mask); }

INLINE Ints truncate(Floats x) { return (Ints)wasm_i32x4_trunc_sat_f32x4((v128_t)x); }
INLINE Ints load_uint16s(const uint16_t *from) { return (Ints)wasm_u32x4_load16x4(from); }
INLINE Ints load_uint8s(const uint8_t *from) {
  return (Ints)wasm_u32x4_extend_low_u16x8(wasm_u16x8_load8x8(from));
}

INLINE void store_low_bytes(uint8_t *to, Ints x) {
  wasm_v128_store32_lane(to, wasm_i8x16_swizzle(x, (Ints)opaque((Floats)(Ints){0x0c080400})), 0);
}

INLINE void store_low_halves(uint16_t *to, Ints x) {
  wasm_v128_store64_lane(to, wasm_i8x16_swizzle(x, (Ints)opaque((Floats)(Ints){0x05040100, 0x0d0c0908})), 0);
}

// A pair is two int16 in one lane. These load a vector of pairs from int8, and sum the two products of each lane.
INLINE Ints load_byte_pairs(const void *from) { return (Ints)wasm_i16x8_load8x8(from); }
INLINE Ints dot_pairs(Ints a, Ints b) { return (Ints)wasm_i32x4_dot_i16x8(a, b); }

#ifdef __wasm_relaxed_simd__
// A quad is four bytes in one lane. Those of `a` are signed, and those of `b` must be from 0 to 127.
#define HAS_QUADS
INLINE Ints add_dot_quads(Ints a, Ints b, Ints sums) { return (Ints)wasm_i32x4_relaxed_dot_i8x16_i7x16_add(a, b, sums); }
#else
INLINE Ints add_dot_quads(Ints a, Ints b, Ints sums) { (void)a, (void)b, (void)sums, __builtin_unreachable(); }
#endif

INLINE float sum_of_lanes(Floats x) { return (x[0] + x[2]) + (x[1] + x[3]); }

// Turns LANES rows into columns.
INLINE void transpose(Floats *rows) {
  Floats low01 = __builtin_shufflevector(rows[0], rows[1], 0, 4, 1, 5);
  Floats high01 = __builtin_shufflevector(rows[0], rows[1], 2, 6, 3, 7);
  Floats low23 = __builtin_shufflevector(rows[2], rows[3], 0, 4, 1, 5);
  Floats high23 = __builtin_shufflevector(rows[2], rows[3], 2, 6, 3, 7);
  rows[0] = __builtin_shufflevector(low01, low23, 0, 1, 4, 5);
  rows[1] = __builtin_shufflevector(low01, low23, 2, 3, 6, 7);
  rows[2] = __builtin_shufflevector(high01, high23, 0, 1, 4, 5);
  rows[3] = __builtin_shufflevector(high01, high23, 2, 3, 6, 7);
}
