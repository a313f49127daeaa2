#include "core/ops/common/formula.h"

#include <string.h>

#define FAILED (-1)
/* The precedence of < and its like. */
#define ORDERING 6

typedef struct {
    const char *spelling;
    SlTermKind kind;
    int arity;
} Operator;

#define DESCRIBE(name, spelling, arity, value) {spelling, SL_TERM_##name, arity},
static const Operator operators[] = {{"at", SL_TERM_AT, 2}, SL_OPERATORS(DESCRIBE)};

static const struct {
    const char *name;
    SlTerm term;
} variables[] = {
    {"v", {.kind = SL_TERM_VALUE}},
    {"w", {.kind = SL_TERM_OTHER}},
    {"x", {.kind = SL_TERM_X}},
    {"y", {.kind = SL_TERM_Y}},
    {"z", {.kind = SL_TERM_Z}},
    {"channel", {.kind = SL_TERM_CHANNEL}},
    {"a", {SL_TERM_UNIFORM, .uniform = 0}},
    {"b", {SL_TERM_UNIFORM, .uniform = 1}},
    {"c", {SL_TERM_UNIFORM, .uniform = 2}},
    {"d", {SL_TERM_UNIFORM, .uniform = 3}},
    {"t", {SL_TERM_UNIFORM, .uniform = SL_UNIFORM_TIME}},
    {"width", {SL_TERM_UNIFORM, .uniform = SL_UNIFORM_WIDTH}},
    {"height", {SL_TERM_UNIFORM, .uniform = SL_UNIFORM_HEIGHT}},
    {"pi", {SL_TERM_NUMBER, .number = (float)SL_PI}},
    {"M_PI", {SL_TERM_NUMBER, .number = (float)SL_PI}},
    {"nan", {SL_TERM_NUMBER, .number = NAN}},
    {"inf", {SL_TERM_NUMBER, .number = INFINITY}},
};

/* C's precedence, the longer spellings first. */
static const struct {
    const char *spelling;
    int precedence;
} infixes[] = {
    {"||", 1}, {"&&", 2}, {"==", 5}, {"!=", 5}, {"<=", 6}, {">=", 6},
    {"<<", 7}, {">>", 7}, {"|", 3},  {"&", 4},  {"<", 6},  {">", 6},
    {"+", 8},  {"-", 8},  {"*", 9},  {"/", 9},  {"%", 9},
};

typedef struct {
    const char *text, *at;
    GArray *terms;
    int depth;
    GError **error;
    const char *key;
    GPtrArray *words; /* NULL in a formula over pixels */
} Parser;

G_GNUC_PRINTF(2, 3)
static int fail(const Parser *parser, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *cause = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    sl_fail(parser->error, SL_ERROR_USAGE, _("%s: column %ld: %s"), parser->key,
            g_utf8_pointer_to_offset(parser->text, parser->at) + 1, cause);
    return FAILED;
}

/* Also skips the spaces before it. */
static bool looks_at(Parser *parser, const char *token)
{
    while (g_unichar_isspace(g_utf8_get_char(parser->at)))
        parser->at = g_utf8_next_char(parser->at);
    return g_str_has_prefix(parser->at, token);
}

static bool take(Parser *parser, const char *token)
{
    bool is_there = looks_at(parser, token);
    parser->at += is_there ? strlen(token) : 0;
    return is_there;
}

static bool expect(Parser *parser, const char *token)
{
    if (take(parser, token))
        return true;
    fail(parser, _("'%s' is expected"), token);
    return false;
}

static int add(Parser *parser, SlTerm term)
{
    for (int i = 0; i < 3; i++)
        if (term.operands[i] == FAILED)
            return FAILED;
    if (parser->terms->len == SL_MAX_TERMS)
        return fail(parser, _("there are more than %d terms"), SL_MAX_TERMS);
    g_array_append_val(parser->terms, term);
    return (int)parser->terms->len - 1;
}

/* An `arity` of 0 matches any. */
static const Operator *find_operator(const char *spelling, int arity)
{
    for (size_t i = 0; i < G_N_ELEMENTS(operators); i++)
        if (g_str_equal(operators[i].spelling, spelling) &&
            (arity == 0 || operators[i].arity == arity))
            return &operators[i];
    return NULL;
}

static int parse_choice(Parser *parser);

