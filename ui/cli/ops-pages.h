/* The reference pages that are generated from the operations' declarations. */
#pragma once

#include "core/engine/op.h"

void sl_cli_print_operations_page(void);
void sl_cli_print_not_finite_page(void);

/* The rest is shared with the help. */

bool sl_cli_is_numeric(const SlParam *param);

/* What may be typed for the parameter, as "0 to 100 px, or auto". */
char *sl_cli_describe_values(const SlParam *param);

/* As "left out". */
const char *sl_cli_nan_rule_name(SlNanRule rule);

/* Calls `print_op` for each operation, with `print_family` before the first of each family. */
void sl_cli_print_by_family(void (*print_family)(const char *title),
                            void (*print_op)(const SlOp *));
