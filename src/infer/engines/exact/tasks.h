/* The exact engine and its tasks. */
#ifndef PGMB_INFER_ENGINES_EXACT_TASKS_H
#define PGMB_INFER_ENGINES_EXACT_TASKS_H

#include "infer/core/job.h"

pgmb_solve pgmb_engine_exact;

pgmb_solve pgmb_task_grad;
pgmb_solve pgmb_task_cliques;
pgmb_solve pgmb_task_maxcliques;
pgmb_solve pgmb_task_joint;
pgmb_solve pgmb_task_maxjoint;
pgmb_solve pgmb_task_mmap;

/* These note the effort of the largest plan, or fail as the tasks would, and answer nothing. */
pgmb_solve pgmb_predict_exact;
void pgmb_predict_mmap(pgmb_job *job, const pgmb_model *model, pgmb_evidence evidence);

/* Runs those of the exact engine's tasks whose pgmb_task bits are given. */
void pgmb_exact_tasks(pgmb_job *job, const pgmb_model *model, pgmb_evidence evidence,
                      unsigned tasks, pgmb_answer *answer);

#endif