static int parse_call(Parser *parser, const Operator *function)
{
    SlTerm term = {.kind = function->kind};
    for (int i = 0; i < function->arity; i++) {
        if (!expect(parser, i == 0 ? "(" : ","))
            return FAILED;
        term.operands[i] = parse_choice(parser);
        if (term.operands[i] == FAILED)
            return FAILED;
    }
    return expect(parser, ")") ? add(parser, term) : FAILED;
}

static int add_word(Parser *parser, const char *start)
{
    g_ptr_array_add(parser->words, g_strndup(start, parser->at - start));
    return add(parser, (SlTerm){SL_TERM_UNIFORM, .uniform = (int)parser->words->len - 1});
}

static int parse_name(Parser *parser)
{
    const char *start = parser->at;
    while (g_ascii_isalnum(*parser->at) || *parser->at == '_')
        parser->at++;
    g_autofree char *name = g_strndup(start, parser->at - start);
    if (parser->words && parser->at[strspn(parser->at, " \t")] != '(')
        return add_word(parser, start);
    for (size_t i = 0; !parser->words && i < G_N_ELEMENTS(variables); i++)
        if (g_str_equal(variables[i].name, name))
            return add(parser, variables[i].term);
    g_autofree char *without_f = g_strndup(name, strlen(name) - g_str_has_suffix(name, "f"));
    const Operator *function = find_operator(name, 0);
    function = function ? function : find_operator(without_f, 0);
    if (function && !(parser->words && function->kind == SL_TERM_AT))
        return parse_call(parser, function);
    parser->at = start;
    return fail(parser, _("'%s' is not known"), name);
}

static int parse_number(Parser *parser)
{
    const char *start = parser->at;
    char *end;
    double number = g_ascii_strtod(parser->at, &end);
    if (end == parser->at)
        return fail(parser, _("a number, a name or '(' is expected"));
    if (number > FLT_MAX)
        return fail(parser, _("the number is too large"));
    parser->at = end + (*end == 'f' || *end == 'F');
    return parser->words ? add_word(parser, start)
                         : add(parser, (SlTerm){SL_TERM_NUMBER, .number = (float)number});
}

static int parse_nested(Parser *parser, int (*parse)(Parser *parser))
{
    if (parser->depth == SL_DEEPEST_FORMULA)
        return fail(parser, _("it is nested more than %d deep"), SL_DEEPEST_FORMULA);
    parser->depth++;
    int term = parse(parser);
    parser->depth--;
    return term;
}

static int parse_operand(Parser *parser)
{
    static const char *const prefixes[] = {"-", "!", "~"};
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
        if (take(parser, prefixes[i]))
            return add(parser, (SlTerm){find_operator(prefixes[i], 1)->kind,
                                        .operands = {parse_nested(parser, parse_operand)}});
    if (take(parser, "+"))
        return parse_nested(parser, parse_operand);
    if (take(parser, "(")) {
        int term = parse_choice(parser);
        return term != FAILED && expect(parser, ")") ? term : FAILED;
    }
    return g_ascii_isalpha(*parser->at) ? parse_name(parser) : parse_number(parser);
}

static int parse_infixes(Parser *parser, int least_precedence)
{
    int left = parse_operand(parser), before = 0;
    while (left != FAILED) {
        /* Most people who type these mean a power, which in C they are not. */
        if (looks_at(parser, "^") || looks_at(parser, "**"))
            return fail(parser, _("write pow(p, q) for a power, or xor(p, q)"));
        size_t i = 0;
        while (i < G_N_ELEMENTS(infixes) && !looks_at(parser, infixes[i].spelling))
            i++;
        if (i == G_N_ELEMENTS(infixes) || infixes[i].precedence < least_precedence)
            break;
        /* In C, 1 < size < 5 is always true. */
        if (parser->words && before == ORDERING && infixes[i].precedence == ORDERING)
            return fail(parser, _("join two comparisons with &&, as in 1 < size && size < 5"));
        before = infixes[i].precedence;
        take(parser, infixes[i].spelling);
        int right = parse_infixes(parser, infixes[i].precedence + 1);
        left = add(parser, (SlTerm){find_operator(infixes[i].spelling, 2)->kind,
                                    .operands = {left, right}});
    }
    return left;
}

