// Runs a command list.
#include "kernel.h"

typedef void Kernel(const void *command, int tile, const Context *context);

#define LIST_KERNEL(name, Parameters) (Kernel *)name##_kernel,
static Kernel *const kernels[] = {FOR_EACH_KERNEL(LIST_KERNEL)};

// Runs the commands from address `first` up to `end`, or until one reports a fault.
void run_commands(uint8_t *memory, uint32_t frame_address, uint32_t first, uint32_t end) {
  Frame *frame = (Frame *)(memory + frame_address);
  Context context = {memory, frame, (const uint32_t *)(frame + 1), memory + (uint32_t)frame->scratch, first};
  while (context.command < end && !frame->faulty_command) {
    const Header *header = (const Header *)(memory + context.command);
    for (int tile = header->first_tile; tile < header->end_tile; tile++) {
      kernels[header->kernel](header + 1, tile, &context);
    }
    context.command += header->bytes;
  }
}
