/* Reading answers by quantity, which keeps their layout out of the installed header. */
#include "api/result.h"

#include <math.h>
#include <string.h>

typedef enum layout {
    NUMBER,
    PLANNED, /* a number of the effort */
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
    [PGMB_PREDICTION] = {NUMBER, AT(prediction)},
    [PGMB_TRUTH] = {NUMBER, AT(truth)},
    [PGMB_LOG_Z_LOWER] = {NUMBER, AT(log_z_lower)},
    [PGMB_LOG_Z_STD_ERROR] = {NUMBER, AT(log_z_std_error)},
    [PGMB_MARGINAL_STD_ERROR] = {NUMBER, AT(marginal_std_error)},
    [PGMB_MMAP_LOG_UPPER] = {NUMBER, AT(mmap_log_upper)},
    [PGMB_TOP_ASSIGNMENTS] = {INDEX_ROWS, AT(top_assignments)},
    [PGMB_TOP_LOG_VALUES] = {REALS, AT(top_log_values)},
    [PGMB_TRACE] = {REAL_ROWS, AT(trace)},
    [PGMB_WIDTH] = {PLANNED, 0},
    [PGMB_WORK] = {PLANNED, 0},
    [PGMB_MEMORY_BYTES] = {PLANNED, 0},
};

static bool has_layout(pgmb_quantity quantity, layout wanted)
{
    return (size_t)quantity < PGMB_COUNT(quantities) && quantities[quantity].layout == wanted;
}

/* The answer's field, or NULL if there is no answer or the quantity is laid out otherwise. */
static const void *field_of(const pgmb_result *result, size_t index, pgmb_quantity quantity,
                            layout wanted)
{
    pgmb_status status = pgmb_result_status(result, index);
    if ((status != PGMB_OK && status != PGMB_APPROXIMATE) || !has_layout(quantity, wanted))
        return NULL;
    return (const char *)pgmb_result_answer(result, index) + quantities[quantity].offset;
}

static double planned_number(const pgmb_answer *answer, pgmb_quantity quantity)
{
    if (!answer || (answer->status != PGMB_OK && answer->effort.work == 0))
        return NAN;
    if (quantity == PGMB_WIDTH)
        return pgmb_answer_has_width(answer) ? (double)answer->effort.width : NAN;
    return quantity == PGMB_WORK ? answer->effort.work : answer->effort.memory_bytes;
}

double pgmb_result_number(const pgmb_result *result, size_t index, pgmb_quantity quantity)
{
    if (has_layout(quantity, PLANNED))
        return planned_number(pgmb_result_answer(result, index), quantity);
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

/* ---- Whole arrays ---- */

static bool is_number(pgmb_quantity quantity)
{
    return has_layout(quantity, NUMBER) || has_layout(quantity, PLANNED);
}

static pgmb_reals all_reals(const pgmb_result *result, size_t index, pgmb_quantity quantity)
{
    const pgmb_real_rows *rows = field_of(result, index, quantity, REAL_ROWS);
    const pgmb_reals *only = field_of(result, index, quantity, REALS);
    if (rows && rows->n_rows > 0)
        return (pgmb_reals){rows->values, rows->offsets[rows->n_rows]};
    return only ? *only : (pgmb_reals){0};
}

static pgmb_indices all_indices(const pgmb_result *result, size_t index, pgmb_quantity quantity)
{
    const pgmb_index_rows *rows = field_of(result, index, quantity, INDEX_ROWS);
    const pgmb_indices *only = field_of(result, index, quantity, INDICES);
    if (rows && rows->n_rows > 0)
        return (pgmb_indices){rows->values, rows->offsets[rows->n_rows]};
    return only ? *only : (pgmb_indices){0};
}

size_t pgmb_result_line_length(const pgmb_result *result, pgmb_quantity quantity)
{
    if (is_number(quantity))
        return 1;
    size_t longest = 0;
    for (size_t i = 0; i < pgmb_result_count(result); i++) {
        size_t length =
            all_reals(result, i, quantity).count + all_indices(result, i, quantity).count;
        longest = PGMB_MAX(longest, length);
    }
    return longest;
}

void pgmb_result_copy_reals(const pgmb_result *result, pgmb_quantity quantity, double *lines)
{
    size_t length = pgmb_result_line_length(result, quantity);
    for (size_t i = 0; length > 0 && i < pgmb_result_count(result); i++, lines += length) {
        double number = pgmb_result_number(result, i, quantity);
        pgmb_reals line =
            is_number(quantity) ? (pgmb_reals){&number, 1} : all_reals(result, i, quantity);
        if (line.count > 0)
            memcpy(lines, line.values, line.count * sizeof *lines);
        for (size_t k = line.count; k < length; k++)
            lines[k] = NAN;
    }
}

void pgmb_result_copy_indices(const pgmb_result *result, pgmb_quantity quantity, uint32_t *lines)
{
    size_t length = pgmb_result_line_length(result, quantity);
    for (size_t i = 0; length > 0 && i < pgmb_result_count(result); i++, lines += length) {
        pgmb_indices line = all_indices(result, i, quantity);
        if (line.count > 0)
            memcpy(lines, line.values, line.count * sizeof *lines);
        for (size_t k = line.count; k < length; k++)
            lines[k] = PGMB_NONE;
    }
}
