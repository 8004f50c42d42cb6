#include "batch/batch.h"

/* A file that will be replaced is not read, so that it cannot fail the model. */
static unsigned sidecars_needed(const pgmb_settings *settings)
{
    unsigned tasks = settings->solver.tasks;
    unsigned sidecars = 0;
    if (!settings->evidence_path && !settings->cases_path && !settings->no_evidence)
        sidecars |= PGMB_SIDECAR_EVIDENCE;
    if (!settings->samples_path && (tasks & PGMB_TASK_GRAD))
        sidecars |= PGMB_SIDECAR_SAMPLES;
    if (!settings->solver.query_names && settings->solver.n_query == 0 &&
        (tasks & (PGMB_TASK_MMAP | PGMB_JOINT_TASKS)))
        sidecars |= PGMB_SIDECAR_QUERY;
    return sidecars;
}

pgmb_status pgmb_batch_open(pgmb_batch *batch, char *const *roots, size_t n_roots, pgmb_error *err)
{
    pgmb_settings *settings = &batch->settings;
    pgmb_memory *memory = &batch->memory;
    pgmb_limits *limits = &settings->solver.limits;
    if (settings->owns_process)
        pgmb_tune_malloc(limits->memory_bytes);
    PGMB_TRY(pgmb_memory_init(memory, limits->memory_bytes, err));
    limits->n_threads = PGMB_MIN(limits->n_threads, memory->most_threads);
    settings->load.sidecars = sidecars_needed(settings);
    settings->load.notes_case_faults = true;
    /* A file's text and its model are both in memory as it is read. */
    settings->load.memory_bytes = (memory->table_bytes + memory->allowance_bytes) / 2;
    batch->plans = pgmb_plan_cache_new();
    if (!batch->plans)
        return pgmb_fail_memory(err);

    PGMB_TRY(pgmb_inputs_find(&batch->inputs, roots, n_roots, err));
    if (batch->inputs.count == 0)
        return pgmb_batch_fail_empty(batch, err);
    PGMB_TRY(pgmb_pairing_open(&batch->pairing, &batch->inputs.listing, settings->load.sidecars,
                               settings->evidence_directory, err));
    if (settings->evidence_path)
        PGMB_TRY(pgmb_input_open(&batch->evidence, settings->evidence_path, memory->allowance_bytes,
                                 NULL, err));
    if (settings->skeleton_path)
        PGMB_TRY(pgmb_input_open(&batch->skeleton, settings->skeleton_path, memory->allowance_bytes,
                                 NULL, err));
    if (settings->cases_path)
        PGMB_TRY(pgmb_csv_open(&batch->cases, settings->cases_path, &settings->columns, err));
    if (settings->samples_path)
        PGMB_TRY(pgmb_sample_file_open(&batch->samples, settings->samples_path, &settings->columns,
                                       err));
    const pgmb_csv *const files[] = {settings->cases_path ? &batch->cases : &batch->samples.csv,
                                     &batch->samples.csv};
    return pgmb_check_ignored_columns(&settings->columns, files, PGMB_COUNT(files), err);
}

void pgmb_batch_close(pgmb_batch *batch)
{
    pgmb_pairing_free(&batch->pairing);
    pgmb_inputs_free(&batch->inputs);
    pgmb_input_close(&batch->evidence);
    pgmb_input_close(&batch->skeleton);
    pgmb_csv_close(&batch->cases);
    pgmb_sample_file_close(&batch->samples);
    pgmb_memory_free(&batch->memory);
    if (batch->plans)
        pgmb_plan_cache_free(batch->plans);
}

bool pgmb_batch_is_cancelled(const pgmb_batch *batch)
{
    const pgmb_cancellation *cancellation = batch->settings.cancellation;
    return batch->cancelled || (cancellation && cancellation->is_requested);
}

pgmb_status pgmb_batch_fail_empty(const pgmb_batch *batch, pgmb_error *err)
{
    const pgmb_skipped *skipped = &batch->inputs.listing.skipped;
    char text[PGMB_MESSAGE_SIZE] = "there are no files";
    if (skipped->total > 0)
        pgmb_skipped_describe(skipped, text, sizeof text);
    return pgmb_fail(err, PGMB_ERROR,
                     "found no models: %s; in a directory, models are taken by their suffix", text);
}
