// What a host calls.
#pragma once
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "symbol.h"

// Runs the commands from address `first` up to `end` on this thread alone, or until one reports a
// fault.
void run_commands(uint8_t *memory, uint32_t frame, uint32_t first, uint32_t end)
    SYMBOL(run_commands);

// Threads that run a command list together. All take tiles of the present command, and the one that
// finishes its last tile opens the next. Nobody waits for a thread that has taken no tile, so
// helpers may come late, or never.
typedef struct {
  // The tiles that nobody has taken yet, and the stamp.
  _Alignas(64) _Atomic uint64_t ticket;
  _Atomic int32_t unfinished;
  // 0 between lists.
  _Atomic uint32_t command;
  uint32_t frame, end, stamp;
} Team;

// Opens a list. Only helpers that were given the same stamp join in, which lets a host make them
// catch up first.
void team_begin(uint8_t *memory, Team *team, uint32_t frame, uint32_t first, uint32_t end,
                uint32_t stamp) SYMBOL(team_begin);

// Works as thread 0 until the list is done. False if it has waited very long for a helper; it can
// be called again.
bool team_lead(uint8_t *memory, Team *team) SYMBOL(team_lead);

// Works as one of the other threads, until there has been no list for a while or the stamp has
// changed.
void team_help(uint8_t *memory, Team *team, int thread, uint32_t stamp) SYMBOL(team_help);
