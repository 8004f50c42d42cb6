#include "formats/toulbar2/arithmetic.h"

#include "formats/common/tables.h"

#include <math.h>

enum {
    MOST_PARAMETERS = 6
};

/* The cost of the states x and y, which is infinite where they are forbidden. */
typedef double cost_function(double x, double y, const double *parameters);

/* A comparison has a constant, which is added to y, and then the most that it may be missed by. */
static double cost_of_missing(double miss, const double *parameters)
{
    return miss <= parameters[1] ? fmax(miss, 0) : INFINITY;
}

static double at_least(double x, double y, const double *parameters)
{
    return cost_of_missing(y + parameters[0] - x, parameters);
}

static double above(double x, double y, const double *parameters)
{
    return at_least(x - 1, y, parameters);
}

static double at_most(double x, double y, const double *parameters)
{
    return cost_of_missing(x - y - parameters[0], parameters);
}

static double below(double x, double y, const double *parameters)
{
    return at_most(x + 1, y, parameters);
}

static double equal(double x, double y, const double *parameters)
{
    return cost_of_missing(fabs(y + parameters[0] - x), parameters);
}

/* Whether two tasks that start at x and y, and whose lengths come first, do not overlap. */
static bool are_apart(double x, double y, const double *lengths)
{
    return x >= y + lengths[1] || y >= x + lengths[0];
}

static double disjunction(double x, double y, const double *parameters)
{
    return are_apart(x, y, parameters) ? 0 : parameters[2];
}

/* Each task also has a last state, which means that it is left out, and a cost for that. */
static double special_disjunction(double x, double y, const double *parameters)
{
    const double *last = parameters + 2;
    const double *cost = parameters + 4;
    if (x > last[0] || y > last[1] || (x < last[0] && y < last[1] && !are_apart(x, y, parameters)))
        return INFINITY;
    return (x == last[0] ? cost[0] : 0) + (y == last[1] ? cost[1] : 0);
}

struct pgmb_arithmetic_function {
    const char *keyword;
    cost_function *cost;
    size_t n_parameters;
    size_t n_costs; /* of those, at the end */
};

static const pgmb_arithmetic_function FUNCTIONS[] = {
    {">=", at_least, 2, 0},
    {">", above, 2, 0},
    {"<=", at_most, 2, 0},
    {"<", below, 2, 0},
    {"=", equal, 2, 0},
    {"disj", disjunction, 3, 1},
    {"sdisj", special_disjunction, MOST_PARAMETERS, 2}};

pgmb_status pgmb_find_arithmetic(const pgmb_scanner *scanner,
                                 const pgmb_arithmetic_function **function)
{
    pgmb_token word = {scanner->token.text, scanner->token.length, PGMB_TOKEN_WORD};
    for (*function = FUNCTIONS; *function < FUNCTIONS + PGMB_COUNT(FUNCTIONS); ++*function)
        if (pgmb_token_is(word, (*function)->keyword))
            return PGMB_OK;
    return pgmb_scan_fail(scanner,
                          "the global cost function '%.*s' is not supported; only tables and "
                          "arithmetic functions are",
                          PGMB_TOKEN_TEXT(word));
}

static pgmb_status read_parameters(pgmb_scanner *scanner, const pgmb_arithmetic_function *function,
                                   double *parameters)
{
    const double largest = 0x1p64;
    for (size_t i = 0; i < function->n_parameters; i++) {
        bool is_cost = i + function->n_costs >= function->n_parameters;
        const char *what = is_cost ? "a cost (a whole number, not negative)" : "a whole number";
        PGMB_TRY(pgmb_scan_double(scanner, what, &parameters[i]));
        if (!(parameters[i] >= (is_cost ? 0 : -largest) && parameters[i] <= largest) ||
            parameters[i] != floor(parameters[i]))
            return pgmb_scan_unexpected(scanner, what);
    }
    return PGMB_OK;
}

pgmb_status pgmb_read_arithmetic(pgmb_scanner *scanner, const pgmb_arithmetic_function *function,
                                 double bound, pgmb_model *model, pgmb_factor *factor)
{
    if (factor->arity != 2)
        return pgmb_scan_fail(scanner, "the function '%s' needs 2 variables, but has %u",
                              function->keyword, factor->arity);
    double parameters[MOST_PARAMETERS];
    PGMB_TRY(read_parameters(scanner, function, parameters));
    double *table = NULL;
    pgmb_status status =
        pgmb_model_table_size(model, factor->scope, 2, &factor->n_entries, scanner->err);
    if (status == PGMB_OK)
        status = pgmb_new_expanded_table(scanner->source, model, factor->n_entries, &table,
                                         scanner->err);
    if (status != PGMB_OK)
        return pgmb_scan_locate(scanner, scanner->token.text, status);

    factor->table = table;
    for (uint32_t x = 0; x < model->cardinalities[factor->scope[0]]; x++) {
        for (uint32_t y = 0; y < model->cardinalities[factor->scope[1]]; y++) {
            double cost = function->cost(x, y, parameters);
            *table++ = cost >= bound ? -INFINITY : 0 - cost;
        }
    }
    return PGMB_OK;
}
