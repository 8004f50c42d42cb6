/* Loopy belief propagation: sum-product for pr and mar, and max-product for map and maxmar. */
#include "infer/engines/bp/bp.h"
#include "infer/engines/bp/bethe.h"
#include "infer/engines/exact/shortcut.h"
#include "infer/engines/search/incumbent.h"

/* Each of these returns whether it converged. */
static bool answer_sums(pgmb_job *job, const pgmb_log_graph *graph, pgmb_answer *answer)
{
    pgmb_arena_mark mark = pgmb_job_mark(job);
    pgmb_propagation p = pgmb_propagate(job, graph, false, INFINITY);
    answer->log_z = pgmb_real_of(pgmb_bethe_log_z(job, &p));
    if (job->request->tasks & PGMB_TASK_MAR)
        answer->marginals = pgmb_lift_values(job, graph, p.probabilities, 1, 0);
    pgmb_job_rewind(job, mark);
    return p.has_converged;
}

static bool answer_maxima(pgmb_job *job, pgmb_log_graph *graph, pgmb_answer *answer)
{
    pgmb_take_logs(job, graph);
    pgmb_propagation p = pgmb_propagate(job, graph, true, INFINITY);
    double *beliefs = p.beliefs.of_states;
    pgmb_incumbent best = pgmb_incumbent_of(job, graph);
    pgmb_decode_messages(job, graph, beliefs, p.beliefs.messages, &best);
    pgmb_mend_incumbent(job, graph, &best);
    if (job->request->tasks & PGMB_TASK_MAP)
        pgmb_answer_incumbent(job, graph, &best, answer);
    if (job->request->tasks & PGMB_TASK_MAXMAR) {
        /* Beliefs give only ratios. The best assignment gives the scale, if one was found. */
        double scale = graph->log_constant + (isfinite(best.log_value) ? best.log_value : 0);
        for (uint32_t v = 0; v < graph->model.n_variables; v++)
            pgmb_remove_peak(beliefs + graph->state_offsets[v], graph->model.cardinalities[v]);
        for (size_t i = 0; i < graph->n_states; i++)
            beliefs[i] += scale;
        answer->max_marginals = pgmb_lift_values(job, graph, beliefs, scale, -INFINITY);
    }
    return p.has_converged;
}

void pgmb_engine_bp(pgmb_job *job, const pgmb_model *model, pgmb_evidence evidence,
                    pgmb_answer *answer)
{
    const unsigned sums = PGMB_TASK_PR | PGMB_TASK_MAR;
    const unsigned maxima = PGMB_TASK_MAP | PGMB_TASK_MAXMAR;
    unsigned tasks = job->request->tasks;
    double seconds = PGMB_SHARE_BEFORE_LATE * pgmb_job_seconds_for_case(job);
    double share_of_sums = tasks & maxima ? 0.5 : 1;
    pgmb_job_pace(job, share_of_sums * seconds);
    pgmb_log_graph graph = pgmb_outline_graph(job, pgmb_simplify_fully(job, model, evidence));
    bool has_converged = true;
    /* With no loop, one pass each way settles every message, and those are the exact engine's. */
    if (graph.is_forest && pgmb_answer_exactly(job, model, evidence, tasks, answer)) {
        job->effort.iterations = 2;
    } else {
        answer->status = PGMB_APPROXIMATE;
        job->effort.work = graph.sweep_work;
        if (tasks & sums)
            has_converged &= answer_sums(job, &graph, answer);
        pgmb_job_pace(job, PGMB_SHARE_BEFORE_LATE * pgmb_job_seconds_for_case(job));
        if (tasks & maxima)
            has_converged &= answer_maxima(job, &graph, answer);
    }
    answer->converged = pgmb_real_of(has_converged);
    if (!has_converged && !answer->message && !job->was_late)
        answer->message =
            "belief propagation did not converge; raise the damping or the iterations";
}
