/* One run of another solver: from a case to its record. */
#include "bench/external.h"

#include "base/size_label.h"
#include "bench/follower.h"
#include "formats/common/registry.h"
#include "io/path.h"

#include <ctype.h>
#include <math.h>
#include <omp.h>
#include <string.h>
#include <sys/wait.h>

/* The output is read at times that are even on a logarithmic axis, and for a small share of them.
 */
static const double FIRST_LOOK_SECONDS = 0.01;
static const double LOOK_SPACING = 0.05;
static const double REST_PER_SECOND_OF_LOOKING = 20;
static const double MOST_WAIT_SECONDS = 0.05; /* before seeing whether the batch is cancelled */

/* Solvers round logs, toulbar2 to seven decimals. Up to this divisor, a cost of 1 stands well above
 * the sum of those errors. */
static const double MOST_DIVISOR_FOR_PROOF = 1024;

enum {
    STDERR_TAIL_BYTES = 2000,
    STATUS_OF_SIGNALS = 128 /* a shell adds the signal's number to it */
};

typedef struct solver_run {
    const pgmb_external *external;
    const pgmb_supervisor *supervisor;
    const pgmb_solver_slot *slot;
    const pgmb_batch_item *item;
    pgmb_arena *arena;
    pgmb_record *record;

    pgmb_solver summing;
    pgmb_question question;
    pgmb_follower follower;
    pgmb_process_end end;
} solver_run;

/* ---- Running ---- */

/* NULL unless the solver may get a copy of the model's own file. By the time of a second case, that
 * might have changed. */
static const char *original_of(const pgmb_batch_item *item)
{
    bool is_own_file = !item->entry.bundle && !pgmb_path_is_stream(item->entry.name);
    bool is_fresh = item->cases.count == 1;
    return is_own_file && is_fresh && item->loaded.format == &pgmb_format_uai ? item->entry.name
                                                                              : NULL;
}

static pgmb_status ask(solver_run *run, const pgmb_case *given, pgmb_workspace *workspace,
                       pgmb_error *err)
{
    if (given->fault)
        return pgmb_fail(err, PGMB_ERROR, "%s", given->fault);
    const pgmb_solver *solver = &run->item->solver;
    pgmb_solver_options options = {PGMB_TASK_PR, .limits = solver->limits};
    options.limits.n_threads = 1;
    options.limits.memory_bytes = solver->request.memory_bytes;
    PGMB_TRY(pgmb_solver_open(&run->summing, solver->name, solver->model, &options, err));

    pgmb_question *question = &run->question;
    *question = (pgmb_question){run->external->task, solver->model, given->evidence,
                                .likelihoods = given->likelihoods};
    if (question->task == PGMB_TASK_MMAP) {
        pgmb_indices query = solver->request.query;
        size_t count = query.count > 0 ? query.count : solver->model->n_variables;
        question->query = pgmb_ascending_variables(query, count, run->arena);
        if (!question->query.values)
            return pgmb_fail_memory(err);
    }
    const bool *uses = run->external->command.uses;
    const pgmb_launch *launch = &run->slot->launch;
    bool has_file = uses[PGMB_PLACEHOLDER_ANSWER];
    run->follower = (pgmb_follower){
        question,  has_file ? launch->answer_path : launch->stdout_path,
        has_file,  &run->summing,
        workspace, .scored = {*given, question->query, .deadline = run->item->deadline}};
    pgmb_input_options input = {uses[PGMB_PLACEHOLDER_EVIDENCE], original_of(run->item)};
    return pgmb_write_solver_input(question, &run->slot->input, input, run->arena,
                                   &run->follower.rescaling, err);
}

static void follow(solver_run *run)
{
    double started = pgmb_now();
    double next_look = FIRST_LOOK_SECONDS;
    pgmb_supervisor_start_solver(run->supervisor);
    for (double wait = next_look; !pgmb_supervisor_wait(run->supervisor, wait, &run->end);) {
        double seconds = pgmb_now() - started;
        if (pgmb_batch_is_cancelled(run->item->batch)) {
            pgmb_supervisor_cancel(run->supervisor);
        } else if (seconds >= next_look) {
            pgmb_follower_look(&run->follower, seconds);
            double looking = pgmb_now() - started - seconds;
            next_look = seconds + fmax(fmax(FIRST_LOOK_SECONDS, LOOK_SPACING * seconds),
                                       REST_PER_SECOND_OF_LOOKING * looking);
        }
        wait = fmin(fmax(next_look - seconds, FIRST_LOOK_SECONDS), MOST_WAIT_SECONDS);
    }
}

/* ---- How it ended ---- */

/* NULL if there is none. */
static const char *stderr_tail(solver_run *run)
{
    const char *text =
        pgmb_read_tail(run->slot->launch.stderr_path, STDERR_TAIL_BYTES, &run->follower.text);
    size_t length = strlen(text);
    while (length > 0 && isspace((unsigned char)text[length - 1]))
        length--;
    return length > 0 ? pgmb_arena_text(run->arena, text, length) : NULL;
}

