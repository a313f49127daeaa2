/* What the marks measure on a picture, and where its objects lie. */
#pragma once

#include "core/view/mark-drawing.h"
#include "core/view/scene.h"

/* What does not apply is NaN. */
typedef struct {
    int note; /* its index in the recipe */
    SlMarkKind kind;
    char *name;
    double z, t;
    double length, angle; /* as in mark.h */
    double area;          /* of the pixels inside a region that hold data */
    /* Of those pixels, or along a ruler on the slice in view: one, or red, green and blue. */
    double means[3];
} SlMeasurement;

typedef struct {
    GArray *rows; /* SlMeasurement, for each ruler, angle and region of this picture's size */
    int planes;
    SlPixelSize pixel_size;
    const char *unit; /* of the means; interned, or NULL */
} SlMeasurements;

/* The scene is loaded, with its valid region. On labels, the means are of the picture that they
 * were found in. `measurements` starts as {0}. */
SlStatus sl_scene_measure(const SlScene *scene, const SlRecipe *recipe,
                          SlMeasurements *measurements);
void sl_measurements_clear(SlMeasurements *measurements);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SlMeasurements, sl_measurements_clear)

char *sl_measurements_format_csv(const SlMeasurements *measurements);

/* An array of SlObjectNumber, at the centroids in the slice; empty unless the scene shows objects
 * and its view asks for their numbers. */
SlStatus sl_scene_list_numbers(const SlScene *scene, GArray **numbers);

/* The size in which marks measure: none on a sinogram, whose rows are angles. */
SlPixelSize sl_picture_pixel_size(const SlImageInfo *info);
