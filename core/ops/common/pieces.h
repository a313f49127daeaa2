/* The part of a data set that a fit reads, where all of it would take too long. It depends on the
 * data set, never on the view. */
#pragma once

#include "core/engine/run.h"

#define SL_MAX_LAYERS 8

/* A band of rows in each of some slices, which are evenly spread over t and z. Each pixel of the
 * pieces stands for about as many of the data set. */
typedef struct {
    int64_t slices, rows;
    /* Further pieces, in thin layers that lie between those slices. */
    SlBox layers[SL_MAX_LAYERS];
    int layer_count;
} SlPieces;

/* One of `count` slices that are evenly spread over both t and z. They differ from each other
 * unless there are fewer. */
SlBox sl_spread_slice(SlShape shape, int64_t index, int64_t count);

/* So many whole slices, or all if there are no more. */
SlPieces sl_whole_slices(SlShape shape, int64_t count);

/* For fit(): pieces of the step's input with at least `pixels` in all, that miss no thin layer. */
SlStatus sl_choose_pieces(SlRun *run, int64_t pixels, SlPieces *pieces);

static inline int64_t sl_pieces_count(const SlPieces *pieces)
{
    return pieces->slices + pieces->layer_count;
}

static inline bool sl_pieces_cover(const SlPieces *pieces, SlShape shape)
{
    return pieces->slices == shape.t * shape.z && pieces->rows == shape.y;
}

SlBox sl_piece_box(const SlPieces *pieces, SlShape shape, int64_t index);

/* The rows of the first `count` pieces together. */
int64_t sl_pieces_rows(const SlPieces *pieces, int64_t count);
