#include "ui/gtk/dialogs/demos.h"

static const SlDemo demos[] = {
    {"kernel", N_("Edit a Kernel"),
     N_("Scroll on a weight, or type one, and watch the picture and its frequency response. Point "
        "at a pixel to see its sum."),
     0},
    {"hough", N_("Lines by Vote"),
     N_("Point at a bright spot of the accumulator to see its line. Drag Threshold up, and the "
        "weaker lines drop out."),
     1},
    {"mixture", N_("Colours into Classes"),
     N_("Drag Classes and watch the ellipses share out the colours. Press play to see them "
        "settle."),
     0},
    {"paint", N_("Paint to Segment"),
     N_("Paint over what is wrong, and the whole picture follows. Add a class for the spoon."), 0},
    {"log-polar", N_("Turning Becomes Shifting"),
     N_("Drag Angle or Scale, and the unwrapped picture merely slides. Point at it to see where a "
        "pixel came from."),
     0},
    {"scan", N_("From Shadows to a Slice"),
     N_("Point at the slice to see that spot’s trace in the sinogram. Drag Centre to see what a "
        "wrong axis does."),
     3},
    {"cone", N_("A Cone Beam"),
     N_("Centre, Roll and Direction were found in the data. Change each, and watch the beads "
        "smear."),
     2},
    {"pores", N_("Pores in Three Dimensions"),
     N_("Drag the picture to turn it, and click a pore to find its row. Drag the threshold’s "
        "Value, and the pores grow and shrink."),
     1},
    {"em", N_("Few Angles, Many Passes"),
     N_("Press play to watch EM sharpen the slice. Drag Projections to see how few it can live "
        "on."),
     0},
    {"tv", N_("Few Noisy Angles, Three Ways"),
     N_("Filtered back-projection is on the left. Click EM or TV to see it on the right, and drag "
        "its Strength."),
     4},
    {"posterior", N_("What the Data Leave Open"),
     N_("The mean is on the left. Drag Seed: every slice on the right fits the same scan. Set "
        "Output to std for the error bars."),
     4},
    {"photons", N_("Light in Skin"),
     N_("Drag the source across the vessels, and watch their shadows sharpen. The table has each "
        "tissue’s optical properties."),
     0},
    {"hologram", N_("Optical Tweezers"),
     N_("Drag a trap in the far field, and the phase pattern follows. Set Iterations to 0 to see "
        "the traps grow uneven."),
     0},
    {"blur", N_("What a Blur Removes"),
     N_("Drag Sigma, and the finest rings fade first. Drag the divider to compare with the "
        "original."),
     0},
    {"cells", N_("Count Touching Cells"),
     N_("Drag Minimum distance until each nucleus has one outline. The button beside the slider "
        "plots the count against it."),
     5},
};

const SlDemo *sl_demo_get(int index)
{
    return index < (int)G_N_ELEMENTS(demos) ? &demos[index] : NULL;
}

const SlDemo *sl_demo_find(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(demos); i++)
        if (g_str_equal(demos[i].name, name))
            return &demos[i];
    return NULL;
}

static GBytes *find_resource(const char *name, GError **error)
{
    g_autofree char *path = g_strconcat(SL_RESOURCE_PATH "/demos/", name, NULL);
    return g_resources_lookup_data(path, G_RESOURCE_LOOKUP_FLAGS_NONE, error);
}

static bool unpack_photograph(const char *path, GError **error)
{
    g_autofree char *name = g_path_get_basename(path), *folder = g_path_get_dirname(path);
    g_autoptr(GBytes) bytes = find_resource(name, error);
    g_mkdir_with_parents(folder, 0700); /* if this fails, so does writing */
    return bytes && g_file_set_contents_full(path, g_bytes_get_data(bytes, NULL),
                                             (gssize)g_bytes_get_size(bytes),
                                             G_FILE_SET_CONTENTS_CONSISTENT, 0666, error);
}

SlWorkspace *sl_demo_load(const SlDemo *demo, GError **error)
{
    g_autofree char *name = g_strconcat(demo->name, SL_WORKSPACE_EXTENSION, NULL);
    g_autofree char *folder = sl_pictures_folder();
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autoptr(GBytes) text = find_resource(name, error); /* resources end in a NUL */
    g_autoptr(SlWorkspace) workspace =
        text ? sl_workspace_parse(g_bytes_get_data(text, NULL), path, error) : NULL;
    const char *input = workspace ? workspace->input->name : NULL;
    if (!input || !(g_str_has_prefix(input, SL_SAMPLE_PREFIX) || unpack_photograph(input, error)))
        return NULL;
    return g_steal_pointer(&workspace);
}
