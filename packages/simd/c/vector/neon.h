// NEON, as every 64-bit Arm processor has it.
#include <arm_neon.h>

#define LANE_INDICES 0, 1, 2, 3
#define REGISTERS 32
#define IN_REGISTER "+w"
#define LARGEST_QUAD_LEVEL 127

INLINE Floats splat(float value) { return vdupq_n_f32(value); }
INLINE Floats load_splat(const float *from) { return vld1q_dup_f32(from); }

INLINE void store_some(float *to, Floats value, int count) {
  if (count > 0) to[0] = value[0];
  if (count > 1) to[1] = value[1];
  if (count > 2) to[2] = value[2];
}

INLINE Floats mul_add(Floats a, Floats b, Floats c) { return vfmaq_f32(c, a, b); }
INLINE Floats choose(Ints mask, Floats a, Floats b) { return vbslq_f32((uint32x4_t)mask, a, b); }
INLINE bool any(Ints mask) { return vmaxvq_u32((uint32x4_t)mask) != 0; }
// NEON's own maximum treats a NaN in either operand alike.
INLINE Floats at_least(Floats x, Floats bound) { return choose(x < bound, bound, x); }
INLINE Floats at_most(Floats x, Floats bound) { return choose(bound < x, bound, x); }
INLINE Floats square_root(Floats x) { return vsqrtq_f32(x); }
INLINE Floats round_down(Floats x) { return vrndmq_f32(x); }
INLINE Floats round_up(Floats x) { return vrndpq_f32(x); }
INLINE Floats round_to_even(Floats x) { return vrndnq_f32(x); }

INLINE Ints to_ints(Floats x) { return vcvtq_s32_f32(x); }
INLINE Ints load_uint16s(const uint16_t *from) { return (Ints)vmovl_u16(vld1_u16(from)); }
INLINE Ints load_uint8s(const uint8_t *from) {
  return (Ints)vmovl_u16(vget_low_u16(vmovl_u8(vld1_u8(from))));
}

INLINE void store_low_bytes(uint8_t *to, Ints x) {
  int16x4_t halves = vmovn_s32(x);
  int8x8_t bytes = vmovn_s16(vcombine_s16(halves, halves));
  __builtin_memcpy(to, &bytes, LANES);
}

INLINE void store_low_halves(uint16_t *to, Ints x) { vst1_u16(to, (uint16x4_t)vmovn_s32(x)); }

INLINE Ints load_byte_pairs(const void *from) { return (Ints)vmovl_s8(vld1_s8(from)); }

INLINE Ints add_dot_pairs(Ints a, Ints b, Ints sums) {
  int16x8_t x = (int16x8_t)a, y = (int16x8_t)b;
  return sums + vpaddq_s32(vmull_s16(vget_low_s16(x), vget_low_s16(y)), vmull_high_s16(x, y));
}

INLINE Ints add_dot_quads(Ints a, Ints b, Ints sums) {
  int8x16_t x = (int8x16_t)a, y = (int8x16_t)b;
  return vpadalq_s16(sums,
                     vpaddq_s16(vmull_s8(vget_low_s8(x), vget_low_s8(y)), vmull_high_s8(x, y)));
}

#define HAS_HALVES
INLINE Floats load_halves(const uint16_t *from) {
  return vcvt_f32_f16(vreinterpret_f16_u16(vld1_u16(from)));
}

INLINE Floats zip_low(Floats a, Floats b) { return vzip1q_f32(a, b); }
INLINE Floats zip_high(Floats a, Floats b) { return vzip2q_f32(a, b); }
