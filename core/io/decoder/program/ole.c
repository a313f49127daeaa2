#include "core/io/decoder/program/jobs.h"

#include <gsf/gsf.h>

/* Names in a compound file are compared in any letter case. */
static GsfInput *open_child(GsfInfile *folder, const char *name)
{
    GsfInput *child = gsf_infile_child_by_name(folder, name);
    for (int i = 0, count = child ? 0 : gsf_infile_num_children(folder); i < count; i++) {
        const char *own = gsf_infile_name_by_index(folder, i);
        if (own && g_ascii_strcasecmp(own, name) == 0)
            return gsf_infile_child_by_index(folder, i);
    }
    return child;
}

static GsfInput *open_stream(GsfInfile *root, const char *path)
{
    g_auto(GStrv) names = g_strsplit(path, "/", -1);
    GsfInput *input = GSF_INPUT(g_object_ref(root));
    for (char **name = names; *name && input; name++) {
        GsfInput *parent = input;
        input = open_child(GSF_INFILE(parent), *name);
        g_object_unref(parent);
    }
    return input;
}

bool sl_decode_ole_streams(const SlJob *job, SlDecoded *result)
{
    g_autofree const char **paths = NULL;
    gint64 offset, size;
    g_variant_get(job->arguments, "(^a&sxx)", &paths, &offset, &size);
    GsfInput *whole = gsf_input_memory_new(job->bytes, job->size, FALSE);
    GsfInfile *root = gsf_infile_msole_new(whole, NULL);
    if (!root)
        return false;
    guint count = g_strv_length((char **)paths);
    uint8_t *bytes = sl_job_allocate(result, count * MIN(size, job->size));
    g_autofree gint64 *sizes = g_new(gint64, count);
    result->size = 0;
    for (guint i = 0; i < count; i++) {
        GsfInput *stream = open_stream(root, paths[i]);
        sizes[i] = stream ? gsf_input_size(stream) : -1;
        int64_t part = CLAMP(sizes[i] - offset, 0, size);
        if (sizes[i] > job->size ||
            (part > 0 && (gsf_input_seek(stream, offset, G_SEEK_SET) ||
                          !gsf_input_read(stream, part, bytes + result->size))))
            return false;
        result->size += part;
        g_clear_object(&stream);
    }
    result->values = g_variant_new_fixed_array(G_VARIANT_TYPE_INT64, sizes, count, sizeof *sizes);
    g_object_unref(root);
    g_object_unref(whole);
    return true;
}
