#include "ui/cli/bench/bench.h"

#include "core/engine/op.h"
#include "core/ops/registry.h"

#define CONVOLVE(side, flops)                                                                      \
    {                                                                                              \
        "convolve-" #side, SL_BENCH_GRAY, "convolve kernel=KERNEL", .kernel_side = (side),         \
                                                                    .operations = (flops)          \
    }
#define BACKPROJECT(name, input, method, slices)                                                   \
    {                                                                                              \
        name, input, "reconstruct filter=none center=CENTER method=" method, "center", 0.01,       \
            .divisor = (slices)                                                                    \
    }

#define FDK "reconstruct center=AXIS roll=0 direction=1 source-axis=100"

static const SlBenchCase cases[] = {
    {"gaussian-2", SL_BENCH_GRAY, "gaussian sigma=2", .moving = "sigma", 1e-5,
     .operations = 4 * 17},
    {"gaussian-8", SL_BENCH_GRAY, "gaussian sigma=8", .moving = "sigma", 1e-5,
     .operations = 4 * 65},
    {"gaussian-32", SL_BENCH_GRAY, "gaussian sigma=32", .moving = "sigma", 1e-5,
     .operations = 4 * 257},
    CONVOLVE(3, 2 * 3 * 3),
    CONVOLVE(7, 2 * 7 * 7),
    CONVOLVE(15, 2 * 15 * 15),
    CONVOLVE(63, 0),
    {"median-3", SL_BENCH_GRAY, "median size=3", .moving = NULL},
    {"median-5", SL_BENCH_GRAY, "median size=5", .moving = NULL},
    {"deconvolve", SL_BENCH_GRAY, "deconvolve psf=KERNEL iterations=20", .kernel_side = 31,
     .divisor = 20, .passes = 2 * 20},
    {"canny", SL_BENCH_GRAY, "canny sigma=2 low=25.5 high=51", .moving = "sigma", 1e-5},
    {"label", SL_BENCH_GRAY, "threshold value=127.5 label", .moving = "min-size", 1,
     .moving_step = 1},
    {"open-ball", SL_BENCH_POROUS, "threshold value=0 morphology radius=20", .moving = NULL,
     .passes = 2},
    {"distance-volume", SL_BENCH_POROUS, "threshold value=0 distance", .moving = NULL},
    {"gaussian-volume", SL_BENCH_POROUS, "gaussian sigma=2", .moving = "sigma", 1e-5,
     .operations = 6 * 17},
    {"measure-volume", SL_BENCH_GRAINS, "threshold value=0.5 label measure",
     .columns = "major sphericity"},
    {"thickness-volume", SL_BENCH_GRAINS, "threshold value=0.5 thickness", .moving = NULL},
    {"peaks-plateaus", SL_BENCH_BYTES, "peaks", .moving = NULL},
    {"circles", SL_BENCH_GRAY, "canny sigma=2 hough-circles", .moving = NULL},
    {"log-polar", SL_BENCH_GRAY, "log-polar angles=SIDE radii=SIDE", .moving = NULL},
    {"hough-lines", SL_BENCH_EDGES, "hough-lines angles=1440 threshold=0.5", .moving = "threshold",
     1e-5},
    {"gmm", SL_BENCH_COLOR,
     "gmm classes=8 samples=0 iterations=20 tolerance=0 start=k-means partial-volume=false",
     .moving = "seed", 1, .divisor = 20, .passes = 15, .operations = 20 * 8 * 10},
    BACKPROJECT("backproject-direct", SL_BENCH_SINOGRAM, "direct", 1),
    BACKPROJECT("backproject-log-polar", SL_BENCH_SINOGRAM, "log-polar", 1),
    BACKPROJECT("backproject-batch", SL_BENCH_SCAN, "auto", 8),
    {"reconstruct", SL_BENCH_SINOGRAM, "reconstruct center=CENTER", .moving = "center", 0.01},
    {"project", SL_BENCH_SLICE, "radon count=ANGLES projector=auto", .moving = NULL},
    {"em", SL_BENCH_SINOGRAM, "em strength=0 iterations=10 center=CENTER", .moving = "center", 0.01,
     .divisor = 10, .passes = 2 * 10},
    {"posterior", SL_BENCH_SINOGRAM, "posterior samples=4 center=CENTER", .moving = "seed", 1,
     .divisor = 4},
    {"photons", SL_BENCH_MEDIUM, "photons media=1,0.005,1,0.01,1.37 source=29,29 count=PHOTONS",
     .moving = "seed", 1},
    {"hologram", SL_BENCH_SLICE,
     "hologram traps=1,3;9,2,1;20,7,-2;27,15,3;4,12;14,19,2;23,26,-1;6,29,4;17,11;29,1,-3",
     .moving = "seed", 1},
    {"hologram-image", SL_BENCH_EDGES, "hologram", .moving = "seed", 1},
    {"cfar", SL_BENCH_POWER, "cfar local-max=false", .moving = "pfa", 1e-9},
    {"equalize", SL_BENCH_GRAY, "equalize", .moving = NULL},
    {"clahe", SL_BENCH_GRAY, "clahe", .moving = "clip", 1e-6},
    {"poisson", SL_BENCH_GRAY, "expression formula=max(v,0) poisson", .moving = "seed", 1,
     .moving_step = 1},
    {"balance", SL_BENCH_POWER, "balance iterations=20", .moving = NULL},
    {"dice", SL_BENCH_GRAY,
     "threshold value=128 as=truth threshold from=input value=140 dice truth=@truth",
     .moving = NULL},
    {"roc", SL_BENCH_GRAY, "threshold value=128 as=truth gaussian from=input roc truth=@truth",
     .moving = NULL},
    {"similarity", SL_BENCH_VECTORS,
     "crop width=1 expression formula=y%100 as=labels similarity from=input labels=@labels "
     "output=histograms",
     .bin_width = 0.001},
    {"match-template", SL_BENCH_GRAY, "match-template template=rect:20,10,32,32 threshold=0.9",
     .moving = "threshold", 1e-6},
    {"roi-pool", SL_BENCH_GRAY, "roi-pool boxes=BOXES grid=7", .box_count = 1000},
    {"expression", SL_BENCH_GRAY, "expression formula=a*sqrt(abs(v))+sin(x/16)*cos(y/16)",
     .moving = "a", 1e-3},
    {"live-filter", SL_BENCH_GRAY, "gaussian sigma=1 canny hough-lines angles=180 threshold=0.5",
     .moving = "sigma", 0.01, .mode = SL_BENCH_LIVE},
    {"live-gmm", SL_BENCH_COLOR, "gaussian sigma=1 gmm classes=5", .moving = "sigma", 0.01,
     .mode = SL_BENCH_LIVE},
    {"live-classify", SL_BENCH_PHOTO, "classify", .moving = "examples", .mode = SL_BENCH_LIVE},
    {"live-tomo", SL_BENCH_SINOGRAM,
     "remove-stripes reconstruct center=CENTER median gmm classes=3", .moving = "center", 0.01,
     .moving_step = 1, .mode = SL_BENCH_LIVE},
    {"live-em", SL_BENCH_SINOGRAM, "em center=CENTER", .moving = "center", 0.01,
     .mode = SL_BENCH_LIVE},
    {"live-mlem", SL_BENCH_SINOGRAM, "em strength=0 iterations=20 center=CENTER",
     .moving = "center", 0.01, .mode = SL_BENCH_LIVE},
    {"live-tv", SL_BENCH_SINOGRAM, "tv-reconstruct iterations=20 center=CENTER",
     .moving = "strength", 0.01, .mode = SL_BENCH_LIVE},
    {"live-phase", SL_BENCH_COUNTS, "flat-field paganin minus-log reconstruct center=CENTER",
     .moving = "delta-beta", 0.01, .moving_step = 1, .mode = SL_BENCH_LIVE},
    {"live-volume", SL_BENCH_SMALL_ROCK, "threshold value=0.5 invert=true label measure",
     .moving = "value", 1e-4, .mode = SL_BENCH_LIVE, .view = SL_MODE_SURFACE},
    {"render-max", SL_BENCH_ROCK, "", .mode = SL_BENCH_LIVE, .view = SL_MODE_MAXIMUM},
    {"render-surface", SL_BENCH_ROCK, "", .mode = SL_BENCH_LIVE, .view = SL_MODE_SURFACE},
    {"render-volume", SL_BENCH_ROCK, "", .mode = SL_BENCH_LIVE, .view = SL_MODE_TRANSLUCENT},
    {"volume", SL_BENCH_COUNTS, "flat-field minus-log reconstruct center=CENTER",
     .mode = SL_BENCH_STREAM},
    {"fdk", SL_BENCH_CONE, FDK, .moving = "source-axis", 1e-6},
    {"fdk-stream", SL_BENCH_CONE, FDK, .mode = SL_BENCH_STREAM},
    {"cone-pair", SL_BENCH_SMALL_CONE, "em center=AXIS roll=0 direction=1", .mode = SL_BENCH_PAIR},
    {"live-cone", SL_BENCH_CONE, "reconstruct center=AXIS roll=0.3 direction=1", .moving = "center",
     0.01, .mode = SL_BENCH_LIVE},
    {"live-cone-roll", SL_BENCH_CONE, "reconstruct center=AXIS roll=0 direction=1",
     .moving = "roll", 0.01, .mode = SL_BENCH_LIVE},
    {"growth-frames", SL_BENCH_SERIES, "gaussian", .mode = SL_BENCH_GROWTH},
    {"growth-tables", SL_BENCH_SERIES, "threshold value=0 label measure peaks",
     .mode = SL_BENCH_GROWTH},
    {"growth-background", SL_BENCH_SERIES,
     "gaussian as=each project as=all expression from=each formula=v-w other=@all",
     .mode = SL_BENCH_GROWTH},
    {"growth-slices", SL_BENCH_SLICES, "threshold value=0 label axes=xy measure peaks axes=xy",
     .mode = SL_BENCH_GROWTH},
    {"growth-objects", SL_BENCH_DOTS, "threshold value=0 label measure", .mode = SL_BENCH_GROWTH},
    {"growth-labels", SL_BENCH_SERIES, "measure", .mode = SL_BENCH_GROWTH},
};

int sl_bench_case_count(void)
{
    return G_N_ELEMENTS(cases);
}

const SlBenchCase *sl_bench_case(int index)
{
    return &cases[index];
}

bool sl_bench_case_from_words(const char *words, SlBenchCase *bench)
{
    g_auto(GStrv) list = g_strsplit(words, " ", 0);
    const SlOp *first = sl_op_find(list[0] ? list[0] : "", NULL);
    if (!first)
        return false;
    *bench = (SlBenchCase){words, SL_BENCH_GRAY, words, .moving = NULL};
    if (g_strv_contains((const char *const *)list, "axes=xyz"))
        bench->input = SL_BENCH_VOLUME;
    else if (g_str_equal(first->id, "paganin"))
        bench->input = SL_BENCH_RADIOGRAPH;
    else if (first->expects == SL_KIND_PROJECTIONS)
        bench->input = SL_BENCH_SINOGRAM;
    else if (first->family == SL_FAMILY_TOMOGRAPHY)
        bench->input = SL_BENCH_SLICE;
    else if (first->preview == SL_PREVIEW_EDGES)
        bench->input = SL_BENCH_EDGES;
    return true;
}
