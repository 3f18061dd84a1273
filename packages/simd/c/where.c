#include "block.h"

OUTLINE void choose_elements(uint8_t *to, const uint8_t *condition, const uint8_t *x,
                             const uint8_t *y, int count, int width) {
  typedef int8_t SignedBytes __attribute__((vector_size(sizeof(Ints))));
  if (width == 4) {
    EACH_VECTOR store((float *)to + i,
                      choose(load_uint8s(condition + i) != 0, load((const float *)x + i),
                             load((const float *)y + i)));
  } else if (width == 1) {
    ROLLED for (int i = 0; i < count; i += sizeof(Ints)) {
      Ints is_false = (Ints)((SignedBytes)load_ints(condition + i) == 0);
      store_ints(to + i, (load_ints(x + i) & ~is_false) | (load_ints(y + i) & is_false));
    }
  } else if (width == 8) {
    EACH_VECTOR {
      Floats is_true = (Floats)(load_uint8s(condition + i) != 0),
             masks[] = {zip_low(is_true, is_true), zip_high(is_true, is_true)};
      UNROLLED for (int v = 0; v < 2; v++) {
        int at = 2 * i + v * LANES;
        store((float *)to + at,
              choose((Ints)masks[v], load((const float *)x + at), load((const float *)y + at)));
      }
    }
  } else {
    ROLLED for (int i = 0; i < count; i++)
        copy_element(to + 2 * i, (condition[i] ? x : y) + 2 * i, 2);
  }
}

void where_kernel(const Where *command, int tile, const Context *context) {
  int width = command->width;
  Buffer buffers[4];
  Reader readers[] = {{.buffer = &buffers[2]}, {.buffer = &buffers[3]}};
  Cursor cursor = cursor_for_tile(&command->nest, 4, tile, command->span);
  while (next_elements(&cursor)) {
    void *results = block_target(&cursor, context, width, &buffers[0]);
    const void *condition = read_block(&cursor, context, 1, 1, &buffers[1]);
    const void *x = read_again(&cursor, context, 2, width, &readers[0]),
               *y = read_again(&cursor, context, 3, width, &readers[1]);
    choose_elements(results, condition, x, y, block_size(&cursor), width);
    write_block(&cursor, context, width, results);
  }
}
