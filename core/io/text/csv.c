#include "core/io/text/csv.h"

#include "core/data/number.h"

#include <math.h>
#include <string.h>

#define PIECE_BYTES (1 << 16)

/* A leading apostrophe keeps a spreadsheet from running the name as a formula. */
void sl_csv_append_text(GString *csv, const char *name)
{
    g_autoptr(GString) cell = g_string_new(name);
    if (*name && strchr("=+-@\t\r", *name))
        g_string_prepend_c(cell, '\'');
    bool needs_quotes = strpbrk(name, ",\"\r\n") != NULL;
    g_string_replace(cell, "\"", "\"\"", 0);
    g_string_append_printf(csv, needs_quotes ? "\"%s\"" : "%s", cell->str);
}

void sl_csv_append_row(GString *csv, const SlTable *table, int64_t row)
{
    for (int column = 0; column < table->columns; column++) {
        if (column > 0)
            g_string_append_c(csv, ',');
        if (row == SL_CSV_HEADER)
            sl_csv_append_text(csv, table->names[column]);
        else if (isnan(sl_table_row(table, row)[column]))
            g_string_append(csv, "nan");
        else
            g_string_append(csv, sl_number_format(sl_table_row(table, row)[column]).text);
    }
    g_string_append(csv, "\r\n");
}

bool sl_csv_write_table(SlOutput *output, const SlTable *table, GError **error)
{
    g_autoptr(GString) piece = g_string_new(NULL);
    for (int64_t row = SL_CSV_HEADER; row < table->rows; row++) {
        sl_csv_append_row(piece, table, row);
        if (piece->len < PIECE_BYTES && row + 1 < table->rows)
            continue;
        if (!sl_output_write(output, piece->str, piece->len, error))
            return false;
        g_string_truncate(piece, 0);
    }
    return true;
}
