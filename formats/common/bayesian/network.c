#include "formats/common/bayesian/network.h"

#include "base/error.h"
#include "formats/common/remarks.h"
#include "formats/common/tables.h"
#include "formats/common/training.h"
#include "io/numbers.h"
#include "model/limits.h"

#include <stdlib.h>
#include <string.h>

static pgmb_status locate(const pgmb_network *network, const char *at, pgmb_status status)
{
    if (status != PGMB_ERROR)
        return status;
    return pgmb_network_fail(network, at, "%s", network->err->message);
}

/* Copies one byte past the limit at most, which is enough for the model to refuse the name. */
static const char *terminated(pgmb_network *network, pgmb_span name)
{
    return pgmb_arena_text(&network->scratch, name.text,
                           PGMB_MIN(name.length, PGMB_MAX_NAME_BYTES + 1));
}

pgmb_status pgmb_network_set_name(pgmb_network *network, pgmb_span name, const char *at)
{
    const char *text = terminated(network, name);
    if (!text)
        return pgmb_fail_memory(network->err);
    if (strcmp(text, PGMB_NAMELESS_NETWORK) == 0)
        return PGMB_OK;
    return locate(network, at, pgmb_model_set_name(network->model, text, network->err));
}

pgmb_status pgmb_network_add_state(pgmb_network *network, pgmb_span name, const char *at)
{
    if (network->states.count == PGMB_MAX_STATES)
        return pgmb_network_fail(network, at, "more states than the limit of %zu", PGMB_MAX_STATES);
    char index[PGMB_NUMBER_SIZE];
    if (name.length == 0)
        name =
            (pgmb_span){index, (size_t)(pgmb_print_unsigned(index, network->states.count) - index)};
    const char *text = terminated(network, name);
    if (!text || !pgmb_array_push(&network->states, text))
        return pgmb_fail_memory(network->err);
    return PGMB_OK;
}

pgmb_status pgmb_network_add_variable(pgmb_network *network, pgmb_span name, const char *at)
{
    const char *text = terminated(network, name);
    if (!text || !pgmb_array_push(&network->variable_at, at))
        return pgmb_fail_memory(network->err);
    pgmb_status status = pgmb_model_add_variable(
        network->model, text, (uint32_t)network->states.count, network->states.items, network->err);
    network->states.count = 0;
    pgmb_arena_reset(&network->scratch);
    return locate(network, at, status);
}

static pgmb_name_list utility_list(const pgmb_network *network)
{
    return (pgmb_name_list){network->utilities.items, (uint32_t)network->utilities.count, 0};
}

bool pgmb_network_is_utility(const pgmb_network *network, pgmb_span name)
{
    return network->utilities.count > 0 &&
           pgmb_name_index_find(&network->utility_index, utility_list(network), name) != PGMB_NONE;
}

pgmb_status pgmb_network_drop_utility(pgmb_network *network, pgmb_span name)
{
    if (pgmb_network_is_utility(network, name))
        return PGMB_OK;
    const char *text = pgmb_arena_text(&network->model->arena, name.text, name.length);
    if (!text ||
        !pgmb_name_index_reserve(&network->utility_index, utility_list(network).count, 1) ||
        !pgmb_array_push(&network->utilities, text))
        return pgmb_fail_memory(network->err);
    pgmb_name_index_add(&network->utility_index, utility_list(network));
    return PGMB_OK;
}

static pgmb_status remark_on_utilities(const pgmb_network *network)
{
    size_t count = network->utilities.count;
    if (count == 0)
        return PGMB_OK;
    const char *first = network->utilities.items[0];
    return pgmb_add_remark(network->model, network->err,
                           "dropped %zu utility %s %s; without a decision, no probability changes",
                           count, count == 1 ? "node," : "nodes, the first",
                           pgmb_quote(first, strlen(first)).text);
}

pgmb_status pgmb_network_add_to_scope(pgmb_network *network, pgmb_span name, const char *at)
{
    uint32_t variable = pgmb_model_find_variable(network->model, name.text, name.length);
    if (variable == PGMB_NONE)
        return pgmb_network_fail(network, at, "variable %s is not declared",
                                 pgmb_quote(name.text, name.length).text);
    return pgmb_array_push(&network->scope, variable) ? PGMB_OK : pgmb_fail_memory(network->err);
}

