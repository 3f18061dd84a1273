// Convolutions in which each channel has a filter of its own. The weights are packed as a
// `[taps, channels]` matrix.
#include "chain.h"
#include "maths.h"
#include "multiply.h"
#include "window.h"

#define WIDEST_SLIDE 5

// Up to DEPTHWISE_SPAN neighbouring outputs. Each of `rows` rows of taps has a list of the input
// pixels that it covers.
typedef struct {
  const float *const *pixels;
  const float *weights, *bias;
  float *output;
  // The shift is how far the inputs lie beyond the listed pixels.
  ptrdiff_t output_stride, shift;
  int rows, channels, count;
  float low, high;
} Span;

INLINE int pixels_in_row(int taps, int stride) { return (DEPTHWISE_SPAN - 1) * stride + taps; }

// Loads each input of a row once, for all the outputs that it adds to.
INLINE void slide(const Span *span, const int taps, const int stride) {
  const int pixel_count = pixels_in_row(taps, stride);
  ROLLED for (int channel = 0; channel < span->channels; channel += LANES) {
    Floats sums[DEPTHWISE_SPAN], bias = span->bias ? load(span->bias + channel) : splat(0.0f);
    UNROLLED for (int i = 0; i < DEPTHWISE_SPAN; i++) sums[i] = bias;
    const float *weights =
        span->weights + (ptrdiff_t)(channel & -PANEL) * span->rows * taps + (channel & (PANEL - 1));
    const float *const *pixels = span->pixels, *const *end = pixels + span->rows * pixel_count;
    ptrdiff_t place = span->shift + channel;
    ROLLED for (; pixels != end; pixels += pixel_count, weights += taps * PANEL) {
      Floats filter[WIDEST_SLIDE];
      UNROLLED for (int tap = 0; tap < taps; tap++) filter[tap] = load(weights + tap * PANEL);
      UNROLLED for (int x = 0; x < pixel_count; x++) {
        Floats value = load(pixels[x] + place);
        UNROLLED for (int i = 0; i < DEPTHWISE_SPAN; i++) {
          int tap = x - i * stride;
          if (tap >= 0 && tap < taps) sums[i] = mul_add(value, filter[tap], sums[i]);
        }
      }
    }
    Floats low = load_splat(&span->low), high = load_splat(&span->high);
    float *output = span->output + channel;
    ptrdiff_t output_stride = span->output_stride;
    int count = span->count, remaining = span->channels - channel;
    if (count == DEPTHWISE_SPAN && remaining >= LANES) {
      UNROLLED for (int i = 0; i < DEPTHWISE_SPAN; i++)
          store(output + i * output_stride, clamp(sums[i], low, high));
      continue;
    }
    UNROLLED for (int i = 0; i < DEPTHWISE_SPAN; i++) {
      if (i < count) store_first(output + i * output_stride, clamp(sums[i], low, high), remaining);
    }
  }
}

OUTLINE void slide_3_by_1(const Span *span) { slide(span, 3, 1); }
OUTLINE void slide_3_by_2(const Span *span) { slide(span, 3, 2); }
OUTLINE void slide_5_by_1(const Span *span) { slide(span, 5, 1); }
OUTLINE void slide_5_by_2(const Span *span) { slide(span, 5, 2); }
// For any other window, each tap is a row of its own.
OUTLINE void slide_single_taps(const Span *span) { slide(span, 1, 1); }

INLINE const float **list_pixels(const Window *window, const float *line, const float *zeros, int x,
                                 int step, int count, const float **to) {
  ROLLED for (int i = 0; i < count; i++, x += step) {
    *to++ =
        line && is_inside(&window->axes[2], x) ? line + (ptrdiff_t)x * window->input_stride : zeros;
  }
  return to;
}

// A tile is some output lines. Scratch: a pixel of zeros, the lines of a window, and the pixel
// lists of a span.
void depthwise_kernel(const Depthwise *command, int tile, const Context *context) {
  const Window *window = &command->window;
  const Axis *across = &window->axes[2];
  int taps = across->kernel, stride = across->stride, line_count = lines_of(window);
  bool slides = across->dilation == 1 && stride <= 2 && (taps == 3 || taps == 5);
  void (*run)(const Span *) = slide_single_taps;
  if (slides && taps == 3) run = stride == 1 ? slide_3_by_1 : slide_3_by_2;
  if (slides && taps == 5) run = stride == 1 ? slide_5_by_1 : slide_5_by_2;

  float *zeros = context->scratch, *output = resolve(context, command->output);
  const float **lines = (const float **)(zeros + whole_vectors(window->channels)),
              **pixels = lines + line_count;
  fill_floats(zeros, splat(0.0f), whole_vectors(window->channels));
  Span span = {
      .pixels = pixels,
      .weights = resolve(context, command->weights),
      .bias = resolve(context, command->bias),
      .output_stride = command->output_stride,
      .rows = slides ? line_count : line_count * taps,
      .channels = window->channels,
      .low = command->epilogue.low,
      .high = command->epilogue.high,
  };

  int first = tile * command->span;
  for (int line = first; line < tile_end(first, command->span, command->lines); line++) {
    list_lines(window, resolve(context, command->input), pixel_at(window, line * across->output),
               lines);
    bool has_all_lines = true, was_within = false;
    ROLLED for (int i = 0; i < line_count; i++) has_all_lines &= lines[i] != NULL;
    for (int x = 0; x < across->output; x += DEPTHWISE_SPAN) {
      // Away from the padding, one list serves each span after it.
      bool is_within = has_all_lines && tap_position(across, x, 0) >= 0 &&
                       tap_position(across, x + DEPTHWISE_SPAN - 1, taps - 1) < across->input;
      bool keeps_list = is_within && was_within;
      span.shift =
          keeps_list ? span.shift + (ptrdiff_t)DEPTHWISE_SPAN * stride * window->input_stride : 0;
      was_within = is_within;
      const float **next = pixels;
      for (int i = 0; !keeps_list && i < line_count; i++) {
        for (int tap = 0; tap < (slides ? 1 : taps); tap++) {
          int count = slides ? pixels_in_row(taps, stride) : DEPTHWISE_SPAN;
          next = list_pixels(window, lines[i], zeros, tap_position(across, x, tap),
                             slides ? 1 : stride, count, next);
        }
      }
      span.count = smaller(DEPTHWISE_SPAN, across->output - x);
      span.output = output + ((ptrdiff_t)line * across->output + x) * span.output_stride;
      run(&span);
      run_chain(&command->epilogue.chain, span.output, span.count, span.channels,
                span.output_stride);
    }
  }
}
