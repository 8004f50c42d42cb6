#include "formats/toulbar2/cfn_factors.h"

#include "base/error.h"
#include "formats/common/tables.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef pgmb_cfn_function function;

static int compare_names(const void *left, const void *right)
{
    pgmb_token a = (*(function *const *)left)->name;
    pgmb_token b = (*(function *const *)right)->name;
    if (a.length != b.length)
        return a.length < b.length ? -1 : 1;
    return memcmp(a.text, b.text, a.length);
}

static pgmb_status find_owner(const pgmb_scanner *scanner, function **sorted, size_t count,
                              function *borrower)
{
    const function *key = &(function){.name = borrower->lender};
    function **found = bsearch(&key, sorted, count, sizeof *sorted, compare_names);
    bool is_ambiguous = found && ((found > sorted && !compare_names(found - 1, found)) ||
                                  (found + 1 < sorted + count && !compare_names(found + 1, found)));
    if (!found || is_ambiguous)
        return pgmb_source_fail(scanner->source, borrower->lender.text, scanner->err,
                                "%s function with a table of its own is named '%.*s'",
                                found ? "more than one" : "no", PGMB_TOKEN_TEXT(borrower->lender));
    borrower->owner = *found;
    return PGMB_OK;
}

static pgmb_status find_owners(const pgmb_scanner *scanner, function *functions, size_t count)
{
    function **sorted = calloc(count + 1, sizeof *sorted);
    if (!sorted)
        return pgmb_fail_memory(scanner->err);
    size_t n_owners = 0;
    for (size_t f = 0; f < count; f++) {
        functions[f].owner = &functions[f];
        functions[f].factor = PGMB_NONE;
        if (functions[f].table)
            sorted[n_owners++] = &functions[f];
    }
    if (n_owners < count)
        qsort(sorted, n_owners, sizeof *sorted, compare_names);
    pgmb_status status = PGMB_OK;
    for (size_t f = 0; f < count && status == PGMB_OK; f++)
        if (!functions[f].table)
            status = find_owner(scanner, sorted, n_owners, &functions[f]);
    free(sorted);
    return status;
}

/* The bound is on the total cost. An entry is forbidden if it reaches
 * the bound by itself, even with the help of every other function's most negative cost. */
static void apply_bound(function *functions, size_t count, double bound)
{
    for (size_t f = 0; f < count; f++) {
        double gain = 0;
        for (size_t i = 0; i < functions[f].n_entries; i++)
            gain = PGMB_MAX(gain, functions[f].table[i]);
        functions[f].gain = gain;
    }
    double total_gain = 0;
    for (size_t f = 0; f < count; f++)
        total_gain += functions[f].owner->gain;
    for (size_t f = 0; f < count; f++) {
        double forbidden = bound - (total_gain - functions[f].gain);
        for (size_t i = 0; i < functions[f].n_entries; i++)
            if (functions[f].table[i] <= forbidden)
                functions[f].table[i] = -INFINITY;
    }
}

static pgmb_status add_factor(pgmb_model *model, const function *user, pgmb_error *err)
{
    function *owner = user->owner;
    pgmb_factor original = {.scope = owner->scope, .arity = owner->arity};
    pgmb_factor factor = {.scope = user->scope,
                          .arity = user->arity,
                          .table = owner->table,
                          .n_entries = owner->n_entries,
                          .is_log = true};
    if (!pgmb_same_shape(model, &original, &factor))
        return pgmb_fail(err, PGMB_ERROR, "function '%.*s' has other domain sizes than this scope",
                         PGMB_TOKEN_TEXT(user->lender));
    if (owner->factor != PGMB_NONE)
        return pgmb_model_share_factor(model, owner->factor, user->scope, user->arity, err);
    owner->factor = model->n_factors;
    if (!owner->tuples)
        return pgmb_model_adopt_factor(model, &factor, err);
    pgmb_sparse_factor sparse = {.scope = user->scope,
                                 .arity = user->arity,
                                 .is_log = true,
                                 .default_entry = owner->table[0],
                                 .n_tuples = owner->n_entries - 1,
                                 .tuples = owner->tuples,
                                 .entries = owner->table + 1};
    return pgmb_model_add_sparse_factor(model, &sparse, err);
}

pgmb_status pgmb_cfn_add_factors(const pgmb_scanner *scanner, function *functions, size_t count,
                                 double bound, pgmb_model *model)
{
    PGMB_TRY(find_owners(scanner, functions, count));
    apply_bound(functions, count, bound);
    for (size_t f = 0; f < count; f++)
        PGMB_TRY(pgmb_scan_locate(scanner, functions[f].at,
                                  add_factor(model, &functions[f], scanner->err)));
    return PGMB_OK;
}
