/* The public ways to read and write models. */
#include "api/files.h"

#include "api/cases.h"
#include "base/error.h"
#include "base/float_mode.h"
#include "batch/guard.h"
#include "formats/common/bundle.h"
#include "formats/common/registry.h"
#include "formats/common/save.h"
#include "formats/common/training.h"
#include "io/sink.h"
#include "io/source.h"
#include "model/model.h"

static const pgmb_file_options DEFAULTS;

pgmb_status pgmb_choose_reader(const pgmb_file_options *options, pgmb_load_options *load,
                               pgmb_error *err)
{
    load->read.factors_multiply = options->factors_multiply;
    load->read.encoding = options->encoding;
    return options->format ? pgmb_format_to_read(options->format, &load->format, err) : PGMB_OK;
}

/* ---- Reading ---- */

static pgmb_training training_of(const pgmb_file_options *options)
{
    return (pgmb_training){.samples = options->samples ? &options->samples->csv : NULL};
}

pgmb_status pgmb_model_read_with(const char *path, const pgmb_file_options *options,
                                 pgmb_model **model, pgmb_error *err)
{
    PGMB_USE_OWN_FLOAT_MODE();
    *model = NULL;
    options = options ? options : &DEFAULTS;
    const pgmb_deadline deadline = {.cancellation = options->cancellation};
    pgmb_load_options load = {.sidecars = PGMB_SIDECAR_EVIDENCE | PGMB_SIDECAR_SAMPLES,
                              .memory_bytes = options->memory_bytes,
                              .deadline = &deadline};
    pgmb_training training = training_of(options);
    load.training = options->is_for_learning ? &training : NULL;
    PGMB_TRY(pgmb_choose_reader(options, &load, err));
    pgmb_loaded loaded;
    PGMB_TRY(pgmb_load(path, &load, &loaded, err));
    *model = loaded.model;
    return PGMB_OK;
}

pgmb_status pgmb_model_read(const char *path, const char *format, pgmb_model **model,
                            pgmb_error *err)
{
    return pgmb_model_read_with(path, &(pgmb_file_options){.format = format}, model, err);
}

pgmb_status pgmb_model_from_bytes(const void *bytes, size_t size, const char *name,
                                  const pgmb_file_options *options, pgmb_model **model,
                                  pgmb_error *err)
{
    PGMB_USE_OWN_FLOAT_MODE();
    *model = NULL;
    options = options ? options : &DEFAULTS;
    pgmb_load_options load = {0};
    PGMB_TRY(pgmb_choose_reader(options, &load, err));
    const pgmb_deadline deadline = {.cancellation = options->cancellation};
    pgmb_input input;
    PGMB_TRY(pgmb_input_of_bytes(&input, bytes, size, name ? name : "memory", options->memory_bytes,
                                 &deadline, err));
    pgmb_training training = training_of(options);
    input.source.training = options->is_for_learning ? &training : NULL;
    pgmb_status status = pgmb_read_source(&input.source, &load.read, &load.format, model, err);
    pgmb_input_close(&input);
    return status;
}

pgmb_status pgmb_model_read_evidence(pgmb_model *model, const char *path, pgmb_error *err)
{
    pgmb_input input;
    PGMB_TRY(pgmb_input_open(&input, path, 0, NULL, err));
    pgmb_status status = pgmb_read_evidence(&input.source, model, NULL, err);
    pgmb_input_close(&input);
    return status;
}

/* ---- Writing ---- */

static pgmb_status choose_writer(const pgmb_file_options *options, pgmb_save_options *save,
                                 pgmb_error *err)
{
    save->write.factors_multiply = options->factors_multiply;
    save->force = options->force;
    if (!options->format)
        return PGMB_OK;
    return pgmb_format_to_write(options->format, &save->format, &save->compression, err);
}

