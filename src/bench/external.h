/* Another solver, which answers a batch's cases in place of our engines: one run of its command for
 * each case. */
#ifndef PGMB_BENCH_EXTERNAL_H
#define PGMB_BENCH_EXTERNAL_H

#include "batch/item.h"
#include "batch/stand_in.h"
#include "bench/solver_command.h"
#include "bench/solver_input.h"
#include "bench/supervisor.h"

#include <regex.h>

/* What one thread's supervisor runs. */
typedef struct pgmb_solver_slot {
    pgmb_input_paths input;
    pgmb_launch launch;
} pgmb_solver_slot;

/* Set the options and zero the rest. It must not move. */
typedef struct pgmb_external {
    const char *command_line;
    const char *proven; /* a regular expression for output that claims exactness; or NULL */
    pgmb_task task;
    uint64_t seed;
    double timeout_seconds; /* 0 for none */
    size_t memory_bytes;

    pgmb_stand_in stand_in; /* for the batch's settings */
    pgmb_solver_command command;
    regex_t proof;
    bool has_proof;
    pgmb_supervisor *supervisors; /* by thread number, as the slots are */
    pgmb_solver_slot *slots;
    size_t n_slots;
    pgmb_arena arena;
} pgmb_external;

/* Checks the options; a failure is bad usage. */
pgmb_status pgmb_external_parse(pgmb_external *external, pgmb_error *err);
/* Forks the supervisors, so call it before there are threads or models. */
pgmb_status pgmb_external_start(pgmb_external *external, size_t n_threads, pgmb_error *err);
/* Whatever became of the two above. */
void pgmb_external_close(pgmb_external *external);

/* The stand-in's `answer`. */
void pgmb_external_answer(const void *context, const pgmb_batch_item *item, const pgmb_case *given,
                          pgmb_workspace *workspace, pgmb_arena *arena, pgmb_record *record);

#endif
