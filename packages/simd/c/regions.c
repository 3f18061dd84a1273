// RoiAlign and MaxRoiPool on a channels-last image. Pooling is separable: a bin is where a bin of
// rows crosses one of columns.
#include "pixels.h"

// What the samples of a bin give a pixel of one axis. A pixel that none touches has a negative
// `most`.
typedef struct {
  float sum, least, most;
} Share;

// The pixels of one axis that a bin's samples blend, from `first` on.
typedef struct {
  int first, count;
  double samples;
  // Whether no sample is a zero from outside the image.
  bool is_inside;
} Bin;

INLINE void add_share(Share *share, float weight) {
  *share = (Share){share->sum + weight, weight < share->least ? weight : share->least,
                   weight > share->most ? weight : share->most};
}

OUTLINE Bin weigh_samples(Share *shares, const RoiAlign *command, float from, float to, int bin,
                          int bins, int size) {
  float shift = command->is_half_pixel ? 0.5f : 0, start = from - shift,
        length = to - shift - start;
  double bin_size = (command->is_half_pixel || length > 1 ? length : 1) / bins;
  double samples = command->sampling_ratio ? command->sampling_ratio
                   : bin_size > 0          ? __builtin_ceil(bin_size)
                                           : 0;
  double origin = start + bin * bin_size, step = bin_size / samples;
  // A region may be far larger than the image, and most of its samples need not be visited.
  double first = step > 0 ? __builtin_floor((-1 - origin) / step) - 1 : 0,
         end = step > 0 ? __builtin_ceil((size - origin) / step) + 1 : samples;
  int low = size, high = -1, inside = 0;
  for (int pass = 0; pass < 2; pass++) {
    for (double sample = first > 0 ? first : 0; sample < end && sample < samples; sample++) {
      double position = origin + (sample + 0.5) * step;
      if (position < -1 || position > size) continue;
      position = position < 0 ? 0 : position > size - 1 ? size - 1 : position;
      int below = position, above = smaller(below + 1, size - 1);
      if (pass == 0) low = smaller(low, below), high = larger(high, above), inside++;
      else
        add_share(&shares[below - low], 1 - (position - below)),
            add_share(&shares[above - low], position - below);
    }
    ROLLED for (int i = 0; pass == 0 && i <= high - low; i++) shares[i] = (Share){0, 1, -1};
  }
  return (Bin){low, larger(high + 1 - low, 0), samples, inside > 0 && inside == samples};
}

INLINE int within(double position, int size) {
  return position < 0 ? 0 : position > size ? size : position;
}
INLINE double nearest_pixel(float corner) {
  return __builtin_trunc((double)corner + __builtin_copysign(0.5, corner));
}

// MaxRoiPool's bins are whole pixels.
OUTLINE Bin weigh_pixels(Share *shares, const RoiAlign *command, float from, float to, int bin,
                         int bins, int size) {
  (void)command;
  double first = nearest_pixel(from), length = nearest_pixel(to) - first + 1;
  float bin_size = (length > 1 ? length : 1) / bins;
  int low = within(first + __builtin_floorf(bin * bin_size), size),
      count = within(first + __builtin_ceilf((bin + 1) * bin_size), size) - low;
  ROLLED for (int i = 0; i < count; i++) shares[i] = (Share){1, 1, 1};
  return (Bin){low, count, count, count > 0};
}

// The standard's tests take the largest of the weighted pixels, and not of the samples that they
// add up to.
OUTLINE void raise_to_pixel(float *to, const float *pixel, float least, float most, int count) {
  EACH_VECTOR {
    Floats x = load(pixel + i);
    store_first(to + i, maximum(load(to + i), maximum(x * least, x * most)), count - i);
  }
}

typedef struct {
  const RoiAlign *command;
  const float *image, **pixels;
  float *weights;
} Region;

OUTLINE void pool_bin(float *to, const Region *region, Bin rows, const Share *down, Bin columns,
                      const Share *across) {
  const RoiAlign *command = region->command;
  const float **pixels = region->pixels;
  float *weights = region->weights,
        share = 1 / (rows.samples * columns.samples > 1 ? rows.samples * columns.samples : 1);
  ptrdiff_t stride = command->input_stride, channels = command->channels;
  bool is_max = command->is_max;
  fill_floats(to, splat(is_max && rows.is_inside && columns.is_inside ? -INF : 0.0f), channels);
  // The sum so far is the first pixel of each blend.
  int count = 1;
  pixels[0] = to, weights[0] = 1;
  for (int y = 0; y < rows.count; y++) {
    if (is_max ? down[y].most < 0 : down[y].sum == 0) continue;
    if (count + columns.count > command->width + 1)
      blend_pixels(to, pixels, weights, count, channels), count = 1;
    const float *pixel =
        region->image + ((ptrdiff_t)(rows.first + y) * command->width + columns.first) * stride;
    for (int x = 0; x < columns.count; x++, pixel += stride) {
      pixels[count] = pixel, weights[count] = down[y].sum * across[x].sum * share;
      if (!is_max) count += across[x].sum != 0;
      else if (across[x].most >= 0)
        raise_to_pixel(to, pixel, down[y].least * across[x].least, down[y].most * across[x].most,
                       channels);
    }
  }
  if (!is_max) blend_pixels(to, pixels, weights, count, channels);
}

// A tile is `span` columns of bins of a region. Scratch: those bins, a pointer and a weight for
// each column of the image and one more, shares for its rows, and for its columns once for each
// bin.
void roi_align_kernel(const RoiAlign *command, int tile, const Context *context) {
  int spans = divide_up(command->output_width, command->span), index = tile / spans,
      first = tile % spans * command->span;
  int count = smaller(command->span, command->output_width - first), height = command->height,
      width = command->width;
  int64_t image = ((const int64_t *)resolve(context, command->batch_indices))[index];
  if (image < 0 || image >= command->images) return report_fault(context, FAULT_BATCH_INDEX, image);
  float corners[4];
  for (int i = 0; i < 4; i++) {
    corners[i] =
        ((const float *)resolve(context, command->regions))[4 * index + i] * command->scale;
    if (!(__builtin_fabsf(corners[i]) <= 0x1p31f))
      return report_fault(context, FAULT_FAR_CORNERS, corners[i]);
  }
  Bin *columns = context->scratch;
  const float **pixels = (const float **)(columns + count),
              *input = resolve(context, command->input);
  Region region = {command, input + image * height * width * command->input_stride, pixels,
                   (float *)(pixels + width + 1)};
  Share *down = (Share *)(region.weights + width + 1), *across = down + height;
  __typeof__(weigh_pixels) *weigh = command->takes_whole_pixels ? weigh_pixels : weigh_samples;
  for (int x = 0; x < count; x++)
    columns[x] = weigh(across + x * width, command, corners[0], corners[2], first + x,
                       command->output_width, width);
  for (int y = 0; y < command->output_height; y++) {
    Bin rows = weigh(down, command, corners[1], corners[3], y, command->output_height, height);
    ptrdiff_t pixel =
        ((ptrdiff_t)index * command->output_height + y) * command->output_width + first;
    float *to = (float *)resolve(context, command->output) + pixel * command->channels;
    for (int x = 0; x < count; x++)
      pool_bin(to + x * command->channels, &region, rows, down, columns[x], across + x * width);
  }
}