static pgmb_status write_file(const pgmb_model *model, const char *path,
                              const pgmb_file_options *options, pgmb_save_options save,
                              pgmb_error *err)
{
    PGMB_USE_OWN_FLOAT_MODE();
    pgmb_error note = {""};
    save.kept_sidecars = PGMB_SIDECAR_QUERY;
    save.write.note = &note;
    PGMB_TRY(choose_writer(options, &save, err));
    PGMB_TRY(pgmb_check_not_results(path, err));
    PGMB_TRY(pgmb_save(model, path, &save, err));
    *err = note;
    return PGMB_OK;
}

pgmb_status pgmb_model_write(const pgmb_model *model, const char *path, const char *format,
                             pgmb_error *err)
{
    return write_file(model, path, &(pgmb_file_options){.format = format},
                      (pgmb_save_options){.rewrites_sidecars = true}, err);
}

pgmb_status pgmb_model_write_with(const pgmb_model *model, const char *path,
                                  const pgmb_file_options *options, pgmb_error *err)
{
    return write_file(model, path, options ? options : &DEFAULTS,
                      (pgmb_save_options){.offers_force = true}, err);
}

/* There is no place for a file beside the bytes. */
static pgmb_status check_is_whole(const pgmb_model *model, const pgmb_format *format,
                                  pgmb_error *err)
{
    bool loses_cases = model->n_cases > 0 && !(format->keeps & PGMB_KEEPS_EVIDENCE);
    bool loses_samples = model->samples.count > 0 && !(format->keeps & PGMB_KEEPS_SAMPLES);
    if (format->is_drawing || (!loses_cases && !loses_samples))
        return PGMB_OK;
    return pgmb_fail(err, PGMB_ERROR, "%s keeps %s in a file of its own; use yaml or hdf5",
                     format->name, loses_cases ? "evidence" : "samples");
}

static pgmb_status write_to_memory(const pgmb_model *model, const pgmb_save_options *save,
                                   pgmb_sink *out, pgmb_error *err)
{
    PGMB_TRY(check_is_whole(model, save->format, err));
    PGMB_TRY(pgmb_write_model(model, save->format, &save->write, out, err));
    PGMB_TRY(pgmb_sink_check(out, err));
    if (!save->compression)
        return PGMB_OK;
    pgmb_sink plain = *out;
    *out = (pgmb_sink){0};
    pgmb_sink_compress(out, save->compression, plain.bytes, plain.size);
    pgmb_sink_free(&plain);
    return pgmb_sink_check(out, err);
}

pgmb_status pgmb_model_to_bytes(const pgmb_model *model, const pgmb_file_options *options,
                                void **bytes, size_t *size, pgmb_error *err)
{
    PGMB_USE_OWN_FLOAT_MODE();
    *bytes = NULL;
    *size = 0;
    /* Without a format the bytes are meant as a copy, and they cannot hold a refusal. */
    if (model->refusal && !(options && options->format))
        return pgmb_fail(err, PGMB_ERROR, "%s", model->refusal);
    pgmb_error note = {""};
    pgmb_save_options save = {.format = &pgmb_format_hdf5, .write.note = &note};
    PGMB_TRY(choose_writer(options ? options : &DEFAULTS, &save, err));
    pgmb_sink out = {0};
    pgmb_status status = write_to_memory(model, &save, &out, err);
    if (status != PGMB_OK) {
        pgmb_sink_free(&out);
        return status;
    }
    *bytes = out.bytes;
    *size = out.size;
    *err = note;
    return PGMB_OK;
}

/* ---- Bundles ---- */

pgmb_status pgmb_bundle_read(const pgmb_bundle *bundle, size_t index, pgmb_model **model,
                             pgmb_error *err)
{
    PGMB_USE_OWN_FLOAT_MODE();
    *model = NULL;
    pgmb_loaded loaded;
    PGMB_TRY(pgmb_bundle_load(bundle, index, &(pgmb_load_options){0}, &loaded, err));
    *model = loaded.model;
    return PGMB_OK;
}

pgmb_status pgmb_bundle_create(const char *path, pgmb_bundle_writer **writer, pgmb_error *err)
{
    *writer = NULL;
    PGMB_TRY(pgmb_check_not_results(path, err));
    return pgmb_bundle_writer_new(path, writer, err);
}
