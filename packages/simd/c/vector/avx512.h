// AVX-512 with BW, DQ and VL, and perhaps VNNI.
#ifdef EMULATES_AVX512
// For testing on a processor that lacks it.
#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512.h>
#define IN_REGISTER "+m"
#else
#include <immintrin.h>
#define IN_REGISTER "+v"
#endif

#define LANE_INDICES 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
#define REGISTERS 32
#if defined(__AVX512VNNI__) || defined(EMULATES_VNNI)
#define HAS_VNNI
#define LARGEST_QUAD_LEVEL 255
#else
// With more, the sum of two products would saturate.
#define LARGEST_QUAD_LEVEL 127
#endif

INLINE Floats splat(float value) { return _mm512_set1_ps(value); }
INLINE Floats load_splat(const float *from) { return _mm512_set1_ps(*from); }

INLINE void store_some(float *to, Floats value, int count) {
#ifdef EMULATES_AVX512
  // SIMDe's masked store writes zeros to the other lanes.
  for (int lane = 0; lane < count; lane++) to[lane] = value[lane];
#else
  if (count > 0) _mm512_mask_storeu_ps(to, (1 << count) - 1, value);
#endif
}

INLINE Floats mul_add(Floats a, Floats b, Floats c) { return _mm512_fmadd_ps(a, b, c); }
INLINE Floats choose(Ints mask, Floats a, Floats b) {
  return (Floats)((mask & (Ints)a) | (~mask & (Ints)b));
}
INLINE bool any(Ints mask) { return _mm512_test_epi32_mask((__m512i)mask, (__m512i)mask) != 0; }
// These instructions give their second operand if either is NaN.
INLINE Floats at_least(Floats x, Floats bound) { return _mm512_max_ps(bound, x); }
INLINE Floats at_most(Floats x, Floats bound) { return _mm512_min_ps(bound, x); }
INLINE Floats square_root(Floats x) { return _mm512_sqrt_ps(x); }
INLINE Floats round_down(Floats x) { return _mm512_roundscale_ps(x, _MM_FROUND_TO_NEG_INF); }
INLINE Floats round_up(Floats x) { return _mm512_roundscale_ps(x, _MM_FROUND_TO_POS_INF); }
INLINE Floats round_to_even(Floats x) { return _mm512_roundscale_ps(x, _MM_FROUND_TO_NEAREST_INT); }

typedef uint16_t Halves __attribute__((vector_size(LANES * 2), aligned(1), may_alias));
typedef uint8_t Bytes __attribute__((vector_size(LANES), aligned(1), may_alias));

INLINE Ints to_ints(Floats x) { return __builtin_convertvector(x, Ints); }
INLINE Ints load_uint16s(const uint16_t *from) {
  return __builtin_convertvector(*(const Halves *)from, Ints);
}
INLINE Ints load_uint8s(const uint8_t *from) {
  return __builtin_convertvector((Halves)_mm256_cvtepu8_epi16(_mm_loadu_si128((const void *)from)),
                                 Ints);
}

INLINE void store_low_bytes(uint8_t *to, Ints x) {
  *(Bytes *)to = __builtin_convertvector(x, Bytes);
}
INLINE void store_low_halves(uint16_t *to, Ints x) {
  *(Halves *)to = __builtin_convertvector(x, Halves);
}

INLINE Ints load_byte_pairs(const void *from) {
  return (Ints)_mm512_cvtepi8_epi16(_mm256_loadu_si256(from));
}

#ifdef HAS_VNNI
INLINE Ints add_dot_pairs(Ints a, Ints b, Ints sums) {
  return (Ints)_mm512_dpwssd_epi32((__m512i)sums, (__m512i)a, (__m512i)b);
}
INLINE Ints add_dot_quads(Ints a, Ints b, Ints sums) {
  return (Ints)_mm512_dpbusd_epi32((__m512i)sums, (__m512i)b, (__m512i)a);
}
#else
INLINE Ints add_dot_pairs(Ints a, Ints b, Ints sums) {
  return sums + (Ints)_mm512_madd_epi16((__m512i)a, (__m512i)b);
}

INLINE Ints add_dot_quads(Ints a, Ints b, Ints sums) {
  return add_dot_pairs((Ints)_mm512_maddubs_epi16((__m512i)b, (__m512i)a),
                       (Ints)_mm512_set1_epi16(1), sums);
}

#define HAS_SHORT_SUMS
INLINE Ints add_small_quads(Ints a, Ints b, Ints sums) {
  return (Ints)_mm512_add_epi16((__m512i)sums, _mm512_maddubs_epi16((__m512i)b, (__m512i)a));
}

INLINE Ints total_of_small_quads(Ints sums) {
  return (Ints)_mm512_madd_epi16((__m512i)sums, _mm512_set1_epi16(1));
}
#endif

#ifndef EMULATES_AVX512
#define HAS_HALVES
INLINE Floats load_halves(const uint16_t *from) {
  return _mm512_cvtph_ps(_mm256_loadu_si256((const void *)from));
}
#endif

INLINE Floats zip_low(Floats a, Floats b) {
  return __builtin_shufflevector(a, b, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
}

INLINE Floats zip_high(Floats a, Floats b) {
  return __builtin_shufflevector(a, b, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15,
                                 31);
}
