#include "infer/support.h"

#include "base/size_label.h"
#include "infer/kernels/isa.h"
#include "infer/plan/order.h"
#include "infer/plan/peel.h"

#include <float.h>

#include <string.h>

void pgmb_states_at(const uint32_t *cardinalities, pgmb_indices scope, size_t entry,
                    uint32_t *states)
{
    for (size_t i = scope.count; i-- > 0;) {
        uint32_t variable = scope.values[i];
        states[variable] = (uint32_t)(entry % cardinalities[variable]);
        entry /= cardinalities[variable];
    }
}

double pgmb_scope_entries(const uint32_t *cardinalities, pgmb_indices scope)
{
    double entries = 1;
    for (size_t i = 0; i < scope.count; i++)
        entries *= cardinalities[scope.values[i]];
    return entries;
}

uint32_t *pgmb_unset_indices(pgmb_job *job, size_t count)
{
    return memset(PGMB_SCRATCH(job, uint32_t, count), 0xff, count * sizeof(uint32_t));
}

uint32_t *pgmb_fixed_states(pgmb_job *job, const pgmb_model *model, pgmb_evidence evidence)
{
    uint32_t *states = PGMB_SCRATCH(job, uint32_t, model->n_variables);
    for (uint32_t v = 0; v < model->n_variables; v++)
        states[v] = model->cardinalities[v] == 1 ? 0 : PGMB_NONE;
    for (size_t i = 0; i < evidence.count; i++)
        states[evidence.observations[i].variable] = evidence.observations[i].state;
    return states;
}

size_t *pgmb_state_offsets(pgmb_job *job, pgmb_arena *arena, const pgmb_model *model)
{
    size_t *offsets = pgmb_job_alloc(job, arena, (size_t)model->n_variables + 1, sizeof *offsets);
    offsets[0] = 0;
    for (uint32_t v = 0; v < model->n_variables; v++)
        offsets[v + 1] = offsets[v] + model->cardinalities[v];
    return offsets;
}

size_t *pgmb_entry_offsets(pgmb_job *job, pgmb_arena *arena, const pgmb_model *model)
{
    size_t *offsets = pgmb_job_alloc(job, arena, (size_t)model->n_factors + 1, sizeof *offsets);
    offsets[0] = 0;
    for (uint32_t f = 0; f < model->n_factors; f++)
        offsets[f + 1] = offsets[f] + model->factors[f].n_entries;
    return offsets;
}

pgmb_indices pgmb_query_variables(pgmb_job *job, const pgmb_model *model)
{
    if (job->request->query.count)
        return job->request->query;
    uint32_t *all = PGMB_SCRATCH(job, uint32_t, model->n_variables);
    for (uint32_t v = 0; v < model->n_variables; v++)
        all[v] = v;
    return (pgmb_indices){all, model->n_variables};
}

pgmb_index_rows pgmb_group_by(pgmb_job *job, pgmb_arena *arena, const uint32_t *groups,
                              size_t count, size_t n_groups)
{
    size_t *offsets = pgmb_job_alloc(job, arena, n_groups + 1, sizeof *offsets);
    memset(offsets, 0, (n_groups + 1) * sizeof *offsets);
    for (size_t i = 0; i < count; i++)
        if (groups[i] != PGMB_NONE)
            offsets[groups[i]]++;
    for (size_t g = 0; g < n_groups; g++)
        offsets[g + 1] += offsets[g];

    /* Each offset is now its row's end; filling backwards moves it to the start. */
    uint32_t *members = pgmb_job_alloc(job, arena, offsets[n_groups], sizeof *members);
    for (size_t i = count; i-- > 0;)
        if (groups[i] != PGMB_NONE)
            members[--offsets[groups[i]]] = (uint32_t)i;
    return (pgmb_index_rows){members, offsets, n_groups};
}

double pgmb_quick_order(pgmb_job *job, const pgmb_model *model, uint32_t *order)
{
    pgmb_arena_mark mark = pgmb_job_mark(job);
    uint32_t n_peeled = pgmb_peel(job, model, order).n_peeled;
    pgmb_random random = pgmb_random_stream(job->request->seed, 0);
    double log2_largest = -INFINITY;
    if (n_peeled < model->n_variables)
        log2_largest =
            pgmb_order_greedy(job, model, PGMB_MIN_FILL, &random, order, n_peeled).log2_largest;
    pgmb_job_rewind(job, mark);
    return log2_largest;
}

bool pgmb_write_logs(const pgmb_factor *factor, double *logs)
{
    double zero = factor->is_log ? -INFINITY : 0;
    bool has_zero = false;
    bool has_denormal = false;
    for (size_t i = 0; i < factor->n_entries; i++) {
        logs[i] = factor->table[i];
        has_zero |= logs[i] == zero;
        has_denormal |= (logs[i] > 0) & (logs[i] < DBL_MIN);
    }
    if (!factor->is_log && !has_denormal)
        pgmb_isa_current()->log_row(logs, factor->n_entries);
    else
        for (size_t i = 0; i < factor->n_entries; i++)
            logs[i] = pgmb_log_entry(factor, i);
    return has_zero;
}

int pgmb_compare_indices(const void *a, const void *b)
{
    uint32_t first = *(const uint32_t *)a;
    uint32_t second = *(const uint32_t *)b;
    return (first > second) - (first < second);
}

void pgmb_require_room(pgmb_job *job, const char *what, double bytes)
{
    double limit = (double)job->request->memory_bytes;
    if (bytes > limit)
        pgmb_job_refuse(job, PGMB_LIMIT_MEMORY, bytes,
                        "%s would need at least %s, but the limit for tables is %s", what,
                        pgmb_size_label(bytes).text, pgmb_size_label(limit).text);
}

bool pgmb_try_within_limits(pgmb_job *job, pgmb_job_body *body, void *context)
{
    pgmb_status status = pgmb_job_run(job, body, context);
    if (status != PGMB_OK && status != PGMB_TOO_LARGE)
        pgmb_job_unwind(job, status);
    return status == PGMB_OK;
}

static double seconds_until_late(const pgmb_job *job)
{
    return job->late_at != 0 ? job->late_at - pgmb_now() : INFINITY;
}

bool pgmb_try_within_work(pgmb_job *job, double max_work, pgmb_job_body *body, void *context)
{
    pgmb_request request = *job->request;
    request.max_work = max_work;
    pgmb_job side = {.workspace = job->workspace, .request = &request};
    pgmb_status status = pgmb_job_run_for(&side, seconds_until_late(job), body, context);
    if (status == PGMB_TIMEOUT && pgmb_job_is_late(job))
        return false;
    if (status != PGMB_OK && status != PGMB_TOO_LARGE)
        pgmb_job_fail(job, status, "%s", side.error.message);
    return status == PGMB_OK;
}

bool pgmb_try_before_late(pgmb_job *job, pgmb_job_body *body, void *context)
{
    pgmb_status status = pgmb_job_run_for(job, seconds_until_late(job), body, context);
    if (status == PGMB_TIMEOUT)
        pgmb_job_poll(job);
    else if (status != PGMB_OK && status != PGMB_TOO_LARGE)
        pgmb_job_unwind(job, status);
    return status == PGMB_OK;
}

void pgmb_fail_impossible(pgmb_job *job)
{
    pgmb_job_fail(job, PGMB_IMPOSSIBLE, PGMB_IMPOSSIBLE_MESSAGE);
}
