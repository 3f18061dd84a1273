// Runs a command list, on one thread or on a team of them.
#include "run.h"

#include "kernel.h"

typedef void Kernel(const void *command, int tile, const Context *context);

#define LIST_KERNEL(name, Parameters) (Kernel *)name##_kernel,
static Kernel *const kernels[] = {FOR_EACH_KERNEL(LIST_KERNEL)};

INLINE const Header *header_at(const uint8_t *memory, uint32_t command) {
  return (const Header *)(memory + command);
}

// `index` counts from the command's first tile.
OUTLINE void run_tile(uint8_t *memory, uint32_t frame_address, uint32_t command, int index,
                      int thread) {
  Frame *frame = (Frame *)(memory + frame_address);
  uint8_t *scratch = memory + ((uint32_t)frame->scratch + thread * (uint32_t)frame->scratch_bytes);
  Context context = {memory, frame, (const uint32_t *)(frame + 1), scratch, command};
  const Header *header = header_at(memory, command);
  kernels[header->kernel](header + 1, header->first_tile + index, &context);
}

INLINE int tiles_of(const Header *header) { return header->end_tile - header->first_tile; }

INLINE bool should_run(const uint8_t *memory, uint32_t frame, uint32_t command, uint32_t end) {
  return command < end && !((const Frame *)(memory + frame))->faulty_command;
}

void run_commands(uint8_t *memory, uint32_t frame, uint32_t command, uint32_t end) {
  for (; should_run(memory, frame, command, end); command += header_at(memory, command)->bytes) {
    for (int index = 0; index < tiles_of(header_at(memory, command)); index++)
      run_tile(memory, frame, command, index, 0);
  }
}

// A ticket holds, from its low bits up, the first free tile, the end of the free tiles, and the
// stamp.
#define TILE_BITS 24
#define TILE_MASK ((1 << TILE_BITS) - 1)
// Turns of waiting: about half a millisecond, and a few tens of them.
#ifdef __wasm__
#define HELPER_PATIENCE (1 << 19)
#else
#define HELPER_PATIENCE (1 << 14)
#endif
#define LEADER_PATIENCE (32 * HELPER_PATIENCE)

// Leaves the core to its other hardware thread for a moment.
INLINE void relax(void) {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  __asm__ volatile("isb");
#endif
}

INLINE uint16_t stamp_of(uint64_t ticket) { return ticket >> 2 * TILE_BITS; }

INLINE void open_command(const uint8_t *memory, Team *team, uint32_t command) {
  if (!should_run(memory, team->frame, command, team->end)) return atomic_store(&team->command, 0);
  int tiles = tiles_of(header_at(memory, command));
  atomic_store(&team->command, command);
  atomic_store(&team->unfinished, tiles);
  atomic_store(&team->ticket, ((uint64_t)team->stamp << TILE_BITS | tiles) << TILE_BITS);
}

void team_begin(uint8_t *memory, Team *team, uint32_t frame, uint32_t first, uint32_t end,
                uint32_t stamp) {
  team->frame = frame;
  team->end = end;
  team->stamp = stamp;
  open_command(memory, team, first);
}

// Takes a tile and runs it, if the ticket still stands. Threads take from opposite ends, so that
// two of them each keep to their half of an image from one command to the next, and find it in
// their own cache.
INLINE bool try_tile(uint8_t *memory, Team *team, uint64_t ticket, int thread) {
  int front = ticket & TILE_MASK, back = ticket >> TILE_BITS & TILE_MASK;
  if (front == back) return relax(), false;
  bool takes_front = thread % 2 == 0;
  if (!atomic_compare_exchange_strong(&team->ticket, &ticket,
                                      takes_front ? ticket + 1 : ticket - (1 << TILE_BITS)))
    return true;
  uint32_t command = atomic_load(&team->command);
  run_tile(memory, team->frame, command, takes_front ? front : back - 1, thread);
  if (atomic_fetch_sub(&team->unfinished, 1) == 1)
    open_command(memory, team, command + header_at(memory, command)->bytes);
  return true;
}

bool team_lead(uint8_t *memory, Team *team) {
  for (int spins = 0; spins < LEADER_PATIENCE; spins++) {
    if (atomic_load(&team->command) == 0) return true;
    if (try_tile(memory, team, atomic_load(&team->ticket), 0)) spins = 0;
  }
  return false;
}

void team_help(uint8_t *memory, Team *team, int thread, uint32_t stamp) {
  for (int spins = 0; spins < HELPER_PATIENCE; spins++) {
    uint64_t ticket = atomic_load(&team->ticket);
    if (stamp_of(ticket) != (uint16_t)stamp) return;
    if (try_tile(memory, team, ticket, thread) || atomic_load(&team->command) != 0) spins = 0;
  }
}
