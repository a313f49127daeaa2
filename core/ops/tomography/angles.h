/* The angles of a scan: where they come from, and what they cover. */
#pragma once

#include "core/engine/node.h"
#include "kernels/runtime/common.h"

/* The row of a parameter table for the `angles` of a scan. */
#define SL_ANGLES_PARAM(P)                                                                         \
    P(TEXT, angles, "angles", .label = N_("Angles"), .initial = "auto",                            \
      .choices = SL_CHOICES("auto", "0:180", "0:180:closed", "0:360", "0:360:closed"),             \
      .role = sl_angles_role, .check = sl_angles_check, .is_of_scan = true,                        \
      .help = N_("Degrees: A:B (B left out), A:B:closed, or a text file; auto is the scan's own, " \
                 "or else 0:180 unless the data show a full turn"))

bool sl_angles_are_auto(const char *text);
SlTextRole sl_angles_role(const char *text);
bool sl_angles_check(const char *text, GError **error);

typedef struct {
    double degrees; /* from the start of the arc */
    int row;
} SlStop;

/* The angles as points on a circle of some period, which starts after their widest gap. */
typedef struct {
    SlStop *stops; /* by rising angle */
    int count;
    double span;    /* from the first stop to the last */
    double step;    /* the mean gap between distinct stops; 0 if they all coincide */
    bool is_closed; /* no gap is a missing wedge */
    /* For each row, its share of the angles that are covered. They sum to 1. */
    double *shares;
} SlArc;

typedef struct {
    int count;
    const double *degrees;
    const SlDirection *directions;
    SlArc half_turn, full_turn;
    const char *origin; /* translated, as "from the scan" */
} SlAngles;

/* For prepare(). `own` may be NULL. With a `count` of 0, a file decides it. */
bool sl_angles_resolve(SlNode *node, const char *text, const double *own, int64_t count,
                       SlAngles *angles, GError **error);

/* The `count` of them that a preview keeps. */
bool sl_angles_thin(SlNode *node, const SlAngles *all, int count, SlAngles *angles, GError **error);

/* Negates them. */
bool sl_angles_reverse(SlNode *node, SlAngles *angles, GError **error);

/* Sets the findings' reading, and notes angles that look wrong. */
void sl_angles_describe(const SlAngles *angles, SlRun *run);