static void take_scope(pgmb_network *network)
{
    network->table = (pgmb_factor){.scope = network->scope.items,
                                   .arity = (uint32_t)network->scope.count,
                                   .is_conditional = true};
    network->n_states = network->model->cardinalities[pgmb_child_of(&network->table)];
    network->scope.count = 0;
}

pgmb_status pgmb_network_start_noisy_max(pgmb_network *network, const char *at)
{
    take_scope(network);
    return locate(network, at,
                  pgmb_model_check_scope(network->model, network->table.scope, network->table.arity,
                                         network->err));
}

pgmb_status pgmb_network_add_noisy_max(pgmb_network *network, const double *effects, bool is_min,
                                       const char *at)
{
    if (!pgmb_array_push(&network->table_at, at))
        return pgmb_fail_memory(network->err);
    pgmb_noisy_max noisy = {network->table.scope, network->table.arity, is_min, .effects = effects};
    noisy.n_effects = pgmb_count_effects(network->model, noisy.scope, noisy.arity);
    return locate(network, at, pgmb_model_add_noisy_max(network->model, &noisy, network->err));
}

pgmb_status pgmb_network_start_table(pgmb_network *network, const char *at)
{
    pgmb_model *model = network->model;
    pgmb_factor *table = &network->table;
    take_scope(network);
    pgmb_status status =
        pgmb_model_table_size(model, table->scope, table->arity, &table->n_entries, network->err);
    if (status == PGMB_OK)
        status = pgmb_new_expanded_table(network->source, model, table->n_entries,
                                         &network->entries, network->err);
    table->table = network->entries;
    network->n_rows = table->n_entries / network->n_states;
    return locate(network, at, status);
}

pgmb_status pgmb_network_add_table(pgmb_network *network, const pgmb_factor *table, const char *at)
{
    if (!pgmb_array_push(&network->table_at, at))
        return pgmb_fail_memory(network->err);
    return locate(network, at, pgmb_model_adopt_factor(network->model, table, network->err));
}

pgmb_status pgmb_network_end_table(pgmb_network *network, pgmb_status status, const char *at)
{
    if (pgmb_is_placeholder(network->source, status)) {
        network->source->training->has_placeholders = true;
        for (size_t i = 0; i < network->table.n_entries; i++)
            network->entries[i] = 1.0 / network->n_states;
    } else if (status != PGMB_OK) {
        return status;
    }
    return pgmb_network_add_table(network, &network->table, at);
}

/* False if the sum has overflowed, or a quotient would underflow. */
static bool divide_weights(double *weights, uint32_t count, double sum)
{
    for (uint32_t s = 0; s < count; s++) {
        if (weights[s] > 0 && !isnormal(weights[s] / sum))
            return false;
        weights[s] /= sum;
    }
    return true;
}

pgmb_status pgmb_network_check_row(const pgmb_network *network, pgmb_scanner *scanner, size_t row,
                                   const char *at)
{
    double *entries = network->entries + row * network->n_states;
    double sum = pgmb_sum_of_values(entries, network->n_states);
    if (pgmb_is_rounded_one(sum))
        return PGMB_OK;
    scanner->token = (pgmb_token){.text = at};
    if (!network->rows_may_be_weights || sum == 0)
        return pgmb_scan_fail(scanner, "the probabilities of %s sum to %g, not 1",
                              pgmb_label_row(network->model, &network->table, row).text, sum);
    if (!divide_weights(entries, network->n_states, sum))
        return pgmb_scan_fail(scanner,
                              "the weights of %s give probabilities beyond the range of a double",
                              pgmb_label_row(network->model, &network->table, row).text);
    if (network->model->remark)
        return PGMB_OK;
    return pgmb_add_remark(network->model, network->err,
                           "the entries for variable %s sum to %g, not 1; such rows are taken as "
                           "weights, and divided by their sums",
                           pgmb_label_row(network->model, &network->table, row).text, sum);
}

static bool word_follows(pgmb_scanner *scanner)
{
    char next = pgmb_scan_peek(scanner);
    return next != '\0' && !pgmb_scan_is_punctuation(scanner, next);
}

/* Reading `needed` entries from `start` gave `status`. A list of another length upsets everything
 * else, so that is the cause to report, whatever was noticed first. */
