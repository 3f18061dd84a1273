// Compiled with the kernels, once for each instruction set.
#include "instruction_set.h"
#include "vector.h"

const InstructionSet instruction_set SYMBOL(instruction_set) = {
    VALUE_OF(INSTRUCTION_SET),
    LANES,
    LARGEST_QUAD_LEVEL,
    run_commands,
    team_begin,
    team_lead,
    team_help,
};