static void note_process(solver_run *run)
{
    const pgmb_process_end *end = &run->end;
    pgmb_solver_process *process = &run->record->run.solver;
    int status = end->wait_status;
    run->record->seconds = run->record->answer.effort.solve_seconds = end->wall_seconds;
    process->cpu_seconds = end->cpu_seconds;
    process->peak_bytes = end->peak_bytes;
    process->exit_status =
        (uint32_t)(WIFEXITED(status) ? WEXITSTATUS(status) : STATUS_OF_SIGNALS + WTERMSIG(status));
    process->stderr_tail = stderr_tail(run);
}

/* PGMB_OK if the solver ended by itself, well and within its memory. */
static pgmb_status judge_ending(const solver_run *run, pgmb_error *err)
{
    const pgmb_process_end *end = &run->end;
    const pgmb_external *external = run->external;
    if (end->stop == PGMB_STOP_OUTPUT)
        return pgmb_fail(err, PGMB_ERROR, "the solver was stopped for writing more than %s",
                         pgmb_size_label(PGMB_MOST_OUTPUT_BYTES).text);
    if (end->peak_bytes > external->memory_bytes)
        return pgmb_fail(err, PGMB_TOO_LARGE, "the solver used %s, but --memory allows %s",
                         pgmb_size_label((double)end->peak_bytes).text,
                         pgmb_size_label((double)external->memory_bytes).text);
    if (end->stop == PGMB_STOP_TIME)
        return pgmb_fail(err, PGMB_TIMEOUT, "the solver was stopped by the timeout of %g s",
                         external->timeout_seconds);
    if (WIFSIGNALED(end->wait_status))
        return pgmb_fail(err, PGMB_ERROR, "the solver died of signal %d (%s)",
                         WTERMSIG(end->wait_status), strsignal(WTERMSIG(end->wait_status)));
    if (WEXITSTATUS(end->wait_status) != 0)
        return pgmb_fail(err, PGMB_ERROR, "the solver ended with status %d",
                         WEXITSTATUS(end->wait_status));
    return PGMB_OK;
}

static bool claims_proof(solver_run *run)
{
    const pgmb_launch *launch = &run->slot->launch;
    const char *const paths[] = {launch->stdout_path, launch->stderr_path, launch->answer_path};
    for (size_t i = 0; run->external->has_proof && i < PGMB_COUNT(paths); i++) {
        const char *text = pgmb_read_tail(paths[i], PGMB_MOST_OUTPUT_BYTES, &run->follower.text);
        if (regexec(&run->external->proof, text, 0, NULL, 0) == 0)
            return true;
    }
    return false;
}

/* ---- The answer ---- */

/* The rows of the query, in its order; without one, all. No offsets if memory runs out. */
static pgmb_real_rows copy_rows(pgmb_real_rows rows, pgmb_indices query, pgmb_arena *arena)
{
    size_t count = query.count > 0 ? query.count : rows.n_rows;
    size_t *offsets = pgmb_arena_alloc(arena, count + 1, sizeof *offsets);
    double *values = pgmb_arena_alloc(arena, rows.offsets[rows.n_rows], sizeof *values);
    if (!offsets || !values)
        return (pgmb_real_rows){0};
    offsets[0] = 0;
    for (size_t i = 0; i < count; i++) {
        size_t row = query.count > 0 ? query.values[i] : i;
        size_t length = rows.offsets[row + 1] - rows.offsets[row];
        memcpy(values + offsets[i], rows.values + rows.offsets[row], length * sizeof *values);
        offsets[i + 1] = offsets[i] + length;
    }
    return (pgmb_real_rows){values, offsets, count};
}

/* The solver had the query in ascending order, and the record has it in the user's. */
static pgmb_indices copy_states(const solver_run *run, pgmb_indices states, pgmb_indices query)
{
    uint32_t *copy = pgmb_arena_copy(run->arena, states.values, states.count, sizeof *copy);
    for (size_t i = 0; copy && i < query.count; i++)
        copy[i] = states.values[pgmb_place_in_answer(&run->question, query.values[i])];
    return (pgmb_indices){copy, states.count};
}

/* False if memory runs out. */
static bool copy_answer(solver_run *run)
{
    const pgmb_solution *solution = run->follower.last.solution;
    pgmb_indices query = run->item->solver.request.query;
    pgmb_answer *answer = &run->record->answer;
    double *rounding = &run->record->run.solver.rounding;
    switch (run->question.task) {
    case PGMB_TASK_PR:
        answer->log_z = run->follower.value;
        *rounding = solution->log_z_rounding;
        return true;
    case PGMB_TASK_MAR:
        answer->marginals = copy_rows(solution->marginals, query, run->arena);
        *rounding = solution->marginal_rounding;
        return answer->marginals.offsets != NULL;
    case PGMB_TASK_MAP:
        answer->map_assignment = copy_states(run, solution->map_assignment, (pgmb_indices){0});
        answer->map_log_value = run->follower.value;
        return answer->map_assignment.values != NULL;
    default:
        answer->mmap_assignment = copy_states(run, solution->mmap_assignment, query);
        answer->mmap_log_value = run->follower.value;
        return answer->mmap_assignment.values != NULL;
    }
}