static pgmb_status end_list(const pgmb_network *network, pgmb_scanner *scanner, const char *start,
                            const char *what, size_t needed, pgmb_status status)
{
    if (status != PGMB_ERROR && (status != PGMB_OK || !word_follows(scanner)))
        return status;
    pgmb_token culprit = scanner->token;
    bool has_decimal_comma = false;
    size_t found = 0;
    for (scanner->cursor = start; word_follows(scanner); found++) {
        double value = 0;
        PGMB_TRY(pgmb_scan_double(scanner, "a table entry", &value));
        has_decimal_comma |= value == 0 && scanner->cursor[0] == ',' && scanner->cursor[1] > '0' &&
                             scanner->cursor[1] <= '9';
    }
    scanner->token = culprit;
    if (found == needed)
        return PGMB_ERROR;
    scanner->token.text = start;
    return pgmb_scan_fail(scanner, "this %s of %s has %zu %s, but needs %zu%s", what,
                          pgmb_variable_label(network->model, pgmb_child_of(&network->table)).text,
                          found, found == 1 ? "entry" : "entries", needed,
                          has_decimal_comma ? "; write decimals with a point, not a comma" : "");
}

pgmb_status pgmb_network_scan_list(const pgmb_network *network, pgmb_scanner *scanner,
                                   const char *what, size_t count, double *entries)
{
    pgmb_scan_peek(scanner);
    const char *start = scanner->cursor;
    scanner->has_probabilities = true;
    pgmb_status status = pgmb_scan_entries(scanner, count, false, entries);
    return end_list(network, scanner, start, what, count, status);
}

pgmb_status pgmb_network_scan_rows(const pgmb_network *network, pgmb_scanner *scanner,
                                   size_t first_row, size_t n_rows)
{
    pgmb_scan_peek(scanner);
    const char *start = scanner->cursor;
    scanner->has_probabilities = true;
    pgmb_status status = PGMB_OK;
    for (size_t row = first_row; row < first_row + n_rows && status == PGMB_OK; row++) {
        pgmb_scan_peek(scanner);
        const char *at = scanner->cursor;
        status = pgmb_scan_entries(scanner, network->n_states, false,
                                   network->entries + row * network->n_states);
        if (status == PGMB_OK)
            status = pgmb_network_check_row(network, scanner, row, at);
    }
    return end_list(network, scanner, start, n_rows == network->n_rows ? "table" : "row",
                    n_rows * network->n_states, status);
}

pgmb_status pgmb_network_scan_transposed(const pgmb_network *network, pgmb_scanner *scanner,
                                         const char *at)
{
    size_t count = network->table.n_entries;
    double *flat = malloc((PGMB_MIN(count, pgmb_scan_most_tokens(scanner)) + 1) * sizeof *flat);
    if (!flat)
        return pgmb_fail_memory(scanner->err);
    pgmb_status status = pgmb_network_scan_list(network, scanner, "table", count, flat);
    for (size_t row = 0; row < network->n_rows && status == PGMB_OK; row++) {
        for (uint32_t s = 0; s < network->n_states; s++)
            network->entries[row * network->n_states + s] = flat[s * network->n_rows + row];
        status = pgmb_network_check_row(network, scanner, row, at);
    }
    free(flat);
    if (status == PGMB_ERROR && scanner->token.text == at && network->n_rows > 1)
        return pgmb_fail(scanner->err, status, "%s (a flat table lists the child slowest)",
                         scanner->err->message);
    return status;
}

static pgmb_status check_structure(pgmb_network *network)
{
    if (network->model->n_variables == 0)
        return pgmb_network_fail(network, NULL, "the file declares no variable");
    PGMB_TRY(pgmb_add_missing_roots(network->source, network->model, network->err));
    pgmb_dag dag = {0};
    pgmb_status status = pgmb_dag_build(&dag, network->model, &network->scratch, network->err);
    if (status != PGMB_ERROR)
        return status;
    return locate(network,
                  dag.faulty_factor == PGMB_NONE ? network->variable_at.items[dag.faulty_variable]
                                                 : network->table_at.items[dag.faulty_factor],
                  status);
}

pgmb_status pgmb_network_finish(pgmb_network *network, pgmb_status status)
{
    if (status == PGMB_OK)
        status = check_structure(network);
    if (status == PGMB_OK)
        status = remark_on_utilities(network);
    free((void *)network->utilities.items);
    pgmb_name_index_free(&network->utility_index);
    pgmb_arena_free(&network->scratch);
    free((void *)network->states.items);
    free(network->scope.items);
    free((void *)network->variable_at.items);
    free((void *)network->table_at.items);
    return status;
}
