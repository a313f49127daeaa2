/* Rows of numbers under columns that say what they hold. */
#pragma once

#include "core/data/list.h"

/* Cells are doubles either way, which hold integers exactly up to 2^53. */
typedef enum {
    SL_CELL_REAL,
    SL_CELL_INTEGER,
} SlCellType;

typedef enum {
    SL_UNIT_NONE,
    SL_UNIT_VALUE,  /* that of the image's values */
    SL_UNIT_VALUE2, /* its square */
    SL_UNIT_PIXELS, /* a length, or a position from the centre of the first pixel */
    SL_UNIT_PIXEL_COUNT,
    SL_UNIT_UM,
    SL_UNIT_UM2,
    SL_UNIT_UM3,
    SL_UNIT_DEGREES,
    SL_UNIT_DIRECTION, /* degrees of a line without a sense, from 0 up to 180 */
    SL_UNIT_SECONDS,
    SL_UNIT_ANGSTROM,
    SL_UNIT_PER_ANGSTROM,
    SL_UNIT_COUNT,
} SlColumnUnit;

/* What a column tells about its row. No two columns of a table have the same role. */
typedef enum {
    SL_COLUMN_PLAIN,
    SL_COLUMN_LABEL, /* the value that the row's object or class has in the image */
    SL_COLUMN_X,     /* of the centre, or with a width, of the first pixel */
    SL_COLUMN_Y,
    SL_COLUMN_Z,
    SL_COLUMN_T,
    SL_COLUMN_CHANNEL,
    SL_COLUMN_WIDTH,
    SL_COLUMN_HEIGHT,
    SL_COLUMN_RADIUS,
    SL_COLUMN_DIAMETER,
    SL_COLUMN_ITERATION,
    SL_COLUMN_X0, /* with the next three columns, y0, x1 and y1, the ends of a segment */
    SL_COLUMN_LENGTH,
} SlColumnRole;

/* Two columns may make a curve, or three make bars. */
typedef enum {
    SL_PLOT_NONE,
    SL_PLOT_X,
    SL_PLOT_Y,
    SL_PLOT_X_END, /* a bar reaches from SL_PLOT_X to here */
} SlPlotAxis;

typedef struct {
    const char *name;
    SlCellType type;
    SlColumnUnit unit;
    SlColumnRole role;
    SlPlotAxis plot;
} SlColumn;

typedef enum {
    SL_SCOPE_DATA_SET, /* the same rows, whichever slices were computed */
    SL_SCOPE_SLICE,    /* the rows of the slices that were computed */
} SlTableScope;

typedef struct SlTable {
    SlColumn *schema; /* one for each column */
    char **names;     /* of the columns, NULL-terminated; empty where a file had no header */
    int columns;
    SlTableScope scope;
    const char *value_unit; /* interned: what SL_UNIT_VALUE stands for; NULL if not known */
    /* Interned: the names, with spaces between them, of further columns that are computed only when
     * they are asked for; or NULL. */
    const char *deferred;
    /* Interned titles of what a histogram's bars divide, and of what they add up; or NULL. */
    const char *subject, *weight_title;
    bool has_traces;       /* a label means the same object at all time points */
    struct SlTable *whole; /* owned: the table that these rows were chosen from, or NULL */
    int64_t rows;
    SL_LIST(double) cells; /* row after row */
} SlTable;

/* A column whose name is NULL is left out. */
SlTable *sl_table_new_typed(SlTableScope scope, const SlColumn *columns, int count);
/* Plain real columns, as from a file. */
SlTable *sl_table_new(const char *const *names);
/* A new table with `rows` of them from `first` on. NULL for lack of memory. */
SlTable *sl_table_copy(const SlTable *table, int64_t first, int64_t rows);
SlTable *sl_table_ref(SlTable *table);
void sl_table_unref(SlTable *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SlTable, sl_table_unref)

/* For a table without rows: more columns, after all others. A NULL name is left out. */
void sl_table_add_columns(SlTable *table, const SlColumn *columns, int count);

/* Sets the last `count` cells of the last row. */
void sl_table_end_row(SlTable *table, const double *cells, int count);

/* These fail only for lack of memory, and then change nothing. */
SL_MUST_CHECK SlStatus sl_table_add_row(SlTable *table, const double *cells);
/* After it, adding so many rows cannot fail. */
SL_MUST_CHECK SlStatus sl_table_reserve(SlTable *table, int64_t rows);
/* `cells` gets those of the new rows, to be filled in before the table grows again. */
SL_MUST_CHECK SlStatus sl_table_add_rows(SlTable *table, int64_t rows, double **cells);
/* Of another table with the same columns. */
SL_MUST_CHECK SlStatus sl_table_append(SlTable *table, const SlTable *other, int64_t first,
                                       int64_t rows);

/* As "µm²"; NULL if it has none. The result is interned. */
const char *sl_table_column_unit(const SlTable *table, int column);

/* The name with its unit, as "size (µm²)", for showing. Files have the name alone. */
char *sl_table_column_title(const SlTable *table, int column);

/* These return a column's index, or -1. A name matches whatever its letter case. */
int sl_table_find(const SlTable *table, const char *name);
int sl_table_find_role(const SlTable *table, SlColumnRole role);
int sl_table_find_plot(const SlTable *table, SlPlotAxis axis);

static inline const double *sl_table_row(const SlTable *table, int64_t row)
{
    return &table->cells.items[row * table->columns];
}
