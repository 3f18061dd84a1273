// The second half of ConvTranspose: each output pixel sums the products of the input pixels whose
// taps land on it.
#include "window.h"

typedef struct {
  int tap, input;
} Landing;

// Lists the taps that land on an output position, and returns how many there are.
INLINE int list_landings(const Axis *axis, int output, Landing *landings) {
  int count = 0, reach = output + axis->pad_before;
  if (reach < 0) return 0;
  // From the last input that reaches it backwards, which takes the taps in order.
  int input = smaller(reach / axis->stride, axis->input - 1),
      last = (axis->kernel - 1) * axis->dilation;
  for (int offset = reach - input * axis->stride; input >= 0 && offset <= last;
       input--, offset += axis->stride) {
    if (axis->dilation == 1) landings[count++] = (Landing){offset, input};
    else if (offset % axis->dilation == 0)
      landings[count++] = (Landing){offset / axis->dilation, input};
  }
  return count;
}

// One of the terms of an output pixel. Where each group has one channel, it is a pixel of the image
// and its weights.
typedef struct {
  const float *values, *weights;
} Term;

INLINE void add_terms(float *to, const float *bias, const Term *terms, int count, ptrdiff_t offset,
                      int channel, int remaining, const int vectors, const bool is_weighted) {
  Floats sums[4];
  UNROLLED for (int v = 0; v < vectors; v++) sums[v] =
      bias ? load(bias + channel + v * LANES) : splat(0.0f);
  ROLLED for (const Term *term = terms; term < terms + count; term++) {
    UNROLLED for (int v = 0; v < vectors; v++) {
      Floats value = load(term->values + offset + v * LANES);
      sums[v] = is_weighted ? mul_add(value, load(term->weights + offset + v * LANES), sums[v])
                            : sums[v] + value;
    }
  }
  UNROLLED for (int v = 0; v < vectors; v++)
      store_first(to + channel + v * LANES, sums[v], vectors > 1 ? LANES : remaining);
}

INLINE void sum_pixel(float *to, const float *bias, const Term *terms, int count, int groups,
                      int channels, ptrdiff_t group_size, const bool is_weighted) {
  for (int group = 0; group < groups; group++) {
    int i = 0, start = group * channels;
    ROLLED for (; i + 4 * LANES <= channels; i += 4 * LANES)
        add_terms(to, bias, terms, count, group * group_size + i, start + i, LANES, 4, is_weighted);
    ROLLED for (; i < channels; i += LANES) add_terms(
        to, bias, terms, count, group * group_size + i, start + i, channels - i, 1, is_weighted);
  }
}

// A tile is some output pixels. Scratch: a term for each tap, and a landing for each tap of each
// axis.
void overlap_add_kernel(const OverlapAdd *command, int tile, const Context *context) {
  const Window *window = &command->window;
  const Axis *axes = window->axes;
  const float *products = resolve(context, command->input), *bias = resolve(context, command->bias);
  const float *weights = resolve(context, command->weights);
  int channels = window->channels, groups = command->groups;
  Term *terms = context->scratch;
  Landing *deep = (Landing *)(terms + taps_of(window)), *down = deep + axes[0].kernel,
          *across = down + axes[1].kernel;
  int first = tile * command->span, end = tile_end(first, command->span, command->pixels);
  int deep_count = 0, down_count = 0;
  Pixel pixel = pixel_at(window, first);
  for (int index = first; index < end; index++, next_pixel(window, &pixel)) {
    if (index == first || pixel.x == 0) {
      deep_count = list_landings(&axes[0], pixel.z, deep);
      down_count = list_landings(&axes[1], pixel.y, down);
    }
    int across_count = list_landings(&axes[2], pixel.x, across), count = 0;
    for (const Landing *z = deep; z < deep + deep_count; z++) {
      for (const Landing *y = down; y < down + down_count; y++) {
        const float *line = input_line(window, products, pixel.image, z->input, y->input);
        for (const Landing *x = across; x < across + across_count; x++) {
          int tap = (z->tap * axes[1].kernel + y->tap) * axes[2].kernel + x->tap;
          const float *from = line + (ptrdiff_t)x->input * window->input_stride;
          terms[count++] =
              weights ? (Term){from, weights + tap * groups} : (Term){from + tap * channels, NULL};
        }
      }
    }
    float *to =
        (float *)resolve(context, command->output) + (ptrdiff_t)index * command->output_stride;
    if (weights) sum_pixel(to, bias, terms, count, 1, groups, 0, true);
    else sum_pixel(to, bias, terms, count, groups, channels, taps_of(window) * channels, false);
  }
}
