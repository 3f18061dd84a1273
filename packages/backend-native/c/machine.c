#include "machine.h"

#include <stdlib.h>

#include "system.h"

#define MOST_THREADS 64
// An address has 32 bits. Whatever is not in use of that range, and a margin on each side, faults
// when it is touched.
#define ADDRESS_RANGE ((size_t)1 << 32)
#define MARGIN ((size_t)1 << 31)
#define HUGE_PAGE ((size_t)1 << 21)
#define RESERVED (MARGIN + ADDRESS_RANGE + MARGIN + HUGE_PAGE)
// Their addresses fill the first 4096 bytes of the memory.
#define MOST_BANKS 512

typedef struct {
  uint8_t *reserved;
  size_t bytes;
} Bank;

typedef struct {
  Machine *machine;
  Thread thread;
} Helper;

struct Machine {
  Team team;
  const InstructionSet *kernels;
  void *allocation;
  uint8_t *reserved, *memory;
  size_t bytes;
  _Atomic int holders;
  Bank banks[MOST_BANKS];
  int bank_count;

  // Thread 0 is whichever one leads, and has no entry. The others start with the first list that
  // they could share.
  Helper helpers[MOST_THREADS];
  int threads, started;
  Monitor monitor;
  // Under the monitor.
  unsigned lists;
  bool is_closing;
  // Held by the thread that leads a list, so that closing waits for it.
  Monitor lead;
};

static void *align_up(void *address, size_t alignment) {
  return (void *)(((uintptr_t)address + alignment - 1) & -alignment);
}

Machine *create_machine(const InstructionSet *kernels, int threads) {
  void *allocation = malloc(sizeof(Machine) + _Alignof(Machine));
  uint8_t *reserved = allocation ? reserve_pages(RESERVED) : NULL;
  if (!reserved) {
    free(allocation);
    return NULL;
  }
  Machine *machine = align_up(allocation, _Alignof(Machine));
  *machine = (Machine){
      .kernels = kernels,
      .allocation = allocation,
      .reserved = reserved,
      .memory = align_up(reserved + MARGIN, HUGE_PAGE),
      .holders = 1,
      .threads = threads < MOST_THREADS ? threads : MOST_THREADS,
      .started = 1,
  };
  create_monitor(&machine->monitor);
  create_monitor(&machine->lead);
  return machine;
}

void hold_machine(Machine *machine) { atomic_fetch_add(&machine->holders, 1); }

void drop_machine(Machine *machine) {
  if (atomic_fetch_sub(&machine->holders, 1) > 1) return;
  end_machine(machine);
  destroy_monitor(&machine->monitor);
  destroy_monitor(&machine->lead);
  free(machine->allocation);
}

uint8_t *grow_memory(Machine *machine, size_t bytes) {
  if (machine->is_closing) return NULL;
  if (bytes <= machine->bytes) return machine->memory;
  if (bytes > ADDRESS_RANGE || !commit_pages(machine->memory, bytes)) return NULL;
  machine->bytes = bytes;
  return machine->memory;
}

bool is_in_memory(const Machine *machine, List list) {
  return list.frame < machine->bytes && list.first <= list.end && list.end <= machine->bytes;
}

int add_bank(Machine *machine, size_t bytes) {
  if (machine->bank_count == MOST_BANKS || machine->bytes < MOST_BANKS * sizeof(uint8_t *))
    return -1;
  // Room to align it, and a margin on each side that faults.
  Bank bank = {.bytes = bytes + 3 * HUGE_PAGE};
  if (!(bank.reserved = reserve_pages(bank.bytes))) return -1;
  uint8_t *start = align_up(bank.reserved + HUGE_PAGE, HUGE_PAGE);
  if (!commit_pages(start, bytes)) {
    free_pages(bank.reserved, bank.bytes);
    return -1;
  }
  ((uint8_t **)machine->memory)[machine->bank_count] = start;
  machine->banks[machine->bank_count] = bank;
  return machine->bank_count++;
}

void drop_banks(Machine *machine) {
  while (machine->bank_count > 0) {
    Bank bank = machine->banks[--machine->bank_count];
    free_pages(bank.reserved, bank.bytes);
  }
}

void run_alone(Machine *machine, List list) {
  machine->kernels->run(machine->memory, list.frame, list.first, list.end);
}

// Sleeps until there has been a list after the one seen. False if the machine closes first.
static bool await_list(Machine *machine, unsigned *seen) {
  enter_monitor(&machine->monitor);
  while (machine->lists == *seen && !machine->is_closing) await_change(&machine->monitor);
  *seen = machine->lists;
  bool goes_on = !machine->is_closing;
  leave_monitor(&machine->monitor);
  return goes_on;
}

static ThreadResult help(void *argument) {
  const Helper *helper = argument;
  Machine *machine = helper->machine;
  for (unsigned seen = 0; await_list(machine, &seen);) {
    machine->kernels->help(machine->memory, &machine->team, helper - machine->helpers, 0);
  }
  return 0;
}

// A thread that cannot start means fewer threads.
static void start_helpers(Machine *machine) {
  while (machine->started < machine->threads) {
    Helper *helper = &machine->helpers[machine->started];
    helper->machine = machine;
    if (start_thread(&helper->thread, help, helper)) machine->started++;
    else machine->threads = machine->started;
  }
}

static void lead_list(Machine *machine, List list) {
  start_helpers(machine);
  if (machine->threads == 1) return run_alone(machine, list);
  machine->kernels->begin(machine->memory, &machine->team, list.frame, list.first, list.end, 0);
  enter_monitor(&machine->monitor);
  machine->lists++;
  leave_monitor(&machine->monitor);
  announce_change(&machine->monitor);
  while (!machine->kernels->lead(machine->memory, &machine->team)) yield_thread();
}

void run_together(Machine *machine, List list) {
  enter_monitor(&machine->lead);
  // A Worker may end while its list still waits for one of the host's threads.
  if (!machine->is_closing) lead_list(machine, list);
  leave_monitor(&machine->lead);
}

void close_machine(Machine *machine) {
  enter_monitor(&machine->lead);
  enter_monitor(&machine->monitor);
  machine->is_closing = true;
  leave_monitor(&machine->monitor);
  announce_change(&machine->monitor);
  while (machine->started > 1) join_thread(machine->helpers[--machine->started].thread);
  drop_banks(machine);
  if (machine->bytes > 0) decommit_pages(machine->memory, machine->bytes);
  machine->bytes = 0;
  leave_monitor(&machine->lead);
}

void end_machine(Machine *machine) {
  close_machine(machine);
  if (machine->reserved) free_pages(machine->reserved, RESERVED);
  machine->reserved = NULL;
}
