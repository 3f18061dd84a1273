// A native addon holds the kernels once for each instruction set, so their external names begin
// with its name.
#pragma once

#ifdef INSTRUCTION_SET
#define TEXT_OF(name) #name
#define VALUE_OF(macro) TEXT_OF(macro)
#define SYMBOL(name) __asm__(VALUE_OF(INSTRUCTION_SET) "_" #name)
#else
#define SYMBOL(name)
#endif
