#include "formats/save.h"

#include "base/error.h"
#include "formats/registry.h"
#include "formats/sidecar.h"
#include "io/path.h"
#include "io/sink.h"
#include "model/model.h"
#include "model/shared_tables.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* How far a table entry may move, relatively, when a log becomes a denormal value. */
static const double CONVERSION_TOLERANCE = 1e-12;

static void add_note(pgmb_error *note, const char *format_name, const char *remark)
{
    pgmb_error_format(note, NULL, 0, "%s%s%s %s", note->message, note->message[0] ? "; " : "",
                      format_name, remark);
}

/* ---- What a format can hold ---- */

static bool keeps_table(unsigned keeps, const pgmb_factor *factor)
{
    unsigned kinds = keeps & (PGMB_KEEPS_VALUES | PGMB_KEEPS_LOGS);
    return kinds != (factor->is_log ? PGMB_KEEPS_VALUES : PGMB_KEEPS_LOGS);
}

/* From values to logs, or back. */
static pgmb_status convert_table(pgmb_factor *factor, uint32_t index, pgmb_arena *arena,
                                 pgmb_error *err)
{
    double *table = pgmb_arena_alloc(arena, factor->n_entries, sizeof *table);
    if (!table)
        return pgmb_fail_memory(err);
    for (size_t i = 0; i < factor->n_entries; i++) {
        double entry = factor->table[i];
        table[i] = factor->is_log ? exp(entry) : log(entry);
        if (factor->is_log && isfinite(entry) && !isnormal(table[i]) &&
            fabs(log(table[i]) - entry) > CONVERSION_TOLERANCE)
            return pgmb_fail(err, PGMB_ERROR,
                             "factor %u has the entry exp(%g), which is beyond the range of a "
                             "double, and the format has no tables of logs",
                             index, entry);
    }
    factor->table = table;
    factor->is_log = !factor->is_log;
    return PGMB_OK;
}

pgmb_status pgmb_convert_tables(pgmb_model *view, unsigned keeps, pgmb_arena *arena,
                                pgmb_error *err)
{
    uint32_t first = 0;
    while (first < view->n_factors && keeps_table(keeps, &view->factors[first]))
        first++;
    if (first == view->n_factors)
        return PGMB_OK;

    uint32_t *owners = pgmb_table_owners(view);
    pgmb_factor *factors = pgmb_arena_copy(arena, view->factors, view->n_factors, sizeof *factors);
    pgmb_status status = PGMB_OK;
    if (!owners || !factors)
        status = pgmb_fail_memory(err);
    for (uint32_t f = first; f < view->n_factors && status == PGMB_OK; f++) {
        if (owners[f] != f) {
            factors[f].table = factors[owners[f]].table;
            factors[f].is_log = factors[owners[f]].is_log;
        } else if (!keeps_table(keeps, &factors[f])) {
            status = convert_table(&factors[f], f, arena, err);
        }
    }
    view->factors = factors;
    free(owners);
    return status;
}

static void note_dropped_names(const pgmb_model *model, const pgmb_format *format, pgmb_error *note)
{
    bool variables = model->variable_names && !(format->keeps & PGMB_KEEPS_VARIABLE_NAMES);
    bool states = model->state_names && !(format->keeps & PGMB_KEEPS_STATE_NAMES);
    if (variables && states)
        add_note(note, format->name, "drops the names of variables and states");
    else if (variables)
        add_note(note, format->name, "drops the names of variables");
    else if (states)
        add_note(note, format->name, "drops the names of states");
}

pgmb_status pgmb_write_model(const pgmb_model *model, const pgmb_format *format,
                             const pgmb_write_options *options, pgmb_sink *sink, pgmb_error *err)
{
    if (!format->write)
        return pgmb_fail(err, PGMB_ERROR, "the format %s can only be read", format->name);
    pgmb_error unwanted;
    pgmb_write_options own = *options;
    if (!own.note)
        own.note = &unwanted;
    own.note->message[0] = '\0';

    pgmb_model view = *model;
    pgmb_arena arena = {0};
    pgmb_status status = pgmb_convert_tables(&view, format->keeps, &arena, err);
    if (status == PGMB_OK)
        status = format->write(&view, &own, sink, err);
    pgmb_arena_free(&arena);
    if (status == PGMB_ERROR && !sink->failure)
        return pgmb_fail(err, PGMB_ERROR, "cannot be written as %s: %s; %s can hold it",
                         format->name, err->message,
                         format == &pgmb_format_yaml ? "hdf5" : "yaml or hdf5");
    if (!format->is_drawing)
        note_dropped_names(model, format, own.note);
    return status;
}

/* ---- Sidecars ---- */

enum {
    N_SIDECARS = 3
};

/* Every file is written in full before any takes its name. */
typedef struct saver {
    const pgmb_model *model;
    const char *path;
    pgmb_save_options options;
    pgmb_error *err;
    pgmb_sink file;
    pgmb_sink sidecars[N_SIDECARS]; /* sidecar 1 << i; not open if there is to be none */
} saver;

static bool goes_beside(const saver *out, pgmb_sidecar sidecar)
{
    unsigned keeps = out->options.format->keeps;
    if (sidecar == PGMB_SIDECAR_EVIDENCE)
        return !(keeps & PGMB_KEEPS_EVIDENCE) &&
               (out->model->n_cases > 1 || (out->model->n_cases && out->model->cases[0].count));
    if (sidecar == PGMB_SIDECAR_SAMPLES)
        return !(keeps & PGMB_KEEPS_SAMPLES) && out->model->samples.count > 0;
    return out->options.query.count > 0;
}

