// Tree ensembles. Several rows go down a tree together, without a branch, so that their loads
// overlap.
#include "kernel.h"

#define ROWS_TOGETHER 8

// A branch goes to `next` if its test holds, and else to the node after that. A leaf's test never
// holds, and leads to itself.
typedef struct {
  int32_t feature;
  // The test is that the feature lies between these, or is NaN and `takes_nan`.
  float low, high;
  int32_t next : 31;
  uint32_t takes_nan : 1;
} Branch;

// Replaces each root by the leaf that its row reaches.
OUTLINE void descend(int32_t *nodes, const Branch *branches, const float *const *rows) {
  int32_t at[ROWS_TOGETHER], has_moved;
  UNROLLED for (int r = 0; r < ROWS_TOGETHER; r++) at[r] = nodes[r];
  do {
    has_moved = 0;
    UNROLLED for (int r = 0; r < ROWS_TOGETHER; r++) {
      const Branch *branch = branches + at[r];
      float x = rows[r][branch->feature];
      int holds = (x >= branch->low) & (x <= branch->high);
      if (__builtin_expect(x != x, 0)) holds = branch->takes_nan;
      int32_t next = branch->next + 1 - holds;
      has_moved |= next ^ at[r];
      at[r] = next;
    }
  } while (has_moved);
  UNROLLED for (int r = 0; r < ROWS_TOGETHER; r++) nodes[r] = at[r];
}

// A tile is some rows, which all go through one tree while that is in the cache. Scratch: their
// scores as doubles.
void forest_kernel(const Forest *command, int tile, const Context *context) {
  int first = tile * command->span, count = smaller(command->span, command->rows - first),
      targets = command->targets;
  const float *input =
      (const float *)resolve(context, command->input) + (ptrdiff_t)first * command->input_stride;
  const int32_t *roots = resolve(context, command->roots),
                *starts = resolve(context, command->vote_starts);
  const int32_t *vote_targets = resolve(context, command->vote_targets);
  const double *weights = resolve(context, command->vote_weights),
               *bases = resolve(context, command->bases);
  const Branch *branches = resolve(context, command->branches);
  double *scores = context->scratch;
  ROLLED for (int i = 0; i < count * targets; i++) scores[i] = 0;

  // With fewer rows than go together, it is trees that do.
  int trees_together = count < ROWS_TOGETHER / 2 ? ROWS_TOGETHER : 1;
  for (int tree = 0; tree < command->trees; tree += trees_together) {
    for (int row = 0; row < count; row += ROWS_TOGETHER / trees_together) {
      const float *rows[ROWS_TOGETHER];
      int32_t nodes[ROWS_TOGETHER];
      int real = trees_together > 1 ? smaller(ROWS_TOGETHER, command->trees - tree)
                                    : smaller(ROWS_TOGETHER, count - row);
      int row_step = trees_together == 1, tree_step = !row_step;
      ROLLED for (int r = 0; r < ROWS_TOGETHER; r++) {
        rows[r] =
            input + (ptrdiff_t)(row + smaller(r, real - 1) * row_step) * command->input_stride;
        nodes[r] = roots[tree + smaller(r, real - 1) * tree_step];
      }
      descend(nodes, branches, rows);
      ROLLED for (int r = 0; r < real; r++) {
        double *own = scores + (row + r * row_step) * targets;
        ROLLED for (int vote = starts[nodes[r]]; vote < starts[nodes[r] + 1]; vote++)
            own[vote_targets[vote]] += weights[vote];
      }
    }
  }
  float *output = (float *)resolve(context, command->output) + (ptrdiff_t)first * targets;
  for (int row = 0; row < count; row++) {
    ROLLED for (int target = 0; target < targets; target++) *output++ =
        *scores++ / command->divisor + bases[target];
  }
}
