#include "ui/gtk/canvas/tool.h"

SlTool *sl_tool_new(const SlToolClass *methods, size_t size, SlStage *stage)
{
    SlTool *tool = g_malloc0(size);
    *tool = (SlTool){methods, stage};
    return tool;
}

void sl_tool_free(SlTool *tool)
{
    if (tool->methods->clear)
        tool->methods->clear(tool);
    g_free(tool);
}

bool sl_tool_suits_picture(const SlTool *tool)
{
    return tool->methods->is_for_volumes == sl_stage_shows_volume(tool->stage);
}
