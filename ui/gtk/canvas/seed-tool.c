#include "ui/gtk/canvas/seed-tool.h"

#include "ui/gtk/document/painting.h"
#include "ui/gtk/document/seeding.h"

/* -1 unless the tool is in hand, and the picture in view can be clicked. */
static int seeded_step(SlTool *tool)
{
    SlDocument *document = tool->stage->document;
    int index = sl_toolbox_get(document->toolbox).hand == SL_HAND_SEED
                    ? sl_toolbox_find_step(document->toolbox, SL_HAND_SEED)
                    : -1;
    return sl_document_shows_pixels_of(document, index) ? index : -1;
}

static const char *cursor_at(SlTool *tool, G_GNUC_UNUSED SlPoint position)
{
    return seeded_step(tool) >= 0 ? "cell" : NULL;
}

static bool take_key(SlTool *tool, SlToolKey key, SlPoint pixel)
{
    if (key != SL_TOOL_KEY_CLICK || seeded_step(tool) < 0 || !sl_stage_holds(tool->stage, pixel))
        return false;
    sl_document_seed_at(tool->stage->document, seeded_step(tool), pixel);
    return true;
}

static bool press(SlTool *tool, SlPoint position)
{
    SlPoint point = sl_stage_to_image(tool->stage, position.x, position.y);
    return take_key(tool, SL_TOOL_KEY_CLICK, (SlPoint){floor(point.x + 0.5), floor(point.y + 0.5)});
}

SlTool *sl_seed_tool_new(SlStage *stage)
{
    static const SlToolClass methods = {
        .cursor_at = cursor_at, .press = press, .take_key = take_key};
    return sl_tool_new(&methods, sizeof(SlTool), stage);
}
