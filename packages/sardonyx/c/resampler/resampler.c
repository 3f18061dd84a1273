// The inner loops of src/image/write-picture.ts, which lays out the memory and calls them row by
// row. As in Pillow's floating-point pictures, sums are doubles, and each pass rounds its result to
// a float.
#include <stdint.h>
#ifdef __wasm_simd128__
#include <wasm_simd128.h>
#endif

#define EXPORT(name) __attribute__((export_name(#name))) void name
#define UNROLLED _Pragma("clang loop unroll(full)")

typedef double Pair __attribute__((vector_size(16)));
typedef float Floats __attribute__((vector_size(16)));
typedef int32_t Ints __attribute__((vector_size(16)));
typedef uint8_t Bytes __attribute__((vector_size(4)));
typedef uint16_t Halves __attribute__((vector_size(8)));
typedef int32_t Pixel __attribute__((aligned(1)));

// The rows of a band share each weight, and their sums do not wait for one another.
enum { RGB = 3, BAND = 4, PAIRS = RGB * BAND / 2 };

// One column of a band: the red of its rows, then the green, then the blue.
typedef struct {
  Pair pairs[PAIRS];
} Column;
// The run of the picture's pixels that makes one of the tensor's.
typedef struct {
  int32_t first, count;
} Run;

// The first two lanes are the ones that count. Without SIMD, the compiler takes every vector apart.
#ifdef __wasm_simd128__
// The compiler turns the intrinsics for these into one conversion for each lane.
#define CONVERSION(Result, name, Source, instruction)                               \
  static Result name(Source v) {                                                    \
    Result result;                                                                  \
    __asm__("local.get %1\n" instruction "\nlocal.set %0" : "=r"(result) : "r"(v)); \
    return result;                                                                  \
  }
CONVERSION(Pair, from_ints, Ints, "f64x2.convert_low_i32x4_s")
CONVERSION(Pair, from_floats, Floats, "f64x2.promote_low_f32x4")
CONVERSION(Floats, to_floats, Pair, "f32x4.demote_f64x2_zero")
static Pair clamped(Pair v) {
  return (Pair)wasm_f64x2_pmin(wasm_f64x2_splat(255),
                               wasm_f64x2_pmax(wasm_f64x2_splat(0), (v128_t)v));
}
#else
static Pair from_ints(Ints v) { return (Pair){v[0], v[1]}; }
static Floats to_floats(Pair v) { return (Floats){v[0], v[1]}; }
static Pair from_floats(Floats v) { return (Pair){v[0], v[1]}; }
static double clamp(double v) { return v > 255 ? 255 : v > 0 ? v : 0; }
static Pair clamped(Pair v) { return (Pair){clamp(v[0]), clamp(v[1])}; }
#endif

static Pair rounded(Pair v) { return from_floats(to_floats(v)); }
static Ints choose(Ints mask, Ints yes, Ints no) { return (mask & yes) | (~mask & no); }

// One byte of each of a band's four pixels, as two pairs.
static void unpack(Ints pixels, int byte, Pair *pairs) {
  Ints levels = pixels >> 8 * byte & 255;
  pairs[0] = from_ints(levels);
  pairs[1] = from_ints(__builtin_shufflevector(levels, levels, 2, 3, 2, 3));
}

// Transparency goes before resizing, so that the colours of invisible pixels do not bleed.
EXPORT(flatten)(const uint8_t *band, int stride, int has_alpha, const int32_t *offsets, int count,
                const double *background, Column *column) {
  for (const int32_t *end = offsets + count; offsets != end; offsets++, column++) {
    Ints pixels = {0};
    UNROLLED for (int row = 0; row < BAND; row++) pixels[row] =
        *(Pixel *)(band + row * stride + *offsets);
    UNROLLED for (int colour = 0; colour < RGB; colour++)
        unpack(pixels, colour, column->pairs + 2 * colour);
    if (!has_alpha || !__builtin_reduce_or(~pixels >> 24 != 0)) continue;
    Pair alphas[2];
    unpack(pixels, RGB, alphas);
    UNROLLED for (int i = 0; i < PAIRS; i++) {
      Pair opacity = alphas[i % 2] / 255;
      column->pairs[i] = rounded(column->pairs[i] * opacity + background[i / 2] * (1 - opacity));
    }
  }
}