static int parse_condition(Parser *parser)
{
    int condition = parse_infixes(parser, 0);
    if (condition == FAILED || !take(parser, "?"))
        return condition;
    int chosen = parse_choice(parser);
    if (chosen == FAILED || !expect(parser, ":"))
        return FAILED;
    int otherwise = parse_choice(parser);
    return add(parser, (SlTerm){SL_TERM_CHOOSE, .operands = {condition, chosen, otherwise}});
}

static int parse_choice(Parser *parser)
{
    return parse_nested(parser, parse_condition);
}

static GArray *parse_text(const char *key, const char *text, GPtrArray *words, GError **error)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    g_autoptr(GString) plain = g_string_new(valid);
    g_string_replace(plain, "\u2212", "-", 0); /* the minus of word processors */
    if (g_utf8_strlen(plain->str, -1) > SL_LONGEST_FORMULA) {
        sl_fail(error, SL_ERROR_USAGE, _("%s: it is longer than %d characters"), key,
                SL_LONGEST_FORMULA);
        return NULL;
    }
    /* Of equal length, so that the positions in messages hold. */
    static const char *const synonyms[][2] = {
        {" and ", " &&  "}, {" AND ", " &&  "}, {" or ", " || "}, {" OR ", " || "}};
    for (size_t i = 0; words && i < G_N_ELEMENTS(synonyms); i++)
        g_string_replace(plain, synonyms[i][0], synonyms[i][1], 0);
    g_autoptr(GArray) terms = g_array_new(FALSE, FALSE, sizeof(SlTerm));
    Parser parser = {plain->str, plain->str, terms, -1, error, key, words};
    if (parse_choice(&parser) == FAILED)
        return NULL;
    if (*parser.at) {
        fail(&parser,
             *parser.at == '=' ? _("write == for a comparison") : _("an operator is expected"));
        return NULL;
    }
    return g_steal_pointer(&terms);
}

GArray *sl_formula_parse(const char *text, GError **error)
{
    return parse_text("formula", text, NULL, error);
}

GArray *sl_formula_parse_columns(const char *key, const char *text, GPtrArray *words,
                                 GError **error)
{
    return parse_text(key, text, words, error);
}

#define AS_FLOATS(name, spelling, arity, value)                                                    \
    case SL_TERM_##name:                                                                           \
        return (float)(value);

static float apply_to_floats(SlTermKind kind, float p, float q, float r)
{
    switch (kind) {
        SL_OPERATORS(AS_FLOATS)
    default:
        return NAN;
    }
}

/* Comparisons and arithmetic keep every digit of a cell. */
static double apply(SlTermKind kind, double p, double q, double r)
{
    switch (kind) {
    case SL_TERM_NEGATE:
        return -p;
    case SL_TERM_ADD:
        return p + q;
    case SL_TERM_SUBTRACT:
        return p - q;
    case SL_TERM_MULTIPLY:
        return p * q;
    case SL_TERM_DIVIDE:
        return p / q;
    case SL_TERM_REMAINDER:
        return fmod(p, q);
    case SL_TERM_LESS:
        return p < q;
    case SL_TERM_AT_MOST:
        return p <= q;
    case SL_TERM_GREATER:
        return p > q;
    case SL_TERM_AT_LEAST:
        return p >= q;
    case SL_TERM_EQUAL:
        return p == q;
    case SL_TERM_UNEQUAL:
        return p != q;
    default:
        return apply_to_floats(kind, (float)p, (float)q, (float)r);
    }
}

double sl_formula_evaluate(const GArray *terms, const double *values)
{
    double results[SL_MAX_TERMS], last = results[0] = 0;
    for (guint i = 0; i < terms->len; i++) {
        const SlTerm *term = &g_array_index(terms, SlTerm, i);
        last = results[i] = term->kind == SL_TERM_UNIFORM
                                ? values[term->uniform]
                                : apply(term->kind, results[term->operands[0]],
                                        results[term->operands[1]], results[term->operands[2]]);
    }
    return last;
}

bool sl_formula_uses(const GArray *terms, SlTermKind kind, int uniform)
{
    for (guint i = 0; i < terms->len; i++) {
        const SlTerm *term = &g_array_index(terms, SlTerm, i);
        if (term->kind == kind && (kind != SL_TERM_UNIFORM || term->uniform == uniform))
            return true;
    }
    return false;
}
