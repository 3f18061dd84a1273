// Kernels that read a channels-last image between its pixels.
#include "kernel.h"

#define MOST_TAPS 4
#define SAMPLED_VECTORS 4
// It keeps whole numbers apart, and infinities from becoming NaN. It is far outside any image.
#define FARTHEST 0x1p40

// The pixels that a point blends along one axis.
typedef struct {
  int count, indices[MOST_TAPS];
  float weights[MOST_TAPS];
} Taps;

INLINE float cubic_weight(float distance) {
  const float slope = -0.75f;
  if (distance <= 1) return ((slope + 2) * distance - (slope + 3)) * distance * distance + 1;
  return slope * (distance - 1) * (distance - 2) * (distance - 2);
}

// Where a position outside an axis reads it, or -1 for a zero.
OUTLINE int padded_index(const Sample *command, double position, int size) {
  if (command->padding == PADDING_ZEROS) return -1;
  if (command->padding == PADDING_BORDER) return position < 0 ? 0 : size - 1;
  // The mirrors stand at the centres of the outer pixels, or else at their edges, which repeats those pixels.
  int repeated = !command->aligns_corners;
  int64_t period = larger(2 * (size - 1 + repeated), 1), phase = ((int64_t)position % period + period) % period;
  return phase < size ? phase : period - repeated - phase;
}

INLINE void find_taps(Taps *taps, const Sample *command, float given, int size, const int width) {
  float pixels = command->aligns_corners ? (given + 1) / 2 * (size - 1) : ((given + 1) * size - 1) / 2;
  double coordinate = command->is_in_pixels ? given : pixels;
  taps->count = 0;
  if (!(__builtin_fabs(coordinate) <= FARTHEST)) {
    if (coordinate != coordinate) return;
    coordinate = coordinate < 0 ? -FARTHEST : FARTHEST;
  }
  double first = width == 1 ? __builtin_rint(coordinate) : __builtin_floor(coordinate) + 1 - width / 2;
  UNROLLED for (int tap = 0; tap < width; tap++) {
    double position = first + tap;
    int index = position >= 0 && position < size ? (int)position : padded_index(command, position, size);
    if (index < 0) continue;
    float distance = __builtin_fabs(position - coordinate);
    taps->indices[taps->count] = index;
    taps->weights[taps->count++] = width == 1 ? 1 : width == 2 ? 1 - distance : cubic_weight(distance);
  }
}

INLINE void blend_pixel_vectors(float *to, const float *const *pixels, const float *weights, int count, int channel, int remaining,
                                const int vectors) {
  Floats sums[SAMPLED_VECTORS] = {0};
  ROLLED for (int i = 0; i < count; i++) {
    Floats weight = load_splat(weights + i);
    UNROLLED for (int v = 0; v < vectors; v++) sums[v] = mul_add(load(pixels[i] + channel + v * LANES), weight, sums[v]);
  }
  UNROLLED for (int v = 0; v < vectors; v++) store_first(to + channel + v * LANES, sums[v], vectors > 1 ? LANES : remaining);
}

INLINE void blend_pixels(float *to, const float *const *pixels, const float *weights, int count, int channels) {
  int channel = 0;
  ROLLED for (; channel + SAMPLED_VECTORS * LANES <= channels; channel += SAMPLED_VECTORS * LANES) {
    blend_pixel_vectors(to, pixels, weights, count, channel, LANES, SAMPLED_VECTORS);
  }
  ROLLED for (; channel < channels; channel += LANES) blend_pixel_vectors(to, pixels, weights, count, channel, channels - channel, 1);
}

INLINE void sample_points(const Sample *command, const Context *context, int first, int end, const int width) {
  const float *input = resolve(context, command->input), *point = (const float *)resolve(context, command->points) + (ptrdiff_t)first * command->rank;
  float *to = (float *)resolve(context, command->output) + (ptrdiff_t)first * command->output_stride;
  const int32_t *sizes = command->sizes;
  int rank = command->rank, image = first / command->count, next_image = (image + 1) * command->count;
  // The axes are innermost first, as in a point.
  Taps taps[3] = {{1, {0}, {1}}, {1, {0}, {1}}, {1, {0}, {1}}};
  for (int index = first; index < end; index++, point += rank, to += command->output_stride) {
    if (index == next_image) image++, next_image += command->count;
    ROLLED for (int axis = 0; axis < rank; axis++) find_taps(&taps[axis], command, point[axis], sizes[axis], width);
    const float *pixels[MOST_TAPS * MOST_TAPS * MOST_TAPS];
    float weights[MOST_TAPS * MOST_TAPS * MOST_TAPS];
    int count = 0;
    ROLLED for (int z = 0; z < taps[2].count; z++) {
      ROLLED for (int y = 0; y < taps[1].count; y++) {
        ptrdiff_t line = (((ptrdiff_t)image * sizes[2] + taps[2].indices[z]) * sizes[1] + taps[1].indices[y]) * sizes[0];
        float weight = taps[2].weights[z] * taps[1].weights[y];
        ROLLED for (int x = 0; x < taps[0].count; x++, count++) {
          pixels[count] = input + (line + taps[0].indices[x]) * command->input_stride;
          weights[count] = weight * taps[0].weights[x];
        }
      }
    }
    blend_pixels(to, pixels, weights, count, command->channels);
  }
}

