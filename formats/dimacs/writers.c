/* Each entry that is not free becomes the clause that only its states falsify. */
#include "formats/dimacs/writers.h"

#include "formats/common/costs.h"
#include "formats/common/exceptions.h"
#include "formats/common/table_views.h"
#include "io/numbers.h"
#include "io/sink.h"
#include "model/names.h"

typedef struct writer {
    pgmb_model view;
    pgmb_sink *sink;
    pgmb_arena arena;
    pgmb_error *err;
} writer;

static pgmb_status check_boolean(const pgmb_model *model, pgmb_error *err)
{
    for (uint32_t v = 0; v < model->n_variables; v++)
        if (model->cardinalities[v] != 2)
            return pgmb_fail(err, PGMB_ERROR, "variable %s has %u states, not 2",
                             pgmb_variable_label(model, v).text, model->cardinalities[v]);
    return PGMB_OK;
}

/* Each clause reads back as a factor. */
static pgmb_status check_count(size_t n_clauses, pgmb_error *err)
{
    if (n_clauses <= PGMB_MAX_FACTORS)
        return PGMB_OK;
    return pgmb_fail(err, PGMB_ERROR, "it needs more clauses than the limit of %zu",
                     PGMB_MAX_FACTORS);
}

/* A sparse factor is a list of clauses only if no entry is better than its default, which is
 * `best`. Otherwise the model needs its full tables. */
static pgmb_status expand_if_needed(writer *out, double best)
{
    const pgmb_model *model = &out->view;
    bool is_needed = false;
    for (uint32_t f = 0; model->structures && f < model->n_factors; f++) {
        const pgmb_factor *factor = &model->factors[f];
        if (pgmb_kind_of(model, f) != PGMB_SPARSE)
            continue;
        is_needed |= factor->table[0] != best || factor->arity < 2;
        for (size_t i = 1; i < factor->n_entries; i++)
            is_needed |= factor->table[i] > best;
    }
    return is_needed ? pgmb_expand_tables(&out->view, 0, &out->arena, out->err) : PGMB_OK;
}

static void write_clause(pgmb_sink *sink, const pgmb_exceptions *walk)
{
    for (uint32_t i = 0; i < walk->factor->arity; i++) {
        char *text = pgmb_sink_reserve(sink, PGMB_NUMBER_SIZE + 2);
        if (!text)
            return;
        *text = '-';
        char *end = pgmb_print_unsigned(text + walk->states[i], walk->factor->scope[i] + 1);
        *end++ = ' ';
        sink->size += (size_t)(end - text);
    }
    pgmb_sink_char(sink, '0');
    pgmb_sink_char(sink, '\n');
}

/* ---- cnf ---- */

static bool is_constraint(const pgmb_factor *factor)
{
    for (size_t i = 0; i < factor->n_entries; i++)
        if (factor->table[i] != 0 && factor->table[i] != 1)
            return false;
    return true;
}

/* `weights` has two for each variable. A constant goes into those of the first. */
static pgmb_status multiply_weights(const writer *out, uint32_t f, double *weights)
{
    const pgmb_factor *factor = &out->view.factors[f];
    if (factor->arity > 1 || out->view.n_variables == 0)
        return pgmb_fail(out->err, PGMB_ERROR,
                         "factor %u has entries other than 0 and 1, which only a factor of one "
                         "variable can",
                         f);
    double *own = weights + (factor->arity ? 2 * (size_t)factor->scope[0] : 0);
    for (size_t state = 0; state < 2; state++) {
        double entry = factor->table[factor->arity ? state : 0];
        if (own[state] != 1 && own[state] != 0 && entry != 0 && !isnormal(own[state] * entry))
            return pgmb_fail(out->err, PGMB_ERROR,
                             "with factor %u, a literal's weight is beyond the range of a double",
                             f);
        own[state] *= entry;
    }
    return PGMB_OK;
}

static void write_weights(const writer *out, const double *weights)
{
    for (uint32_t v = 0; v < out->view.n_variables; v++) {
        for (size_t state = 2; state-- > 0;) {
            pgmb_sink_text(out->sink, state ? "c p weight " : "c p weight -");
            pgmb_sink_unsigned(out->sink, v + 1);
            pgmb_sink_char(out->sink, ' ');
            pgmb_sink_double(out->sink, weights[2 * (size_t)v + state]);
            pgmb_sink_text(out->sink, " 0\n");
        }
    }
}

static pgmb_status write_cnf(writer *out)
{
    const pgmb_model *model = &out->view;
    PGMB_TRY(check_boolean(model, out->err));
    PGMB_TRY(expand_if_needed(out, 1));
    double *weights =
        pgmb_arena_alloc(&out->arena, 2 * (size_t)model->n_variables, sizeof *weights);
    if (!weights)
        return pgmb_fail_memory(out->err);
    for (size_t i = 0; i < 2 * (size_t)model->n_variables; i++)
        weights[i] = 1;
    pgmb_exceptions walk;
    size_t n_clauses = 0;
    bool has_weights = false;
    for (uint32_t f = 0; f < model->n_factors; f++) {
        if (is_constraint(&model->factors[f])) {
            pgmb_exceptions_start(&walk, model, f, 1);
            n_clauses += pgmb_exceptions_count(&walk);
        } else {
            has_weights = true;
            PGMB_TRY(multiply_weights(out, f, weights));
        }
    }
    PGMB_TRY(check_count(n_clauses + (has_weights ? model->n_variables : 0), out->err));

    pgmb_sink_printf(out->sink, "c t %s\np cnf %u %zu\n", has_weights ? "wmc" : "mc",
                     model->n_variables, n_clauses);
    if (has_weights)
        write_weights(out, weights);
    for (uint32_t f = 0; f < model->n_factors && !out->sink->failure; f++) {
        if (has_weights && !is_constraint(&model->factors[f]))
            continue;
        pgmb_exceptions_start(&walk, model, f, 1);
        while (pgmb_exceptions_next(&walk))
            write_clause(out->sink, &walk);
    }
    return PGMB_OK;
}

