/* The posterior table, or the max-marginal, over the query's variables. */
#include "infer/contract/exact.h"
#include "infer/core/attempt.h"
#include "infer/core/indexing.h"
#include "infer/engines/exact/tasks.h"
#include "infer/reduce/barren.h"

static double *new_table(pgmb_job *job, const pgmb_model *model, pgmb_indices query,
                         pgmb_reals *table)
{
    double entries = pgmb_scope_entries(model->cardinalities, query);
    pgmb_require_room(job, "the joint table of the query", entries * sizeof(double));
    double *values = PGMB_KEPT(job, double, (size_t)entries);
    *table = (pgmb_reals){values, (size_t)entries};
    return values;
}

void pgmb_task_joint(pgmb_job *job, const pgmb_model *model, pgmb_evidence evidence,
                     pgmb_answer *answer)
{
    pgmb_indices query = pgmb_query_variables(job, model);
    double *joint = new_table(job, model, query, &answer->joint);
    pgmb_index_rows scopes = {query.values, (size_t[]){0, query.count}, 1};
    pgmb_model relevant = pgmb_without_barren(job, model, evidence, query);
    pgmb_exact_beliefs(job, &relevant, evidence, PGMB_PROBABILITIES, scopes, joint);
}

void pgmb_task_maxjoint(pgmb_job *job, const pgmb_model *model, pgmb_evidence evidence,
                        pgmb_answer *answer)
{
    pgmb_indices query = pgmb_query_variables(job, model);
    double *maxima = new_table(job, model, query, &answer->max_joint);
    pgmb_index_rows scopes = {query.values, (size_t[]){0, query.count}, 1};
    double best = pgmb_exact_beliefs(job, model, evidence, PGMB_LOG_MAXIMA, scopes, maxima);
    for (size_t i = 0; i < answer->max_joint.count; i++)
        maxima[i] += best;
}
