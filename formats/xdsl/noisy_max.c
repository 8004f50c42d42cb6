#include "formats/xdsl/noisy_max.h"

#include "model/structure.h"

#include <string.h>

/* ---- Reading ---- */

/* A noisy-max node lists its causes in its own order: `row_of` turns each state of each parent,
 * counted end to end, into a row of the parameters. The leak comes last in both. */
typedef struct noisy_max {
    size_t n_causes;
    size_t *row_of;
    double *parameters;
} noisy_max;

static pgmb_status scan_strengths(pgmb_network *network, pgmb_scanner *scanner, void *context)
{
    noisy_max *node = context;
    const size_t unlisted = node->n_causes;
    for (size_t cause = 0; cause <= node->n_causes; cause++)
        node->row_of[cause] = unlisted;
    size_t row = 0;
    for (uint32_t i = 0; i + 1 < network->table.arity; i++) {
        uint32_t parent = network->table.scope[i];
        uint32_t n_states = network->model->cardinalities[parent];
        size_t *row_of_state = node->row_of + row;
        for (uint32_t rank = 0; rank < n_states; rank++) {
            uint32_t state = 0;
            if (!pgmb_scan_peek(scanner))
                return pgmb_scan_fail(scanner, "the strengths leave out a state of %s",
                                      pgmb_variable_label(network->model, parent).text);
            PGMB_TRY(pgmb_scan_u32(scanner, "a state's index", n_states - 1, &state));
            if (row_of_state[state] != unlisted)
                return pgmb_scan_fail(scanner, "the strengths list state %u of %s twice", state,
                                      pgmb_variable_label(network->model, parent).text);
            row_of_state[state] = row++;
        }
    }
    if (pgmb_scan_peek(scanner))
        return pgmb_scan_fail(scanner, "there are more strengths than the parents have states");
    return PGMB_OK;
}

static pgmb_status scan_parameters(pgmb_network *network, pgmb_scanner *scanner, void *context)
{
    noisy_max *node = context;
    size_t count = (node->n_causes + 1) * network->n_states;
    size_t room = PGMB_MIN(count, pgmb_scan_most_tokens(scanner)) + 1;
    node->parameters = pgmb_arena_alloc(&network->scratch, room, sizeof *node->parameters);
    if (!node->parameters)
        return pgmb_fail_memory(network->err);
    PGMB_TRY(pgmb_network_scan_list(network, scanner, "noisy-max", count, node->parameters));

    pgmb_label child = pgmb_variable_label(network->model, pgmb_child_of(&network->table));
    for (size_t row = 0; row <= node->n_causes; row++) {
        double *effect = node->parameters + row * network->n_states;
        double sum = pgmb_sum_of_values(effect, network->n_states);
        if (!pgmb_is_rounded_one(sum))
            return pgmb_scan_fail(scanner, "row %zu of the parameters of %s sums to %g, not 1", row,
                                  child.text, sum);
    }
    return PGMB_OK;
}

static pgmb_status add_node(pgmb_network *network, const noisy_max *node, const char *at)
{
    size_t row_bytes = network->n_states * sizeof(double);
    double *effects = pgmb_arena_alloc(&network->scratch, node->n_causes + 1, row_bytes);
    if (!effects)
        return pgmb_fail_memory(network->err);
    for (size_t cause = 0; cause <= node->n_causes; cause++)
        memcpy(effects + cause * network->n_states,
               node->parameters + node->row_of[cause] * network->n_states, row_bytes);
    return pgmb_network_add_noisy_max(network, effects, true, at);
}

