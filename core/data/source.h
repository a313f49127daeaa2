/* An opened input: it describes itself and reads boxes on demand, from any thread. */
#pragma once

#include "core/data/file-set.h"
#include "core/data/info.h"

typedef struct {
    const char *format; /* as `info` prints it: "png", "tiff", ... */
    /* Fills `samples` with the box as float32 (z, c, y, x). Calls on one source never overlap. */
    bool (*read)(SlSource *source, SlBox box, float *samples, GError **error);
    GDestroyNotify free_state;
} SlSourceClass;

/* The reader fills it in while opening; afterwards only `has_rounded` changes. */
struct SlSource {
    const SlSourceClass *class;
    void *state;
    char *name;      /* the path as given, or "sample:NAME" */
    uint64_t serial; /* differs for every source opened, and stands for its content in the cache */
    SlDtype dtype;
    SlImageInfo info; /* the source owns info.angles (g_free), info.flats and info.darks */
    /* Owned, and may be NULL. `valid` is a mask of the pixels that hold data: it has one channel,
     * and the slices and time points of the image or a single one for all. `raw` has the
     * intensities behind a saved segmentation, of which `raw_channel` was chosen, or none if that
     * is -1. */
    SlSource *valid, *raw;
    int64_t raw_channel;
    GPtrArray *warnings; /* of the reader; users are told sl_source_list_warnings() */
    /* Set by sl_source_open(): all that it and its flats and darks read, and the options used. */
    SlFileSet *files;
    char *opened_as;
    GMutex lock;
    int has_rounded; /* atomic: a read has met an integer that float32 may not hold */
};

SlSource *sl_source_new(const SlSourceClass *class, const char *name, void *state);

/* Takes `samples` (g_free), laid out as (t, z, c, y, x). */
SlSource *sl_source_new_from_memory(const char *name, SlShape shape, float *samples);

SlSource *sl_source_ref(SlSource *source);
void sl_source_unref(SlSource *source);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SlSource, sl_source_unref)

G_GNUC_PRINTF(2, 3)
void sl_source_warn(SlSource *source, const char *format, ...);

/* Lines for the user: the reader's, and what the reads so far have shown. */
GPtrArray *sl_source_list_warnings(const SlSource *source);

/* True for integers of 32 bits or more. */
bool sl_source_may_round(const SlSource *source);

bool sl_source_read(SlSource *source, SlBox box, float *samples, GError **error);

/* Copies `box` out of a whole image held as (t, z, c, y, x). */
void sl_copy_box(const float *whole, SlShape shape, SlBox box, float *samples);
