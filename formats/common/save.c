#include "formats/common/save.h"

#include "base/error.h"
#include "base/option_name.h"
#include "formats/common/registry.h"
#include "formats/common/remarks.h"
#include "formats/common/save_sidecars.h"
#include "formats/common/table_views.h"
#include "io/path.h"
#include "io/sink.h"
#include "model/likelihoods.h"

/* ---- The model ---- */

static void note_what_is_dropped(const pgmb_model *model, const pgmb_format *format,
                                 pgmb_error *note)
{
    bool variables = model->variable_names && !(format->keeps & PGMB_KEEPS_VARIABLE_NAMES);
    bool states = model->state_names && !(format->keeps & PGMB_KEEPS_STATE_NAMES);
    if (variables && states)
        pgmb_add_note(note, "%s drops the names of variables and states", format->name);
    else if (variables || states)
        pgmb_add_note(note, "%s drops the names of %s", format->name,
                      variables ? "variables" : "states");
    bool keeps_cutoff = format == &pgmb_format_yaml || format == &pgmb_format_hdf5 ||
                        format == &pgmb_format_wcsp || format == &pgmb_format_cfn;
    if (model->has_cutoff && !keeps_cutoff)
        pgmb_add_note(note, "%s drops the bound on the total cost, which yaml and hdf5 keep",
                      format->name);
}

static pgmb_status check_likelihoods(const pgmb_model *model, const pgmb_format *format,
                                     pgmb_error *err)
{
    if (format == &pgmb_format_yaml || format == &pgmb_format_hdf5 || format->is_drawing ||
        !pgmb_model_has_likelihoods(model))
        return PGMB_OK;
    return pgmb_fail(err, PGMB_ERROR,
                     "cannot be written as %s: its evidence has sets of states or likelihoods; "
                     "yaml or hdf5 can hold it",
                     format->name);
}

pgmb_status pgmb_write_model(const pgmb_model *model, const pgmb_format *format,
                             const pgmb_write_options *options, pgmb_sink *sink, pgmb_error *err)
{
    if (!format->write)
        return pgmb_fail(err, PGMB_ERROR, "the format %s can only be read", format->name);
    PGMB_TRY(check_likelihoods(model, format, err));
    pgmb_error unwanted;
    pgmb_write_options own = *options;
    if (!own.note)
        own.note = &unwanted;
    own.note->message[0] = '\0';

    pgmb_model view = *model;
    pgmb_arena arena = {0};
    pgmb_status status = pgmb_expand_tables(&view, format->keeps, &arena, err);
    if (status == PGMB_OK && !(format->keeps & PGMB_KEEPS_CONDITIONAL))
        status = pgmb_divide_tables(&view, &arena, err);
    if (status == PGMB_OK)
        status = pgmb_convert_tables(&view, format->keeps, &arena, err);
    if (status == PGMB_OK)
        status = format->write(&view, &own, sink, err);
    pgmb_arena_free(&arena);
    if (status == PGMB_ERROR && !sink->failure)
        return pgmb_fail(err, PGMB_ERROR, "cannot be written as %s: %s; %s can hold it",
                         format->name, err->message,
                         format == &pgmb_format_yaml ? "hdf5" : "yaml or hdf5");
    if (!format->is_drawing)
        note_what_is_dropped(model, format, own.note);
    return status;
}

/* ---- Its files ---- */

/* Every file is written in full before any takes its name. */
typedef struct saver {
    const pgmb_model *model;
    const char *path;
    pgmb_save_options options;
    pgmb_error *err;
    pgmb_sink file;
    pgmb_sidecar_changes sidecars;
} saver;

static bool goes_beside(const saver *out, pgmb_sidecar sidecar)
{
    return pgmb_goes_beside(out->model, &out->options, sidecar);
}

/* Nothing can lie beside a stream, and only the suffix tells LG from UAI. */
static pgmb_status check_destination(const saver *out, bool is_stream)
{
    const pgmb_format *format = out->options.format;
    const char *name = out->file.file.name;
    if (is_stream && goes_beside(out, PGMB_SIDECAR_EVIDENCE))
        return pgmb_fail_at(
            out->err, name, 0,
            "%s keeps evidence in a file of its own; write to a file, or use yaml or hdf5%s%s",
            format->name, out->options.offers_no_evidence ? ", or pass " : "",
            out->options.offers_no_evidence ? pgmb_option_name("no_evidence") : "");
    if (!is_stream && (format == &pgmb_format_lg) != pgmb_path_has_suffix(out->path, ".LG"))
        return pgmb_fail_at(out->err, name, 0,
                            "it would read back as another model: the suffix .LG is what marks "
                            "the format lg");
    return PGMB_OK;
}

static pgmb_status write_file(saver *out)
{
    pgmb_status status = pgmb_write_model(out->model, out->options.format, &out->options.write,
                                          &out->file, out->err);
    if (status == PGMB_OK)
        pgmb_sink_flush(&out->file);
    PGMB_TRY(pgmb_sink_check(&out->file, out->err));
    if (status != PGMB_OK)
        return pgmb_fail(out->err, status, "%s: %s", out->file.file.name, out->err->message);
    return PGMB_OK;
}

static pgmb_status save_files(saver *out)
{
    pgmb_compression compression = pgmb_path_compression(out->path);
    if (compression == PGMB_PLAIN)
        compression = out->options.compression;
    PGMB_TRY(pgmb_sink_open(&out->file, out->path, compression, out->err));
    bool is_stream = !out->file.file.temporary_path;
    PGMB_TRY(check_destination(out, is_stream));
    if (!is_stream)
        PGMB_TRY(
            pgmb_sidecars_prepare(&out->sidecars, out->model, out->path, &out->options, out->err));
    PGMB_TRY(write_file(out));
    PGMB_TRY(pgmb_sidecars_commit(&out->sidecars, out->err));

    pgmb_error *note = out->options.write.note;
    if (is_stream && note &&
        (goes_beside(out, PGMB_SIDECAR_SAMPLES) || goes_beside(out, PGMB_SIDECAR_QUERY)))
        pgmb_add_note(note, "%s on a stream leaves out the files of samples and query",
                      out->options.format->name);
    return pgmb_sink_commit(&out->file, out->err);
}

pgmb_status pgmb_save(const pgmb_model *model, const char *path, const pgmb_save_options *options,
                      pgmb_error *err)
{
    saver out = {.model = model, .path = path, .options = *options, .err = err};
    if (!out.options.format)
        out.options.format = pgmb_format_of_path(path);
    if (!out.options.format)
        return pgmb_fail_at(err, path, 0, "the suffix names no model format");
    pgmb_status status = save_files(&out);
    pgmb_sink_free(&out.file);
    pgmb_sidecars_free(&out.sidecars);
    return status;
}
