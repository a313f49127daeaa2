#include "core/engine/notes.h"

#include "core/data/class-list.h"

/* Files of one series may differ in the last digits of their time step. */
#define SAME_TIME 1e-4

static bool check_shape(const char *text, GError **error)
{
    g_auto(SlMarkShape) shape = {0};
    if (sl_mark_shape_parse(text, &shape, error))
        return true;
    g_prefix_error(error, "shape: ");
    return false;
}

static bool check_channels(const char *text, GError **error)
{
    g_autoptr(GArray) list = sl_class_list_parse(text, error);
    if (!list)
        g_prefix_error(error, "channels: ");
    return list != NULL;
}

#define INDEX(key, field)                                                                          \
    {                                                                                              \
        key, offsetof(SlMark, field), .initial = "auto", .max = 1e15, .type = SL_PARAM_INTEGER,    \
                                      .allows_auto = true                                          \
    }

static const SlParam mark_params[] = {
    {"shape", offsetof(SlMark, shape), .initial = "text:0,0", .type = SL_PARAM_TEXT,
     .check = check_shape},
    {"text", offsetof(SlMark, text), .initial = "", .type = SL_PARAM_TEXT},
    INDEX("width", width),
    INDEX("height", height),
    {"plane", offsetof(SlMark, plane), .initial = "xy", .type = SL_PARAM_CHOICE,
     .choices = SL_CHOICES("xy", "xz", "yz")},
    INDEX("z", z),
    INDEX("t", t),
};

const SlOp sl_note_mark = {.id = "mark",
                           .params = mark_params,
                           .param_count = G_N_ELEMENTS(mark_params),
                           .params_size = sizeof(SlMark)};

/* As with the options that an input is opened with, the time step corrects what a file says. So it
 * holds for another file only if that says the same, or nothing. */
#define PARAMS(P)                                                                                  \
    P(REAL, time_step, "time-step", .initial = "auto", .allows_auto = true, .min = 1e-15,          \
      .max = 1e15)                                                                                 \
    P(REAL, found, "found-time-step", .initial = "auto", .allows_auto = true, .max = 1e15)         \
    P(TEXT, channels, "channels", .initial = "", .check = check_channels)
SL_DECLARE_PARAMS(PARAMS);

const SlOp sl_note_acquisition = {.id = "acquisition", SL_OP_PARAMS};

const SlOp *sl_note_find(const char *word)
{
    if (g_str_equal(word, sl_note_mark.id))
        return &sl_note_mark;
    return g_str_equal(word, sl_note_acquisition.id) ? &sl_note_acquisition : NULL;
}

const SlMark *sl_recipe_mark(const SlRecipe *recipe, int index)
{
    const SlStep *note = sl_recipe_note(recipe, index);
    return note->op == &sl_note_mark ? note->params : NULL;
}

int sl_recipe_find_note(const SlRecipe *recipe, const SlOp *kind)
{
    int index = sl_recipe_count_notes(recipe) - 1;
    while (index >= 0 && sl_recipe_note(recipe, index)->op != kind)
        index--;
    return index;
}

double sl_recipe_time_step(const SlRecipe *recipe, double own)
{
    int index = sl_recipe_find_note(recipe, &sl_note_acquisition);
    const Params *params = index < 0 ? NULL : sl_recipe_note(recipe, index)->params;
    bool says_otherwise = params && own > 0 && fabs(own - params->found) > SAME_TIME * own;
    return params && params->time_step > 0 && !says_otherwise ? params->time_step : own;
}

void sl_node_take_acquisition(SlNode *input, const SlRecipe *recipe)
{
    int index = sl_recipe_find_note(recipe, &sl_note_acquisition);
    if (index < 0)
        return;
    const Params *params = sl_recipe_note(recipe, index)->params;
    SlImageInfo *info = &input->info;
    double seconds = sl_recipe_time_step(recipe, info->time_step);
    if (seconds != info->time_step) {
        info->time_step = seconds;
        input->key = sl_key_mix(input->key, &seconds, sizeof seconds);
    }
    const GArray *list = sl_node_keep(input, sl_class_list_parse(params->channels, NULL),
                                      (GDestroyNotify)g_array_unref);
    if (list->len == 1 || info->is_color)
        return;
    SlChannel *channels = sl_node_allocate(input, info->shape.c, sizeof *channels);
    for (int64_t c = 0; c < info->shape.c; c++) {
        SlChannel own = info->channels ? info->channels[c] : (SlChannel){0};
        SlChannel given = c + 1 < list->len ? g_array_index(list, SlChannel, c + 1) : own;
        channels[c] =
            (SlChannel){given.name ? given.name : own.name, given.color ? given.color : own.color};
    }
    info->channels = channels;
}
