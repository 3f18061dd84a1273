// Asks the processor which instruction sets it has.
#include "instruction_set.h"

#define DECLARE(name) extern const InstructionSet name __asm__(#name "_instruction_set")

#ifdef __aarch64__
DECLARE(neon);

int list_instruction_sets(const InstructionSet **sets) {
  sets[0] = &neon;
  return 1;
}
#else
#include <cpuid.h>

DECLARE(avx2);
DECLARE(avx512bw);
DECLARE(avx512);

// The registers that the operating system saves between threads.
#define SAVES_AVX 0x06
#define SAVES_AVX512 0xe6

static bool has_all(unsigned bits, unsigned wanted) { return (bits & wanted) == wanted; }

int list_instruction_sets(const InstructionSet **sets) {
  unsigned a, b, c, d, saved;
  if (!__get_cpuid(1, &a, &b, &c, &d) || !has_all(c, bit_OSXSAVE | bit_AVX | bit_FMA | bit_F16C))
    return 0;
  __asm__("xgetbv" : "=a"(saved), "=d"(d) : "c"(0));
  if (!has_all(saved, SAVES_AVX) || !__get_cpuid_count(7, 0, &a, &b, &c, &d) ||
      !has_all(b, bit_AVX2))
    return 0;

  bool has_avx512 = has_all(saved, SAVES_AVX512) &&
                    has_all(b, bit_AVX512F | bit_AVX512BW | bit_AVX512DQ | bit_AVX512VL);
  bool has_vnni = has_all(c, bit_AVX512VNNI);
#ifdef HAS_EMULATED_AVX512
  has_avx512 = has_vnni = true;
#endif
  int count = 0;
  if (has_avx512 && has_vnni) sets[count++] = &avx512;
  if (has_avx512) sets[count++] = &avx512bw;
  sets[count++] = &avx2;
  return count;
}
#endif
