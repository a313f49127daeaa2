/* Everything that a step yields beside its image. Once the step ends it is never written again. */
#pragma once

#include "core/data/table.h"

/* How the values of two regions combine. */
typedef enum {
    SL_MERGE_SAME, /* a value that differs between regions is left out */
    SL_MERGE_SUM,
} SlMerge;

typedef struct {
    const char *name; /* static */
    double value;     /* NaN once regions have disagreed */
    SlMerge merge;
    double of_rows; /* the part of a sum that belongs to the rows, whichever slices were taken */
} SlNamedValue;

typedef enum {
    SL_OVERLAY_POINT,
    SL_OVERLAY_CIRCLE,  /* of radius `size` */
    SL_OVERLAY_BOX,     /* of `size` x `height` pixels, from the pixel (x, y) */
    SL_OVERLAY_SEGMENT, /* from (x, y) to (x + size, y + height) */
} SlOverlayShape;

typedef struct {
    SlOverlayShape shape;
    bool is_on_input; /* in the pixels of the step's input, not those of its result */
    int64_t z;        /* the slice, or -1 for all */
    double x, y, size, height;
} SlOverlay;

/* What a parameter came to on this data, for its slider. */
typedef struct {
    const char *key; /* static */
    double value[2]; /* the value used, also when the parameter is `auto`; a point has two */
    double slider_min, slider_max; /* equal to keep the declared range */
} SlHint;

/* What the step measured or detected. Exports write these, and later steps may read them. */
typedef struct {
    SlTable *table; /* NULL if the step has none */
    GArray *values; /* SlNamedValue */
    SL_LIST(SlOverlay) overlays;
} SlResults;

/* A diverging beam, seen along the rotation axis. All 0 for any other. */
typedef struct {
    double source_axis_mm, source_detector_mm;
    double left_mm, right_mm;   /* of the detector, from the central ray */
    double radius_mm, voxel_mm; /* of the slice */
    double turn;                /* degrees covered; negative if the angles fall */
} SlBeamDiagram;

/* How the step went. No result depends on these. */
typedef struct {
    GArray *hints;    /* SlHint */
    GPtrArray *notes; /* warnings for the user, a line each */
    char *reading;    /* how the step understood its input, as "181 angles over 180°"; or NULL */
    SlBeamDiagram beam;
    bool ran_on_cuda;
    double ms; /* the step alone, without its inputs or file reading */
} SlDiagnostics;

typedef struct {
    SlResults results;
    SlDiagnostics diagnostics;
} SlFindings;

SlFindings *sl_findings_new(void);
SlFindings *sl_findings_ref(SlFindings *findings);
void sl_findings_unref(SlFindings *findings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SlFindings, sl_findings_unref)

void sl_findings_add_value(SlFindings *findings, const char *name, double value, SlMerge merge);
void sl_findings_add_named(SlFindings *findings, SlNamedValue named);
void sl_findings_add_hint(SlFindings *findings, SlHint hint);
SL_MUST_CHECK SlStatus sl_findings_add_overlay(SlFindings *findings, SlOverlay overlay);
G_GNUC_PRINTF(2, 3)
void sl_findings_add_note(SlFindings *findings, const char *format, ...);

/* NaN if there is no such value. */
double sl_findings_value(const SlFindings *findings, const char *name);
const SlHint *sl_findings_hint(const SlFindings *findings, const char *key);

bool sl_findings_has_results(const SlFindings *findings);

/* Adds the hints and notes that are new, and the reading and the beam if there are none. */
void sl_findings_merge_diagnostics(SlFindings *findings, const SlFindings *other);

/* Adds all but the overlays. At most one of the two has a table, which they then share. */
void sl_findings_share(SlFindings *findings, const SlFindings *other);

/* New findings with all those of a step's fit, which may be NULL, and of a box. NULL for lack of
 * memory. */
SlFindings *sl_findings_combine(const SlFindings *fitted, const SlFindings *found);

/* The same while `found` is still being written: its table is copied. */
SlFindings *sl_findings_snapshot(const SlFindings *fitted, const SlFindings *found);
