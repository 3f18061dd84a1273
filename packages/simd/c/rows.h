// Sums and extremes of a row of floats.
#pragma once
#include "kernel.h"
#include "maths.h"

// Float32 sums are added to a double this often, so that a long row rounds no worse than a short
// one.
#define SUM_BLOCK 1024

// The vector at `from`, with `filler` in the lanes from `count` on.
INLINE Floats load_first(const float *from, int count, float filler) {
  return count >= LANES ? load(from) : choose(lanes_below(count), load(from), splat(filler));
}

// The sum of `x - centre`, or of its squares.
INLINE double sum_around(const float *row, int count, float centre, const bool squares) {
  double total = 0;
  for (int i = 0; i < count;) {
    Floats sums[2] = {0};
    int end = tile_end(i, SUM_BLOCK, count);
    ROLLED for (; i + 2 * LANES <= end; i += 2 * LANES) {
      UNROLLED for (int v = 0; v < 2; v++) {
        Floats x = load(row + i + v * LANES) - centre;
        sums[v] = squares ? mul_add(x, x, sums[v]) : sums[v] + x;
      }
    }
    ROLLED for (; i < end; i += LANES) {
      Floats x = choose(lanes_below(end - i), load(row + i) - centre, splat(0.0f));
      sums[0] += squares ? x * x : x;
    }
    total += sum_of_lanes(sums[0] + sums[1]);
  }
  return total;
}

INLINE float extreme_of_lanes(Floats x, const bool is_max) {
  float result = x[0];
  UNROLLED for (int lane = 1; lane < LANES; lane++) {
    if (is_max ? x[lane] > result : x[lane] < result) result = x[lane];
  }
  return result;
}

// The largest element, or the smallest. It is NaN if any is.
INLINE float extreme_of(const float *row, int count, const bool is_max) {
  const float identity = is_max ? -INF : INF;
  Floats best = splat(identity);
  Ints has_nan = {0};
  ROLLED for (int i = 0; i < count; i += LANES) {
    Floats x = load_first(row + i, count - i, identity);
    best = is_max ? at_least(best, x) : at_most(best, x);
    has_nan |= x != x;
  }
  return any(has_nan) ? __builtin_nanf("") : extreme_of_lanes(best, is_max);
}

// The sum of exp(x - shift), for a shift that no element exceeds. It also stores the terms, unless
// `terms` is null.
INLINE double sum_of_exponentials(const float *row, int count, float shift, float *terms) {
  double total = 0;
  for (int i = 0; i < count;) {
    Floats sum = splat(0.0f);
    int end = tile_end(i, SUM_BLOCK, count);
    ROLLED for (; i + LANES <= end; i += LANES) {
      Floats term = exp2_bounded((load(row + i) - shift) * constant(LOG2_E));
      if (terms) store(terms + i, term);
      sum += term;
    }
    if (i < end) {
      Floats term = exp2_bounded((load_first(row + i, end - i, -INF) - shift) * constant(LOG2_E));
      if (terms) store_first(terms + i, term, end - i);
      sum += term;
      i = end;
    }
    total += sum_of_lanes(sum);
  }
  return total;
}

INLINE void scale_floats(float *row, float factor, int count) {
  ROLLED for (int i = 0; i < count; i += LANES)
      store_first(row + i, load(row + i) * factor, count - i);
}
