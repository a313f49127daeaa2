/* Copies of unsaved work that outlive a crash. Each is locked for as long as its program runs. */
#pragma once

#include "ui/gtk/document/document.h"

typedef struct SlRecovery SlRecovery;

/* A new copy, which has no file until there is something to keep. */
SlRecovery *sl_recovery_new(void);

/* Takes the lock of a copy whose program has ended. NULL if there is none. */
SlRecovery *sl_recovery_find_orphan(void);
SlWorkspace *sl_recovery_load(const SlRecovery *recovery, GError **error);

/* From now on the file follows the document, and is there only while that is modified. */
void sl_recovery_watch(SlRecovery *recovery, SlDocument *document);
void sl_recovery_discard(SlRecovery *recovery);

/* Leaves the file as it is, for another launch. */
void sl_recovery_free(SlRecovery *recovery);
