#include "formats/common/registry.h"

#include "base/array.h"
#include "base/error.h"
#include "base/option_name.h"
#include "formats/common/unread.h"
#include "io/hdf5.h"
#include "io/path.h"
#include "io/source.h"
#include "model/suggest.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

/* Where two share a suffix, the first is the one that is written. */
static const pgmb_format *const built_in[] = {
    &pgmb_format_uai,       &pgmb_format_uai_agrum, &pgmb_format_lg,       &pgmb_format_suai,
    &pgmb_format_yaml,      &pgmb_format_hdf5,      &pgmb_format_bif,      &pgmb_format_xmlbif,
    &pgmb_format_net,       &pgmb_format_xdsl,      &pgmb_format_netica,   &pgmb_format_dsc,
    &pgmb_format_ergo,      &pgmb_format_fg,        &pgmb_format_nodelink, &pgmb_format_opengm,
    &pgmb_format_wcsp,      &pgmb_format_cfn,       &pgmb_format_cnf,      &pgmb_format_wcnf,
    &pgmb_format_wcnf_2022, &pgmb_format_dot};

enum {
    MOST_PLUGINS = 32,
    MOST_FORMATS = PGMB_COUNT(built_in) + MOST_PLUGINS
};

static const pgmb_format *plugins[MOST_PLUGINS];
static size_t n_plugins;

const pgmb_format *pgmb_format_at(size_t index)
{
    if (index < PGMB_COUNT(built_in))
        return built_in[index];
    index -= PGMB_COUNT(built_in);
    return index < n_plugins ? plugins[index] : NULL;
}

static const pgmb_format *format_called(const char *name)
{
    const pgmb_format *format;
    for (size_t i = 0; (format = pgmb_format_at(i)); i++)
        if (strcasecmp(format->name, name) == 0)
            break;
    return format;
}

const pgmb_format *pgmb_format_named(const char *name)
{
    const pgmb_format *format = format_called(name);
    if (format || strchr(name, '.'))
        return format;
    char suffix[NAME_MAX];
    snprintf(suffix, sizeof suffix, ".%s", name);
    return pgmb_format_of_path(suffix);
}

static bool has_suffix(const pgmb_format *format, const char *path)
{
    for (size_t i = 0; i < PGMB_MOST_SUFFIXES && format->suffixes[i]; i++)
        if (pgmb_path_has_suffix(path, format->suffixes[i]))
            return true;
    return false;
}

const pgmb_format *pgmb_format_of_path(const char *path)
{
    const pgmb_format *format;
    for (size_t i = 0; (format = pgmb_format_at(i)); i++)
        if (has_suffix(format, path))
            break;
    return format;
}

static pgmb_status choose_format(const char *text, size_t length, bool to_write,
                                 const pgmb_format **chosen, pgmb_error *err)
{
    char name[NAME_MAX];
    snprintf(name, sizeof name, "%.*s", (int)length, text);
    const pgmb_format *format = *chosen = pgmb_format_named(name);
    if (format && (to_write ? !!format->write : !!format->read))
        return PGMB_OK;
    if (format)
        pgmb_error_format(err, NULL, 0, "%s can only be %s", name, to_write ? "read" : "written");
    else
        pgmb_error_format(err, NULL, 0, "there is no model format '%s'", name);

    const char *names[MOST_FORMATS];
    size_t count = 0;
    for (size_t i = 0; (format = pgmb_format_at(i)); i++)
        if (to_write ? !!format->write : !!format->read)
            names[count++] = format->name;
    pgmb_error_suggest(err, name, strlen(name), names, count);
    return PGMB_ERROR;
}

pgmb_status pgmb_format_to_read(const char *text, const pgmb_format **format, pgmb_error *err)
{
    return choose_format(text, pgmb_path_plain_length(text), false, format, err);
}

pgmb_status pgmb_format_to_write(const char *text, const pgmb_format **format,
                                 pgmb_compression *compression, pgmb_error *err)
{
    *compression = pgmb_path_compression(text);
    return choose_format(text, pgmb_path_plain_length(text), true, format, err);
}

/* ---- Choosing a reader ---- */

