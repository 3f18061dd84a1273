// The steps of an RNN, a GRU or an LSTM. The inputs' part of each gate is computed before, for all
// steps at once.
#include "chain.h"
#include "dynamic_quantise.h"
#include "maths.h"
#include "multiply.h"

#define GRU_GATES 3
#define LSTM_GATES 4

// One sequence at one step. Gate `g` is at `gates + g * gate_stride`, and its inputs' part at
// `inputs + g * size`.
typedef struct {
  float *hidden, *cell;
  float *gates;
  const float *inputs;
  ptrdiff_t gate_stride;
  int size;
  // Null with the default activations, and without clip, peepholes or input_forget.
  const Recurrent *unusual;
  const Step *activations;
  const float *peepholes;
} Cell;

INLINE Floats gate_of(const Cell *cell, int gate, int i) {
  return load(cell->gates + gate * cell->gate_stride + i) +
         load(cell->inputs + gate * cell->size + i);
}

OUTLINE void update_rnn(const Cell *cell) {
  ROLLED for (int i = 0; i < cell->size; i += LANES) {
    store_first(cell->hidden + i, hyperbolic_tangent(gate_of(cell, 0, i)), cell->size - i);
  }
}

// Turns a gate's recurrent part into its value, by the n-th activation.
OUTLINE float *activate_gate(const Cell *cell, int gate, int activation) {
  float *values = cell->gates + gate * cell->gate_stride;
  const float *peepholes =
      cell->peepholes && activation == 0 ? cell->peepholes + gate * cell->size : NULL;
  Floats clip = load_splat(&cell->unusual->clip);
  ROLLED for (int i = 0; i < cell->size; i += LANES) {
    Floats sum = gate_of(cell, gate, i);
    store(values + i,
          clamp(peepholes ? mul_add(load(peepholes + i), load(cell->cell + i), sum) : sum, -clip,
                clip));
  }
  run_step(&cell->activations[activation], &(Rows){values, values, cell->size, 1, 0}, NULL, false);
  return values;
}

OUTLINE void reset_hidden(const Cell *cell, float *to) {
  const float *reset = cell->unusual ? activate_gate(cell, 1, 0) : NULL;
  ROLLED for (int i = 0; i < cell->size; i += LANES) store(
      to + i, (reset ? load(reset + i) : sigmoid(gate_of(cell, 1, i))) * load(cell->hidden + i));
}

OUTLINE void update_unusual_gru(const Cell *cell) {
  float *candidate = cell->gates + 2 * cell->gate_stride;
  const float *update = activate_gate(cell, 0, 0),
              *reset = cell->unusual->resets_after ? activate_gate(cell, 1, 0) : NULL;
  ROLLED for (int i = 0; reset && i < cell->size; i += LANES)
      store(candidate + i, load(candidate + i) * load(reset + i));
  activate_gate(cell, 2, 1);
  ROLLED for (int i = 0; i < cell->size; i += LANES) {
    store_first(cell->hidden + i,
                mul_add(load(update + i), load(cell->hidden + i),
                        (1.0f - load(update + i)) * load(candidate + i)),
                cell->size - i);
  }
}

OUTLINE void update_unusual_lstm(const Cell *cell) {
  const float *admitted = activate_gate(cell, 0, 0),
              *kept = cell->unusual->couples_gates ? NULL : activate_gate(cell, 2, 0);
  float *candidate = activate_gate(cell, 3, 1);
  ROLLED for (int i = 0; i < cell->size; i += LANES) {
    Floats share = kept ? load(kept + i) : 1.0f - load(admitted + i);
    store_first(cell->cell + i,
                mul_add(share, load(cell->cell + i), load(admitted + i) * load(candidate + i)),
                cell->size - i);
  }
  // The output gate peeps at the new cell state.
  const float *shown = activate_gate(cell, 1, 0);
  run_step(&cell->activations[2], &(Rows){candidate, cell->cell, cell->size, 1, 0}, NULL, false);
  ROLLED for (int i = 0; i < cell->size; i += LANES)
      store_first(cell->hidden + i, load(shown + i) * load(candidate + i), cell->size - i);
}

INLINE void update_unusual(const Cell *cell, int gates) {
  if (gates == LSTM_GATES) update_unusual_lstm(cell);
  else if (gates == GRU_GATES) update_unusual_gru(cell);
  else copy_floats(cell->hidden, activate_gate(cell, 0, 0), cell->size);
}

// What is left of a state after DynamicQuantizeLinear and DequantizeLinear.
OUTLINE void round_to_levels(float *to, const float *state, int size) {
  Levels levels = levels_of(state, size);
  ROLLED for (int i = 0; i < size; i += LANES) {
    Floats level =
        unrounded_level(load(state + i), splat(levels.scale), levels.zero) + constant(ROUNDER);
    store(to + i, (level - constant(ROUNDER)) * levels.scale);
  }
}

// The gates are update, reset and candidate.
OUTLINE void update_gru(const Cell *cell, bool resets_after) {
  ROLLED for (int i = 0; i < cell->size; i += LANES) {
    Floats recurrent = load(cell->gates + 2 * cell->gate_stride + i),
           update = sigmoid(gate_of(cell, 0, i));
    if (resets_after) recurrent *= sigmoid(gate_of(cell, 1, i));
    Floats candidate = hyperbolic_tangent(recurrent + load(cell->inputs + 2 * cell->size + i));
    store_first(cell->hidden + i,
                mul_add(update, load(cell->hidden + i), (1.0f - update) * candidate),
                cell->size - i);
  }
}

