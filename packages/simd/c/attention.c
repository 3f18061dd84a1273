// Attention for many queries, with an online softmax: a block of keys at a time, so memory does not
// grow with them.
//
// Everything is transposed, with a query in each lane. So keys and values need no packing, and the
// softmax needs no arithmetic across lanes.
#include "attention.h"

#include "multiply.h"

#define TILE_ROWS (REGISTERS / 4)

// The state of a panel of queries. Each array has a row of PANEL floats for each entry.
typedef struct {
  float *queries, *results;
  Floats largest[2], sum[2];
  Ints first[2], end[2];
  // The keys that some query sees, and those that all do.
  Reach some, all;
  int start, count;
} QueryPanel;

// c[r] = factor * c[r] + the sum of a[r, k] * b[k], for whole tiles of rows. Without a factor, c
// starts at zero.
INLINE void multiply_panel(float *c, const float *a, int row_stride, int depth_stride,
                           const float *b, int rows, int depth, const Floats *factor) {
  ROLLED for (int row = 0; row < rows;
              row += TILE_ROWS, c += TILE_ROWS * PANEL, a += TILE_ROWS * row_stride) {
    Floats sums[TILE_ROWS][2];
    UNROLLED for (int r = 0; r < TILE_ROWS; r++) {
      UNROLLED for (int v = 0; v < 2; v++) sums[r][v] =
          factor ? load(c + r * PANEL + v * LANES) * factor[v] : splat(0.0f);
    }
    const float *from = a;
    ROLLED for (const float *next = b, *end = b + depth * PANEL; next != end;
                next += PANEL, from += depth_stride) {
      Floats left = load(next), right = load(next + LANES);
      UNROLLED for (int r = 0; r < TILE_ROWS; r++) {
        Floats x = load_splat(from + r * row_stride);
        sums[r][0] = mul_add_in_place(x, left, sums[r][0]);
        sums[r][1] = mul_add_in_place(x, right, sums[r][1]);
      }
    }
    UNROLLED for (int r = 0; r < TILE_ROWS; r++) {
      UNROLLED for (int v = 0; v < 2; v++) store(c + r * PANEL + v * LANES, sums[r][v]);
    }
  }
}

OUTLINE void score_panel(float *scores, const float *keys, int stride, const float *queries,
                         int count, int depth) {
  multiply_panel(scores, keys, stride, 1, queries, count, depth, NULL);
}

OUTLINE void blend_panel(float *results, const float *values, int stride, const float *weights,
                         int columns, int count, const Floats *factor) {
  multiply_panel(results, values, 1, stride, weights, columns, count, factor);
}

// Makes columns of `rows` rows. Further lanes repeat the last row.
OUTLINE void to_panel(float *to, const float *from, ptrdiff_t stride, int rows, int length,
                      float factor) {
  if (stride == 0) {
    for (int i = 0; i < length; i++) fill_floats(to + i * PANEL, splat(from[i] * factor), PANEL);
    return;
  }
  for (int lane = 0; lane < PANEL; lane += LANES) {
    for (int i = 0; i < length; i += LANES) {
      Floats block[LANES];
      UNROLLED for (int r = 0; r < LANES; r++) block[r] =
          load(from + smaller(lane + r, rows - 1) * stride + i);
      transpose(block);
      UNROLLED for (int r = 0; r < LANES; r++)
          store(to + (i + r) * PANEL + lane, block[r] * factor);
    }
  }
}

INLINE void open_panel(QueryPanel *panel, const Attention *command, const Head *head) {
  const float *queries = head->queries + (ptrdiff_t)panel->start * command->query_stride;
  to_panel(panel->queries, queries, command->query_stride, panel->count, command->depth,
           command->scale);
  fill_floats(panel->results, splat(0.0f), (whole_vectors(command->columns) + TILE_ROWS) * PANEL);
  Reach earliest = reach_of(command, head, panel->start),
        latest = reach_of(command, head, panel->start + panel->count - 1);
  panel->some = (Reach){earliest.first, latest.end};
  panel->all = (Reach){latest.first, earliest.end};
  ROLLED for (int lane = 0; lane < PANEL; lane++) {
    Reach reach = reach_of(command, head, panel->start + smaller(lane, panel->count - 1));
    ((int32_t *)panel->first)[lane] = reach.first;
    ((int32_t *)panel->end)[lane] = reach.end;
  }
  UNROLLED for (int v = 0; v < 2; v++) {
    panel->largest[v] = at_least(splat(head->sink), splat(LOWEST));
    panel->sum[v] = weight_of(splat(head->sink), panel->largest[v]);
  }
}

// `mask` has room for a block.
OUTLINE void mask_panel(float *scores, float *mask, const QueryPanel *panel,
                        const Attention *command, const Head *head, int key, int count) {
  int size = count * PANEL;
  if (command->softcap > 0) {
    ROLLED for (int i = 0; i < size; i += LANES)
        store(scores + i, soft_capped(load(scores + i), command->softcap));
  }
  if (head->visible) {
    to_panel(mask, head->visible + (ptrdiff_t)panel->start * command->visible_stride + key,
             command->visible_stride, panel->count, count, 1);
    ROLLED for (int i = 0; i < size; i += LANES)
        store(scores + i, choose(load(mask + i) != 0.0f, load(scores + i), splat(command->fill)));
  }
  if (head->bias) {
    to_panel(mask, head->bias + (ptrdiff_t)panel->start * command->bias_stride + key,
             command->bias_stride, panel->count, count, 1);
    add_floats(scores, mask, size);
  }
  if (key >= panel->all.first && key + count <= panel->all.end) return;
  ROLLED for (int j = key; j < key + count; j++, scores += PANEL) {
    UNROLLED for (int v = 0; v < 2; v++) {
      store(scores + v * LANES, choose((panel->first[v] <= j) & (panel->end[v] > j),
                                       load(scores + v * LANES), splat(-INF)));
    }
  }
}

