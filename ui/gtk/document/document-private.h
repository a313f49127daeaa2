#pragma once

#include "ui/gtk/document/document.h"

/* All that undo brings back. */
typedef struct {
    SlSource *input;
    SlLocation *location;
    SlRecipe *recipe;
    SlView view;
    SlViewport viewport;
} SlState;

typedef struct {
    GQueue past, future; /* SlState, the nearest first */
    SlState *present;    /* as last recorded */
    bool is_in_gesture;
    bool merges; /* the gesture has made its entry */
    bool is_restoring;
} SlHistory;

struct _SlDocument {
    GObject parent_instance;

    SlWorker *worker;
    SlEngineOptions engine_options;
    SlDeviceStatus device;
    bool has_device;

    SlSource *input;
    SlLocation *location;
    SlState *earlier; /* kept until `input` has given a frame */
    SlRecipe *recipe;
    SlRecipe *proposal;      /* the recipe, for as long as nobody has edited what was proposed */
    SlDatasetList *datasets; /* of the HDF5 file opened last, or NULL */
    SlView view;
    SlViewport viewport;
    int inset_side;
    SlOutlineShape drawn_shape; /* while view.content.show is SL_SHOW_INPUT */
    SlPointer pointer;
    bool is_peeking;

    SlHistory history;
    char *workspace_path;
    SlRecipe *saved_recipe; /* as last opened or saved; or NULL */
    SlView saved_view;

    SlTable *chosen;   /* a copy of the chosen row of the table in view, or NULL */
    bool awaits_label; /* a click waits for the probe of this pixel: */
    int64_t clicked_x, clicked_y;

    SlFrame *frame;
    SlPanelData *panel_data;
    SlProbe probe;
    uint64_t generation;       /* of the latest request */
    uint64_t input_generation; /* frames up to this one show an earlier input */
    uint64_t opens_started, newest_opened;
    int recipes_opening;
    SlActivity activity;
    guint stale_timer;
};

/* Needs an input. */
SlState *sl_state_new(SlDocument *self);
void sl_state_free(SlState *state);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SlState, sl_state_free)
void sl_history_clear(SlHistory *history);

/* After any change: makes an entry for undo if it was an edit. */
void sl_document_record(SlDocument *self);
void sl_document_show_state(SlDocument *self, const SlState *state);

/* Goes back to `earlier` as if nothing had been opened since. */
void sl_document_return_to_earlier(SlDocument *self);

/* `workspace` gives the steps and the view; it may be NULL. */
void sl_document_set_input(SlDocument *self, SlSource *input, SlLocation *location,
                           const SlWorkspace *workspace);

/* The path is NULL if only the steps are safe. */
void sl_document_mark_saved(SlDocument *self, const char *workspace_path);
void sl_document_tell_saved(SlDocument *self, const char *path);

/* Fails for any file that the input or a step reads. */
bool sl_document_may_write(SlDocument *self, const char *path, GError **error);

void sl_document_start_worker(SlDocument *self);
void sl_document_on_probe(const SlProbe *probe, void *data);

/* Drops the choice of a row that the new frame no longer has. */
void sl_document_check_choice(SlDocument *self);
void sl_document_on_exported(const char *path, const GPtrArray *notes, const GError *error,
                             void *data);
