/* `bench`: how fast the operations run on this machine. */
#include "ui/cli/bench/bench.h"

#include "core/data/number.h"
#include "ui/cli/commands.h"
#include "ui/cli/options.h"
#include "ui/cli/print.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define GPU_SIDE 4096
#define CPU_SIDE 2048

typedef struct {
    SlEngineOptions options;
    SlBench setup;
    SlSource *picture, *inputs[SL_BENCH_INPUT_COUNT];
    GArray *cases, *times; /* SlBenchCase and SlBenchTimes */
} Bench;

static void clear_bench(Bench *bench)
{
    g_clear_pointer(&bench->setup.engine, sl_engine_free);
    g_clear_pointer(&bench->setup.reference, sl_engine_free);
    g_clear_pointer(&bench->picture, sl_source_unref);
    for (int i = 0; i < SL_BENCH_INPUT_COUNT; i++)
        g_clear_pointer(&bench->inputs[i], sl_source_unref);
    g_array_unref(bench->cases);
    g_array_unref(bench->times);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Bench, clear_bench)

/* A word is a case's name, the part of it before a hyphen, or steps. */
static bool add_cases(GArray *cases, const char *word, GError **error)
{
    guint before = cases->len;
    g_autofree char *stem = g_strconcat(word, "-", NULL);
    g_autoptr(GString) names = g_string_new(NULL);
    for (int i = 0; i < sl_bench_case_count(); i++) {
        const SlBenchCase *known = sl_bench_case(i);
        if (g_str_equal(known->name, word) || g_str_has_prefix(known->name, stem))
            g_array_append_vals(cases, known, 1);
        g_string_append_printf(names, i > 0 ? ", %s" : "%s", known->name);
    }
    SlBenchCase own;
    if (cases->len == before && sl_bench_case_from_words(word, &own))
        g_array_append_val(cases, own);
    return cases->len > before ||
           sl_fail(error, SL_ERROR_USAGE, _("%s: no such case; there are %s"), word, names->str);
}

static void add_all_cases(Bench *bench, bool is_preview)
{
    for (int i = 0; i < sl_bench_case_count(); i++) {
        const SlBenchCase *known = sl_bench_case(i);
        if (is_preview && !known->moving)
            continue;
        if (sl_bench_fits(&bench->setup, known))
            g_array_append_vals(bench->cases, known, 1);
        else
            sl_cli_tell(known->name, _("left out for lack of memory; try a smaller --size"));
    }
}

static void print_number(double value, int digits)
{
    printf(" %9s", isnan(value) ? "-" : sl_number_format_digits(value, digits).text);
}

static void print_times(const char *name, SlBenchTimes times)
{
    printf("%-24s", name);
    print_number(times.ms, times.ms < 1000 ? 3 : 6);
    print_number(times.spread, times.spread < 100 ? 2 : 5);
    print_number(times.floor, 3);
    print_number(round(10 * times.ms / times.floor) / 10, 7);
    putchar('\n');
    (void)fflush(stdout);
}

static bool time_cases(Bench *bench, bool is_preview, bool prints_each, GError **error)
{
    for (guint i = 0; i < bench->cases->len; i++) {
        SlBenchCase each = g_array_index(bench->cases, SlBenchCase, i);
        each.mode = is_preview ? SL_BENCH_PREVIEW : each.mode;
        SlSource **input = &bench->inputs[each.input];
        if (!sl_bench_fits(&bench->setup, &each))
            return sl_fail(error, SL_ERROR_MEMORY, _("%s: not enough memory; try a smaller --size"),
                           each.name);
        if (!*input)
            *input = sl_bench_input(each.input, bench->setup.side, bench->picture, error);
        SlBenchTimes times;
        if (!*input || !sl_bench_time(&bench->setup, &each, *input, &times, error))
            return sl_cli_blame(each.name, error);
        g_array_append_val(bench->times, times);
        if (prints_each)
            print_times(each.name, times);
    }
    return true;
}

