// What the two attention kernels share. Both read keys and values where they lie, and only those
// that a query can see.
#pragma once
#include "convert.h"
#include "nest.h"
#include "rows.h"

enum { ATTENDED, QUERIES, KEYS, VALUES, VISIBLE, BIASES, LASTS, SINKS, ATTENTION_OPERANDS };

#define LOWEST -0x1.fffffep127f

// One query head's operands.
typedef struct {
  float *output;
  const float *queries, *visible, *bias;
  const uint8_t *keys, *values;
  // It is -infinity if there is none.
  float sink;
  // How many keys there are, and the position of the first query.
  int count, start;
  bool has_count;
} Head;

INLINE int width_of_floats(int type) { return type == TYPE_FLOAT16 ? 2 : 4; }

INLINE Head head_at(const Attention *command, const Context *context, int index) {
  Cursor cursor = cursor_at(&command->nest, ATTENTION_OPERANDS, index, 1);
  const int32_t *last = run_start(&cursor, context, LASTS, sizeof(int32_t));
  const float *sink = run_start(&cursor, context, SINKS, sizeof(float));
  int count = last && *last < command->keys ? larger(*last + 1, 0) : command->keys;
  int start = last ? count - command->queries : command->start;
  return (Head){
      .output = run_start(&cursor, context, ATTENDED, sizeof(float)),
      .queries = run_start(&cursor, context, QUERIES, sizeof(float)),
      .visible = run_start(&cursor, context, VISIBLE, sizeof(float)),
      .bias = run_start(&cursor, context, BIASES, sizeof(float)),
      .keys = run_start(&cursor, context, KEYS, width_of_floats(command->key_type)),
      .values = run_start(&cursor, context, VALUES, width_of_floats(command->value_type)),
      .sink = sink ? *sink : -INF,
      .count = count,
      .start = command->pads_queries ? larger(start, 0) : start,
      .has_count = last != NULL,
  };
}

// The keys from `first` up to `end`.
typedef struct {
  int first, end;
} Reach;

INLINE Reach reach_of(const Attention *command, const Head *head, int query) {
  int position =
      head->has_count ? smaller(head->start + query, head->count - 1) : head->start + query;
  int first = command->before < 0 ? 0 : larger(position - command->before, 0);
  return (Reach){first, command->after < 0 ? head->count
                                           : smaller(position + command->after + 1, head->count)};
}

INLINE Floats soft_capped(Floats scores, float cap) {
  return hyperbolic_tangent(scores / cap) * cap;
}

INLINE Floats weight_of(Floats score, Floats largest) {
  return exp2_bounded((score - largest) * constant(LOG2_E));
}

// The lanes whose result is zero, given the sum of their weights.
INLINE Ints is_cleared(const Attention *command, Floats sum) {
  Ints none = {0};
  return (command->clears_blind ? sum == 0.0f : none) | (command->clears_nan ? sum != sum : none);
}

// Copies rows as floats, `stride` apart.
INLINE void stage_rows(float *to, int stride, const uint8_t *from, ptrdiff_t from_stride, int rows,
                       int length, int type) {
  for (int r = 0; r < rows; r++, to += stride, from += from_stride * width_of_floats(type)) {
    if (type == TYPE_FLOAT16) {
      ROLLED for (int i = 0; i < length; i += LANES)
          store(to + i, load_halves((const uint16_t *)from + i));
    } else {
      ROLLED for (int i = 0; i < length; i += LANES) store(to + i, load((const float *)from + i));
    }
  }
}