static bool copy_trace(solver_run *run)
{
    size_t n_rows = run->follower.n_rows;
    if (n_rows == 0)
        return true;
    size_t *offsets = pgmb_arena_alloc(run->arena, n_rows + 1, sizeof *offsets);
    for (size_t row = 0; offsets && row <= n_rows; row++)
        offsets[row] = row * PGMB_FOLLOWED_COLUMNS;
    const double *values =
        pgmb_arena_copy(run->arena, run->follower.trace, n_rows, sizeof *run->follower.trace);
    run->record->answer.trace = (pgmb_real_rows){values, offsets, n_rows};
    return offsets && values;
}

static void add_remark(pgmb_error *message, const char *words, const char *more)
{
    pgmb_error_format(message, NULL, 0, "%s%s%s%s", message->message, *message->message ? "; " : "",
                      words, more);
}

/* The status of a run that has an answer. Remarks are added to the message. */
static pgmb_status accept_answer(solver_run *run, bool has_ended_well, pgmb_error *message)
{
    const pgmb_follower *follower = &run->follower;
    bool is_proven = has_ended_well && follower->last.is_final && claims_proof(run);
    if (is_proven && follower->value.present && follower->value.value == -INFINITY)
        return pgmb_fail(message, PGMB_IMPOSSIBLE, "the solver proved that nothing is possible");
    if (is_proven && follower->rescaling.divisor > MOST_DIVISOR_FOR_PROOF) {
        is_proven = false;
        add_remark(message,
                   "the solver's proof does not count, since the costs were scaled down so far "
                   "that it may have rounded small ones away",
                   "");
    }
    if (has_ended_well && !follower->last.is_final)
        add_remark(message, "the solver's last answer is incomplete, so this is an earlier one",
                   "");
    if (!follower->value.present && *follower->unscored.message)
        add_remark(message,
                   "the assignment's value cannot be computed: ", follower->unscored.message);
    if (!copy_answer(run) || !copy_trace(run))
        return pgmb_fail_memory(message);
    return is_proven ? PGMB_OK : PGMB_APPROXIMATE;
}

/* A solver's last words usually say what went wrong. */
static void add_last_words(const solver_run *run, pgmb_error *message)
{
    const char *tail = run->record->run.solver.stderr_tail;
    const char *line_break = tail ? strrchr(tail, '\n') : NULL;
    if (tail)
        add_remark(message, "its last line on stderr: ", line_break ? line_break + 1 : tail);
}

/* An answer outlasts a limit that stopped the solver, but not a crash. */
static pgmb_status conclude(solver_run *run, pgmb_error *message)
{
    const pgmb_process_end *end = &run->end;
    if (end->start_error)
        return pgmb_fail(message, PGMB_ERROR, "cannot run %s: %s", run->slot->launch.words[0],
                         strerror(end->start_error));
    if (end->stop == PGMB_STOP_CANCELLED)
        return pgmb_fail(message, PGMB_TIMEOUT, "interrupted");
    note_process(run);
    pgmb_status ending = judge_ending(run, message);
    bool was_stopped = end->stop == PGMB_STOP_TIME || end->stop == PGMB_STOP_MEMORY;
    if (ending == PGMB_OK || was_stopped) {
        pgmb_follower_finish(&run->follower, end->wall_seconds, was_stopped);
        /* Scoring may have been cut short. */
        if (pgmb_batch_is_cancelled(run->item->batch))
            return pgmb_fail(message, PGMB_TIMEOUT, "interrupted");
        if (run->follower.last.solution)
            return accept_answer(run, ending == PGMB_OK, message);
        add_remark(message, run->follower.fault.message, "");
    }
    add_last_words(run, message);
    return ending == PGMB_OK ? PGMB_ERROR : ending;
}

void pgmb_external_answer(const void *context, const pgmb_batch_item *item, const pgmb_case *given,
                          pgmb_workspace *workspace, pgmb_arena *arena, pgmb_record *record)
{
    const pgmb_external *external = context;
    int thread = omp_get_thread_num();
    solver_run run = {
        external,        &external->supervisors[thread], &external->slots[thread], item, arena,
        .record = record};
    record->seconds = record->run.read_seconds = 0;
    pgmb_error message = {""};
    pgmb_status status = ask(&run, given, workspace, &message);
    if (status == PGMB_OK) {
        message.message[0] = '\0';
        follow(&run);
        status = conclude(&run, &message);
    }
    record->answer.status = status;
    if (*message.message)
        record->answer.message = pgmb_arena_text(arena, message.message, strlen(message.message));
    pgmb_follower_free(&run.follower);
    pgmb_solver_close(&run.summing);
    pgmb_supervisor_empty_directory(run.supervisor);
}
