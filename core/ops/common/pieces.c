#include "core/ops/common/pieces.h"

#include "core/engine/regions.h"
#include "core/ops/common/planes.h"
#include "core/ops/common/quantile.h"

/* A data set up to this size is read whole. Of a larger one, about so much is read. */
#define READ_PIXELS ((int64_t)1 << 26)
#define MIN_SLICES 16
#define MAX_SLICES 4096
#define MIN_ROWS 16

/* A layer's signature differs from that of every slice read by so many times the median step from
 * slice to slice, which is 5 standard deviations of white noise. */
#define LAYER_STEPS 5

/* The depths are evenly spaced. The slices at one depth are evenly spaced in time, from a phase
 * that moves on by the golden ratio, so that no period of t or z aliases with them. */
SlBox sl_spread_slice(SlShape shape, int64_t index, int64_t count)
{
    const double golden = 0.6180339887498949;
    int64_t z = (2 * index + 1) * shape.z / (2 * count);
    int64_t first = sl_divide_up(2 * count * z, shape.z) / 2;
    int64_t end = sl_divide_up(2 * count * (z + 1), shape.z) / 2;
    double phase = fmod(0.5 + golden * (double)MIN(z, index), 1);
    double t = ((double)(index - first) + phase) * (double)shape.t / (double)(end - first);
    return sl_box_slice(shape, MIN((int64_t)t, shape.t - 1), z);
}

SlPieces sl_whole_slices(SlShape shape, int64_t count)
{
    return (SlPieces){MIN(count, shape.t * shape.z), .rows = shape.y};
}

static SlSpan band_about(int64_t middle, int64_t rows, int64_t height)
{
    return (SlSpan){CLAMP(middle - rows / 2, 0, height - rows), rows};
}

/* From piece to piece the band moves on by an irrational share of the height. */
SlBox sl_piece_box(const SlPieces *pieces, SlShape shape, int64_t index)
{
    if (index >= pieces->slices)
        return pieces->layers[index - pieces->slices];
    SlBox box = sl_spread_slice(shape, index, pieces->slices);
    box.y = band_about((int64_t)(fmod(0.5 + G_SQRT2 * (double)index, 1) * (double)shape.y),
                       pieces->rows, shape.y);
    return box;
}

int64_t sl_pieces_rows(const SlPieces *pieces, int64_t count)
{
    int64_t rows = MIN(count, pieces->slices) * pieces->rows;
    for (int64_t i = 0; i < count - pieces->slices; i++)
        rows += pieces->layers[i].y.count;
    return rows;
}

/* The most samples that any step or file must give for the box. */
static double cost_of(const SlNode *node, SlBox box)
{
    g_autoptr(GArray) reads = sl_trace_regions(node, box);
    int64_t cost = 1;
    for (guint i = 0; i < reads->len; i++) {
        SlNodeBox read = g_array_index(reads, SlNodeBox, i);
        SlBox computed =
            read.node->op ? read.node->op->region(read.node, read.box).output : read.box;
        cost = MAX(cost, sl_box_samples(computed, read.node->info.shape));
    }
    return (double)cost;
}

/* A plane through an earlier result that crosses what each slice is made from: the middle row of
 * every slice, or before a reconstruction the middle projection. */
typedef struct {
    const SlNode *node; /* NULL if none is affordable */
    SlBox box;
    double first, last; /* its rows that belong to the first and the last slice */
} Cut;

static double middle_of(SlSpan span)
{
    return (double)span.start + (double)(span.count - 1) / 2;
}

static Cut choose_cut(const SlNode *input)
{
    SlShape shape = input->info.shape;
    g_autoptr(GArray) firsts = sl_trace_regions(input, sl_box_slice(shape, shape.t / 2, 0));
    g_autoptr(GArray) lasts =
        sl_trace_regions(input, sl_box_slice(shape, shape.t / 2, shape.z - 1));
    for (guint i = 0; i < MIN(firsts->len, lasts->len); i++) {
        SlNodeBox first = g_array_index(firsts, SlNodeBox, i);
        SlNodeBox last = g_array_index(lasts, SlNodeBox, i);
        SlShape own = first.node->info.shape;
        bool is_along_z = first.box.z.start != last.box.z.start;
        Cut cut = {first.node, sl_box_slice(own, first.box.t, own.z / 2), middle_of(first.box.y),
                   middle_of(last.box.y)};
        if (is_along_z)
            cut = (Cut){first.node, (SlBox){first.box.t, {0, own.z}, {own.y / 2, 1}},
                        middle_of(first.box.z), middle_of(last.box.z)};
        if (!first.is_secondary && cut.first != cut.last &&
            cost_of(cut.node, cut.box) <= READ_PIXELS)
            return cut;
    }
    return (Cut){0};
}

