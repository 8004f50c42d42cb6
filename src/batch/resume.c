#include "batch/resume.h"

#include "base/hash.h"
#include "batch/stand_in.h"
#include "results/pack.h"
#include "results/reader.h"
#include "results/record_copy.h"

#include <stdlib.h>

pgmb_hex pgmb_hex_of(uint64_t hash)
{
    pgmb_hex hex = {{0}};
    for (size_t i = sizeof hex.digits - 1; i > 0; i--, hash /= 16)
        hex.digits[i - 1] = "0123456789abcdef"[hash % 16];
    return hex;
}

uint64_t pgmb_hash_of_options(const pgmb_settings *settings)
{
    const pgmb_solver_options *options = &settings->solver;
    uint64_t hash = 0;
    pgmb_hash_text(&hash, PACKAGE_VERSION);
    pgmb_hash_count(&hash, options->tasks);
    pgmb_hash_count(&hash, options->engine);
    pgmb_hash_count(&hash, options->n_draws);
    pgmb_hash_count(&hash, options->top);
    pgmb_hash_count(&hash, options->seed);
    pgmb_hash_count(&hash, settings->repeats);
    if (settings->stand_in)
        pgmb_hash_count(&hash, settings->stand_in->hash);
    return hash;
}

uint64_t pgmb_hash_with_limits(uint64_t hash, const pgmb_settings *settings)
{
    const pgmb_solver_options *options = &settings->solver;
    pgmb_hash_count(&hash, options->fallback);
    pgmb_hash_count(&hash, options->ibound);
    pgmb_hash_count(&hash, options->max_iterations);
    pgmb_hash_real(&hash, options->damping);
    pgmb_hash_real(&hash, options->limits.max_work);
    pgmb_hash_count(&hash, options->limits.memory_bytes);
    if (settings->stand_in)
        pgmb_hash_count(&hash, settings->stand_in->limits_hash);
    return hash;
}

uint64_t pgmb_hash_of_batch(const pgmb_batch *batch, uint32_t n_shards)
{
    pgmb_settings settings = batch->settings;
    settings.solver.limits.memory_bytes = 0;
    settings.solver.limits.max_work = 0;
    settings.stand_in = NULL;
    uint64_t hash = pgmb_hash_with_limits(pgmb_hash_of_options(&batch->settings), &settings);
    pgmb_hash_count(&hash, pgmb_inputs_hash(&batch->inputs));
    pgmb_hash_count(&hash, n_shards);
    pgmb_hash_count(&hash, 2U * settings.no_evidence + settings.load.read.factors_multiply);
    pgmb_hash_count(&hash, batch->pairing.evidence.count);
    pgmb_hash_text(&hash, settings.solver.query_names);
    pgmb_hash_bytes(&hash, settings.solver.query, settings.solver.n_query * sizeof(uint32_t));
    pgmb_hash_bytes(&hash, batch->skeleton.source.bytes, batch->skeleton.source.size);
    pgmb_hash_text(&hash, settings.columns.id_column);
    pgmb_hash_text(&hash, settings.columns.ignore_columns);
    pgmb_hash_text(&hash, settings.columns.missing);
    pgmb_hash_text(&hash, settings.columns.keep_columns);
    pgmb_hash_text(&hash, settings.solver.target);
    for (size_t i = 0; i < settings.solver.n_observations; i++)
        pgmb_hash_text(&hash, settings.solver.observations[i]);
    pgmb_hash_count(&hash, settings.solver.n_interventions);
    for (size_t i = 0; i < settings.solver.n_interventions; i++)
        pgmb_hash_text(&hash, settings.solver.interventions[i]);
    pgmb_hash_bytes(&hash, batch->evidence.source.bytes, batch->evidence.source.size);
    pgmb_hash_bytes(&hash, batch->samples.input.source.bytes, batch->samples.input.source.size);
    pgmb_hash_count(&hash, batch->samples.csv.hash);
    pgmb_hash_count(&hash, batch->cases.hash);
    return hash;
}

uint64_t pgmb_hash_of_item(uint64_t options_hash, const pgmb_batch_item *item)
{
    const pgmb_request *request = &item->solver.request;
    size_t n_states = request->samples.count * item->loaded.model->n_variables;
    uint64_t hash = options_hash;
    pgmb_hash_count(&hash, item->loaded.hash);
    pgmb_hash_bytes(&hash, request->query.values, request->query.count * sizeof(uint32_t));
    pgmb_hash_bytes(&hash, request->samples.states, n_states * sizeof(uint32_t));
    pgmb_evidence set = item->solver.interventions;
    pgmb_hash_bytes(&hash, set.observations, set.count * sizeof *set.observations);
    pgmb_hash_count(&hash, item->solver.target);
    const pgmb_source *skeleton = &item->batch->skeleton.source;
    if (request->skeleton)
        pgmb_hash_bytes(&hash, skeleton->bytes, skeleton->size);
    return hash;
}

