/* An opened input: it describes itself and reads boxes on demand, from any thread. */
#pragma once

#include "core/data/file-set.h"
#include "core/data/info.h"

#include <float.h>
#include <math.h>

/* Fills `samples` with a box, as (z, c, y, x). Calls on one source never overlap. */
typedef bool (*SlReadBox)(SlSource *source, SlBox box, float *samples, GError **error);

/* The same for some channels and columns, packed. */
typedef bool (*SlReadPart)(SlSource *source, SlBox box, SlSpan channels, SlSpan columns,
                           float *samples, GError **error);

typedef struct {
    const char *format; /* as `info` prints it: "png", "tiff", ... */
    SlReadBox read;     /* the stored values as float32, whatever the kind */
    GDestroyNotify free_state;
    SlReadBox read_residuals; /* optional: sl_residual() of each stored value */
} SlSourceClass;

/* What a reader knows of its last channel. sl_source_open() makes alpha the valid region. */
typedef enum {
    SL_ALPHA_NONE,
    SL_ALPHA_POSSIBLE, /* the values decide */
    SL_ALPHA_STATED,
    SL_ALPHA_REMOVED,
} SlAlpha;

/* How a detector's gaps and bad pixels come. They are read as NaN, also from an integer type. */
typedef enum {
    SL_GAPS_NONE,
    SL_GAPS_NAN,     /* the reader gives NaN itself */
    SL_GAPS_FLAGGED, /* also as Dectris stores them: below 0, or as an unsigned type's maximum */
} SlGaps;

/* The reader fills it in while opening; afterwards it never changes. */
struct SlSource {
    const SlSourceClass *class;
    void *state;
    char *name;      /* the path as given, or "sample:NAME" */
    uint64_t serial; /* differs for every source opened, and stands for its content in the cache */
    SlDtype dtype;
    SlImageInfo info; /* the source owns all that it points to; the arrays by g_free */
    /* Owned, and may be NULL. `valid` is a mask of the pixels that hold data: it has one channel,
     * and the slices and time points of the image or a single one for all. `raw` has the
     * intensities behind a saved result, of which `raw_channel` was chosen, or none if that
     * is -1. */
    SlSource *valid, *raw;
    int64_t raw_channel;
    SlSource *indices; /* owned: the same file without its colour palette, or NULL */
    /* Optional, for a file in chunks of so many channels and columns. */
    SlReadPart read_part;
    int64_t chunk_channels, chunk_columns;
    SlAlpha alpha;
    SlGaps gaps;
    bool states_meaning; /* the file is a result of ours, so its kind is not guessed */
    bool may_have_valid; /* other files of its series may have a valid region */
    GPtrArray *warnings; /* of the reader; users are told sl_source_list_warnings() */
    /* Set by sl_source_open(): all that it and its flats and darks read, and the text of an open
     * record (open-record.h), which is NULL if no option was used. */
    SlFileSet *files;
    char *opened_as;
    GMutex lock;
    GStringChunk *texts; /* the unit and the names of the channels */
};

SlSource *sl_source_new(const SlSourceClass *class, const char *name, void *state);

/* Takes `samples` (g_free), laid out as (t, z, c, y, x). */
SlSource *sl_source_new_from_memory(const char *name, SlShape shape, float *samples);

SlSource *sl_source_ref(SlSource *source);
void sl_source_unref(SlSource *source);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SlSource, sl_source_unref)

G_GNUC_PRINTF(2, 3)
void sl_source_warn(SlSource *source, const char *format, ...);

/* Lines for the user. */
GPtrArray *sl_source_list_warnings(const SlSource *source);

/* These take any bytes for a text, and NULL or "" for none. The shape is set before. */
void sl_source_set_channel(SlSource *source, int64_t index, SlChannel channel);
void sl_source_set_unit(SlSource *source, const char *unit);

/* The box as its kind is held: uint32 for labels and classes, 0 or 1 for a mask, else float32. It
 * fails for a value that is no label, or lies beyond the range of float32. */
bool sl_source_read(SlSource *source, SlBox box, void *samples, GError **error);

/* The class's two functions, checked and locked. Residuals are 0 where it has none to give. */
bool sl_source_read_values(SlSource *source, SlBox box, float *samples, GError **error);
bool sl_source_read_residuals(SlSource *source, SlBox box, float *samples, GError **error);

/* True for the types that have values which float32 has not. */
bool sl_source_may_round(const SlSource *source);

/* What rounding to float32 takes from a value, so that a label is the sum of the two. It is 0 only
 * if nothing is lost, and infinite if the value is finite and beyond the range. */
static inline float sl_residual(double value)
{
    double lost = isfinite(value) ? value - (double)(float)value : 0;
    return lost != 0 && (float)lost == 0 ? FLT_TRUE_MIN : (float)lost;
}

/* Copies `box` out of a whole image held as (t, z, c, y, x). */
void sl_copy_box(const float *whole, SlShape shape, SlBox box, float *samples);
