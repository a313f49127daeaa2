/* A parameter that holds a small table: the name of a file, or the rows themselves, typed as
 * "1,2,3;4,5,6". The window edits it on the step's card. */
#pragma once

#include "core/data/table.h"
#include "core/engine/node.h"

typedef struct {
    const char *const *names; /* SL_CHOICES(): its heading in a file, and others that mean it */
    const char *label, *unit; /* untranslated; `unit` may be NULL */
    double initial;           /* in a new row, and where an optional column is left out */
    double min, max;
    bool is_integer;
    const char *symbol; /* a shorter heading on the card; or NULL */
} SlRowField;

#define SL_MAX_ROW_FIELDS 6

struct SlRowFormat {
    const char *key;       /* of the parameter */
    const char *add_label; /* untranslated: of the button that adds a row */
    SlRowField fields[SL_MAX_ROW_FIELDS];
    int count, required; /* the first `required` fields must be given */
    int max_rows;
    bool is_keyed;     /* no two rows have the same first field */
    bool holds_points; /* the first two fields are x and y in the step's far field */
};

/* The role of such a parameter. */
SlTextRole sl_role_rows(const char *text);

/* Typed rows, as a table with all the fields. The empty text has no rows. */
SlTable *sl_rows_parse(const SlRowFormat *format, const char *text, GError **error);

/* For prepare(): the same, or those of a file. The table lives as long as the node. */
const SlTable *sl_node_read_rows(SlNode *node, const SlRowFormat *format, const char *text,
                                 GError **error);

/* The table's first columns, as they would be typed. */
char *sl_rows_format(const SlRowFormat *format, const SlTable *table);
