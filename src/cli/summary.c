#include "cli/summary.h"

#include "cli/cli.h"
#include "cli/scores.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    N_STATUSES = PGMB_ERROR + 1,
    MOST_NAMED = 5
};

typedef struct failure {
    size_t position;
    uint64_t case_index;
    pgmb_error line;
} failure;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static struct {
    cli_verbosity verbosity;
    double started;
    pgmb_skipped *skipped;
    size_t counts[N_STATUSES];
    size_t n_reused;
    size_t n_failed;
    failure first[MOST_NAMED + 1]; /* in input order */
    pgmb_error notes[MOST_NAMED];  /* that have been printed */
    size_t n_notes;
} account;

static void describe(const pgmb_record *record, pgmb_error *line)
{
    const char *message = record->answer.message ? record->answer.message : "";
    char which[sizeof ", case 18446744073709551615"] = "";
    if (record->run.n_cases > 1)
        snprintf(which, sizeof which, ", case %" PRIu64, record->case_index);
    size_t length = strlen(record->model);
    if (!*which && strncmp(message, record->model, length) == 0 && message[length] == ':')
        pgmb_error_format(line, NULL, 0, "%s: %s", pgmb_status_name(record->answer.status),
                          message);
    else
        pgmb_error_format(line, NULL, 0, "%s: %s%s%s%s", pgmb_status_name(record->answer.status),
                          record->model, which, *message ? ": " : "", message);
}

static bool comes_after(const failure *named, size_t position, uint64_t case_index)
{
    return named->position != position ? named->position > position
                                       : named->case_index > case_index;
}

static void note_failure(size_t position, const pgmb_record *record)
{
    size_t at = PGMB_MIN(account.n_failed, MOST_NAMED);
    for (; at > 0 && comes_after(&account.first[at - 1], position, record->case_index); at--)
        account.first[at] = account.first[at - 1];
    account.n_failed++;
    if (at < MOST_NAMED) {
        account.first[at].position = position;
        account.first[at].case_index = record->case_index;
        describe(record, &account.first[at].line);
    }
}

static void on_expected(void *context, size_t count)
{
    (void)context;
    cli_progress_extend(count);
}

static void on_finished(void *context, size_t position, const pgmb_record *records, size_t count)
{
    (void)context;
    size_t n_failed = 0;
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < count; i++) {
        pgmb_status status = records[i].answer.status;
        account.counts[PGMB_MIN(status, PGMB_ERROR)]++;
        if (!pgmb_status_is_answer(status)) {
            note_failure(position, &records[i]);
            n_failed++;
        }
    }
    pthread_mutex_unlock(&lock);
    for (size_t i = 0; i < count && account.verbosity == CLI_VERBOSE; i++) {
        pgmb_error line;
        describe(&records[i], &line);
        const pgmb_effort *effort = &records[i].answer.effort;
        if (!records[i].run.solver.command && pgmb_answer_has_width(&records[i].answer))
            cli_message("%s (width %u, %.3g s)", line.message, effort->width, records[i].seconds);
        else
            cli_message("%s (%.3g s)", line.message, records[i].seconds);
    }
    cli_progress_advance(count, n_failed);
}

static void on_reused(void *context, const uint64_t counts[PGMB_N_ANSWER_STATUSES])
{
    (void)context;
    size_t total = 0;
    pthread_mutex_lock(&lock);
    for (size_t status = 0; status < PGMB_N_ANSWER_STATUSES; status++) {
        account.counts[status] += counts[status];
        total += counts[status];
    }
    account.n_reused += total;
    pthread_mutex_unlock(&lock);
    cli_progress_skip(total);
}

static void on_skipped(void *context, const char *path, size_t count)
{
    (void)context;
    pthread_mutex_lock(&lock);
    pgmb_skipped_add(account.skipped, path);
    pthread_mutex_unlock(&lock);
    if (account.verbosity == CLI_VERBOSE)
        cli_message("skipped: %s holds no model", path);
    cli_progress_skip(count);
}

static void on_noted(void *context, const char *note)
{
    (void)context;
    pthread_mutex_lock(&lock);
    bool is_new = account.verbosity != CLI_QUIET && account.n_notes < MOST_NAMED;
    for (size_t i = 0; i < account.n_notes; i++)
        is_new &= strcmp(account.notes[i].message, note) != 0;
    if (is_new)
        pgmb_error_format(&account.notes[account.n_notes++], NULL, 0, "%s", note);
    pthread_mutex_unlock(&lock);
    if (is_new)
        cli_message("%s", note);
}

static void on_scored(void *context, size_t position, const pgmb_record *common,
                      const pgmb_score_totals *totals)
{
    (void)context;
    if (account.verbosity != CLI_QUIET)
        cli_scores_add(position, common, totals);
}

pgmb_observer cli_summary_start(cli_verbosity verbosity, pgmb_skipped *skipped)
{
    account.verbosity = verbosity;
    account.skipped = skipped;
    account.started = pgmb_now();
    return (pgmb_observer){on_expected, on_finished, on_reused, on_skipped,
                           on_noted,    on_scored,   NULL};
}

static void print_counts(void)
{
    size_t total = 0;
    for (pgmb_status status = 0; status < (pgmb_status)N_STATUSES; status++)
        total += account.counts[status];
    pgmb_error line;
    pgmb_error_format(&line, NULL, 0, "%zu record%s in %.2f s", total, total == 1 ? "" : "s",
                      pgmb_now() - account.started);
    const char *separator = ": ";
    for (pgmb_status status = 0; status < (pgmb_status)N_STATUSES; status++) {
        if (account.counts[status] == 0)
            continue;
        pgmb_error_format(&line, NULL, 0, "%s%s%zu %s", line.message, separator,
                          account.counts[status], pgmb_status_name(status));
        separator = ", ";
    }
    if (account.n_reused > 0)
        pgmb_error_format(&line, NULL, 0, "%s; %zu reused", line.message, account.n_reused);
    char skipped[PGMB_MESSAGE_SIZE] = "";
    if (account.skipped->total > 0)
        pgmb_skipped_describe(account.skipped, skipped, sizeof skipped);
    cli_message("%s%s%s", line.message, *skipped ? "; " : "", skipped);
}

void cli_summary_print(void)
{
    for (size_t i = 0; i < PGMB_MIN(account.n_failed, MOST_NAMED); i++)
        cli_message("%s", account.first[i].line.message);
    if (account.n_failed > MOST_NAMED)
        cli_message("and %zu more failed", account.n_failed - MOST_NAMED);
    if (account.verbosity != CLI_QUIET || account.n_failed > 0)
        print_counts();
    cli_scores_print();
}

bool cli_summary_has_failures(void)
{
    return account.n_failed > 0;
}
