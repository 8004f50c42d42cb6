#include "formats/common/load.h"

#include "base/digest.h"
#include "base/error.h"
#include "formats/common/registry.h"
#include "formats/common/remarks.h"
#include "io/path.h"
#include "io/source.h"
#include "model/model.h"

#include <string.h>
#include <sys/stat.h>

static pgmb_status read_sidecar(const pgmb_source *source, pgmb_sidecar sidecar,
                                const pgmb_load_options *options, pgmb_loaded *loaded,
                                pgmb_error *err)
{
    pgmb_model *model = loaded->model;
    loaded->hash = pgmb_digest(source->bytes, source->size, loaded->hash + sidecar);
    if (sidecar == PGMB_SIDECAR_SAMPLES)
        return pgmb_read_samples(source, model, err);
    if (sidecar == PGMB_SIDECAR_QUERY)
        return pgmb_read_query(source, model, &loaded->query, err);
    loaded->evidence_path = pgmb_arena_text(&model->arena, source->name, strlen(source->name));
    if (!loaded->evidence_path)
        return pgmb_fail_memory(err);
    return pgmb_read_evidence(source, model,
                              options->notes_case_faults ? &loaded->case_faults : NULL, err);
}

static bool is_held_by_model(const pgmb_model *model, pgmb_sidecar sidecar)
{
    return (sidecar == PGMB_SIDECAR_EVIDENCE && model->n_cases > 0) ||
           (sidecar == PGMB_SIDECAR_SAMPLES && model->samples.count > 0);
}

static pgmb_status load_sidecar(const char *model_path, pgmb_sidecar sidecar,
                                const pgmb_load_options *options, pgmb_loaded *loaded,
                                pgmb_error *err)
{
    char path[PATH_MAX];
    if (!(options->sidecars & sidecar) ||
        !pgmb_sidecar_find(model_path, loaded->format, sidecar, 0, path))
        return PGMB_OK;
    if (is_held_by_model(loaded->model, sidecar))
        return pgmb_add_remark(loaded->model, err, "%s is not read, since the model has its own",
                               path);
    /* Nobody named this file, so nobody would know why a FIFO holds up the batch. */
    struct stat file;
    if (stat(path, &file) == 0 && !S_ISREG(file.st_mode))
        return pgmb_fail_at(err, path, 0, "this is not a regular file");
    pgmb_input input;
    PGMB_TRY(pgmb_input_open(&input, path, options->memory_bytes, options->deadline, err));
    pgmb_status status = read_sidecar(&input.source, sidecar, options, loaded, err);
    pgmb_input_close(&input);
    return status;
}

static pgmb_status load_sidecars(const char *path, const pgmb_load_options *options,
                                 pgmb_loaded *loaded, pgmb_error *err)
{
    PGMB_TRY(load_sidecar(path, PGMB_SIDECAR_EVIDENCE, options, loaded, err));
    PGMB_TRY(load_sidecar(path, PGMB_SIDECAR_SAMPLES, options, loaded, err));
    return load_sidecar(path, PGMB_SIDECAR_QUERY, options, loaded, err);
}

pgmb_status pgmb_load(const char *path, const pgmb_load_options *options, pgmb_loaded *loaded,
                      pgmb_error *err)
{
    *loaded = (pgmb_loaded){0};
    pgmb_input input;
    PGMB_TRY(pgmb_input_open(&input, path, options->memory_bytes, options->deadline, err));
    input.source.training = options->training;
    const pgmb_source *source = &input.source;
    loaded->format = options->format;
    pgmb_status status =
        pgmb_read_source(source, &options->read, &loaded->format, &loaded->model, err);
    if (status == PGMB_OK) {
        /* The same bytes are another model when read as logs, as potentials or in another encoding.
         */
        const char *name = loaded->format->name;
        uint64_t seed = pgmb_digest(name, strlen(name), options->read.factors_multiply);
        if (options->read.encoding)
            seed = pgmb_digest(options->read.encoding, strlen(options->read.encoding), seed);
        loaded->hash = pgmb_digest(source->bytes, source->size, seed);
    }
    pgmb_input_close(&input);

    if (status == PGMB_OK && !pgmb_path_is_stream(path))
        status = load_sidecars(path, options, loaded, err);
    if (status != PGMB_OK) {
        pgmb_model_free(loaded->model);
        *loaded = (pgmb_loaded){0};
    }
    return status;
}