// Turns scores into weights, and gives the factor by which the earlier ones shrink. A NaN ends up
// in the sum.
OUTLINE void weigh_panel(float *scores, int count, QueryPanel *panel, Floats *factor) {
  Floats largest[2] = {panel->largest[0], panel->largest[1]};
  ROLLED for (int j = 0; j < count; j++) {
    UNROLLED for (int v = 0; v < 2; v++) largest[v] =
        at_least(largest[v], load(scores + j * PANEL + v * LANES));
  }
  ROLLED for (int v = 0; v < 2; v++) {
    Floats sum = splat(0.0f), shift = v == 0 ? largest[0] : largest[1];
    ROLLED for (float *next = scores + v * LANES, *end = next + count * PANEL; next != end;
                next += PANEL) {
      Floats weight = weight_of(load(next), shift);
      store(next, weight);
      sum += weight;
    }
    factor[v] = weight_of(panel->largest[v], shift);
    panel->sum[v] = mul_add(panel->sum[v], factor[v], sum);
    panel->largest[v] = shift;
  }
}

OUTLINE void close_panel(const QueryPanel *panel, const Attention *command, const Head *head) {
  for (int lane = 0; lane < panel->count; lane += LANES) {
    Floats sum = panel->sum[lane / LANES], factor = 1.0f / sum;
    Ints is_kept = ~is_cleared(command, sum);
    float *to = head->output + (ptrdiff_t)(panel->start + lane) * command->output_stride;
    for (int i = 0; i < command->columns; i += LANES) {
      Floats block[LANES];
      UNROLLED for (int r = 0; r < LANES; r++) block[r] =
          (Floats)((Ints)(load(panel->results + (i + r) * PANEL + lane) * factor) & is_kept);
      transpose(block);
      ROLLED for (int r = 0; r < smaller(LANES, panel->count - lane); r++) {
        store_first(to + (ptrdiff_t)r * command->output_stride + i, block[r], command->columns - i);
      }
    }
  }
}

// A tile is some panels of one head's queries, the last first, since under a causal mask those take
// longest. Scratch: a block's keys, values, scores and mask, and then each panel's queries and
// results.
void attention_kernel(const Attention *command, int tile, const Context *context) {
  int blocks = divide_up(command->queries, command->span),
      first = (blocks - 1 - tile % blocks) * command->span;
  int end = tile_end(first, command->span, command->queries), count = divide_up(end - first, PANEL);
  Head head = head_at(command, context, tile / blocks);
  int depth = whole_vectors(command->depth), columns = whole_vectors(command->columns);
  float *keys = context->scratch, *values = keys + (KEY_BLOCK + TILE_ROWS) * depth;
  float *scores = values + KEY_BLOCK * columns + PANEL,
        *mask = scores + (KEY_BLOCK + TILE_ROWS) * PANEL;
  float *spare = mask + KEY_BLOCK * PANEL;

  QueryPanel panels[MOST_QUERY_PANELS];
  for (int i = 0; i < count; i++, spare += (depth + columns + TILE_ROWS) * PANEL) {
    panels[i].queries = spare, panels[i].results = spare + depth * PANEL;
    panels[i].start = first + i * PANEL, panels[i].count = smaller(PANEL, end - panels[i].start);
    open_panel(&panels[i], command, &head);
  }
  for (int block = reach_of(command, &head, first).first,
           last = reach_of(command, &head, end - 1).end;
       block < last; block += KEY_BLOCK) {
    int staged = smaller(KEY_BLOCK, last - block);
    const uint8_t *key_rows =
        head.keys + (ptrdiff_t)block * command->key_stride * width_of_floats(command->key_type);
    const uint8_t *value_rows = head.values + (ptrdiff_t)block * command->value_stride *
                                                  width_of_floats(command->value_type);
    stage_rows(keys, depth, key_rows, command->key_stride, staged, command->depth,
               command->key_type);
    stage_rows(values, columns, value_rows, command->value_stride, staged, command->columns,
               command->value_type);
    // A tile of rows may reach past the block. What it finds there must not be subnormal, which is
    // slow.
    if (staged % TILE_ROWS) fill_floats(keys + staged * depth, splat(0.0f), TILE_ROWS * depth);
    for (QueryPanel *panel = panels; panel < panels + count; panel++) {
      int key = larger(block, panel->some.first),
          seen = smaller(block + staged, panel->some.end) - key;
      if (seen <= 0) continue;
      Floats factor[2];
      score_panel(scores, keys + (key - block) * depth, depth, panel->queries, seen,
                  command->depth);
      mask_panel(scores, mask, panel, command, &head, key, seen);
      weigh_panel(scores, seen, panel, factor);
      blend_panel(panel->results, values + (key - block) * columns, columns, scores,
                  command->columns, seen, factor);
    }
  }
  for (int i = 0; i < count; i++) close_panel(&panels[i], command, &head);
}
