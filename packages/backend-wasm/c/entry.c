// What the WebAssembly module exports.
#include "run.h"

#define EXPORT(name) __attribute__((export_name(#name)))

extern uint8_t __heap_base;

// Addresses count from the start of linear memory, which the compiler must not take for a null
// pointer. This is the module's only variable and never changes, so a worker's instance may
// initialise the data again.
static uint8_t *volatile memory;

EXPORT(run) void run(uint32_t frame, uint32_t first, uint32_t end) {
  run_commands(memory, frame, first, end);
}

EXPORT(begin) void begin(Team *team, uint32_t frame, uint32_t first, uint32_t end, uint32_t stamp) {
  team_begin(memory, team, frame, first, end, stamp);
}

EXPORT(lead) bool lead(Team *team) { return team_lead(memory, team); }
EXPORT(help) void help(Team *team, int thread, uint32_t stamp) {
  team_help(memory, team, thread, stamp);
}

// The first address after the module's own data and stack.
EXPORT(heap_start) uint32_t heap_start(void) { return (uint32_t)&__heap_base; }
