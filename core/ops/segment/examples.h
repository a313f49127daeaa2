/* The pixels that were painted for classify, as strokes or in an image. */
#pragma once

#include "core/ops/segment/classifier.h"

/* These find the classes that there are examples of. The first takes an array of SlStroke. */
bool sl_stroke_classes(const GArray *strokes, SlClassNumbers *classes, GError **error);
bool sl_image_classes(const SlNode *owner, const SlNode *image, SlClassNumbers *classes,
                      GError **error);

/* For fit(). It takes the strokes, or for NULL the input "examples", and fills in the input
 * "features" of up to a few thousand pixels of each class, and how many were painted. */
SlStatus sl_gather_examples(SlRun *run, const GArray *strokes, SlClassifier *classifier,
                            SlPoints *examples);
