// The second half of ConvTranspose: each output pixel sums the products of the input pixels whose taps land on it.
#include "window.h"

typedef struct {
  int tap, input;
} Landing;

// Lists the taps that land on an output position, and returns how many there are.
INLINE int list_landings(const Axis *axis, int output, Landing *landings) {
  int count = 0, reach = output + axis->pad_before;
  if (reach < 0) return 0;
  // From the last input that reaches it backwards, which takes the taps in order.
  int input = smaller(reach / axis->stride, axis->input - 1), last = (axis->kernel - 1) * axis->dilation;
  for (int offset = reach - input * axis->stride; input >= 0 && offset <= last; input--, offset += axis->stride) {
    if (axis->dilation == 1) landings[count++] = (Landing){offset, input};
    else if (offset % axis->dilation == 0) landings[count++] = (Landing){offset / axis->dilation, input};
  }
  return count;
}

INLINE void add_weighted(float *to, const float *from, const float *weights, int count) {
  ROLLED for (int i = 0; i < count; i += LANES) store_first(to + i, mul_add(load(from + i), load(weights + i), load(to + i)), count - i);
}

// A tile is some output pixels. Scratch: a landing for each tap of each axis.
void overlap_add_kernel(const OverlapAdd *command, int tile, const Context *context) {
  const Window *window = &command->window;
  const Axis *axes = window->axes;
  const float *products = resolve(context, command->input), *bias = resolve(context, command->bias);
  const float *weights = resolve(context, command->weights);
  int channels = window->channels, groups = command->groups, group_size = taps_of(window) * channels;
  Landing *deep = context->scratch, *down = deep + axes[0].kernel, *across = down + axes[1].kernel;
  int first = tile * command->span, end = tile_end(first, command->span, command->pixels);
  int deep_count = 0, down_count = 0;
  Pixel pixel = pixel_at(window, first);
  for (int index = first; index < end; index++, next_pixel(window, &pixel)) {
    float *to = (float *)resolve(context, command->output) + (ptrdiff_t)index * command->output_stride;
    if (groups * channels == 1) *to = bias ? *bias : 0;
    else if (bias) copy_floats(to, bias, groups * channels);
    else fill_floats(to, splat(0.0f), groups * channels);
    if (index == first || pixel.x == 0) {
      deep_count = list_landings(&axes[0], pixel.z, deep);
      down_count = list_landings(&axes[1], pixel.y, down);
    }
    int across_count = list_landings(&axes[2], pixel.x, across);
    for (const Landing *z = deep; z < deep + deep_count; z++) {
      for (const Landing *y = down; y < down + down_count; y++) {
        const float *line = input_line(window, products, pixel.image, z->input, y->input);
        for (const Landing *x = across; x < across + across_count; x++) {
          int tap = (z->tap * axes[1].kernel + y->tap) * axes[2].kernel + x->tap;
          const float *from = line + (ptrdiff_t)x->input * window->input_stride;
          if (weights) add_weighted(to, from, weights + tap * groups, groups);
          else if (groups * channels == 1) *to += from[tap];
          else for (int group = 0; group < groups; group++) add_floats(to + group * channels, from + tap * channels + group * group_size, channels);
        }
      }
    }
  }
}
