#include "formats/dimacs/literal_weights.h"

#include "io/numbers.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

typedef enum line_kind {
    OTHER,
    COMPETITION,
    BARE,
    LIST,
    PROJECTION
} line_kind;

typedef struct weights {
    double of_state[2]; /* NaN until given */
    const char *at;     /* the last of its lines */
    bool is_shown;
} weights;

typedef struct weight_reader {
    pgmb_scanner *scanner;
    pgmb_model *model;
    weights *of_variable;
    const char *projection_at;
    bool has_bare_lines;
    bool may_be_cachet; /* no bare line ends in 0 or has a negative literal */
} weight_reader;

/* What follows these words, which have single spaces between them; or NULL if they are not there.
 */
static const char *after_words(const char *text, const char *words)
{
    while (*words) {
        size_t length = strcspn(words, " ");
        if (strncasecmp(text, words, length) != 0 || (text[length] != ' ' && text[length] != '\t'))
            return NULL;
        text += length + strspn(text + length, " \t");
        words += length + (words[length] == ' ');
    }
    return text;
}

/* Moves past the words that give the kind. */
static line_kind kind_of(const char **line)
{
    static const struct {
        const char *words;
        line_kind kind;
    } OPENINGS[] = {{"c p weight", COMPETITION},
                    {"w", BARE},
                    {"c weights", LIST},
                    {"c p show", PROJECTION},
                    {"vp", PROJECTION}};
    for (size_t i = 0; i < PGMB_COUNT(OPENINGS); i++) {
        const char *rest = after_words(*line, OPENINGS[i].words);
        /* A comment may just be about weights. */
        if (rest && (OPENINGS[i].kind != LIST || strspn(rest, "0123456789.") > 0)) {
            *line = rest;
            return OPENINGS[i].kind;
        }
    }
    return OTHER;
}

bool pgmb_is_weight_line(const char *line)
{
    return kind_of(&line) != OTHER;
}

static bool line_goes_on(const pgmb_scanner *scanner)
{
    return !strchr("\r\n", scanner->cursor[strspn(scanner->cursor, " \t")]);
}

static pgmb_status scan_in_line(pgmb_scanner *scanner, const char *what)
{
    if (!line_goes_on(scanner))
        return pgmb_scan_fail(scanner, "expected %s, but the line ends", what);
    return pgmb_scan(scanner);
}

/* A decimal, or a fraction of two. */
static pgmb_status read_number(pgmb_scanner *scanner, double *weight)
{
    PGMB_TRY(scan_in_line(scanner, "a weight"));
    pgmb_token token = scanner->token;
    const char *slash = memchr(token.text, '/', token.length);
    size_t length = slash ? (size_t)(slash - token.text) : token.length;
    double divisor = 1;
    if (pgmb_parse_double(token.text, length, weight) != PGMB_PARSED ||
        (slash &&
         pgmb_parse_double(slash + 1, token.length - length - 1, &divisor) != PGMB_PARSED) ||
        !isfinite(*weight) || !isnormal(divisor) ||
        (slash && *weight != 0 && !isnormal(*weight / divisor)))
        return pgmb_scan_unexpected(scanner, "a weight in the range of a double");
    *weight /= divisor;
    return PGMB_OK;
}

static pgmb_status set_weight(weight_reader *in, uint32_t variable, bool state, double weight)
{
    weights *own = &in->of_variable[variable];
    if (weight < 0)
        return pgmb_scan_fail(in->scanner, "negative weights are not supported");
    if (!isnan(own->of_state[state]) && own->of_state[state] != weight)
        return pgmb_scan_fail(in->scanner, "the literal %s%u has been given another weight",
                              state ? "" : "-", variable + 1);
    own->of_state[state] = weight;
    own->at = in->scanner->token.text;
    return PGMB_OK;
}

static pgmb_status read_weight(weight_reader *in, line_kind kind)
{
    pgmb_scanner *scanner = in->scanner;
    if (!line_goes_on(scanner))
        return pgmb_scan_fail(scanner, "expected a literal, but the line ends");
    bool state = !pgmb_scan_accept(scanner, '-');
    uint32_t number = 0;
    PGMB_TRY(pgmb_scan_u32(scanner, "a variable", in->model->n_variables, &number));
    if (number == 0)
        return pgmb_scan_unexpected(scanner, "a variable, counted from 1");
    double weight = 0;
    PGMB_TRY(read_number(scanner, &weight));
    bool has_end = line_goes_on(scanner);
    if (has_end) {
        PGMB_TRY(pgmb_scan(scanner));
        if (!pgmb_token_is(scanner->token, "0") || line_goes_on(scanner))
            return pgmb_scan_unexpected(scanner, "a 0 at the end of the line");
    }
    in->has_bare_lines |= kind == BARE;
    in->may_be_cachet &= kind == BARE && state && !has_end;
    if (!in->may_be_cachet || weight != -1)
        return set_weight(in, number - 1, state, weight);
    PGMB_TRY(set_weight(in, number - 1, false, 1));
    return set_weight(in, number - 1, true, 1);
}