// A tile is some points.
void sample_kernel(const Sample *command, int tile, const Context *context) {
  int first = tile * command->span, end = tile_end(first, command->span, command->images * command->count);
  if (command->width == 1) sample_points(command, context, first, end, 1);
  else if (command->width == 2) sample_points(command, context, first, end, 2);
  else sample_points(command, context, first, end, MOST_TAPS);
}

// The pixels of one axis that a bin's samples blend, from `first` on, with the sum of each one's weights.
typedef struct {
  int first, count;
  double samples;
} Bin;

OUTLINE Bin weigh_bin(float *weights, const RoiAlign *command, float from, float to, int bin, int bins, int size) {
  float shift = command->is_half_pixel ? 0.5f : 0, start = from - shift, length = to - shift - start;
  double bin_size = (command->is_half_pixel || length > 1 ? length : 1) / bins;
  double samples = command->sampling_ratio ? command->sampling_ratio : bin_size > 0 ? __builtin_ceil(bin_size) : 0;
  double origin = start + bin * bin_size, step = bin_size / samples;
  // A region may be far larger than the image, and most of its samples need not be visited.
  double first = step > 0 ? __builtin_floor((-1 - origin) / step) - 1 : 0, end = step > 0 ? __builtin_ceil((size - origin) / step) + 1 : samples;
  int low = size, high = -1;
  for (int pass = 0; pass < 2; pass++) {
    for (double sample = first > 0 ? first : 0; sample < end && sample < samples; sample++) {
      double position = origin + (sample + 0.5) * step;
      if (position < -1 || position > size) continue;
      position = position < 0 ? 0 : position > size - 1 ? size - 1 : position;
      int below = position, above = smaller(below + 1, size - 1);
      if (pass == 0) low = smaller(low, below), high = larger(high, above);
      else weights[below - low] += 1 - (position - below), weights[above - low] += position - below;
    }
    if (pass == 0) fill_floats(weights, splat(0.0f), high + 1 - low);
  }
  return (Bin){low, larger(high + 1 - low, 0), samples};
}

// A tile is one row of bins of a region. Scratch: a pointer for each column and one more, and weights for the rows and twice for the columns.
void roi_align_kernel(const RoiAlign *command, int tile, const Context *context) {
  int region = tile / command->output_height, height = command->height, width = command->width;
  int64_t image = ((const int64_t *)resolve(context, command->batch_indices))[region];
  if (image < 0 || image >= command->images) return report_fault(context, FAULT_BATCH_INDEX, image);
  float corners[4];
  for (int i = 0; i < 4; i++) {
    corners[i] = ((const float *)resolve(context, command->regions))[4 * region + i] * command->scale;
    if (!(__builtin_fabsf(corners[i]) <= 0x1p31f)) return report_fault(context, FAULT_FAR_CORNERS, corners[i]);
  }
  const float **pixels = context->scratch, *input = resolve(context, command->input);
  float *down = (float *)(pixels + width + 1), *across = down + height, *weights = across + width;
  float *to = (float *)resolve(context, command->output) + (ptrdiff_t)tile * command->output_width * command->channels;
  Bin rows = weigh_bin(down, command, corners[1], corners[3], tile % command->output_height, command->output_height, height);
  for (int bin = 0; bin < command->output_width; bin++, to += command->channels) {
    Bin columns = weigh_bin(across, command, corners[0], corners[2], bin, command->output_width, width);
    float share = 1 / (rows.samples * columns.samples > 1 ? rows.samples * columns.samples : 1);
    fill_floats(to, splat(0.0f), command->channels);
    for (int y = 0; y < rows.count; y++) {
      if (down[y] == 0) continue;
      // The sum so far is the first pixel of each blend.
      int count = 1;
      pixels[0] = to, weights[0] = 1;
      for (int x = 0; x < columns.count; x++) {
        pixels[count] = input + ((image * height + rows.first + y) * width + columns.first + x) * command->input_stride;
        weights[count] = down[y] * across[x] * share;
        count += across[x] != 0;
      }
      blend_pixels(to, pixels, weights, count, command->channels);
    }
  }
}
