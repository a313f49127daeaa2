/* How much memory this process may still take. */
#pragma once

#include <stddef.h>

/* The least of what the machine has free, what its control groups allow (as under Slurm or in a
 * container), and what is left of its address space. At most `total`. */
size_t sl_cpu_free_memory(size_t total);