static pgmb_status read_list(weight_reader *in)
{
    for (size_t i = 0; i < 2 * (size_t)in->model->n_variables; i++) {
        double weight = 0;
        PGMB_TRY(read_number(in->scanner, &weight));
        PGMB_TRY(set_weight(in, (uint32_t)(i / 2), i % 2 == 0, weight));
    }
    if (line_goes_on(in->scanner))
        return pgmb_scan_fail(in->scanner, "there are more weights than two for each variable");
    return PGMB_OK;
}

static pgmb_status read_projection(weight_reader *in)
{
    in->projection_at = in->scanner->cursor;
    while (line_goes_on(in->scanner)) {
        uint32_t number = 0;
        PGMB_TRY(pgmb_scan_u32(in->scanner, "a variable", in->model->n_variables, &number));
        if (number > 0)
            in->of_variable[number - 1].is_shown = true;
    }
    return PGMB_OK;
}

/* Fills in the weights that the file leaves out, by the rule of its form. */
static pgmb_status complete(const weight_reader *in, uint32_t variable, double table[2])
{
    const double even = 0.5;
    const weights *own = &in->of_variable[variable];
    bool is_cachet = in->has_bare_lines && in->may_be_cachet;
    for (int state = 0; state < 2; state++) {
        double other = own->of_state[!state];
        if (!isnan(own->of_state[state]))
            table[state] = own->of_state[state];
        else if (isnan(other))
            table[state] = is_cachet ? even : 1;
        else
            table[state] = in->has_bare_lines && !is_cachet ? 1 : 1 - other;
        if (table[state] < 0)
            return pgmb_source_fail(in->scanner->source, own->at, in->scanner->err,
                                    "a weight above 1 needs one for the literal %s%u too",
                                    state ? "" : "-", variable + 1);
    }
    return PGMB_OK;
}

static pgmb_status add_factors(const weight_reader *in)
{
    pgmb_scanner *scanner = in->scanner;
    for (uint32_t v = 0; v < in->model->n_variables; v++) {
        if (in->projection_at && !in->of_variable[v].is_shown)
            return pgmb_source_fail(scanner->source, in->projection_at, scanner->err,
                                    "projected counting is not supported; without this line, the "
                                    "count is over all variables");
        double table[2];
        PGMB_TRY(complete(in, v, table));
        pgmb_factor factor = {.scope = &v, .table = table, .n_entries = 2, .arity = 1};
        if (table[0] != 1 || table[1] != 1)
            PGMB_TRY(pgmb_scan_locate(scanner, in->of_variable[v].at,
                                      pgmb_model_add_factor(in->model, &factor, scanner->err)));
    }
    return PGMB_OK;
}

static pgmb_status read_lines(weight_reader *in, const char *const *lines, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        in->scanner->token = (pgmb_token){.text = lines[i]};
        in->scanner->cursor = lines[i];
        line_kind kind = kind_of(&in->scanner->cursor);
        if (kind == PROJECTION)
            PGMB_TRY(read_projection(in));
        else
            PGMB_TRY(kind == LIST ? read_list(in) : read_weight(in, kind));
    }
    return add_factors(in);
}

pgmb_status pgmb_add_literal_weights(pgmb_scanner *scanner, const char *const *lines, size_t count,
                                     pgmb_model *model)
{
    if (count == 0)
        return PGMB_OK;
    weight_reader in = {scanner, model, calloc((size_t)model->n_variables + 1, sizeof(weights)),
                        .may_be_cachet = true};
    if (!in.of_variable)
        return pgmb_fail_memory(scanner->err);
    for (uint32_t v = 0; v < model->n_variables; v++)
        in.of_variable[v] = (weights){.of_state = {NAN, NAN}};
    pgmb_status status = read_lines(&in, lines, count);
    free(in.of_variable);
    return status;
}
