/* Text that people type or save from a spreadsheet. */
#pragma once

#include "core/data/table.h"

/* A UTF-8 file with \n line ends and no byte-order mark. A stray byte becomes U+FFFD. */
char *sl_text_read(const char *path, GError **error);

/* As g_utf8_make_valid(), but it fails if memory is short. */
char *sl_text_make_valid(const char *bytes, int64_t size, const char *subject, GError **error);

/* A grid of numbers, with or without a header. Messages start with `subject` and give the line. */
SlTable *sl_table_parse(const char *text, const char *subject, GError **error);

/* Numbers in one column, or in one row. Returns an array of doubles. */
GArray *sl_number_list_parse(const char *text, const char *subject, GError **error);

/* A file of angles, in degrees: a list, or a table with a column of angles. They are converted if
 * the text says "rad" or "radians". */
GArray *sl_angles_read(const char *path, GError **error);
