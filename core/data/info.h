/* What is known about an image without its pixels: axes, calibration and meaning. */
#pragma once

#include "core/data/base.h"

/* Kernels index a plane with 32 bits; stacks and byte counts are 64-bit. */
#define SL_MAX_PLANE_PIXELS ((int64_t)1 << 30)
#define SL_MAX_SIDE ((int64_t)1 << 22)

typedef struct SlSource SlSource;

/* Lengths of the axes, each at least 1, in the order of memory: x varies fastest. */
typedef struct {
    int64_t t, z, c, y, x;
} SlShape;

typedef struct {
    int64_t start, count;
} SlSpan;

/* Part of one time point. It always has every channel and whole rows, stored as (z, c, y, x). */
typedef struct {
    int64_t t;
    SlSpan z, y;
} SlBox;

typedef enum {
    SL_KIND_INTENSITY,
    SL_KIND_MASK,        /* 0 or 1 */
    SL_KIND_LABELS,      /* numbered objects; 0 is the background */
    SL_KIND_PROJECTIONS, /* z is the angle, y the detector row */
    SL_KIND_SINOGRAM,    /* y is the angle */
    SL_KIND_CLASSES,     /* numbered classes; none is the background */
    SL_KIND_VOLUME,      /* intensities that are known to be slices, and no scan */
} SlKind;

/* These are held as uint32, and all other kinds as float32. */
static inline bool sl_kind_holds_labels(SlKind kind)
{
    return kind == SL_KIND_LABELS || kind == SL_KIND_CLASSES;
}

/* Its values name things, so they are never averaged. */
static inline bool sl_kind_is_segmentation(SlKind kind)
{
    return kind == SL_KIND_MASK || sl_kind_holds_labels(kind);
}

/* As in `--kind`, `info` and files: "intensity", "mask", ... */
const char *sl_kind_name(SlKind kind);

/* How a file stores its samples. */
typedef enum {
    SL_DTYPE_AUTO, /* for writing: float32, or uint32 for labels */
    SL_DTYPE_BOOL,
    SL_DTYPE_UINT8,
    SL_DTYPE_INT8,
    SL_DTYPE_UINT16,
    SL_DTYPE_INT16,
    SL_DTYPE_UINT32,
    SL_DTYPE_INT32,
    SL_DTYPE_UINT64,
    SL_DTYPE_INT64,
    SL_DTYPE_FLOAT16,
    SL_DTYPE_FLOAT32,
    SL_DTYPE_FLOAT64,
} SlDtype;

/* Micrometres; 0 where unknown. */
typedef struct {
    double x, y, z;
} SlPixelSize;

/* Where a polar image came from, so that the inverse can return there. */
typedef struct {
    int64_t width, height; /* 0 unless the image is a polar one */
    double center_x, center_y, radius;
    SlPixelSize pixel_size;
} SlPolarOrigin;

typedef struct {
    const char *name; /* NULL if it has none */
    uint32_t color;   /* 0xRRGGBB; 0 if it has none */
} SlChannel;

/* For flat fields taken before and after a scan. Projection z has the share start + z step of the
 * later ones, within 0 and 1. */
typedef struct {
    int64_t early_frames; /* the first so many; 0 if the flat fields form one set */
    double start, step;
} SlFlatDrift;

/* How far a projection has slipped, in pixels to the right and down. */
typedef struct {
    double x, y;
} SlShift;

#define SL_MAX_TILT 70

/* The source and the detector of a scan. All zeros is a parallel beam. */
typedef struct {
    double source_axis_mm, source_detector_mm; /* with the pixel size, which is the detector's */
    double row_offset;     /* from the middle row down to the one that is level with the source */
    double tilt;           /* degrees that the axis's top leans to the source; NaN if in doubt */
    const SlShift *shifts; /* one for each projection, or NULL */
} SlBeam;

/* Copy it freely: the pointers are borrowed from the source or the plan that made it. */
typedef struct {
    SlShape shape;
    SlKind kind;
    bool is_color;             /* the first three channels are red, green and blue */
    const SlChannel *channels; /* one for each channel, or NULL */
    const char *unit;          /* of the values, as "1/cm"; NULL if not known */
    int64_t class_count;       /* of classes, which are numbered from 0; 0 if not known */
    const SlChannel *classes;  /* the names and colours of that many, or NULL */
    bool has_flat_objects;     /* labels were given slice by slice, so each object is an area */
    SlPixelSize pixel_size;
    double time_step;    /* seconds; 0 if not known */
    double black, white; /* the natural display range, as 0 to 255; equal when there is none */
    double disc_radius;  /* set by a step whose valid region is this disc about the middle */
    bool is_clipped;     /* noise was cut off at 0, so empty space piles up there */
    bool is_spectrum;    /* frequency 0 lies at (x / 2, y / 2) */
    SlPolarOrigin polar;
    const double *angles;     /* degrees, one per projection or sinogram row; NULL if not given */
    int64_t unmatched_angles; /* how many the file has, where that is not one for each */
    SlSource *flats, *darks;  /* stacks of detector frames; NULL if not given */
    SlFlatDrift flat_drift;
    SlBeam beam;
    double energy_kev;  /* of the beam; 0 if not given */
    double distance_mm; /* from the sample to the detector; 0 if not given */
} SlImageInfo;

bool sl_shape_equal(SlShape a, SlShape b);

/* Refuses empty and oversized shapes. The message starts with `subject`. */
bool sl_shape_check(SlShape shape, const char *subject, GError **error);

/* The letters and lengths of the axes longer than 1, in TZCYX order. Returns their number. */
int sl_shape_axes(SlShape shape, char letters[6], int64_t lengths[5]);

/* As "181 x 2 x 640", in TZCYX order; the rows and columns are always given. */
char *sl_shape_describe(SlShape shape);

static inline int64_t sl_span_end(SlSpan span)
{
    return span.start + span.count;
}

/* Widens the span on both sides, within [0, length). */
SlSpan sl_span_grow(SlSpan span, int64_t before, int64_t after, int64_t length);

SlBox sl_box_whole(SlShape shape, int64_t t);
SlBox sl_box_slice(SlShape shape, int64_t t, int64_t z);
bool sl_box_equal(SlBox a, SlBox b);
bool sl_box_contains(SlBox outer, SlBox inner);
bool sl_box_overlaps(SlBox a, SlBox b);
SlBox sl_box_union(SlBox a, SlBox b);
int64_t sl_box_samples(SlBox box, SlShape shape);

/* NumPy's name, as "uint16". */
const char *sl_dtype_name(SlDtype dtype);
size_t sl_dtype_size(SlDtype dtype);
