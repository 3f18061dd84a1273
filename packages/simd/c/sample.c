// Reads an image between its pixels. It finds the taps of a vector of points at a time.
#include "maths.h"
#include "pixels.h"

#define MOST_TAPS 4
#define MOST_CORNERS (MOST_TAPS * MOST_TAPS * MOST_TAPS)
// It keeps infinities from becoming NaN, and is far outside any image.
#define FARTHEST 0x1p40f

// For each point, where it reads, or -1 for a zero, and with what weight.
typedef struct {
  Ints place;
  Floats weight;
} Tap;

INLINE Floats cubic_weight(Floats distance) {
  const float slope = -0.75f;
  Floats near = ((slope + 2) * distance - (slope + 3)) * distance * distance + 1.0f;
  return choose(distance <= 1.0f, near,
                slope * (distance - 1.0f) * (distance - 2.0f) * (distance - 2.0f));
}

// The mirrors stand at the centres of the outer pixels, or else at their edges, which repeats those
// pixels.
OUTLINE int reflected(int64_t position, int size, bool aligns_corners) {
  int repeated = !aligns_corners;
  int64_t period = larger(2 * (size - 1 + repeated), 1), phase = position % period;
  if (phase < 0) phase += period;
  return phase < size ? phase : period - repeated - phase;
}

INLINE void find_taps(Tap *taps, const Sample *command, Floats given, int size) {
  Floats pixels = command->aligns_corners ? (given + 1.0f) * 0.5f * (float)(size - 1)
                                          : ((given + 1.0f) * (float)size - 1.0f) * 0.5f;
  Floats coordinate =
      saturate(command->is_in_pixels ? given : pixels, splat(-FARTHEST), splat(FARTHEST));
  int width = command->width;
  Floats base = width == 1 ? round_to_even(coordinate) : round_down(coordinate);
  Ints whole = to_ints(clamp(base, splat(-0x1p30f), splat(0x1p30f))),
       is_nan = command->is_in_pixels ? given != given : pixels != pixels;
  ROLLED for (int tap = 0, shift = -((width - 1) / 2); tap < width; tap++, shift++) {
    Ints place = whole + shift, is_beyond = place >= size, is_outside = (place < 0) | is_beyond;
    if (command->padding == PADDING_ZEROS) place |= is_outside;
    else if (command->padding == PADDING_BORDER)
      place = (place & ~is_outside) | (is_beyond & (size - 1));
    else if (any(is_outside)) {
      ROLLED for (int lane = 0; lane < LANES; lane++) {
        if (is_outside[lane])
          place[lane] = reflected((int64_t)base[lane] + shift, size, command->aligns_corners);
      }
    }
    Floats distance = absolute(coordinate - base - (float)shift);
    taps[tap] = (Tap){place | is_nan, width == 1   ? splat(1.0f)
                                      : width == 2 ? 1.0f - distance
                                                   : cubic_weight(distance)};
  }
}

// Crosses the taps of all axes, and returns how many corners that makes. Their places count
// elements.
OUTLINE int find_corners(Tap *corners, const Sample *command, const float *points, int count) {
  int rank = command->rank, found = 1;
  corners[0] = (Tap){{0}, splat(1.0f)};
  for (int axis = 0, stride = command->input_strides[1]; axis < rank;
       stride *= command->sizes[axis++], found *= command->width) {
    Floats given = {0};
    UNROLLED for (int lane = 0; lane < LANES; lane++) given[lane] =
        points[smaller(lane, count - 1) * rank + axis];
    Tap taps[MOST_TAPS];
    find_taps(taps, command, given, command->sizes[axis]);
    ROLLED for (int tap = command->width - 1; tap >= 0; tap--) {
      Ints offset = taps[tap].place * stride;
      ROLLED for (int i = 0; i < found; i++) {
        Ints is_zero = (corners[i].place | taps[tap].place) >> 31;
        corners[tap * found + i] =
            (Tap){(corners[i].place + offset) | is_zero, corners[i].weight * taps[tap].weight};
      }
    }
  }
  return found;
}

// With a plane for each channel, the vectors run along the points.
OUTLINE void sample_planes(float *to, const float *image, const Tap *corners, int found, int count,
                           const Sample *command) {
  for (int channel = 0; channel < command->channels;
       channel++, image += command->input_strides[2], to += command->output_strides[2]) {
    Floats sum = splat(0.0f);
    ROLLED for (const Tap *corner = corners; corner < corners + found; corner++) {
      Floats values = {0};
      UNROLLED for (int lane = 0; lane < LANES; lane++) values[lane] =
          image[((const int32_t *)&corner->place)[lane]];
      sum = mul_add((Floats)((Ints)values & (corner->place >= 0)), corner->weight, sum);
    }
    store_first(to, sum, count);
  }
}

OUTLINE void sample_pixels(float *to, const float *image, const Tap *corners, int found, int count,
                           const Sample *command) {
  for (int lane = 0; lane < count; lane++, to += command->output_strides[1]) {
    const float *pixels[MOST_CORNERS];
    float weights[MOST_CORNERS];
    int real = 0;
    ROLLED for (int i = 0; i < found; i++) {
      int32_t place = ((const int32_t *)&corners[i].place)[lane];
      pixels[real] = image + place, weights[real] = ((const float *)&corners[i].weight)[lane];
      real += place >= 0;
    }
    blend_pixels(to, pixels, weights, real, command->channels);
  }
}

// A tile is some points.
void sample_kernel(const Sample *command, int tile, const Context *context) {
  int index = tile * command->span,
      end = tile_end(index, command->span, command->images * command->count);
  ptrdiff_t image = index / command->count, point = index % command->count;
  for (int count; index < end; index += count, point += count) {
    if (point == command->count) image++, point = 0;
    count = smaller(LANES, smaller(end - index, command->count - point));
    Tap corners[MOST_CORNERS];
    int found = find_corners(
        corners, command,
        (const float *)resolve(context, command->points) + (ptrdiff_t)index * command->rank, count);
    const float *from =
        (const float *)resolve(context, command->input) + image * command->input_strides[0];
    float *to = (float *)resolve(context, command->output) + image * command->output_strides[0] +
                point * command->output_strides[1];
    (command->is_planar ? sample_planes : sample_pixels)(to, from, corners, found, count, command);
  }
}
