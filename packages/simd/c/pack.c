// Rearranges matrices into the panels that `multiply` reads.
#include "multiply.h"
#include "nest.h"

// Packs `depth` rows of one panel, which has `columns` real columns.
OUTLINE void pack_rows(const Pack *command, float *to, const float *from, int columns) {
  ptrdiff_t row_stride = command->depth_stride, column_stride = command->column_stride;
  int row = 0, depth = command->depth;
  if (columns == PANEL && column_stride == 1) {
    for (; row < depth; row++) {
      UNROLLED for (int i = 0; i < PANEL; i += LANES)
          store(to + row * PANEL + i, load(from + row * row_stride + i));
    }
  } else if (columns == PANEL && row_stride == 1) {
    for (; row + LANES <= depth; row += LANES) {
      UNROLLED for (int column = 0; column < PANEL; column += LANES) {
        Floats block[LANES];
        UNROLLED for (int i = 0; i < LANES; i++) block[i] =
            load(from + (column + i) * column_stride + row);
        transpose(block);
        UNROLLED for (int i = 0; i < LANES; i++) store(to + (row + i) * PANEL + column, block[i]);
      }
    }
  }
  for (; row < depth; row++) {
    ROLLED for (int i = 0; i < PANEL; i++) to[row * PANEL + i] =
        i < columns ? from[row * row_stride + i * column_stride] : 0;
  }
}

void pack_kernel(const Pack *command, int tile, const Context *context) {
  int panels = divide_up(command->columns, PANEL),
      tiles_per_matrix = divide_up(panels, command->span);
  Cursor matrix = cursor_at(&command->nest, 2, tile / tiles_per_matrix, 1);
  float *packed = run_start(&matrix, context, 0, sizeof(float));
  const float *source = run_start(&matrix, context, 1, sizeof(float));
  int first = tile % tiles_per_matrix * command->span;
  for (int panel = first; panel < tile_end(first, command->span, panels); panel++) {
    for (int tap = 0; tap < command->taps; tap++) {
      float *to = packed + ((ptrdiff_t)panel * command->taps + tap) * command->depth * PANEL;
      const float *from = source + (ptrdiff_t)panel * PANEL * command->column_stride +
                          (ptrdiff_t)tap * command->tap_stride;
      pack_rows(command, to, from, smaller(PANEL, command->columns - panel * PANEL));
    }
  }
}
