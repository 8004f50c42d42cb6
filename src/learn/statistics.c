/* From samples to counts. */
#include "base/parallel.h"
#include "base/sum.h"
#include "infer/contract/exact.h"
#include "learn/learner.h"

enum {
    SAMPLES_PER_POLL = 256,
    /* Incomplete samples are split into shares for the threads, each with sums of its own. */
    MOST_SHARES = 32,
    MOST_SHARE_ENTRIES = 1 << 23 /* in all those sums together */
};

static void count_complete(pgmb_learner *learner, const uint32_t *states, size_t sample)
{
    uint32_t zero =
        pgmb_count_complete(&learner->data.tally, states, pgmb_sample_weight(learner, sample));
    if (zero != PGMB_NONE && learner->options.warm_start)
        pgmb_job_fail(learner->job, PGMB_IMPOSSIBLE,
                      "sample %zu has probability zero under factor %u, whose zeros a warm start "
                      "keeps",
                      sample, zero);
}

static uint32_t count_values(const uint32_t *states, uint32_t n_variables)
{
    uint32_t count = 0;
    for (uint32_t v = 0; v < n_variables; v++)
        count += states[v] != PGMB_NONE;
    return count;
}

void pgmb_collect_statistics(pgmb_learner *learner, pgmb_samples samples)
{
    pgmb_job *job = learner->job;
    uint32_t n_variables = learner->model.n_variables;
    uint32_t n_needed = 0;
    for (uint32_t v = 0; v < n_variables; v++)
        n_needed += !learner->is_ignored[v];
    pgmb_sample_counts *tally = &learner->data.tally;
    *tally = (pgmb_sample_counts){&learner->model, learner->first_entries,
                                  PGMB_ZEROED(job, double, learner->n_entries),
                                  .n_samples = samples.count};
    for (size_t i = 0; i < samples.count; i++) {
        pgmb_job_poll_every(job, i, SAMPLES_PER_POLL);
        const uint32_t *states = samples.states + i * n_variables;
        uint32_t n_values = count_values(states, n_variables);
        if (n_values == 0 || pgmb_sample_weight(learner, i) == 0)
            continue;
        learner->data.n_rows++;
        learner->data.n_samples += pgmb_sample_weight(learner, i);
        if (n_values == n_needed)
            count_complete(learner, states, i);
        else
            pgmb_count_incomplete(job, tally, i, states, pgmb_sample_weight(learner, i));
    }
    if (learner->data.n_samples == 0)
        pgmb_job_fail(job, PGMB_ERROR, "every value of every sample is missing%s",
                      learner->options.weights ? ", or has the weight 0" : "");
}

typedef struct share {
    const pgmb_learner *learner;
    size_t first;
    size_t count;
    double *log_z; /* of all shares' samples */
    double *expected;
    pgmb_status status;
    pgmb_limit limit;
    pgmb_error error;
} share;

/* The derivative of log Z by a log entry is the probability of selecting it. */
static void expect_in_job(pgmb_job *job, void *context)
{
    const share *part = context;
    const pgmb_statistics *data = &part->learner->data;
    pgmb_exact_derivatives(job, &part->learner->model, data->tally.incomplete + part->first,
                           data->tally.weights + part->first, part->count,
                           part->log_z + part->first, part->expected);
}

static void expect_share(void *context, size_t index, size_t worker)
{
    (void)worker;
    share *part = (share *)context + index;
    const pgmb_job *parent = part->learner->job;
    pgmb_workspace workspace = {.budget = parent->workspace->budget,
                                .plans = parent->workspace->plans};
    pgmb_job job = {.workspace = &workspace, .request = parent->request};
    part->status = pgmb_job_run(&job, expect_in_job, part);
    part->error = job.error;
    part->limit = job.limit;
    pgmb_workspace_free(&workspace);
}

/* The shares do not depend on the number of threads, so neither do the sums. */
static void expect_partial(pgmb_learner *learner, double *log_z, double *expected)
{
    pgmb_job *job = learner->job;
    size_t n_partial = learner->data.tally.n_incomplete;
    size_t n_blocks = (n_partial + PGMB_CASE_BLOCK - 1) / PGMB_CASE_BLOCK;
    size_t most_shares =
        PGMB_MIN(MOST_SHARES, 1 + MOST_SHARE_ENTRIES / (learner->n_untied_entries + 1));
    size_t length = (n_blocks + most_shares - 1) / most_shares * PGMB_CASE_BLOCK;
    size_t n_shares = (n_partial + length - 1) / length;
    share *shares = PGMB_SCRATCH(job, share, n_shares);
    for (size_t i = 0; i < n_shares; i++)
        shares[i] = (share){learner, i * length, PGMB_MIN(length, n_partial - i * length), log_z,
                            .expected = PGMB_ZEROED(job, double, learner->n_untied_entries)};
    pgmb_job_give_block(job);
    pgmb_parallel_for(n_shares, job->request->n_threads, expect_share, shares);
    for (const share *part = shares; part < shares + n_shares; part++) {
        job->limit = part->limit;
        if (part->status != PGMB_OK)
            pgmb_job_fail(job, part->status, "%s", part->error.message);
        pgmb_add_tied(learner, part->expected, expected);
    }
}

double pgmb_expected_counts(pgmb_learner *learner, double *expected)
{
    pgmb_job *job = learner->job;
    const pgmb_statistics *data = &learner->data;
    pgmb_sum total = {0};
    for (size_t i = 0; i < learner->n_entries; i++) {
        expected[i] = data->tally.counts[i];
        if (data->tally.counts[i] > 0)
            pgmb_sum_add(&total, data->tally.counts[i] * learner->logs[i]);
    }
    if (data->tally.n_incomplete == 0)
        return pgmb_sum_value(total);

    pgmb_arena_mark mark = pgmb_job_mark(job);
    double *log_z = PGMB_SCRATCH(job, double, data->tally.n_incomplete);
    expect_partial(learner, log_z, expected);
    for (size_t i = 0; i < data->tally.n_incomplete; i++) {
        if (log_z[i] == -INFINITY)
            pgmb_job_fail(job, PGMB_IMPOSSIBLE,
                          "sample %zu has probability zero under the tables whose zeros a warm "
                          "start keeps",
                          data->tally.first_sample[i]);
        pgmb_sum_add(&total, data->tally.weights[i] * log_z[i]);
    }
    pgmb_job_rewind(job, mark);
    return pgmb_sum_value(total);
}
