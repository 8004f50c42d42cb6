#include "formats/common/save_sidecars.h"

#include "base/option_name.h"
#include "io/path.h"
#include "io/source.h"
#include "model/model.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool has_content(const pgmb_model *model, pgmb_indices query, pgmb_sidecar sidecar)
{
    if (sidecar == PGMB_SIDECAR_EVIDENCE)
        return model->n_cases > 1 || (model->n_cases == 1 && model->cases[0].count > 0);
    return (sidecar == PGMB_SIDECAR_SAMPLES ? model->samples.count : query.count) > 0;
}

bool pgmb_goes_beside(const pgmb_model *model, const pgmb_save_options *options,
                      pgmb_sidecar sidecar)
{
    const pgmb_format *format = options->format;
    bool is_inside = (sidecar == PGMB_SIDECAR_EVIDENCE && format->keeps & PGMB_KEEPS_EVIDENCE) ||
                     (sidecar == PGMB_SIDECAR_SAMPLES && format->keeps & PGMB_KEEPS_SAMPLES);
    return !format->is_drawing && !is_inside && has_content(model, options->query, sidecar);
}

/* ---- What a sidecar says ---- */

typedef struct content {
    pgmb_sidecar kind;
    const pgmb_model *model;
    pgmb_indices query;
    bool is_empty; /* whatever the model holds */
} content;

static void write_content(const content *says, pgmb_sink *sink)
{
    if (says->kind == PGMB_SIDECAR_EVIDENCE)
        pgmb_write_evidence(says->model->cases, says->is_empty ? 0 : says->model->n_cases, sink);
    else if (says->kind == PGMB_SIDECAR_QUERY)
        pgmb_write_query(says->query, sink);
    else if (!says->is_empty)
        pgmb_write_samples(says->model, sink);
}

static bool is_same_content(const content *a, const content *b)
{
    pgmb_sink first = {0}, second = {0};
    write_content(a, &first);
    write_content(b, &second);
    bool is_same = !first.failure && !second.failure && first.size == second.size &&
                   (first.size == 0 || memcmp(first.bytes, second.bytes, first.size) == 0);
    pgmb_sink_free(&first);
    pgmb_sink_free(&second);
    return is_same;
}

/* Fills `blank`, an empty model, with the variables and with what the file says of them. */
static pgmb_status read_content(const pgmb_source *source, const content *wanted, pgmb_model *blank,
                                content *found, pgmb_error *err)
{
    for (uint32_t v = 0; v < wanted->model->n_variables; v++)
        PGMB_TRY(pgmb_model_add_variable(blank, NULL, wanted->model->cardinalities[v], NULL, err));
    *found = (content){.kind = wanted->kind, .model = blank};
    if (wanted->kind == PGMB_SIDECAR_EVIDENCE)
        PGMB_TRY(pgmb_read_evidence(source, blank, NULL, err));
    else if (wanted->kind == PGMB_SIDECAR_SAMPLES)
        PGMB_TRY(pgmb_read_samples(source, blank, err));
    else
        PGMB_TRY(pgmb_read_query(source, blank, &found->query, err));
    found->is_empty = !has_content(blank, found->query, found->kind);
    return PGMB_OK;
}

/* Layout and comments do not count. A file that cannot be read says something else. */
static bool says_the_same(const char *path, const content *wanted)
{
    pgmb_error ignored;
    pgmb_input input;
    struct stat file;
    if (stat(path, &file) != 0 || !S_ISREG(file.st_mode) ||
        pgmb_input_open(&input, path, 0, NULL, &ignored) != PGMB_OK)
        return false;
    pgmb_model *blank = NULL;
    content found;
    bool is_same = pgmb_model_new(&blank, &ignored) == PGMB_OK &&
                   read_content(&input.source, wanted, blank, &found, &ignored) == PGMB_OK &&
                   is_same_content(wanted, &found);
    pgmb_model_free(blank);
    pgmb_input_close(&input);
    return is_same;
}

/* ---- Changing the files ---- */

/* a.uai and a.uai.gz share a.uai.evid, and a.evid may be anyone's. */
static int count_own_places(const char *path)
{
    for (pgmb_compression kind = PGMB_PLAIN; kind < PGMB_N_COMPRESSIONS; kind++) {
        char twin[PATH_MAX];
        snprintf(twin, sizeof twin, "%.*s%s", (int)pgmb_path_plain_length(path), path,
                 pgmb_codecs[kind].suffix);
        if (kind != pgmb_path_compression(path) && access(twin, F_OK) == 0)
            return 1;
    }
    return PGMB_SIDECAR_STEM_PLACE;
}

