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

const SlNode *sl_node_open_companion(SlNode *node, const char *key, const char *text,
                                     GError **error)
{
    const SlNode *companion = sl_node_open_image(node, key, text, error);
    if (!companion)
        return NULL;
    SlShape own = companion->info.shape, shape = node->input->info.shape;
    if (own.x == shape.x && own.y == shape.y && (own.z == 1 || own.z == shape.z) &&
        (own.t == 1 || own.t == shape.t))
        return companion;
    own.c = shape.c = 1;
    g_autofree char *own_size = sl_shape_describe(own);
    g_autofree char *size = sl_shape_describe(shape);
    sl_fail(error, SL_ERROR_DATA, _("%s: %s is %s, but the image is %s"), key, text, own_size,
            size);
    return NULL;
}

const SlNode *sl_node_gray(SlNode *node, const SlNode *image, GError **error)
{
    extern const SlOp sl_op_gray;
    return image && image->info.shape.c > 1 ? sl_node_derive(node, &sl_op_gray, image, error)
                                            : image;
}

bool sl_node_open_mask(SlNode *node, const char *text, const SlNode **mask, GError **error)
{
    *mask = NULL;
    if (sl_outline_is_meant(text)) {
        SlShape shape = (node->original ? node->original : node)->input->info.shape;
        g_autofree SlOutline *outline = sl_outline_parse(text, error);
        g_autoptr(SlSource) source = outline ? sl_outline_source(outline, shape.x, shape.y) : NULL;
        *mask = source ? sl_node_open_source(node, source) : NULL;
    } else if (*text) {
        *mask = sl_node_open_companion(node, "mask", text, error);
    }
    *mask = sl_node_gray(node, *mask, error);
    return !*text || *mask;
}

SlStatus sl_fetch_companion(SlRun *run, const SlNode *companion, SlBox box, SlBlock *block,
                            int64_t *slice_stride)
{
    *slice_stride = 0;
    if (!companion)
        return SL_OK;
    SlShape shape = companion->info.shape;
    box.t %= shape.t;
    if (shape.z == 1)
        box.z = (SlSpan){0, 1};
    else
        *slice_stride = shape.c * box.y.count * shape.x;
    return sl_run_fetch(run, companion, box, block);
}
