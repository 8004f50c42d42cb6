#include "infer/engines/search/incumbent.h"

#include "infer/engines/search/maximise.h"

/* Mending starts with this many ticks for each entry of a sweep, and has more while it finds
 * nothing, up to about a second. */
static const double FIRST_TICKS_PER_ENTRY = 300;
static const double MOST_MENDING_TICKS = 1e9;
static const double MENDING_GROWTH = 8;
typedef struct attempt {
    const pgmb_log_graph *graph;
    pgmb_allowance *allowance;
    pgmb_best *best;
} attempt;

static void search(pgmb_job *job, void *context)
{
    attempt *a = context;
    pgmb_reduction reduction = pgmb_simplify_fully(job, &a->graph->model, (pgmb_evidence){0});
    pgmb_maximise(job, (pgmb_search){&reduction, a->allowance, .best = a->best});
}

double pgmb_improve_incumbent(pgmb_job *job, const pgmb_log_graph *graph, pgmb_allowance *allowance,
                              pgmb_incumbent *best)
{
    pgmb_arena_mark kept = pgmb_arena_tell(&job->workspace->answers);
    pgmb_effort effort = job->effort;
    attempt a = {graph, allowance, pgmb_best_new(job, graph->model.n_variables)};
    pgmb_best_offer(a.best, best->assignment, best->log_value);
    pgmb_allowance_run(job, allowance, search, &a);
    pgmb_incumbent_offer(best, graph, a.best->assignment);
    double upper = a.best->upper;
    job->effort = effort;
    pgmb_arena_rewind(&job->workspace->answers, kept);
    return upper;
}

void pgmb_mend_incumbent(pgmb_job *job, const pgmb_log_graph *graph, pgmb_incumbent *best)
{
    double ticks = fmin(FIRST_TICKS_PER_ENTRY * (graph->sweep_work + 1), MOST_MENDING_TICKS);
    while (best->log_value == -INFINITY && ticks <= MOST_MENDING_TICKS && !pgmb_job_is_late(job)) {
        pgmb_allowance allowance = pgmb_allowance_until_late(job, ticks);
        pgmb_improve_incumbent(job, graph, &allowance, best);
        ticks *= MENDING_GROWTH;
    }
}
