// The kernels as they are built for one instruction set.
#pragma once
#include "run.h"

typedef struct {
  const char *name;
  int lanes, largest_quad_level;
  __typeof__(run_commands) *run;
  __typeof__(team_begin) *begin;
  __typeof__(team_lead) *lead;
  __typeof__(team_help) *help;
} InstructionSet;

#define MOST_INSTRUCTION_SETS 3

// Lists those that this processor has, fastest first, and returns how many there are.
int list_instruction_sets(const InstructionSet **sets);
