#include "core/export/export-job.h"

const SlTable *sl_export_last_table(const GPtrArray *findings)
{
    for (guint step = findings->len; step-- > 0;)
        if (findings->pdata[step] && ((const SlFindings *)findings->pdata[step])->results.table)
            return ((const SlFindings *)findings->pdata[step])->results.table;
    return NULL;
}
