/* Tables as CSV: RFC 4180, with one header row. */
#pragma once

#include "core/data/table.h"
#include "core/io/common/output.h"

/* One cell, quoted where it must be, and never a formula. */
void sl_csv_append_text(GString *csv, const char *name);

#define SL_CSV_HEADER (-1)

/* One line: a row of the table, or SL_CSV_HEADER. */
void sl_csv_append_row(GString *csv, const SlTable *table, int64_t row);

/* In pieces, so that the text of a long table is never held whole. */
bool sl_csv_write_table(SlOutput *output, const SlTable *table, GError **error);
