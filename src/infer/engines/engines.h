/* The engines. A new one has a value of pgmb_engine, and a row of the table in engines.c. */
#ifndef PGMB_INFER_ENGINES_ENGINES_H
#define PGMB_INFER_ENGINES_ENGINES_H

#include "infer/core/job.h"

enum {
    PGMB_MOST_ENGINES = 15
};

// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): the order is for reading.
typedef struct pgmb_engine_spec {
    const char *name;
    /* Answers all of the request's tasks or fails the job. It sets the status to PGMB_APPROXIMATE
     * unless the answer is proven exact. */
    pgmb_solve *solve;
    unsigned tasks;         /* pgmb_task bits */
    const char *task_names; /* the same for a message; NULL if it answers every task */

    bool wants_no_barren; /* variables, which pgmb_infer then removes for it */
} pgmb_engine_spec;

/* NULL past the last engine. */
const pgmb_engine_spec *pgmb_engine_spec_of(pgmb_engine engine);

/* In the order of pgmb_engine, and then NULL. Those from PGMB_ENGINE_BP on can be fallbacks. */
void pgmb_list_engines(const char *names[PGMB_MOST_ENGINES + 1]);

bool pgmb_engine_answers(pgmb_engine engine, unsigned tasks);

#endif
