// Linear attention, a token at a time. The columns of a head's state do not depend on one another,
// so a tile is some of them, and those stay in the nearest cache for all its tokens.
#include "maths.h"
#include "nest.h"

enum {
  READ_OUT,
  STATE,
  LINEAR_QUERIES,
  LINEAR_KEYS,
  LINEAR_VALUES,
  DECAYS,
  RATES,
  LINEAR_OPERANDS
};

#define STATE_STRIDE (STATE_VECTORS * LANES)

// Multiplies each row of the state by its factor, if there are any, and sums the rows by `weights`.
OUTLINE void read_state(Floats *result, float *state, const float *weights, const float *factors,
                        int factor_stride, int rows) {
  Floats sums[STATE_VECTORS] = {0};
  ROLLED for (int k = 0; k < rows; k++, state += STATE_STRIDE) {
    Floats weight = load_splat(weights + k);
    if (factors) {
      Floats factor = load_splat(factors + k * factor_stride);
      UNROLLED for (int v = 0; v < STATE_VECTORS; v++)
          store(state + v * LANES, load(state + v * LANES) * factor);
    }
    UNROLLED for (int v = 0; v < STATE_VECTORS; v++) sums[v] =
        mul_add(load(state + v * LANES), weight, sums[v]);
  }
  UNROLLED for (int v = 0; v < STATE_VECTORS; v++) result[v] = sums[v];
}

OUTLINE void write_state(float *state, const float *key, const Floats *given, int rows) {
  Floats value[STATE_VECTORS];
  UNROLLED for (int v = 0; v < STATE_VECTORS; v++) value[v] = given[v];
  ROLLED for (int k = 0; k < rows; k++, state += STATE_STRIDE) {
    Floats weight = load_splat(key + k);
    UNROLLED for (int v = 0; v < STATE_VECTORS; v++)
        store(state + v * LANES, mul_add(weight, value[v], load(state + v * LANES)));
  }
}

// Scratch: the tile's columns of the state, and then the factors of a token's decay.
void linear_attention_kernel(const LinearAttention *command, int tile, const Context *context) {
  int rows = command->rows, chunks = divide_up(command->columns, STATE_STRIDE),
      column = tile % chunks * STATE_STRIDE;
  int columns = smaller(STATE_STRIDE, command->columns - column);
  Cursor head = cursor_at(&command->nest, LINEAR_OPERANDS, tile / chunks, 1);
  float *operands[LINEAR_OPERANDS];
  for (int k = 0; k < LINEAR_OPERANDS; k++)
    operands[k] = run_start(&head, context, k, sizeof(float));
  float *state = context->scratch, *factors = state + rows * STATE_STRIDE,
        *stored = operands[STATE] + column;
  if (columns < STATE_STRIDE) fill_floats(state, splat(0.0f), rows * STATE_STRIDE);
  for (int k = 0; k < rows; k++)
    copy_floats(state + k * STATE_STRIDE, stored + (ptrdiff_t)k * command->columns, columns);

  for (int token = 0; token < command->tokens; token++) {
    const float *key = operands[LINEAR_KEYS], *decay = operands[DECAYS], *rate = operands[RATES];
    Floats value[STATE_VECTORS] = {0}, held[STATE_VECTORS];
    copy_floats((float *)value, operands[LINEAR_VALUES] + column, columns);
    ROLLED for (int k = 0; decay && k < command->decays; k += LANES)
        store(factors + k, exponential(load(decay + k)));
    if (decay || rate)
      read_state(held, state, key, decay ? factors : NULL, command->decays > 1, rows);
    for (int v = 0; rate && v < STATE_VECTORS; v++) value[v] = (value[v] - held[v]) * *rate;
    write_state(state, key, value, rows);
    for (int reader = 0; reader < command->readers; reader++) {
      read_state(held, state, operands[LINEAR_QUERIES] + reader * rows, NULL, 0, rows);
      UNROLLED for (int v = 0; v < STATE_VECTORS; v++) held[v] *= command->scale;
      copy_floats(operands[READ_OUT] + reader * command->columns + column, (const float *)held,
                  columns);
    }
    for (int k = 0; k < LINEAR_OPERANDS; k++) {
      if (operands[k]) operands[k] += command->token_strides[k];
    }
  }
  for (int k = 0; k < rows; k++)
    copy_floats(stored + (ptrdiff_t)k * command->columns, state + k * STATE_STRIDE, columns);
}