/* Most cases have none of these, and do not pay for them. */
static void hash_extras(uint64_t *hash, const pgmb_case *given)
{
    pgmb_real_rows rows = given->likelihood_rows;
    if (rows.n_rows > 0)
        pgmb_hash_bytes(hash, rows.values, rows.offsets[rows.n_rows] * sizeof *rows.values);
    if (given->truth.present)
        pgmb_hash_real(hash, given->truth.value);
    for (size_t i = 0; i < 2 * given->n_kept_columns; i++)
        pgmb_hash_text(hash, given->kept_columns[i]);
}

uint64_t pgmb_hash_of_group(uint64_t item_hash, size_t first_case, const pgmb_case *cases,
                            size_t count)
{
    uint64_t hash = item_hash;
    pgmb_hash_count(&hash, first_case);
    for (size_t i = 0; i < count; i++) {
        pgmb_evidence evidence = cases[i].evidence;
        pgmb_hash_bytes(&hash, evidence.observations, evidence.count * sizeof(pgmb_observation));
        pgmb_hash_text(&hash, cases[i].id);
        pgmb_hash_count(&hash, cases[i].fault != NULL);
        hash_extras(&hash, &cases[i]);
    }
    return hash;
}

/* ---- Importing ---- */

typedef struct importer {
    pgmb_spool *spool;
    pgmb_earlier *earlier;
    pgmb_result_reader *reader;
    PGMB_ARRAY(pgmb_record) group;
    uint64_t hash; /* of the group; 0 if it is of no use */
    pgmb_arena arena;
    pgmb_sink packed;
} importer;

static pgmb_status end_group(importer *import, pgmb_error *err)
{
    size_t count = import->group.count;
    bool is_wanted = count > 0 && import->hash && !pgmb_spool_find(import->spool, import->hash);
    for (size_t i = 0; i < count; i++)
        is_wanted &= pgmb_status_is_answer(import->group.items[i].answer.status);
    if (is_wanted) {
        import->packed.size = 0;
        pgmb_pack(import->group.items, count, &import->packed);
        PGMB_TRY(pgmb_sink_check(&import->packed, err));
        pgmb_spool_frame frame = {.key = import->hash, .size = import->packed.size};
        size_t offset = 0;
        PGMB_TRY(pgmb_spool_append(import->spool, frame, import->packed.bytes, &offset, err));
    }
    import->group.count = 0;
    pgmb_arena_reset(&import->arena);
    return PGMB_OK;
}

static pgmb_status add_record(importer *import, pgmb_record record, pgmb_error *err)
{
    uint64_t hash = record.run.input_hash ? strtoull(record.run.input_hash, NULL, 16) : 0;
    size_t count = import->group.count;
    if (count > 0 && (hash != import->hash || count == PGMB_CASE_BLOCK ||
                      record.case_index != import->group.items[count - 1].case_index + 1))
        PGMB_TRY(end_group(import, err));
    import->hash = hash;

    /* The model has these. */
    record.variable_names = (pgmb_texts){0};
    record.state_names = (pgmb_text_rows){0};
    pgmb_record copy;
    PGMB_TRY(pgmb_record_copy(&record, NULL, &import->arena, &copy, err));
    return pgmb_array_push(&import->group, copy) ? PGMB_OK : pgmb_fail_memory(err);
}

static pgmb_status import_all(importer *import, const char *path, pgmb_error *err)
{
    PGMB_TRY(pgmb_result_reader_open(path, &import->reader, err));
    for (;;) {
        const pgmb_record *record = NULL;
        PGMB_TRY(pgmb_result_reader_next(import->reader, &record, err));
        if (!record)
            return end_group(import, err);
        PGMB_TRY(pgmb_earlier_add(import->earlier, record, err));
        PGMB_TRY(add_record(import, *record, err));
    }
}

pgmb_status pgmb_import_results(pgmb_spool *spool, const char *path, pgmb_earlier *earlier,
                                pgmb_error *err)
{
    importer import = {.spool = spool, .earlier = earlier};
    pgmb_status status = import_all(&import, path, err);
    pgmb_result_reader_free(import.reader);
    free(import.group.items);
    pgmb_arena_free(&import.arena);
    pgmb_sink_free(&import.packed);
    return status == PGMB_OK ? pgmb_spool_reindex(spool, err) : status;
}
