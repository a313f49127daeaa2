/* Lines about a step for its card. */
#pragma once

#include "ui/gtk/widgets/widgets.h"

/* The first settings and all that were changed, as "Sigma 2 · Border wrap". `findings`
 * gives what `auto` came to, and may be NULL. */
char *sl_step_describe_settings(const SlStep *step, const SlFindings *findings);