/* The places before this one serve no other model, so stale files there can go. a.uai and a.uai.gz
 * share a.uai.evid, and a.evid may be anyone's. */
static int first_shared_place(const char *path)
{
    char twin[PATH_MAX];
    bool is_gzip = pgmb_path_is_gzip(path);
    snprintf(twin, sizeof twin, "%.*s%s", (int)pgmb_path_plain_length(path), path,
             is_gzip ? "" : ".gz");
    return access(twin, F_OK) == 0 ? 1 : PGMB_SIDECAR_STEM_PLACE;
}

/* With nothing to say, a sidecar is still written if it must hide another model's. */
static pgmb_status write_sidecar(saver *out, pgmb_sidecar sidecar, int shared_place,
                                 pgmb_sink *sink)
{
    char path[PATH_MAX];
    const pgmb_format *format = out->options.format;
    bool has_content = goes_beside(out, sidecar);
    if (!has_content && !pgmb_sidecar_find(out->path, format, sidecar, shared_place, path))
        return PGMB_OK;
    if (!pgmb_sidecar_path(out->path, format, sidecar, 0, path))
        return pgmb_fail_at(out->err, out->path, 0, "the path is too long");
    PGMB_TRY(pgmb_sink_open(sink, path, false, out->err));
    if (sidecar == PGMB_SIDECAR_EVIDENCE)
        pgmb_write_evidence(out->model->cases, has_content ? out->model->n_cases : 0, sink);
    else if (sidecar == PGMB_SIDECAR_QUERY)
        pgmb_write_query(out->options.query, sink);
    else if (has_content)
        pgmb_write_samples(out->model, sink);
    pgmb_sink_flush(sink);
    return pgmb_sink_check(sink, out->err);
}

static pgmb_status replace_sidecar(saver *out, pgmb_sidecar sidecar, int shared_place,
                                   pgmb_sink *sink)
{
    bool is_written = sink->file.name;
    if (is_written)
        PGMB_TRY(pgmb_sink_commit(sink, out->err));
    for (int place = is_written ? 1 : 0; place < shared_place; place++) {
        char path[PATH_MAX];
        if (pgmb_sidecar_path(out->path, out->options.format, sidecar, place, path) &&
            unlink(path) != 0 && errno != ENOENT && errno != ENAMETOOLONG)
            return pgmb_fail_at(out->err, path, 0, "cannot remove: %s", strerror(errno));
    }
    return PGMB_OK;
}

static pgmb_status save_sidecars(saver *out)
{
    int shared_place = first_shared_place(out->path);
    unsigned kept = out->options.kept_sidecars;
    for (int i = 0; i < N_SIDECARS; i++)
        if (!(kept & 1U << i))
            PGMB_TRY(write_sidecar(out, 1 << i, shared_place, &out->sidecars[i]));
    for (int i = 0; i < N_SIDECARS; i++)
        if (!(kept & 1U << i))
            PGMB_TRY(replace_sidecar(out, 1 << i, shared_place, &out->sidecars[i]));
    return PGMB_OK;
}

/* ---- Saving ---- */

/* Nothing can lie beside a stream, and only the suffix tells LG from UAI. */
static pgmb_status check_destination(const saver *out, bool is_stream)
{
    const pgmb_format *format = out->options.format;
    const char *name = out->file.file.name;
    if (is_stream && !format->is_drawing && goes_beside(out, PGMB_SIDECAR_EVIDENCE))
        return pgmb_fail_at(out->err, name, 0,
                            "%s keeps evidence in a file of its own; write to a file, use yaml or "
                            "hdf5, or pass --no-evidence",
                            format->name);
    if (!is_stream && (format == &pgmb_format_lg) != pgmb_path_has_suffix(out->path, ".LG"))
        return pgmb_fail_at(out->err, name, 0,
                            "it would read back as another model: the suffix .LG is what marks "
                            "the format lg");
    return PGMB_OK;
}

static pgmb_status save_files(saver *out)
{
    const pgmb_format *format = out->options.format;
    bool gzip = out->options.gzip || pgmb_path_is_gzip(out->path);
    PGMB_TRY(pgmb_sink_open(&out->file, out->path, gzip, out->err));
    bool is_stream = !out->file.file.temporary_path;
    PGMB_TRY(check_destination(out, is_stream));

    pgmb_status status =
        pgmb_write_model(out->model, format, &out->options.write, &out->file, out->err);
    if (status == PGMB_OK)
        pgmb_sink_flush(&out->file);
    PGMB_TRY(pgmb_sink_check(&out->file, out->err));
    if (status != PGMB_OK)
        return pgmb_fail(out->err, status, "%s: %s", out->file.file.name, out->err->message);

    pgmb_error *note = out->options.write.note;
    if (!format->is_drawing && !is_stream)
        PGMB_TRY(save_sidecars(out));
    else if (!format->is_drawing && note &&
             (goes_beside(out, PGMB_SIDECAR_SAMPLES) || goes_beside(out, PGMB_SIDECAR_QUERY)))
        add_note(note, format->name, "on a stream leaves out the files of samples and query");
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
    for (int i = 0; i < N_SIDECARS; i++)
        pgmb_sink_free(&out.sidecars[i]);
    return status;
}
