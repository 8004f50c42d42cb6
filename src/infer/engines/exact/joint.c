/* The posterior table over the query's variables. */
#include "infer/contract/exact.h"
#include "infer/core/attempt.h"
#include "infer/core/indexing.h"
#include "infer/engines/exact/tasks.h"
#include "infer/reduce/barren.h"

void pgmb_task_joint(pgmb_job *job, const pgmb_model *model, pgmb_evidence evidence,
                     pgmb_answer *answer)
{
    pgmb_indices query = pgmb_query_variables(job, model);
    double entries = pgmb_scope_entries(model->cardinalities, query);
    pgmb_require_room(job, "the joint table of the query", entries * sizeof(double));

    size_t count = (size_t)entries;
    double *joint = PGMB_KEPT(job, double, count);
    pgmb_index_rows scopes = {query.values, (size_t[]){0, query.count}, 1};
    pgmb_model relevant = pgmb_without_barren(job, model, evidence, query);
    pgmb_exact_beliefs(job, &relevant, evidence, PGMB_PROBABILITIES, scopes, joint);
    answer->joint = (pgmb_reals){joint, count};
}
