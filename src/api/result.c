/* Reading answers by quantity, which keeps their layout out of the installed header. */
#include "api/result.h"

#include "base/error.h"

#include <math.h>
#include <stdlib.h>

typedef enum layout {
    NUMBER,
    REALS,
    REAL_ROWS,
    INDICES,
    INDEX_ROWS
} layout;

#define AT(field) offsetof(pgmb_answer, field)

static const struct {
    layout layout;
    size_t offset;
} quantities[] = {
    [PGMB_LOG_Z] = {NUMBER, AT(log_z)},
    [PGMB_MAP_LOG_VALUE] = {NUMBER, AT(map_log_value)},
    [PGMB_MMAP_LOG_VALUE] = {NUMBER, AT(mmap_log_value)},
    [PGMB_LOG_LIKELIHOOD] = {NUMBER, AT(log_likelihood)},
    [PGMB_LOG_Z_UPPER] = {NUMBER, AT(log_z_upper)},
    [PGMB_MAP_LOG_UPPER] = {NUMBER, AT(map_log_upper)},
    [PGMB_CONVERGED] = {NUMBER, AT(converged)},
    [PGMB_MARGINALS] = {REAL_ROWS, AT(marginals)},
    [PGMB_MAX_MARGINALS] = {REAL_ROWS, AT(max_marginals)},
    [PGMB_GRADIENTS] = {REAL_ROWS, AT(gradients)},
    [PGMB_JOINT] = {REALS, AT(joint)},
    [PGMB_CLIQUE_LOG_POTENTIALS] = {REAL_ROWS, AT(clique_tree.log_potentials)},
    [PGMB_CLIQUE_BELIEFS] = {REAL_ROWS, AT(clique_tree.beliefs)},
    [PGMB_MAX_CLIQUE_LOG_POTENTIALS] = {REAL_ROWS, AT(max_clique_tree.log_potentials)},
    [PGMB_MAX_CLIQUE_BELIEFS] = {REAL_ROWS, AT(max_clique_tree.beliefs)},
    [PGMB_MAP_ASSIGNMENT] = {INDICES, AT(map_assignment)},
    [PGMB_MMAP_ASSIGNMENT] = {INDICES, AT(mmap_assignment)},
    [PGMB_SAMPLES] = {INDEX_ROWS, AT(samples)},
    [PGMB_CLIQUE_SCOPES] = {INDEX_ROWS, AT(clique_tree.scopes)},
    [PGMB_CLIQUE_FACTORS] = {INDEX_ROWS, AT(clique_tree.factors)},
    [PGMB_CLIQUE_MESSAGES] = {INDEX_ROWS, AT(clique_tree.messages)},
    [PGMB_MAX_CLIQUE_SCOPES] = {INDEX_ROWS, AT(max_clique_tree.scopes)},
    [PGMB_MAX_CLIQUE_FACTORS] = {INDEX_ROWS, AT(max_clique_tree.factors)},
    [PGMB_MAX_CLIQUE_MESSAGES] = {INDEX_ROWS, AT(max_clique_tree.messages)},
    [PGMB_CLIQUE_MESSAGE_SCOPES] = {INDEX_ROWS, AT(clique_tree.message_scopes)},
    [PGMB_MAX_CLIQUE_MESSAGE_SCOPES] = {INDEX_ROWS, AT(max_clique_tree.message_scopes)},
    [PGMB_CLIQUE_MESSAGE_TABLES] = {REAL_ROWS, AT(clique_tree.message_tables)},
    [PGMB_MAX_CLIQUE_MESSAGE_TABLES] = {REAL_ROWS, AT(max_clique_tree.message_tables)},
    [PGMB_MAX_JOINT] = {REALS, AT(max_joint)},
};

pgmb_status pgmb_result_new(pgmb_result **result, pgmb_error *err)
{
    *result = calloc(1, sizeof **result);
    return *result ? PGMB_OK : pgmb_fail_memory(err);
}

static void free_arenas(pgmb_arenas *arenas)
{
    for (size_t i = 0; i < arenas->count; i++)
        pgmb_arena_free(&arenas->items[i]);
    free(arenas->items);
}

void pgmb_result_free(pgmb_result *result)
{
    if (!result)
        return;
    free(result->answers.items);
    free(result->cases.items);
    free_arenas(&result->case_arenas);
    free_arenas(&result->kept);
    free_arenas(&result->scratch);
    free(result);
}

pgmb_status pgmb_result_status(const pgmb_result *result, size_t index)
{
    return index < result->answers.count ? result->answers.items[index].status : PGMB_ERROR;
}

const char *pgmb_result_message(const pgmb_result *result, size_t index)
{
    if (index >= result->answers.count)
        return "the result has no such case";
    const char *message = result->answers.items[index].message;
    return message ? message : "";
}

/* The answer's field, or NULL if there is no answer or the quantity is laid out otherwise. */
static const void *field_of(const pgmb_result *result, size_t index, pgmb_quantity quantity,
                            layout wanted)
{
    pgmb_status status = pgmb_result_status(result, index);
    if ((status != PGMB_OK && status != PGMB_APPROXIMATE) ||
        (size_t)quantity >= PGMB_COUNT(quantities) || quantities[quantity].layout != wanted)
        return NULL;
    return (const char *)&result->answers.items[index] + quantities[quantity].offset;
}

double pgmb_result_number(const pgmb_result *result, size_t index, pgmb_quantity quantity)
{
    const pgmb_real *real = field_of(result, index, quantity, NUMBER);
    return real && real->present ? real->value : NAN;
}

size_t pgmb_result_row_count(const pgmb_result *result, size_t index, pgmb_quantity quantity)
{
    const pgmb_real_rows *real_rows = field_of(result, index, quantity, REAL_ROWS);
    const pgmb_index_rows *index_rows = field_of(result, index, quantity, INDEX_ROWS);
    if (real_rows || index_rows)
        return real_rows ? real_rows->n_rows : index_rows->n_rows;
    return pgmb_result_reals(result, index, quantity, 0, NULL) ||
           pgmb_result_indices(result, index, quantity, 0, NULL);
}

const double *pgmb_result_reals(const pgmb_result *result, size_t index, pgmb_quantity quantity,
                                size_t row, size_t *length)
{
    const pgmb_real_rows *rows = field_of(result, index, quantity, REAL_ROWS);
    const pgmb_reals *only = field_of(result, index, quantity, REALS);
    pgmb_reals found = only && row == 0 ? *only : (pgmb_reals){0};
    if (rows && row < rows->n_rows)
        found = (pgmb_reals){rows->values + rows->offsets[row],
                             rows->offsets[row + 1] - rows->offsets[row]};
    if (length)
        *length = found.count;
    return found.values;
}

const uint32_t *pgmb_result_indices(const pgmb_result *result, size_t index, pgmb_quantity quantity,
                                    size_t row, size_t *length)
{
    const pgmb_index_rows *rows = field_of(result, index, quantity, INDEX_ROWS);
    const pgmb_indices *only = field_of(result, index, quantity, INDICES);
    pgmb_indices found = only && row == 0 ? *only : (pgmb_indices){0};
    if (rows && row < rows->n_rows)
        found = (pgmb_indices){rows->values + rows->offsets[row],
                               rows->offsets[row + 1] - rows->offsets[row]};
    if (length)
        *length = found.count;
    return found.values;
}