// Resizes a band's width, two columns at a time. Each of the rows that result is three planes of
// `plane` pairs.
EXPORT(mix_columns)(const Column *columns, const Run *run, int count, const double *weights,
                    Pair *rows, int plane) {
  for (const Run *last = run + count; run < last; rows++) {
    Pair sums[2][PAIRS] = {0};
    UNROLLED for (int x = 0; x < 2; x++, run++) {
      const Column *column = columns + run->first;
      for (const double *end = weights + (run < last ? run->count : 0); weights != end;
           weights++, column++) {
        UNROLLED for (int i = 0; i < PAIRS; i++) sums[x][i] += *weights * column->pairs[i];
      }
    }
    UNROLLED for (int i = 0; i < PAIRS; i++) {
      Pair left = rounded(sums[0][i]), right = rounded(sums[1][i]);
      Pair *to = rows + (i % 2 * 2 * RGB + i / 2) * plane;
      to[0] = __builtin_shufflevector(left, right, 0, 2);
      to[RGB * plane] = __builtin_shufflevector(left, right, 1, 3);
    }
  }
}

// Mixes `count` rows of a ring of them, from `first` on. A row's `length` in pairs is a multiple of
// PAIRS.
EXPORT(mix_rows)(const Pair *ring, int ring_rows, int length, int first, int count,
                 const double *weights, Pair *row) {
  int until_wrap = ring_rows - first < count ? ring_rows - first : count;
  for (const Pair *end = row + length; row != end; row += PAIRS, ring += PAIRS) {
    Pair sums[PAIRS] = {0};
    const double *weight = weights;
    UNROLLED for (int lap = 0; lap < 2; lap++) {
      const Pair *from = lap ? ring : ring + first * length;
      for (; weight != weights + (lap ? count : until_wrap); weight++, from += length) {
        UNROLLED for (int i = 0; i < PAIRS; i++) sums[i] += *weight * from[i];
      }
    }
    UNROLLED for (int i = 0; i < PAIRS; i++) row[i] = rounded(sums[i]);
  }
}

// Puts the luma of ITU-R BT.601, as in Pillow and OpenCV, in place of a row's red.
EXPORT(to_grey)(Pair *row, int plane) {
  for (int x = 0; x < plane; x++)
    row[x] = 0.299 * row[x] + 0.587 * row[plane + x] + 0.114 * row[2 * plane + x];
}

// Makes one of the tensor's channels from a plane of `count` pairs, an even number, as values that
// lie `step` apart.
EXPORT(normalise)(const Pair *levels, int count, double range, double mean, double std,
                  float *values, int step) {
  for (const Pair *end = levels + count; levels != end; levels += 2, values += 4 * step) {
    Floats halves[2];
    UNROLLED for (int i = 0; i < 2; i++) {
      // The bicubic filter overshoots at edges.
      Pair centred = clamped(levels[i]) * range / 255 - mean;
      halves[i] = to_floats(std == 1 ? centred : centred / std);
    }
    Floats four = __builtin_shufflevector(halves[0], halves[1], 0, 1, 4, 5);
    if (step == 1) *(Floats *)values = four;
    else UNROLLED for (int i = 0; i < 4; i++) values[i * step] = four[i];
  }
}

// The two conversions work in place, and round ties to even: adding a large number pushes the spare
// bits out.
EXPORT(to_uint8)(Floats *values, int count) {
  for (int i = 0; i * 4 < count; i++) {
    Floats v = values[i];
    Ints whole = ((Ints)(v + 0x1p23f) & (v > 0)) | (v > 255);
    ((Bytes *)values)[i] = __builtin_convertvector(whole, Bytes);
  }
}

EXPORT(to_float16)(Floats *values, int count) {
  for (int i = 0; i * 4 < count; i++) {
    Ints bits = (Ints)values[i], size = bits & 0x7fffffff;
    Ints subnormal = (Ints)((Floats)size + 0.5f) - (126 << 23);
    Ints normal = (size - (112 << 23) + 0xfff + (size >> 13 & 1)) >> 13;
    Ints infinity = (Ints){0} + 0x7c00;
    Ints half = choose(size < 113 << 23, subnormal, choose(size < 143 << 23, normal, infinity));
    ((Halves *)values)[i] = __builtin_convertvector(half | (bits >> 16 & 0x8000), Halves);
  }
}
