#include "core/ops/common/mask.h"

#include "core/data/outline.h"

SlTextRole sl_mask_role(const char *text)
{
    return sl_outline_is_meant(text) ? SL_TEXT_LITERAL : sl_role_image(text);
}

bool sl_mask_check(const char *text, GError **error)
{
    g_autofree SlOutline *outline = *text ? sl_outline_parse(text, error) : NULL;
    if (*text && !outline)
        g_prefix_error(error, "mask: ");
    return !*text || outline;
}

static bool is_aligned(const SlNode *node, const SlNode *image)
{
    SlShape own = image->info.shape, shape = node->input->info.shape;
    return own.x == shape.x && own.y == shape.y && (own.z == 1 || own.z == shape.z) &&
           (own.t == 1 || own.t == shape.t);
}

/* An image of the right size is taken to be in place, unless it `always_moves`. */
static const SlNode *open_on_input(SlNode *node, const char *key, const char *text,
                                   bool always_moves, GError **error)
{
    const SlNode *image = sl_node_open_image(node, key, text, error);
    if (image && (always_moves || !is_aligned(node, image)))
        image = sl_bring_along(image, node->input, error);
    if (!image)
        return NULL;
    if (is_aligned(node, image))
        return sl_node_use_upstream(node, key, image);
    SlShape own = image->info.shape, shape = node->input->info.shape;
    own.c = shape.c = 1;
    g_autofree char *own_size = sl_shape_describe(own);
    g_autofree char *size = sl_shape_describe(shape);
    sl_fail(error, SL_ERROR_DATA, _("%s: %s is %s, but the image is %s"), key, text, own_size,
            size);
    return NULL;
}

const SlNode *sl_node_open_aligned(SlNode *node, const char *key, const char *text, GError **error)
{
    return open_on_input(node, key, text, false, error);
}

const SlNode *sl_node_open_moved(SlNode *node, const char *key, const char *text, GError **error)
{
    return open_on_input(node, key, text, true, error);
}

bool sl_node_make_gray(SlNode *node, const char *key, GError **error)
{
    extern const SlOp sl_op_gray;
    return sl_node_input(node, key)->info.shape.c == 1 ||
           sl_node_derive(node, key, &sl_op_gray, error);
}

static bool open_given(SlNode *node, const char *text, GError **error)
{
    if (!sl_outline_is_meant(text))
        return !*text || (sl_node_open_aligned(node, "mask", text, error) &&
                          sl_node_make_gray(node, "mask", error));
    SlShape shape = (node->original ? node->original : node)->input->info.shape;
    g_autofree SlOutline *outline = sl_outline_parse(text, error);
    g_autoptr(SlSource) source = outline ? sl_outline_source(outline, shape.x, shape.y) : NULL;
    return source && sl_node_open_source(node, "mask", source);
}

static bool open_within(SlNode *node, const SlNode *valid, const char *text, GError **error)
{
    if (!open_given(node, text, error))
        return false;
    const SlNode *given = sl_node_input(node, "mask");
    if (given || valid)
        sl_node_use_upstream(node, "mask", given ? sl_valid_within(valid, given) : valid);
    return true;
}

bool sl_node_open_mask(SlNode *node, const char *text, GError **error)
{
    return open_within(node, node->input->valid, text, error);
}

bool sl_node_open_own_mask(SlNode *node, const char *text, GError **error)
{
    return open_within(node, NULL, text, error);
}

bool sl_node_has_mask(const SlNode *node)
{
    return sl_node_input(node, "mask") != NULL;
}

SlStatus sl_fetch_aligned(SlRun *run, const char *key, SlBox box, SlBlock *block,
                          int64_t *slice_stride)
{
    const SlNode *image = sl_node_input(run->node, key);
    *slice_stride = 0;
    if (!image)
        return SL_OK;
    SlShape shape = image->info.shape;
    if (shape.z > 1)
        *slice_stride = shape.c * box.y.count * shape.x;
    return sl_run_fetch(run, image, sl_input_aligned(run->node, shape, (SlRegion){.input = box}),
                        block);
}

SlStatus sl_fetch_mask(SlRun *run, SlBox box, SlBlock *block, int64_t *slice_stride)
{
    return sl_fetch_aligned(run, "mask", box, block, slice_stride);
}
