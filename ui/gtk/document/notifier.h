/* Carries messages for the user to whichever window shows them. Each function emits the signal that
 * its comment names, with the same texts. */
#pragma once

#include <glib-object.h>

#define SL_TYPE_NOTIFIER (sl_notifier_get_type())
G_DECLARE_FINAL_TYPE(SlNotifier, sl_notifier, SL, NOTIFIER, GObject)

SlNotifier *sl_notifier_new(void);

/* notice: a line that needs no answer. */
void sl_notifier_tell(SlNotifier *self, const char *line);

/* undoable-notice: a line about the last edit, which undo takes back. */
void sl_notifier_tell_undoable(SlNotifier *self, const char *line);

/* steps-proposed: a line about steps that were added unasked. */
void sl_notifier_tell_proposal(SlNotifier *self, const char *line);

/* step-replaced: a line about a new step that took the place of another. */
void sl_notifier_tell_replacement(SlNotifier *self, const char *line);

/* problem: something that the user asked for has failed. */
void sl_notifier_report(SlNotifier *self, const char *heading, const char *cause);

/* file-used: a file was opened or saved, and belongs among the recent ones. */
void sl_notifier_note_file(SlNotifier *self, const char *path);
