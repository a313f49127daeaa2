/* A parameter of an operation, declared once for the window, the command line and recipes. */
#pragma once

#include "core/data/base.h"

#include <math.h>
#include <stddef.h>

typedef enum {
    SL_PARAM_REAL,
    SL_PARAM_INTEGER,
    SL_PARAM_BOOLEAN,
    SL_PARAM_CHOICE,
    SL_PARAM_POINT, /* "X,Y" in the pixels of the step's input */
    SL_PARAM_TEXT,
} SlParamType;

typedef struct {
    double x, y;
} SlPoint;

/* What the value of a text parameter stands for. */
typedef enum {
    SL_TEXT_LITERAL,
    SL_TEXT_IMAGE, /* a path, or @NAME for an earlier result */
    SL_TEXT_FILE,  /* the path of a text file */
} SlTextRole;

/* `auto` is stored as NaN in reals and points, and as this in integers. */
#define SL_AUTO_INTEGER INT64_MIN

#define SL_FOUND_POINT ((SlPoint){NAN, 0})

static inline bool sl_point_is_found(SlPoint point)
{
    return isnan(point.x) && !isnan(point.y);
}

typedef struct {
    const char *key;
    size_t offset;
    const char *label, *help, *unit; /* untranslated; `unit` may be NULL */
    const char *initial;             /* the default, as it would be typed */
    const char *placeholder; /* untranslated: what an empty text or `auto` stands for; or NULL */
    double min, max;         /* the hard range */
    double slider_min, slider_max; /* a hint in the findings may replace it */
    SlParamType type;
    bool is_logarithmic; /* the slider's scale */
    bool allows_auto;
    bool is_length;     /* in pixels */
    bool is_position;   /* a length that is a column of the input */
    bool is_advanced;   /* folded away in the window */
    bool is_of_scan;    /* it describes the scan, so another reconstruction takes it over */
    bool is_of_beam;    /* an advanced one that the window brings out beside a diverging beam */
    bool skips_fit;     /* a change keeps the operation's fit */
    bool is_resumed;    /* an iteration count: a higher one continues from a lower one */
    bool takes_outline; /* a text that may be a shape drawn on the picture; see outline.h */
    bool is_mask;       /* such a text that limits the step to the pixels inside */
    bool is_channel;    /* see channel-choice.h */
    bool is_of_raw;     /* such a channel is one of the raw intensities, and the step resolves it */
    bool names_columns; /* a text with names of columns, which earlier steps then compute */
    /* Points only, optional: a word that has the step find it. It is stored as SL_FOUND_POINT. */
    const char *method;
    /* NULL-terminated: all values of a choice, or the presets of a text. */
    const char *const *choices;
    /* Texts only. NULL means always literal; otherwise the window offers to choose a file. */
    SlTextRole (*role)(const char *text);
    /* Texts only, optional: refuses a malformed literal. */
    bool (*check)(const char *text, GError **error);
    /* Optional: false when the other parameters make this one meaningless. */
    bool (*applies)(const void *params);
} SlParam;

/* The one place where text becomes a value. On failure `params` is unchanged. */
bool sl_param_parse(const SlParam *param, const char *text, void *params, GError **error);

/* Text that parses back to exactly this value. */
char *sl_param_format(const SlParam *param, const void *params);

/* A real, integer, boolean or choice index as a number; NaN for `auto`. */
double sl_param_number(const SlParam *param, const void *params);
SlPoint sl_param_point(const SlParam *param, const void *params);
const char *sl_param_text(const SlParam *param, const void *params);
SlTextRole sl_param_role(const SlParam *param, const void *params);
bool sl_param_applies(const SlParam *param, const void *params);

/* "real", "integer", "boolean", "choice", "point" or "text". */
const char *sl_param_type_name(const SlParam *param);

/* Roles for parameters where any text but the empty one names an image, or a text file. */
SlTextRole sl_role_image(const char *text);
SlTextRole sl_role_file(const char *text);

/* A text file if it ends in .txt, .csv or .tsv, and else an image. */
SlTextRole sl_role_numbers(const char *text);

#define SL_CHOICES(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Turns one list of P(TYPE, field, "key", initialisers...) rows into the struct `Params` and the
 * table `param_table`, both local to the operation's file. */
#define SL_DECLARE_PARAMS(LIST)                                                                    \
    typedef struct {                                                                               \
        LIST(SL_PARAM_FIELD)                                                                       \
    } Params;                                                                                      \
    static const SlParam param_table[] = {LIST(SL_PARAM_ROW)}

#define SL_PARAM_FIELD(TYPE, field, ...) SL_C_TYPE_##TYPE field;
#define SL_PARAM_ROW(TYPE, field, name, ...)                                                       \
    {.key = (name), .type = SL_PARAM_##TYPE, .offset = offsetof(Params, field), __VA_ARGS__},
#define SL_C_TYPE_REAL double
#define SL_C_TYPE_INTEGER int64_t
#define SL_C_TYPE_BOOLEAN bool
#define SL_C_TYPE_CHOICE int
#define SL_C_TYPE_POINT SlPoint
#define SL_C_TYPE_TEXT char *

/* The initialisers that give a descriptor the parameters of its file. */
#define SL_OP_PARAMS                                                                               \
    .params = param_table, .param_count = G_N_ELEMENTS(param_table), .params_size = sizeof(Params)