// The gates are input, output, forget and candidate.
OUTLINE void update_lstm(const Cell *cell) {
  ROLLED for (int i = 0; i < cell->size; i += LANES) {
    Floats added = sigmoid(gate_of(cell, 0, i)) * hyperbolic_tangent(gate_of(cell, 3, i));
    Floats state = mul_add(sigmoid(gate_of(cell, 2, i)), load(cell->cell + i), added);
    store_first(cell->cell + i, state, cell->size - i);
    store_first(cell->hidden + i, sigmoid(gate_of(cell, 1, i)) * hyperbolic_tangent(state),
                cell->size - i);
  }
}

// Some sequences in one direction. The pointers are to the first of them.
typedef struct {
  const Recurrent *command;
  const Context *context;
  int direction, first, rows;
  float *hidden, *cell, *gates;
  ptrdiff_t row_stride, gate_stride;
} Batch;

INLINE Cell cell_at(const Batch *batch, int step, int row) {
  const Recurrent *command = batch->command;
  int size = command->hidden_size;
  const float *inputs = resolve(batch->context, command->inputs);
  const float *peepholes = resolve(batch->context, command->peepholes);
  inputs += (ptrdiff_t)step * command->input_strides[0] +
            (ptrdiff_t)(batch->first + row) * command->input_strides[1];
  return (Cell){batch->hidden + row * size,
                batch->cell + row * size,
                batch->gates + row * batch->row_stride,
                inputs + batch->direction * command->gates * size,
                batch->gate_stride,
                size,
                command->is_unusual ? command : NULL,
                command->activations[batch->direction],
                peepholes ? peepholes + batch->direction * 3 * size : NULL};
}

INLINE void multiply_gate(const Batch *batch, int gate, const float *a, ptrdiff_t a_stride) {
  const Recurrent *command = batch->command;
  int size = command->hidden_size, matrix = batch->direction * command->gates + gate;
  const float *weights = resolve(batch->context, command->weights),
              *bias = resolve(batch->context, command->bias);
  Product product = {.a = a,
                     .a_stride = a_stride,
                     .c_stride = batch->row_stride,
                     .rows = batch->rows,
                     .depth = size,
                     .columns = size};
  product.b = weights + (ptrdiff_t)matrix * divide_up(size, PANEL) * PANEL * size;
  product.c = batch->gates + gate * batch->gate_stride;
  product.bias = bias ? bias + matrix * size : NULL;
  multiply(&product, batch->context->frame->tile);
}

OUTLINE void run_step_of(const Batch *batch, int step) {
  const Recurrent *command = batch->command;
  int size = command->hidden_size, gates = command->gates;
  bool resets_first = gates == GRU_GATES && !command->resets_after;
  float *recalled = batch->hidden;
  ptrdiff_t stride = size;
  if (command->rounds_state) {
    recalled = batch->gates + LSTM_GATES * batch->gate_stride, stride = batch->row_stride;
    for (int row = 0; row < batch->rows; row++)
      round_to_levels(recalled + row * stride, batch->hidden + row * size, size);
  }
  for (int gate = 0; gate < gates - resets_first; gate++)
    multiply_gate(batch, gate, recalled, stride);
  if (resets_first) {
    float *reset = batch->gates + GRU_GATES * batch->gate_stride;
    for (int row = 0; row < batch->rows; row++) {
      Cell cell = cell_at(batch, step, row);
      reset_hidden(&cell, reset + row * batch->row_stride);
    }
    multiply_gate(batch, 2, reset, batch->row_stride);
  }

  const int32_t *strides = command->output_strides,
                *lengths = resolve(batch->context, command->lengths);
  float *output = (float *)resolve(batch->context, command->output) + (ptrdiff_t)step * strides[0];
  output += (ptrdiff_t)batch->direction * strides[1] + (ptrdiff_t)batch->first * strides[2];
  for (int row = 0; row < batch->rows; row++, output += strides[2]) {
    Cell cell = cell_at(batch, step, row);
    int length = lengths ? lengths[batch->first + row] : command->steps;
    if (length < 0 || length > command->steps)
      return report_bad_index(batch->context, length, length < 0 ? 0 : command->steps);
    if (step >= length) {
      fill_floats(output, splat(0.0f), size);
      // The final states of an empty sequence are zeros, and not the initial ones.
      if (length == 0) copy_floats(cell.hidden, output, size), copy_floats(cell.cell, output, size);
      continue;
    }
    if (cell.unusual) update_unusual(&cell, gates);
    else if (gates == LSTM_GATES) update_lstm(&cell);
    else if (gates == GRU_GATES) update_gru(&cell, command->resets_after);
    else update_rnn(&cell);
    copy_floats(output, cell.hidden, size);
  }
}

// A tile is some sequences in one direction. Scratch: four gates and a rounded state for each.
void recurrent_kernel(const Recurrent *command, int tile, const Context *context) {
  int blocks = divide_up(command->batch, command->span), size = command->hidden_size;
  Batch batch = {command, context, .direction = tile / blocks,
                 .first = tile % blocks * command->span};
  ptrdiff_t state = ((ptrdiff_t)batch.direction * command->batch + batch.first) * size;
  batch.rows = smaller(command->span, command->batch - batch.first);
  batch.hidden = (float *)resolve(context, command->hidden) + state;
  batch.cell = (float *)resolve(context, command->cell) + state;
  batch.gates = context->scratch;
  batch.row_stride = whole_vectors(size);
  batch.gate_stride = batch.rows * batch.row_stride;
  bool is_reversed = command->is_reversed || batch.direction == 1;
  for (int turn = command->first_turn; turn < command->end_turn; turn++) {
    run_step_of(&batch, is_reversed ? command->steps - 1 - turn : turn);
  }
}
