/* Partition functions and marginals, in the time that there is. */
#include "infer/engines/anytime/anytime.h"
#include "infer/engines/exact/shortcut.h"
#include "infer/engines/wmb/wmb.h"

void pgmb_anytime_sums(pgmb_job *job, const pgmb_model *model, pgmb_evidence evidence,
                       pgmb_allowance *allowance, pgmb_answer *answer)
{
    pgmb_allowance half = pgmb_allowance_share(allowance, 0.5);
    if (!pgmb_answer_exactly_for(job, model, evidence,
                                 job->request->tasks & (PGMB_TASK_PR | PGMB_TASK_MAR), &half,
                                 answer))
        pgmb_engine_wmb(job, model, evidence, answer);
}
