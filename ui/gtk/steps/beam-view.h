/* A diverging beam as a step has understood it: source, sample and detector from above, to scale.
 */
#pragma once

#include "core/data/findings.h"

#include <gtk/gtk.h>

#define SL_TYPE_BEAM_VIEW (sl_beam_view_get_type())
G_DECLARE_FINAL_TYPE(SlBeamView, sl_beam_view, SL, BEAM_VIEW, GtkWidget)

/* It hides itself for NULL or a parallel beam. */
void sl_beam_view_show(SlBeamView *self, const SlBeamDiagram *beam);