/* Ranks are doubled scores, so that a suffix alone falls between two of them. */
enum {
    SUFFIX_RANK = 2 * PGMB_PROBE_LIKELY + 1,
    AGREEMENT_RANK = 2 * PGMB_PROBE_CERTAIN
};

/* Sets each format's rank, 0 if it is no candidate. Where the suffix and the content agree on a
 * format, those that the suffix does not name are not even probed. */
static void rank_formats(const pgmb_source *source, int ranks[MOST_FORMATS])
{
    const pgmb_format *format;
    int suffix_rank = 0;
    for (size_t i = 0; (format = pgmb_format_at(i)); i++) {
        if (format->read && has_suffix(format, source->name)) {
            int score = format->probe(source);
            ranks[i] = score > 0 ? AGREEMENT_RANK + score : SUFFIX_RANK;
            suffix_rank = PGMB_MAX(suffix_rank, ranks[i]);
        }
    }
    for (size_t i = 0; suffix_rank <= SUFFIX_RANK && (format = pgmb_format_at(i)); i++) {
        int rank = format->read && !ranks[i] ? 2 * format->probe(source) : 0;
        if (rank > suffix_rank)
            ranks[i] = rank;
    }
}

static size_t best_of(const int ranks[MOST_FORMATS])
{
    size_t best = 0;
    for (size_t i = 1; i < MOST_FORMATS; i++)
        if (ranks[i] > ranks[best])
            best = i;
    return best;
}

static pgmb_status read_as(const pgmb_format *format, const pgmb_source *source,
                           const pgmb_read_options *options, pgmb_model **model, pgmb_error *err)
{
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): only a format that exists is ranked. */
    if (!format->read)
        return pgmb_fail_at(err, source->name, 0, "the format %s can only be written",
                            format->name);
    PGMB_TRY(pgmb_model_new(model, err));
    pgmb_status status = format->read(source, options, *model, err);
    if (status != PGMB_OK) {
        pgmb_model_free(*model);
        *model = NULL;
    }
    if (status == PGMB_ERROR && source->size == 0)
        pgmb_error_format(err, source->name, 0, "the file is empty");
    return status;
}

/* Two formats that score alike are ambiguous only if both can read the file. */
static pgmb_status refuse_tie(const pgmb_format *winner, int rank, const int ranks[MOST_FORMATS],
                              const pgmb_source *source, const pgmb_read_options *options,
                              pgmb_error *err)
{
    for (size_t i = 0; i < MOST_FORMATS; i++) {
        const pgmb_format *rival = pgmb_format_at(i);
        pgmb_model *model;
        if (ranks[i] != rank || read_as(rival, source, options, &model, err) != PGMB_OK)
            continue;
        pgmb_model_free(model);
        const char *option = pgmb_option_name("format");
        return pgmb_fail_at(err, source->name, 0,
                            "this could be %s or %s; say which with %s %s (%s) or %s %s (%s)",
                            winner->name, rival->name, option, winner->name, winner->summary,
                            option, rival->name, rival->summary);
    }
    return PGMB_OK;
}

/* No probe knows the file. Naming a format is worth advising only if that one can read it. */
static pgmb_status refuse_unknown(const pgmb_source *source, const pgmb_read_options *options,
                                  pgmb_error *err)
{
    if (source->size == 0)
        return pgmb_fail_at(err, source->name, 0, "the file is empty");
    const pgmb_format *format;
    for (size_t i = 0; (format = pgmb_format_at(i)); i++) {
        pgmb_model *model;
        if (read_as(format, source, options, &model, err) != PGMB_OK)
            continue;
        pgmb_model_free(model);
        return pgmb_fail_at(err, source->name, 0,
                            "this has the marks of no known model format, but reads with %s %s",
                            pgmb_option_name("format"), format->name);
    }
    return pgmb_fail_at(err, source->name, 0,
                        "this is in no known model format; pgm-batch-formats(5) lists them");
}

