/* The spellings of a number in a cell of a spreadsheet. */
#pragma once

#include "core/data/base.h"

/* What the cells of one table say about its decimal mark. */
typedef struct {
    bool has_decimal_point, has_decimal_comma; /* some cell can be read no other way */
    bool prefers_comma;                        /* the table's layout suggests decimal commas */
} SlNotation;

/* True if the cell is a number under either decimal mark. */
bool sl_cell_is_number(const char *cell);

void sl_notation_learn(SlNotation *notation, const char *cell);

/* Fails with the cause alone; the caller adds the file and the line. */
bool sl_cell_parse(const char *cell, SlNotation notation, double *value, GError **error);

typedef struct {
    char text[48];
} SlExcerpt;

/* The start of a text, in whole characters, to quote in a message. */
SlExcerpt sl_excerpt(const char *text);