static void print_json(const Bench *bench, const SlDeviceStatus *device)
{
    g_autoptr(JsonBuilder) json = json_builder_new();
    json_builder_begin_object(json);
    sl_json_set_text(json, "device", device->name);
    sl_json_set_text(json, "backend", device->is_cuda ? "cuda" : "cpu");
    sl_json_set_number(json, "size", bench->setup.side);
    sl_json_set_number(json, "threads", device->threads);
    sl_json_begin_array(json, "cases");
    for (guint i = 0; i < bench->cases->len; i++) {
        SlBenchTimes times = g_array_index(bench->times, SlBenchTimes, i);
        json_builder_begin_object(json);
        sl_json_set_text(json, "name", g_array_index(bench->cases, SlBenchCase, i).name);
        sl_json_set_number(json, "ms", times.ms);
        sl_json_set_number(json, "spread", times.spread);
        sl_json_set_number(json, "floor", times.floor);
        sl_json_set_number(json, "ratio", times.ms / times.floor);
        json_builder_end_object(json);
    }
    json_builder_end_array(json);
    json_builder_end_object(json);
    sl_json_print(json);
}

/* On the CPU the reference differs in its threads, and in having computed nothing before. */
static bool open_engines(Bench *bench, bool checks, GError **error)
{
    bench->setup.engine = sl_engine_new(&bench->options, error);
    if (!bench->setup.engine || !checks)
        return bench->setup.engine != NULL;
    SlDeviceStatus device = sl_engine_status(bench->setup.engine);
    SlEngineOptions options = {SL_BACKEND_CPU, .threads = device.is_cuda ? bench->options.threads
                                                                         : device.threads + 1};
    bench->setup.reference = sl_engine_new(&options, error);
    return bench->setup.reference != NULL;
}

int sl_cli_bench(int argc, char **argv)
{
    g_auto(Bench) bench = {.cases = g_array_new(FALSE, FALSE, sizeof(SlBenchCase)),
                           .times = g_array_new(FALSE, FALSE, sizeof(SlBenchTimes))};
    SlCliEngineFlags engine_flags = {0};
    const char *as_json = NULL, *image = NULL, *size = NULL, *preview = NULL, *unchecked = NULL;
    const char *runs = NULL;
    const SlCliFlag flags[] = {
        SL_CLI_ENGINE_FLAGS(engine_flags),
        {"--size", "N", N_("The picture's side (default: 4096, or 2048 on the CPU)"), &size, NULL},
        {"--image", "FILE", N_("A picture to tile, in place of a generated one"), &image, NULL},
        {"--runs", "N", N_("Time each case at most so often"), &runs, NULL},
        {"--preview", NULL, N_("Time the first picture after a slider moves"), &preview, NULL},
        {"--no-check", NULL, N_("Do not compare the results with the CPU's"), &unchecked, NULL},
        {"--save", "FOLDER", N_("Write each step's input and result there as .npy"),
         &bench.setup.folder, NULL},
        SL_CLI_JSON_FLAG(as_json),
    };
    const SlCliSyntax syntax = {
        N_("bench [CASE...] [FLAG...]"),
        N_("Times the named cases, or all, in milliseconds. A case may also be steps in quotes."),
        flags, G_N_ELEMENTS(flags)};
    g_autoptr(GError) error = NULL;
    g_autofree const char **words = sl_cli_parse(&syntax, argc, argv, &error);
    int64_t side = 0;
    for (int i = 0; words && words[i] && !error; i++)
        add_cases(bench.cases, words[i], &error);
    if (!words || error || !sl_cli_engine_options(&engine_flags, &bench.options, &error) ||
        (size && !sl_cli_parse_integer("--size", size, 64, 16384, &side, &error)) ||
        (runs && !sl_cli_parse_integer("--runs", runs, 1, 1000, &bench.setup.most_runs, &error)))
        return sl_cli_fail(error);
    bench.picture = image ? sl_source_open(image, NULL, &error) : NULL;
    if (error || !open_engines(&bench, !unchecked, &error))
        return sl_cli_fail(error);

    SlDeviceStatus device = sl_engine_status(bench.setup.engine);
    bench.setup.side = size ? (int)side : device.is_cuda ? GPU_SIDE : CPU_SIDE;
    if (!words[0])
        add_all_cases(&bench, preview);
    if (!as_json) {
        printf(_("%s (%s), size %d\n"), device.name, device.is_cuda ? "cuda" : "cpu",
               bench.setup.side);
        printf("%-24s %9s %9s %9s %9s\n", "case", "ms", "spread", "floor", "ratio");
    }
    if (!time_cases(&bench, preview, !as_json, &error))
        return sl_cli_fail(error);
    if (as_json)
        print_json(&bench, &device);
    sl_cli_announce_backend(&bench.options, bench.setup.engine);
    return EXIT_SUCCESS;
}
