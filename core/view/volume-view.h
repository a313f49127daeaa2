/* How a volume is shown as a whole: the part of a view that slices do not use. */
#pragma once

#include "core/data/orientation.h"

#define SL_OPACITY_POINTS 32
#define SL_MAX_HIDDEN 128
#define SL_MIN_CAMERA_ZOOM 0.25
#define SL_MAX_CAMERA_ZOOM 256

typedef enum {
    SL_MODE_SLICE,
    SL_MODE_ORTHO, /* three orthogonal slices and an oblique one, through the crosshair */
    SL_MODE_MAXIMUM,
    SL_MODE_SURFACE,
    SL_MODE_TRANSLUCENT,
} SlViewMode;

/* NULL-terminated, in the order of the enumeration. */
extern const char *const sl_mode_names[];

static inline bool sl_mode_casts_rays(SlViewMode mode)
{
    return mode >= SL_MODE_MAXIMUM;
}

/* In voxels, from the centre of the first. One that is not set is the middle of the volume. */
typedef struct {
    bool is_set;
    SlVector at;
} SlVolumePoint;

/* It projects in parallel, so one scale holds at all depths. */
typedef struct {
    SlOrientation orientation;
    double zoom;         /* at 1 the volume fits from every side; 0 counts as 1 */
    SlVolumePoint focus; /* in the middle of the picture */
} SlCamera;

/* What belongs to one step's values. */
typedef struct {
    bool has_level; /* else it is Otsu's threshold */
    double level;
    /* At equal steps from the low end of the display range to the high end: the share of the light
     * that a layer absorbs. With none, it rises from the automatic level. Translucent objects take
     * the greatest for their surfaces. */
    int opacity_count;
    double opacity[SL_OPACITY_POINTS];
    int hidden_count;
    uint32_t hidden[SL_MAX_HIDDEN]; /* labels or classes, other than 0 */
    bool shows_class_zero;          /* which is air in most scans */
} SlVolumeLook;

typedef struct {
    SlViewMode mode;
    SlCamera camera;
    SlVolumePoint crosshair;
    SlOrientation plane; /* from where the oblique slice and the clipping plane are seen face on */
    double clip;         /* the share of the volume's depth that is cut away in front of it */
    bool has_box;
    SlVolumeLook look;
} SlVolumeView;

#define SL_INITIAL_AZIMUTH 30
#define SL_INITIAL_ELEVATION 25

/* What the window starts with, and what a workspace leaves unsaid. */
SlVolumeView sl_volume_view_initial(void);

bool sl_volume_look_equal(const SlVolumeLook *a, const SlVolumeLook *b);

/* At a share of the display range. Needs at least one point. */
double sl_volume_look_opacity(const SlVolumeLook *look, double share);

bool sl_volume_look_hides(const SlVolumeLook *look, uint32_t label);

/* False if SL_MAX_HIDDEN others are hidden already. */
bool sl_volume_look_set_hidden(SlVolumeLook *look, uint32_t label, bool is_hidden);

/* Numbers between commas. An empty text is an empty list. On failure the look is unchanged. */
bool sl_volume_look_parse_opacity(SlVolumeLook *look, const char *text, GError **error);
bool sl_volume_look_parse_hidden(SlVolumeLook *look, const char *text, GError **error);
char *sl_volume_look_format_opacity(const SlVolumeLook *look);
char *sl_volume_look_format_hidden(const SlVolumeLook *look);
