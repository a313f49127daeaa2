#pragma once

#include "ui/gtk/document/document.h"

/* From now on the document gives a notice when its input changes on disk or vanishes. What is on
 * screen may come from the cache, so no read need ever show it. */
void sl_document_watch_input(SlDocument *document);