/* The first sidecar that is the model's own. */
static bool find_own(const pgmb_sidecar_changes *changes, pgmb_sidecar kind, char path[PATH_MAX])
{
    struct stat file;
    for (int place = 0; place < changes->n_own_places; place++)
        if (pgmb_sidecar_path(changes->model_path, changes->format, kind, place, path) &&
            lstat(path, &file) == 0)
            return true;
    return false;
}

static content content_for(const pgmb_model *model, const pgmb_save_options *options,
                           pgmb_sidecar kind)
{
    return (content){kind, model, options->query, !pgmb_goes_beside(model, options, kind)};
}

static pgmb_status find_changes(pgmb_sidecar_changes *changes, const pgmb_model *model,
                                const char *model_path, const pgmb_save_options *options,
                                pgmb_error *err)
{
    *changes = (pgmb_sidecar_changes){model_path, options->format,
                                      .n_own_places = count_own_places(model_path)};
    for (pgmb_sidecar kind = 1; kind < PGMB_SIDECAR_ALL; kind *= 2) {
        if (options->format->is_drawing || options->kept_sidecars & kind)
            continue;
        char path[PATH_MAX];
        content wanted = content_for(model, options, kind);
        bool exists = find_own(changes, kind, path);
        if (exists && says_the_same(path, &wanted))
            continue;
        bool is_allowed = options->force || (options->rewrites_sidecars && !wanted.is_empty);
        if (exists && !is_allowed)
            return pgmb_fail_at(err, model_path, 0, "writing it would %s %s; move that away%s%s",
                                wanted.is_empty ? "delete" : "change", path,
                                options->offers_force ? ", or pass " : "",
                                options->offers_force ? pgmb_option_name("force") : "");
        changes->changed |= kind;
        changes->stale |= exists ? kind : 0;
    }
    return PGMB_OK;
}

pgmb_status pgmb_sidecars_check(const pgmb_model *model, const char *model_path,
                                const pgmb_save_options *options, pgmb_error *err)
{
    pgmb_sidecar_changes changes;
    return find_changes(&changes, model, model_path, options, err);
}

/* With nothing to say, a sidecar is still written if it must hide another model's. */
static pgmb_status write_file(const pgmb_sidecar_changes *changes, content wanted, pgmb_sink *file,
                              pgmb_error *err)
{
    char path[PATH_MAX];
    if (wanted.is_empty && !pgmb_sidecar_find(changes->model_path, changes->format, wanted.kind,
                                              changes->n_own_places, path))
        return PGMB_OK;
    if (!pgmb_sidecar_path(changes->model_path, changes->format, wanted.kind, 0, path))
        return pgmb_fail_at(err, changes->model_path, 0, "the path is too long");
    PGMB_TRY(pgmb_sink_open(file, path, PGMB_PLAIN, err));
    write_content(&wanted, file);
    pgmb_sink_flush(file);
    return pgmb_sink_check(file, err);
}

pgmb_status pgmb_sidecars_prepare(pgmb_sidecar_changes *changes, const pgmb_model *model,
                                  const char *model_path, const pgmb_save_options *options,
                                  pgmb_error *err)
{
    PGMB_TRY(find_changes(changes, model, model_path, options, err));
    for (int i = 0; i < PGMB_N_SIDECARS; i++)
        if (changes->changed & 1U << i)
            PGMB_TRY(
                write_file(changes, content_for(model, options, 1 << i), &changes->files[i], err));
    return PGMB_OK;
}

static pgmb_status commit(const pgmb_sidecar_changes *changes, pgmb_sidecar kind, pgmb_sink *file,
                          pgmb_error *err)
{
    bool is_written = file->file.name;
    if (is_written)
        PGMB_TRY(pgmb_sink_commit(file, err));
    if (!(changes->stale & kind))
        return PGMB_OK;
    for (int place = is_written ? 1 : 0; place < changes->n_own_places; place++) {
        char path[PATH_MAX];
        if (pgmb_sidecar_path(changes->model_path, changes->format, kind, place, path) &&
            unlink(path) != 0 && errno != ENOENT && errno != ENAMETOOLONG)
            return pgmb_fail_at(err, path, 0, "cannot remove: %s", strerror(errno));
    }
    return PGMB_OK;
}

pgmb_status pgmb_sidecars_commit(pgmb_sidecar_changes *changes, pgmb_error *err)
{
    for (int i = 0; i < PGMB_N_SIDECARS; i++)
        if (changes->changed & 1U << i)
            PGMB_TRY(commit(changes, 1 << i, &changes->files[i], err));
    return PGMB_OK;
}

void pgmb_sidecars_free(pgmb_sidecar_changes *changes)
{
    for (int i = 0; i < PGMB_N_SIDECARS; i++)
        pgmb_sink_free(&changes->files[i]);
}
