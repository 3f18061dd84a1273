// Runs command lists in a memory that a test shares through a file. With no arguments, it lists its
// instruction set.
// usage: runner MEMORY REQUESTS REPLIES THREADS
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "machine.h"

int main(int count, char **arguments) {
  const InstructionSet *sets[MOST_INSTRUCTION_SETS];
  list_instruction_sets(sets);
  if (count == 1) {
    const char *format =
        "[{\"name\": \"%s\", \"index\": 0, \"lanes\": %d, \"largestQuadLevel\": %d}]\n";
    printf(format, sets[0]->name, sets[0]->lanes, sets[0]->largest_quad_level);
    return 0;
  }
  int file = open(arguments[1], O_RDWR), requests = open(arguments[2], O_RDONLY),
      replies = open(arguments[3], O_WRONLY);
  size_t bytes = lseek(file, 0, SEEK_END);
  Machine *machine = create_machine(sets[0], atoi(arguments[4]));
  if (mmap(grow_memory(machine, bytes), bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file,
           0) == MAP_FAILED)
    return 1;

  struct {
    uint32_t is_shared;
    List list;
  } request;
  while (read(requests, &request, sizeof request) == sizeof request) {
    (request.is_shared ? run_together : run_alone)(machine, request.list);
    if (write(replies, "", 1) != 1) return 1;
  }
  return 0;
}