/* A slice's signature is the mean of its row of the cut, over all channels. */
static SlStatus find_signatures(SlRun *run, Cut cut, int64_t count, float *signatures)
{
    SlShape shape = cut.node->info.shape;
    SL_BLOCK block = {0};
    SL_TRY(sl_run_fetch_to_host(run, cut.node, cut.box, &block));
    int64_t rows = cut.box.y.count;
    for (int64_t z = 0; z < count; z++) {
        int64_t place =
            llround(cut.first + (cut.last - cut.first) * (double)z / (double)(count - 1));
        double sum = 0, finite = 0;
        for (int64_t c = 0; c < shape.c; c++) {
            const float *row = (const float *)block.data +
                               ((place / rows * shape.c + c) * rows + place % rows) * shape.x;
            for (int64_t x = 0; x < shape.x; x++) {
                sum += sl_is_finite(row[x]) ? row[x] : 0;
                finite += sl_is_finite(row[x]);
            }
        }
        signatures[z] = (float)(sum / fmax(finite, 1));
    }
    return SL_OK;
}

typedef struct {
    float gap;     /* from the slice's signature to the nearest of a piece */
    int64_t piece; /* that one */
} Match;

static void match_piece(const float *signatures, SlShape shape, const SlPieces *pieces,
                        int64_t piece, Match *matches)
{
    float own = signatures[sl_piece_box(pieces, shape, piece).z.start];
    for (int64_t z = 0; z < shape.z; z++)
        if (piece == 0 || fabsf(signatures[z] - own) < matches[z].gap)
            matches[z] = (Match){fabsf(signatures[z] - own), piece};
}

/* Adds the slice whose signature is least like those of the pieces, again and again. Its rows are
 * in proportion to the slices that are most like it. */
static SlStatus add_layers(SlRun *run, SlPieces *pieces)
{
    SlShape shape = run->node->input->info.shape;
    Cut cut = choose_cut(run->node->input);
    if (!cut.node)
        return SL_OK;
    g_autofree float *signatures = NULL, *steps = NULL;
    g_autofree Match *matches = NULL;
    SL_TRY(SL_ALLOCATE(signatures, shape.z));
    SL_TRY(SL_ALLOCATE(steps, shape.z));
    SL_TRY(SL_ALLOCATE_ZEROED(matches, shape.z));
    SL_TRY(find_signatures(run, cut, shape.z, signatures));
    for (int64_t z = 1; z < shape.z; z++)
        steps[z - 1] = fabsf(signatures[z] - signatures[z - 1]);
    float min_gap = LAYER_STEPS * sl_quantile(steps, shape.z - 1, 0.5);
    for (int64_t piece = 0; piece < pieces->slices; piece++)
        match_piece(signatures, shape, pieces, piece, matches);
    while (pieces->layer_count < SL_MAX_LAYERS) {
        int64_t odd = 0;
        for (int64_t z = 1; z < shape.z; z++)
            odd = matches[z].gap > matches[odd].gap ? z : odd;
        if (!(matches[odd].gap > min_gap))
            break;
        pieces->layers[pieces->layer_count++] = sl_box_slice(shape, shape.t / 2, odd);
        match_piece(signatures, shape, pieces, sl_pieces_count(pieces) - 1, matches);
    }
    for (int i = 0; i < pieces->layer_count; i++) {
        int64_t alike = 0;
        for (int64_t z = 0; z < shape.z; z++)
            alike += matches[z].piece == pieces->slices + i;
        int64_t rows = sl_divide_up(alike * pieces->slices * pieces->rows, shape.z);
        pieces->layers[i].y = band_about(shape.y / 2, CLAMP(rows, 1, shape.y), shape.y);
    }
    return SL_OK;
}

/* A band in every slice is affordable where it costs less than its slice, which it does not after
 * a reconstruction. */
static SlPieces spread_pieces(const SlNode *input, int64_t wanted)
{
    SlShape shape = input->info.shape;
    int64_t pixels = sl_plane_pixels(shape), all = shape.t * shape.z;
    int64_t budget = MAX(READ_PIXELS, wanted), most = MIN(all, MAX_SLICES);
    SlPieces whole = sl_whole_slices(
        shape, MAX(CLAMP(budget / pixels, MIN_SLICES, MAX_SLICES), sl_divide_up(wanted, pixels)));
    SlPieces bands = {most, .rows = MIN(MAX(budget / most / shape.x, MIN_ROWS), shape.y)};
    if (whole.slices >= most)
        return whole;
    double slice_cost = cost_of(input, sl_piece_box(&whole, shape, 0));
    if (shape.t == 1 && slice_cost >= cost_of(input, sl_box_whole(shape, 0)))
        return sl_whole_slices(shape, all);
    double affordable =
        (double)whole.slices * slice_cost / cost_of(input, sl_piece_box(&bands, shape, most / 2));
    bands.slices = (int64_t)fmin(ceil(2 * affordable), (double)most);
    return affordable > 1.1 * (double)whole.slices ? bands : whole;
}

SlStatus sl_choose_pieces(SlRun *run, int64_t pixels, SlPieces *pieces)
{
    *pieces = spread_pieces(run->node->input, pixels);
    return pieces->slices < run->node->input->info.shape.z ? add_layers(run, pieces) : SL_OK;
}
