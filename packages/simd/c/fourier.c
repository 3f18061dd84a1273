// The discrete Fourier transform of any length, by Stockham's method, in double precision. Each
// lane has a line of its own.
#include "nest.h"

#define FOURIER_LINES (LANES / 2)

typedef double Doubles __attribute__((vector_size(LANES * 4)));

typedef struct {
  Doubles real, imaginary;
} Complex;

INLINE Complex complex_sum(Complex a, Complex b) {
  return (Complex){a.real + b.real, a.imaginary + b.imaginary};
}
INLINE Complex complex_difference(Complex a, Complex b) {
  return (Complex){a.real - b.real, a.imaginary - b.imaginary};
}

// A root is its real and its imaginary part.
INLINE Complex turned(Complex x, const double *root) {
  return (Complex){x.real * root[0] - x.imaginary * root[1],
                   x.real * root[1] + x.imaginary * root[0]};
}

// Splits each of `count` transforms, which are interleaved, into `radix` of a part's length.
OUTLINE void fourier_pass(Complex *to, const Complex *from, const double *roots, int radix,
                          int part, int count) {
  ptrdiff_t gap = (ptrdiff_t)part * count;
  for (int p = 0; p < part; p++, from += count, to += radix * count) {
    const double *root = roots + 2 * p * count;
    if (radix == 2) {
      ROLLED for (int q = 0; q < count; q++) {
        to[q] = complex_sum(from[q], from[q + gap]);
        to[q + count] = turned(complex_difference(from[q], from[q + gap]), root);
      }
      continue;
    }
    for (int k = 0; k < radix; k++) {
      ROLLED for (int q = 0; q < count; q++) {
        Complex sum = from[q];
        ROLLED for (int j = 1, turn = k; j < radix; j++, turn += turn + k < radix ? k : k - radix) {
          sum = complex_sum(sum, turned(from[q + j * gap], roots + 2 * turn * gap));
        }
        to[q + k * count] = turned(sum, roots + 2 * p * k * count);
      }
    }
  }
}

// Returns the one of the two buffers that has the result.
INLINE Complex *fourier_transform(Complex *signal, Complex *spare, const double *roots,
                                  int length) {
  for (int rest = length, radix = 2; rest > 1;) {
    while (rest % radix) radix = radix * radix > rest ? rest : radix + 1;
    fourier_pass(spare, signal, roots, radix, rest / radix, length / rest);
    Complex *result = spare;
    spare = signal, signal = result, rest /= radix;
  }
  return signal;
}

// The inverse is the forward transform with the two parts exchanged, before and after.
INLINE void read_line(Complex *signal, int lane, const float *from, const float *window,
                      const Fourier *command) {
  int length = command->length, is_inverse = command->is_inverse;
  ROLLED for (int i = 0; i < length; i++) {
    // A real result comes from half a spectrum, whose other half is its mirror image.
    bool is_mirrored = !command->has_complex_output && i > length - i;
    int index = is_mirrored ? length - i : i;
    double weight = window ? window[i] : 1, real = 0, imaginary = 0;
    if (index < command->given) {
      const float *element = from + (ptrdiff_t)index * command->input_stride;
      real = weight * element[0];
      if (command->has_complex_input) imaginary = (is_mirrored ? -weight : weight) * element[1];
    }
    ((double *)&signal[i].real)[lane] = is_inverse ? imaginary : real;
    ((double *)&signal[i].imaginary)[lane] = is_inverse ? real : imaginary;
  }
}

INLINE void write_line(float *to, const Complex *result, int lane, const Fourier *command) {
  double factor = command->is_inverse ? 1.0 / command->length : 1;
  ROLLED for (int i = 0; i < command->wanted; i++, to += command->output_stride) {
    double real = ((const double *)&result[i].real)[lane],
           imaginary = ((const double *)&result[i].imaginary)[lane];
    to[0] = factor * (command->is_inverse ? imaginary : real);
    if (command->has_complex_output) to[1] = factor * (command->is_inverse ? real : imaginary);
  }
}

// A tile is some lines. Scratch: two signals.
void fourier_kernel(const Fourier *command, int tile, const Context *context) {
  Complex *signal = context->scratch;
  Cursor cursor = cursor_for_tile(&command->nest, 2, tile, command->span);
  while (cursor.remaining > 0) {
    float *outputs[FOURIER_LINES];
    int lines = 0;
    if (cursor.remaining < FOURIER_LINES)
      fill_floats((float *)signal, splat(0.0f), command->length * 2 * LANES);
    for (; lines < FOURIER_LINES && next_run(&cursor, 1); lines++) {
      outputs[lines] = run_start(&cursor, context, 0, sizeof(float));
      read_line(signal, lines, run_start(&cursor, context, 1, sizeof(float)),
                resolve(context, command->window), command);
    }
    const Complex *result = fourier_transform(signal, signal + command->length,
                                              resolve(context, command->roots), command->length);
    for (int lane = 0; lane < lines; lane++) write_line(outputs[lane], result, lane, command);
  }
}
