// AVX2 with FMA and F16C.
#include <immintrin.h>

#define LANE_INDICES 0, 1, 2, 3, 4, 5, 6, 7
#define REGISTERS 16
#define IN_REGISTER "+x"
// With more, the sum of two products would saturate.
#define LARGEST_QUAD_LEVEL 127

INLINE Floats splat(float value) { return _mm256_set1_ps(value); }
INLINE Floats load_splat(const float *from) { return _mm256_broadcast_ss(from); }

// A masked store takes dozens of cycles on AMD.
INLINE void store_some(float *to, Floats value, int count) {
  if (count <= 0) return;
  __m128 rest = _mm256_castps256_ps128(value);
  if (count & 4) _mm_storeu_ps(to, rest), rest = _mm256_extractf128_ps(value, 1), to += 4;
  if (count & 2) _mm_storel_pi((__m64 *)to, rest), rest = _mm_movehl_ps(rest, rest), to += 2;
  if (count & 1) _mm_store_ss(to, rest);
}

INLINE Floats mul_add(Floats a, Floats b, Floats c) { return _mm256_fmadd_ps(a, b, c); }
INLINE Floats choose(Ints mask, Floats a, Floats b) { return _mm256_blendv_ps(b, a, (Floats)mask); }
INLINE bool any(Ints mask) { return _mm256_movemask_ps((Floats)mask) != 0; }
// These instructions give their second operand if either is NaN.
INLINE Floats at_least(Floats x, Floats bound) { return _mm256_max_ps(bound, x); }
INLINE Floats at_most(Floats x, Floats bound) { return _mm256_min_ps(bound, x); }
INLINE Floats square_root(Floats x) { return _mm256_sqrt_ps(x); }
INLINE Floats round_down(Floats x) { return _mm256_round_ps(x, _MM_FROUND_TO_NEG_INF); }
INLINE Floats round_up(Floats x) { return _mm256_round_ps(x, _MM_FROUND_TO_POS_INF); }
INLINE Floats round_to_even(Floats x) { return _mm256_round_ps(x, _MM_FROUND_TO_NEAREST_INT); }

INLINE Ints to_ints(Floats x) { return (Ints)_mm256_cvttps_epi32(x); }
INLINE Ints load_uint16s(const uint16_t *from) {
  return (Ints)_mm256_cvtepu16_epi32(_mm_loadu_si128((const void *)from));
}
INLINE Ints load_uint8s(const uint8_t *from) {
  return (Ints)_mm256_cvtepu8_epi32(_mm_loadl_epi64((const void *)from));
}

// For lanes from 0 to 65535.
INLINE __m128i to_halves(Ints x) {
  return _mm_packus_epi32(_mm256_castsi256_si128((__m256i)x),
                          _mm256_extracti128_si256((__m256i)x, 1));
}

INLINE void store_low_bytes(uint8_t *to, Ints x) {
  __m128i halves = to_halves(x & 0xff);
  _mm_storel_epi64((void *)to, _mm_packus_epi16(halves, halves));
}

INLINE void store_low_halves(uint16_t *to, Ints x) {
  _mm_storeu_si128((void *)to, to_halves(x & 0xffff));
}

INLINE Ints load_byte_pairs(const void *from) {
  return (Ints)_mm256_cvtepi8_epi16(_mm_loadu_si128(from));
}
INLINE Ints add_dot_pairs(Ints a, Ints b, Ints sums) {
  return sums + (Ints)_mm256_madd_epi16((__m256i)a, (__m256i)b);
}

INLINE Ints add_dot_quads(Ints a, Ints b, Ints sums) {
  return add_dot_pairs((Ints)_mm256_maddubs_epi16((__m256i)b, (__m256i)a),
                       (Ints)_mm256_set1_epi16(1), sums);
}

#define HAS_SHORT_SUMS
INLINE Ints add_small_quads(Ints a, Ints b, Ints sums) {
  return (Ints)_mm256_add_epi16((__m256i)sums, _mm256_maddubs_epi16((__m256i)b, (__m256i)a));
}

INLINE Ints total_of_small_quads(Ints sums) {
  return (Ints)_mm256_madd_epi16((__m256i)sums, _mm256_set1_epi16(1));
}

#define HAS_HALVES
INLINE Floats load_halves(const uint16_t *from) {
  return _mm256_cvtph_ps(_mm_loadu_si128((const void *)from));
}

INLINE Floats zip_low(Floats a, Floats b) {
  return _mm256_permute2f128_ps(_mm256_unpacklo_ps(a, b), _mm256_unpackhi_ps(a, b), 0x20);
}
INLINE Floats zip_high(Floats a, Floats b) {
  return _mm256_permute2f128_ps(_mm256_unpacklo_ps(a, b), _mm256_unpackhi_ps(a, b), 0x31);
}
