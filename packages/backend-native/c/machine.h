// A memory for the kernels to work in, and the threads that run them. It runs one command list at a
// time.
#pragma once
#include <stddef.h>

#include "instruction_set.h"

typedef struct Machine Machine;

// Consecutive commands, and the frame of their run, as addresses in the memory.
typedef struct {
  uint32_t frame, first, end;
} List;

// Null if there is no address space for it. The caller holds it.
Machine *create_machine(const InstructionSet *kernels, int threads);
void hold_machine(Machine *machine);
// The last holder to let go frees it.
void drop_machine(Machine *machine);

// Makes the memory at least this long, and returns its start, which never moves. Null if it cannot.
uint8_t *grow_memory(Machine *machine, size_t bytes);
bool is_in_memory(const Machine *machine, List list);

// A bank is a further memory, for weights. Its address goes into a table at the start of the main
// one, and this returns its index there, or -1 if there is no room.
int add_bank(Machine *machine, size_t bytes);
void drop_banks(Machine *machine);

void run_alone(Machine *machine, List list);
// The calling thread leads.
void run_together(Machine *machine, List list);

// Ends its threads and gives its pages back, once a list that another thread leads is done. Nothing
// may touch the memory afterwards.
void close_machine(Machine *machine);
// Closes it, and also gives its address space back, though it still has holders.
void end_machine(Machine *machine);
