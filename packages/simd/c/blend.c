// One axis of Resize.
#include "kernel.h"

// A tile is some of the `outer * count` slices of the output.
void blend_kernel(const Blend *command, int tile, const Context *context) {
  const int32_t *starts = resolve(context, command->starts),
                *indices = resolve(context, command->indices);
  const float *weights = resolve(context, command->weights);
  ptrdiff_t inner = command->around.inner, plane = command->around.size * inner;
  int count = command->count, first = tile * command->span,
      end = tile_end(first, command->span, command->around.outer * count);
  const float *from = (const float *)resolve(context, command->input) + first / count * plane;
  float *to = (float *)resolve(context, command->output) + first * inner;
  for (int slice = first, position = first % count; slice < end; slice++, to += inner) {
    int first_tap = starts[position], end_tap = starts[position + 1], i = 0;
    if (inner == 1) {
      float sum = 0;
      ROLLED for (int tap = first_tap; tap < end_tap; tap++) sum +=
          from[indices[tap]] * weights[tap];
      to[i++] = sum;
    }
    ROLLED for (; i + 4 * LANES <= inner; i += 4 * LANES) {
      Floats sums[4] = {0};
      ROLLED for (int tap = first_tap; tap < end_tap; tap++) {
        Floats weight = load_splat(weights + tap);
        UNROLLED for (int v = 0; v < 4; v++) sums[v] =
            mul_add(load(from + indices[tap] * inner + i + v * LANES), weight, sums[v]);
      }
      UNROLLED for (int v = 0; v < 4; v++) store(to + i + v * LANES, sums[v]);
    }
    ROLLED for (; i < inner; i += LANES) {
      Floats sum = splat(0.0f);
      ROLLED for (int tap = first_tap; tap < end_tap; tap++) sum =
          mul_add(load(from + indices[tap] * inner + i), load_splat(weights + tap), sum);
      store_first(to + i, sum, inner - i);
    }
    if (++position == count) position = 0, from += plane;
  }
}
