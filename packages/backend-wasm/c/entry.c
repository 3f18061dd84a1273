// What the WebAssembly module exports.
#include "vector.h"

#define EXPORT(name) __attribute__((export_name(#name)))

void run_commands(uint8_t *memory, uint32_t frame, uint32_t first, uint32_t end);
extern uint8_t __heap_base;

// Addresses count from the start of linear memory, which the compiler must not take for a null pointer.
static uint8_t *volatile memory;

EXPORT(run) void run(uint32_t frame, uint32_t first, uint32_t end) { run_commands(memory, frame, first, end); }

// The first address after the module's own data and stack.
EXPORT(heap_start) uint32_t heap_start(void) { return (uint32_t)&__heap_base; }
