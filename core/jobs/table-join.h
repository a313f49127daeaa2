/* Joins the tables of a volume's shards. */
#pragma once

#include "core/io/common/output.h"

/* Writes the rows of the CSV texts, which have the same header, by time point and slice. */
bool sl_tables_join(const GPtrArray *tables, SlOutput *output, GError **error);