pgmb_status pgmb_write_cnf(const pgmb_model *model, const pgmb_write_options *options,
                           pgmb_sink *sink, pgmb_error *err)
{
    (void)options;
    writer out = {.view = *model, .sink = sink, .err = err};
    pgmb_status status = write_cnf(&out);
    pgmb_arena_free(&out.arena);
    return status;
}

/* ---- wcnf ---- */

/* The lifted cost of an entry; -1 for one that is forbidden. */
static int64_t cost_of(const pgmb_costs *costs, uint32_t f, double log_value)
{
    return log_value == -INFINITY ? -1 : pgmb_cost_of(costs, log_value) + costs->lifts[f];
}

/* The format wants a hard clause to cost more than all soft ones together, and under 2^63. */
static pgmb_status count_clauses(const writer *out, const pgmb_costs *costs, size_t *count,
                                 int64_t *top)
{
    for (uint32_t f = 0; f < out->view.n_factors; f++) {
        const pgmb_factor *factor = &out->view.factors[f];
        for (size_t i = 0; i < factor->n_entries; i++) {
            int64_t cost = cost_of(costs, f, factor->table[i]);
            *count += cost != 0;
            if (cost > 0 && __builtin_add_overflow(*top, cost, top))
                return pgmb_fail(out->err, PGMB_ERROR, "its clauses together cost over 2^63");
        }
    }
    return check_count(*count, out->err);
}

/* `top` is what a hard clause starts with. */
static void write_weighted_clauses(const writer *out, const pgmb_costs *costs, const char *top)
{
    for (uint32_t f = 0; f < out->view.n_factors && !out->sink->failure; f++) {
        pgmb_exceptions walk;
        /* In a table that is lifted, a log of 0 has a cost too. No entry is NaN. */
        pgmb_exceptions_start(&walk, &out->view, f, costs->lifts[f] == 0 ? 0 : NAN);
        while (pgmb_exceptions_next(&walk)) {
            int64_t cost = cost_of(costs, f, walk.entry);
            if (cost == 0)
                continue;
            if (cost < 0)
                pgmb_sink_text(out->sink, top);
            else
                pgmb_sink_unsigned(out->sink, (uint64_t)cost);
            pgmb_sink_char(out->sink, ' ');
            write_clause(out->sink, &walk);
        }
    }
}

static pgmb_status write_wcnf(writer *out, bool has_header, pgmb_error *note)
{
    const pgmb_model *model = &out->view;
    PGMB_TRY(check_boolean(model, out->err));
    if (!has_header && model->n_variables == 0)
        return pgmb_fail(out->err, PGMB_ERROR, "the model has no variables");
    PGMB_TRY(expand_if_needed(out, 0));
    pgmb_costs costs;
    PGMB_TRY(pgmb_choose_whole_costs(&costs, model, &out->arena, note, out->err));
    size_t n_clauses = 0;
    int64_t hard_cost = 1;
    PGMB_TRY(count_clauses(out, &costs, &n_clauses, &hard_cost));

    char top[PGMB_NUMBER_SIZE + 1] = "h";
    if (has_header) {
        *pgmb_print_unsigned(top, (uint64_t)hard_cost) = '\0';
        pgmb_sink_printf(out->sink, "p wcnf %u %zu %s\n", model->n_variables, n_clauses, top);
    } else {
        /* Only a literal tells how many variables there are. This clause always holds. */
        pgmb_sink_printf(out->sink, "h %u -%u 0\n", model->n_variables, model->n_variables);
    }
    write_weighted_clauses(out, &costs, top);
    return PGMB_OK;
}

static pgmb_status write_either_wcnf(const pgmb_model *model, bool has_header, pgmb_error *note,
                                     pgmb_sink *sink, pgmb_error *err)
{
    writer out = {.view = *model, .sink = sink, .err = err};
    pgmb_status status = write_wcnf(&out, has_header, note);
    pgmb_arena_free(&out.arena);
    return status;
}

pgmb_status pgmb_write_wcnf(const pgmb_model *model, const pgmb_write_options *options,
                            pgmb_sink *sink, pgmb_error *err)
{
    return write_either_wcnf(model, true, options->note, sink, err);
}

pgmb_status pgmb_write_wcnf_2022(const pgmb_model *model, const pgmb_write_options *options,
                                 pgmb_sink *sink, pgmb_error *err)
{
    return write_either_wcnf(model, false, options->note, sink, err);
}