static pgmb_status read_detected(const pgmb_source *source, const pgmb_read_options *options,
                                 const pgmb_format **format, pgmb_model **model, pgmb_error *err)
{
    int ranks[MOST_FORMATS] = {0};
    rank_formats(source, ranks);
    size_t best = best_of(ranks);
    if (ranks[best] == 0 && source->size == 0)
        return pgmb_fail_at(err, source->name, 0, "the file is empty");
    if (ranks[best] == 0)
        return refuse_unknown(source, options, err);

    /* If no reader knows the file, the likeliest says why. */
    pgmb_error later;
    for (pgmb_error *message = err; ranks[best] > 0; best = best_of(ranks), message = &later) {
        int rank = ranks[best];
        ranks[best] = 0;
        *format = pgmb_format_at(best);
        pgmb_status status = read_as(*format, source, options, model, message);
        if (status == PGMB_OK)
            return refuse_tie(*format, rank, ranks, source, options, err);
        if (status != PGMB_NOT_A_MODEL) {
            *err = *message;
            return status;
        }
    }
    return PGMB_NOT_A_MODEL;
}

typedef struct reading {
    const pgmb_read_options *options;
    const pgmb_format *format;
    pgmb_model *model;
} reading;

static pgmb_status read_model(const pgmb_source *source, void *context, pgmb_error *err)
{
    reading *job = context;
    if (job->format)
        return read_as(job->format, source, job->options, &job->model, err);
    return read_detected(source, job->options, &job->format, &job->model, err);
}

static pgmb_status read_in_encoding(const pgmb_source *source, reading *job, pgmb_error *err)
{
    if (pgmb_source_is_hdf5(source)) {
        PGMB_TRY(pgmb_hdf5_try_reading(source, read_model, job, err));
        return read_model(source, job, err);
    }
    pgmb_input text = {.source = *source};
    pgmb_status status = pgmb_input_recode(&text, job->options->encoding, err);
    if (status == PGMB_OK)
        status = read_model(&text.source, job, err);
    pgmb_input_close(&text);
    return status;
}

pgmb_status pgmb_read_source(const pgmb_source *source, const pgmb_read_options *options,
                             const pgmb_format **format, pgmb_model **model, pgmb_error *err)
{
    *model = NULL;
    reading job = {options, *format, NULL};
    pgmb_status status = read_in_encoding(source, &job, err);
    if (status == PGMB_ERROR || status == PGMB_NOT_A_MODEL)
        pgmb_explain_unread(source, err);
    *format = job.format;
    if (status == PGMB_OK)
        *model = job.model;
    else
        pgmb_model_free(job.model);
    return status;
}

/* ---- Plugins ---- */

pgmb_status pgmb_format_register(const pgmb_format *format, pgmb_error *err)
{
    if (!format || !format->name || !format->summary || !format->suffixes[0] ||
        (format->read && !format->probe))
        return pgmb_fail(err, PGMB_ERROR,
                         "a format needs a name, a summary, a suffix and, to read, a probe");
    const pgmb_format *namesake = format_called(format->name);
    if (namesake == format)
        return PGMB_OK;
    if (namesake)
        return pgmb_fail(err, PGMB_ERROR, "there is already a format named %s", format->name);
    if (n_plugins == MOST_PLUGINS)
        return pgmb_fail(err, PGMB_ERROR, "more plugins than the limit of %d", MOST_PLUGINS);
    plugins[n_plugins++] = format;
    return PGMB_OK;
}

static pgmb_status register_plugin(void *library, pgmb_error *err)
{
    const pgmb_plugin_entry *entry = dlsym(library, "pgmb_plugin");
    if (!entry)
        return pgmb_fail(err, PGMB_ERROR, "this is no plugin: it does not use PGMB_PLUGIN");
    if (entry->version != PGMB_PLUGIN_VERSION)
        return pgmb_fail(err, PGMB_ERROR,
                         "built for version %d of the interface, not %d; rebuild it",
                         entry->version, PGMB_PLUGIN_VERSION);
    return pgmb_format_register(entry->format, err);
}

pgmb_status pgmb_plugin_load(const char *path, pgmb_error *err)
{
    /* Given no slash, dlopen would search the system's directories. */
    char exact[PATH_MAX];
    snprintf(exact, sizeof exact, "%s%s", strchr(path, '/') ? "" : "./", path);
    void *library = dlopen(exact, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return pgmb_fail(err, PGMB_ERROR, "cannot load the plugin: %s", dlerror());
    if (register_plugin(library, err) == PGMB_OK)
        return PGMB_OK;
    dlclose(library);
    return pgmb_fail_at(err, path, 0, "%s", err->message);
}
