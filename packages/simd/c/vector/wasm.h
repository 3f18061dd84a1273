// WebAssembly SIMD, plain or relaxed.
#include <wasm_simd128.h>

#define LANE_INDICES 0, 1, 2, 3
#define REGISTERS 16
#define IN_REGISTER "+r"

// Hidden from the compiler, a constant is made once before a loop. Engines would build it again in
// every turn.
INLINE Floats opaque(Floats value) {
  __asm__("" : "+r"(value));
  return value;
}

INLINE Floats splat(float value) { return (Floats)wasm_f32x4_splat(value); }
INLINE Floats constant(float number) { return opaque(splat(number)); }
INLINE Floats load_splat(const float *from) { return (Floats)wasm_v128_load32_splat(from); }

INLINE void store_some(float *to, Floats value, int count) {
  if (count > 0) to[0] = value[0];
  if (count > 1) to[1] = value[1];
  if (count > 2) to[2] = value[2];
}

#ifdef __wasm_relaxed_simd__
#define LARGEST_QUAD_LEVEL 127
INLINE Floats mul_add(Floats a, Floats b, Floats c) {
  return (Floats)wasm_f32x4_relaxed_madd(a, b, c);
}
INLINE Floats choose(Ints mask, Floats a, Floats b) {
  return (Floats)wasm_i32x4_relaxed_laneselect(a, b, mask);
}
INLINE Ints add_dot_quads(Ints a, Ints b, Ints sums) {
  return (Ints)wasm_i32x4_relaxed_dot_i8x16_i7x16_add(a, b, sums);
}
#define HAS_SHORT_SUMS
INLINE Ints add_small_quads(Ints a, Ints b, Ints sums) {
  return (Ints)wasm_i16x8_add(sums, wasm_i16x8_relaxed_dot_i8x16_i7x16(a, b));
}
INLINE Ints total_of_small_quads(Ints sums) { return (Ints)wasm_i32x4_extadd_pairwise_i16x8(sums); }
#else
#define LARGEST_QUAD_LEVEL 0
INLINE Floats mul_add(Floats a, Floats b, Floats c) { return a * b + c; }
INLINE Floats choose(Ints mask, Floats a, Floats b) {
  return (Floats)wasm_v128_bitselect(a, b, mask);
}
#endif

INLINE bool any(Ints mask) { return wasm_v128_any_true(mask); }
INLINE Floats at_least(Floats x, Floats bound) { return (Floats)wasm_f32x4_pmax(x, bound); }
INLINE Floats at_most(Floats x, Floats bound) { return (Floats)wasm_f32x4_pmin(x, bound); }
INLINE Floats square_root(Floats x) { return (Floats)wasm_f32x4_sqrt(x); }
INLINE Floats round_down(Floats x) { return (Floats)wasm_f32x4_floor(x); }
INLINE Floats round_up(Floats x) { return (Floats)wasm_f32x4_ceil(x); }
INLINE Floats round_to_even(Floats x) { return (Floats)wasm_f32x4_nearest(x); }

INLINE Ints to_ints(Floats x) { return (Ints)wasm_i32x4_trunc_sat_f32x4((v128_t)x); }
INLINE Ints load_uint16s(const uint16_t *from) { return (Ints)wasm_u32x4_load16x4(from); }
INLINE Ints load_uint8s(const uint8_t *from) {
  return (Ints)wasm_u32x4_extend_low_u16x8(wasm_u16x8_load8x8(from));
}

INLINE void store_low_bytes(uint8_t *to, Ints x) {
  wasm_v128_store32_lane(to, wasm_i8x16_swizzle(x, (Ints)opaque((Floats)(Ints){0x0c080400})), 0);
}

INLINE void store_low_halves(uint16_t *to, Ints x) {
  wasm_v128_store64_lane(
      to, wasm_i8x16_swizzle(x, (Ints)opaque((Floats)(Ints){0x05040100, 0x0d0c0908})), 0);
}

#define HAS_PACKED_MASKS
INLINE Ints pack_masks(const Ints *masks) {
  return (Ints)wasm_i8x16_narrow_i16x8(wasm_i16x8_narrow_i32x4(masks[0], masks[1]),
                                       wasm_i16x8_narrow_i32x4(masks[2], masks[3]));
}

INLINE Ints load_byte_pairs(const void *from) { return (Ints)wasm_i16x8_load8x8(from); }
INLINE Ints add_dot_pairs(Ints a, Ints b, Ints sums) {
  return sums + (Ints)wasm_i32x4_dot_i16x8(a, b);
}

INLINE Floats zip_low(Floats a, Floats b) { return __builtin_shufflevector(a, b, 0, 4, 1, 5); }
INLINE Floats zip_high(Floats a, Floats b) { return __builtin_shufflevector(a, b, 2, 6, 3, 7); }