pgmb_status pgmb_xdsl_read_noisy_max(pgmb_network *network, const pgmb_xml_element *element)
{
    PGMB_TRY(pgmb_network_start_noisy_max(network, element->at));
    noisy_max node = {0};
    for (uint32_t i = 0; i + 1 < network->table.arity; i++)
        node.n_causes += network->model->cardinalities[network->table.scope[i]];
    pgmb_arena_reset(&network->scratch);
    node.row_of = pgmb_arena_alloc(&network->scratch, node.n_causes + 1, sizeof *node.row_of);
    if (!node.row_of)
        return pgmb_fail_memory(network->err);

    const pgmb_xml_element *strengths = NULL;
    const pgmb_xml_element *parameters = NULL;
    PGMB_TRY(pgmb_xml_child(network, element, "strengths", node.n_causes > 0, &strengths));
    PGMB_TRY(pgmb_xml_child(network, element, "parameters", true, &parameters));
    node.row_of[0] = 0; /* of the leak, in a root */
    if (strengths)
        PGMB_TRY(pgmb_xml_scan(network, strengths, scan_strengths, &node));
    PGMB_TRY(pgmb_xml_scan(network, parameters, scan_parameters, &node));
    return add_node(network, &node, element->at);
}

/* ---- Writing ---- */

/* A parent's state that has no effect, which GeNIe needs to list last; or PGMB_NONE. */
static uint32_t off_state(const double *effects, uint32_t n_causes, uint32_t n_states)
{
    for (uint32_t cause = n_causes; cause-- > 0;)
        if (pgmb_sum_of_values(effects + (size_t)cause * n_states, n_states - 1) == 0)
            return cause;
    return PGMB_NONE;
}

static bool can_hold(const pgmb_model *model, const pgmb_noisy_max *noisy)
{
    uint32_t n_states = model->cardinalities[noisy->scope[noisy->arity - 1]];
    const double *effects = noisy->effects;
    for (uint32_t i = 0; i + 1 < noisy->arity; i++) {
        uint32_t n_causes = model->cardinalities[noisy->scope[i]];
        if (off_state(effects, n_causes, n_states) == PGMB_NONE)
            return false;
        effects += (size_t)n_causes * n_states;
    }
    return noisy->is_min;
}

bool pgmb_xdsl_holds_noisy_max(const pgmb_model *model)
{
    pgmb_noisy_max noisy;
    for (uint32_t f = 0; f < model->n_factors; f++)
        if (pgmb_model_noisy_max(model, f, &noisy) && !can_hold(model, &noisy))
            return false;
    return true;
}

/* Writes either each cause's state or its effects, in the file's order. */
static void write_causes(const pgmb_model *model, const pgmb_noisy_max *noisy, bool are_effects,
                         pgmb_sink *sink)
{
    uint32_t n_states = model->cardinalities[noisy->scope[noisy->arity - 1]];
    const double *effects = noisy->effects;
    for (uint32_t i = 0; i + 1 < noisy->arity; i++) {
        uint32_t n_causes = model->cardinalities[noisy->scope[i]];
        uint32_t off = off_state(effects, n_causes, n_states);
        for (uint32_t rank = 0; rank < n_causes; rank++) {
            uint32_t cause = rank + 1 == n_causes ? off : rank + (rank >= off);
            pgmb_sink_text(sink, i > 0 || rank > 0 ? " " : "");
            if (are_effects)
                pgmb_sink_doubles(sink, effects + (size_t)cause * n_states, n_states, " ");
            else
                pgmb_sink_unsigned(sink, cause);
        }
        effects += (size_t)n_causes * n_states;
    }
    if (are_effects) {
        pgmb_sink_text(sink, noisy->arity > 1 ? " " : "");
        pgmb_sink_doubles(sink, effects, n_states, " ");
    }
}

void pgmb_xdsl_write_noisy_max(const pgmb_model *model, const pgmb_noisy_max *noisy,
                               pgmb_sink *sink)
{
    pgmb_sink_text(sink, "      <strengths>");
    write_causes(model, noisy, false, sink);
    pgmb_sink_text(sink, "</strengths>\n      <parameters>");
    write_causes(model, noisy, true, sink);
    pgmb_sink_text(sink, "</parameters>\n");
}
