/* The table of a whole volume, from those of its shards. */
#pragma once

#include "core/data/base.h"

/* `tables` holds CSV texts in the order of the shards. */
char *sl_tables_join(const GPtrArray *tables);
