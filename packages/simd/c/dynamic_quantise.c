// DynamicQuantizeLinear, as one command that finds the range and one that computes the levels.
#include "dynamic_quantise.h"
#include "maths.h"
#include "rows.h"

Levels levels_of(const float *input, int size) {
  Floats least[2] = {0}, greatest[2] = {0};
  int i = 0;
  ROLLED for (; i + 2 * LANES <= size; i += 2 * LANES) {
    UNROLLED for (int v = 0; v < 2; v++) {
      Floats x = load(input + i + v * LANES);
      least[v] = at_most(least[v], x), greatest[v] = at_least(greatest[v], x);
    }
  }
  ROLLED for (; i < size; i += LANES) {
    Floats x = load_first(input + i, size - i, 0);
    least[0] = at_most(least[0], x), greatest[0] = at_least(greatest[0], x);
  }
  float low = extreme_of_lanes(at_most(least[0], least[1]), false);
  float high = extreme_of_lanes(at_least(greatest[0], greatest[1]), true);
  float scale = low == high ? 1 : (high - low) / 255, zero = -low / scale;
  return (Levels){scale, zero >= 255 ? 255 : zero > 0 ? __builtin_rintf(zero) : 0};
}

// It is one tile.
void dynamic_range_kernel(const DynamicRange *command, int tile, const Context *context) {
  (void)tile;
  Levels levels = levels_of(resolve(context, command->input), command->size);
  *(float *)resolve(context, command->scale) = levels.scale;
  *(uint8_t *)resolve(context, command->zero_point) = levels.zero;
}

// It stores whole vectors, for which the output's last cache line has room.
void dynamic_levels_kernel(const DynamicLevels *command, int tile, const Context *context) {
  const float *input = resolve(context, command->input);
  void *output = resolve(context, command->output);
  int zero = *(const uint8_t *)resolve(context, command->zero_point), type = command->type;
  Floats scale = load_splat(resolve(context, command->scale));
  Ints shift = (Ints){0} + (type == TYPE_INT16 ? 0 : type == TYPE_INT8 ? zero - 128 : zero);
  int first = tile * command->span, end = tile_end(first, command->span, command->size);
  ROLLED for (int i = first; i < end; i += LANES) {
    Floats centred = unrounded_level(load(input + i), scale, zero);
    Ints levels = (Ints)(centred + constant(ROUNDER)) + shift;
    if (type == TYPE_INT16) store_low_halves((uint16_t *)output + i, levels);
    else store_low_bytes((uint8_t *)output + i, levels);
  }
}
