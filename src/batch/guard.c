#include "batch/guard.h"

#include "base/array.h"
#include "base/error.h"
#include "formats/common/load.h"
#include "formats/common/registry.h"
#include "io/path.h"
#include "io/source.h"
#include "results/reader.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    HEAD_BYTES = 64 << 10,
    MOST_LOADED_BYTES = 4 << 20 /* a larger file is judged by its head */
};

static bool is_same_file(const char *path, const struct stat *file)
{
    struct stat other;
    int failed = pgmb_path_is_stream(path) ? fstat(STDIN_FILENO, &other) : stat(path, &other);
    return !failed && other.st_dev == file->st_dev && other.st_ino == file->st_ino;
}

/* The rows of `info` can be read as records too, but say nothing of a run. */
static bool holds_records(const char *path, bool must_be_of_run)
{
    if (pgmb_path_is_hdf5_results(path))
        return true;
    pgmb_result_reader *reader = NULL;
    const pgmb_record *record = NULL;
    pgmb_error ignored;
    bool holds = pgmb_result_reader_open(path, &reader, &ignored) == PGMB_OK &&
                 pgmb_result_reader_next(reader, &record, &ignored) == PGMB_OK &&
                 (!must_be_of_run || (record && record->run.version));
    pgmb_result_reader_free(reader);
    return holds;
}

static bool holds_table_of_results(const char *path)
{
    char room[sizeof "model,case,"];
    const char *head = pgmb_path_head(path, room, sizeof room).bytes;
    return strcmp(head, "model,case,") == 0 || strcmp(head, "model\tcase\t") == 0;
}

static int best_probe(const char *path)
{
    char room[HEAD_BYTES];
    pgmb_source source = pgmb_path_head(path, room, sizeof room);
    int best = PGMB_PROBE_NO;
    const pgmb_format *format = NULL;
    for (size_t i = 0; (format = pgmb_format_at(i)); i++) {
        int score = format->probe ? format->probe(&source) : PGMB_PROBE_NO;
        best = PGMB_MAX(best, score);
    }
    return best;
}

/* A damaged model is still someone's model. */
static bool holds_model(const char *path)
{
    if (pgmb_path_is_sidecar(path) || pgmb_path_names_archive(path))
        return true;
    if (holds_records(path, false))
        return false;
    pgmb_load_options options = {.memory_bytes = MOST_LOADED_BYTES};
    pgmb_loaded loaded;
    pgmb_error ignored;
    pgmb_status status = pgmb_load(path, &options, &loaded, &ignored);
    pgmb_model_free(loaded.model);
    if (status == PGMB_OK || status == PGMB_NOT_A_MODEL)
        return status == PGMB_OK;
    const pgmb_format *by_suffix = pgmb_format_of_path(path);
    if (pgmb_path_is_hdf5(path) ||
        (by_suffix && by_suffix->read && !pgmb_path_has_suffix(path, ".h5")))
        return true;
    return best_probe(path) >= (status == PGMB_ERROR ? PGMB_PROBE_CERTAIN : PGMB_PROBE_POSSIBLE);
}

static bool is_existing_file(const char *path, struct stat *file)
{
    return path && !pgmb_path_is_stream(path) && stat(path, file) == 0 && S_ISREG(file->st_mode);
}

pgmb_status pgmb_check_not_input(const char *output, char *const *inputs, size_t n_inputs,
                                 pgmb_error *err)
{
    struct stat file;
    if (!is_existing_file(output, &file))
        return PGMB_OK;
    for (size_t i = 0; i < n_inputs; i++)
        if (inputs[i] && is_same_file(inputs[i], &file))
            return pgmb_fail_at(err, output, 0, "this is an input too; write to another file");
    return PGMB_OK;
}

pgmb_status pgmb_check_not_results(const char *output, pgmb_error *err)
{
    struct stat file;
    if (is_existing_file(output, &file) &&
        (holds_records(output, true) || holds_table_of_results(output)))
        return pgmb_fail_at(err, output, 0,
                            "this holds the results of a run; write to another file");
    return PGMB_OK;
}

pgmb_status pgmb_check_output(const char *output, char *const *inputs, size_t n_inputs,
                              pgmb_error *err)
{
    PGMB_TRY(pgmb_check_not_input(output, inputs, n_inputs, err));
    struct stat file;
    if (!is_existing_file(output, &file))
        return PGMB_OK;
    char *real = realpath(output, NULL);
    bool is_model = file.st_size > 0 && holds_model(real ? real : output);
    free(real);
    if (is_model)
        return pgmb_fail_at(err, output, 0,
                            "this holds a model or its data, or is too damaged to tell; write to "
                            "another file");
    return PGMB_OK;
}
