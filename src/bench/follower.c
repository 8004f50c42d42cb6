#include "bench/follower.h"

#include "bench/process.h"
#include "io/scratch.h"

#include <fcntl.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

/* Scoring beside a running solver must not take its processor: a fraction of a second. */
static const double MOST_WORK_MEANWHILE = 0x1p28;

enum {
    SECONDS,
    VALUE,
    LOWER,
    UPPER
};

const char *pgmb_read_tail(const char *path, size_t most_bytes, pgmb_sink *text)
{
    int file = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (file < 0)
        return "";
    struct stat info = {0};
    fstat(file, &info);
    size_t size = PGMB_MIN((size_t)info.st_size, most_bytes);
    text->size = 0;
    char *bytes = pgmb_sink_reserve(text, size + 1);
    bool is_read = bytes && pgmb_read_at(file, bytes, size, (size_t)info.st_size - size);
    close(file);
    if (!is_read)
        return "";
    bytes[size] = '\0';
    for (size_t at = strlen(bytes); at < size; at += strlen(bytes + at))
        bytes[at] = ' ';
    return bytes;
}

/* When the trace is full, every other row makes way. */
static void add_row(pgmb_follower *follower, double seconds)
{
    double value = follower->value.value;
    if (follower->n_rows > 0 && follower->trace[follower->n_rows - 1][VALUE] == value)
        return;
    if (follower->n_rows == PGMB_FOLLOWED_ROWS) {
        follower->n_rows /= 2;
        for (size_t row = 1; row < follower->n_rows; row++)
            memcpy(follower->trace[row], follower->trace[2 * row], sizeof *follower->trace);
    }
    double *row = follower->trace[follower->n_rows++];
    row[SECONDS] = seconds;
    row[VALUE] = value;
    row[LOWER] = follower->question->task == PGMB_TASK_PR ? -INFINITY : value;
    row[UPPER] = INFINITY;
}

static void evaluate(pgmb_follower *follower, double most_work, double seconds)
{
    const pgmb_solution *solution = follower->last.solution;
    const pgmb_model *model = follower->question->model;
    pgmb_task task = follower->question->task;
    pgmb_real *value = &follower->value;
    *value = solution->log_z;
    value->value += follower->rescaling.log_shift;
    if (task == PGMB_TASK_MAP || task == PGMB_TASK_MMAP) {
        pgmb_solver summing = *follower->summing;
        summing.request.max_work = fmin(summing.request.max_work, most_work);
        pgmb_scored *scored = &follower->scored;
        scored->states =
            task == PGMB_TASK_MAP ? solution->map_assignment : solution->mmap_assignment;
        value->present = pgmb_score(&summing, follower->workspace, scored, &value->value,
                                    &follower->unscored) == PGMB_OK;
    }
    if (task == PGMB_TASK_MAP && model->has_cutoff && value->value <= model->log_cutoff)
        value->value = -INFINITY;
    if (value->present)
        add_row(follower, seconds);
}

static bool take_answer(pgmb_follower *follower, bool may_be_cut)
{
    pgmb_solver_output output = {
        pgmb_read_tail(follower->path, PGMB_MOST_OUTPUT_BYTES, &follower->text),
        follower->is_answer_file, may_be_cut};
    follower->last.is_final = false;
    return pgmb_find_last_answer(output, follower->question, &follower->last, &follower->fault) ==
           PGMB_OK;
}

static bool has_changed(pgmb_follower *follower)
{
    struct stat before = follower->file;
    const struct stat *now = &follower->file;
    return stat(follower->path, &follower->file) == 0 &&
           (now->st_size != before.st_size || now->st_mtim.tv_sec != before.st_mtim.tv_sec ||
            now->st_mtim.tv_nsec != before.st_mtim.tv_nsec);
}

void pgmb_follower_look(pgmb_follower *follower, double seconds)
{
    if (!has_changed(follower) || !take_answer(follower, true))
        return;
    /* What was too costly to score once will be so again. */
    if (!*follower->unscored.message)
        evaluate(follower, MOST_WORK_MEANWHILE, seconds);
}

void pgmb_follower_finish(pgmb_follower *follower, double seconds, bool may_be_cut)
{
    take_answer(follower, may_be_cut);
    if (follower->last.solution)
        evaluate(follower, INFINITY, seconds);
    /* Our clock starts a little before the solver's. */
    for (size_t row = 0; row < follower->n_rows; row++)
        follower->trace[row][SECONDS] = fmin(follower->trace[row][SECONDS], seconds);
}

void pgmb_follower_free(pgmb_follower *follower)
{
    pgmb_solutions_free(&follower->last.memory);
    pgmb_sink_free(&follower->text);
}
