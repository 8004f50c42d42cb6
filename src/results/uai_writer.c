/* The answer files of the UAI competitions, in a tree that mirrors the models'. A file has a line
 * per case. */
#include "base/array.h"
#include "base/compare.h"
#include "base/error.h"
#include "base/option_name.h"
#include "io/path.h"
#include "io/source.h"
#include "results/format.h"
#include "results/grid.h"

#include <float.h>
#include <math.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

typedef struct task {
    pgmb_task bit;
    const char *word;
    const char *no_answer;                                  /* the line of a case that has none */
    bool (*put)(pgmb_sink *out, const pgmb_record *record); /* false if there is no answer */
} task;

static bool put_pr(pgmb_sink *out, const pgmb_record *record)
{
    bool is_zero = record->answer.status == PGMB_IMPOSSIBLE;
    double log10_z = is_zero ? -INFINITY : record->answer.log_z.value / M_LN10;
    /* A whole number could be taken for a count of cases. */
    if (log10_z == floor(log10_z))
        pgmb_sink_printf(out, "%.*f", DBL_DIG, log10_z);
    else
        pgmb_sink_double(out, log10_z);
    return is_zero || record->answer.log_z.present;
}

static bool put_mar(pgmb_sink *out, const pgmb_record *record)
{
    const pgmb_real_rows *rows = &record->answer.marginals;
    pgmb_sink_unsigned(out, rows->n_rows);
    for (size_t row = 0; row < rows->n_rows; row++) {
        size_t cardinality = rows->offsets[row + 1] - rows->offsets[row];
        pgmb_sink_printf(out, " %zu ", cardinality);
        pgmb_sink_doubles(out, rows->values + rows->offsets[row], cardinality, " ");
    }
    return rows->offsets != NULL;
}

static bool put_map(pgmb_sink *out, const pgmb_record *record)
{
    pgmb_indices states = record->answer.map_assignment;
    pgmb_sink_printf(out, "%zu ", states.count);
    pgmb_sink_indices(out, states.values, states.count, " ");
    return states.values != NULL;
}

static bool put_mmap(pgmb_sink *out, const pgmb_record *record)
{
    pgmb_indices states = record->answer.mmap_assignment;
    pgmb_sink_unsigned(out, states.count);
    for (size_t i = 0; i < states.count; i++)
        pgmb_sink_printf(out, " %zu %u", pgmb_query_variable(record, i), states.values[i]);
    return states.values != NULL;
}

static const task tasks[] = {
    {PGMB_TASK_PR, "PR", "nan", put_pr},
    {PGMB_TASK_MAR, "MAR", "0", put_mar},
    {PGMB_TASK_MAP, "MAP", "0", put_map},
    {PGMB_TASK_MMAP, "MMAP", "0", put_mmap},
};

typedef struct uai_writer {
    const pgmb_output *output;
    pgmb_sink files[PGMB_COUNT(tasks)]; /* of the current model, opened at its first answer */
    uint64_t n_lines[PGMB_COUNT(tasks)];
    char *model; /* the path of the current one */
    pgmb_sink line;
    void *paths; /* a tree of those written */
} uai_writer;

static bool is_open(const pgmb_sink *file)
{
    return file->file.name != NULL;
}

static bool exists(const char *path)
{
    struct stat info;
    return lstat(path, &info) == 0;
}

static pgmb_status refuse_to_replace(const char *path, pgmb_error *err)
{
    return pgmb_fail_at(err, path, 0, "exists already; choose another directory, or give %s",
                        pgmb_option_name("force"));
}

static bool have_same_content(const char *a, const char *b)
{
    pgmb_input inputs[2] = {0};
    pgmb_error ignored;
    bool same = pgmb_input_open(&inputs[0], a, 0, NULL, &ignored) == PGMB_OK &&
                pgmb_input_open(&inputs[1], b, 0, NULL, &ignored) == PGMB_OK &&
                strcmp(inputs[0].source.bytes, inputs[1].source.bytes) == 0;
    pgmb_input_close(&inputs[0]);
    pgmb_input_close(&inputs[1]);
    return same;
}

static pgmb_status close_file(const uai_writer *writer, pgmb_sink *file, pgmb_error *err)
{
    const pgmb_atomic_file *paths = &file->file;
    pgmb_sink_flush(file);
    PGMB_TRY(pgmb_sink_check(file, err));
    if (!writer->output->force && paths->temporary_path && exists(paths->name) &&
        !have_same_content(paths->name, paths->temporary_path))
        return refuse_to_replace(paths->name, err);
    return pgmb_sink_commit(file, err);
}

static pgmb_status close_files(void *state, pgmb_error *err)
{
    uai_writer *writer = state;
    for (size_t t = 0; t < PGMB_COUNT(tasks); t++) {
        if (is_open(&writer->files[t]))
            PGMB_TRY(close_file(writer, &writer->files[t], err));
    }
    return PGMB_OK;
}

static bool leads_upward(const char *path)
{
    for (const char *dots = path; (dots = strstr(dots, "../")); dots++) {
        if (dots == path || dots[-1] == '/')
            return true;
    }
    return false;
}

/* The writer owns the path. */
static pgmb_status claim_path(uai_writer *writer, const pgmb_record *record, const task *kind,
                              const char **claimed, pgmb_error *err)
{
    const char *name = pgmb_record_path(record);
    if (leads_upward(name))
        return pgmb_fail_at(err, record->model, 0, "its name leads out of %s",
                            writer->output->path);
    char *path;
    if (asprintf(&path, "%s/%.*s.%s", writer->output->path, (int)pgmb_path_plain_length(name), name,
                 kind->word) < 0)
        return pgmb_fail_memory(err);
    char **found = tsearch(path, &writer->paths, pgmb_compare_texts);
    if (found && *found == path) {
        *claimed = path;
        return PGMB_OK;
    }
    free(path);
    if (!found)
        return pgmb_fail_memory(err);
    return pgmb_fail_at(err, record->model, 0, "another model's answer is in %s already", *found);
}

static pgmb_status open_file(uai_writer *writer, const pgmb_record *record, size_t t,
                             pgmb_error *err)
{
    const char *path;
    pgmb_sink *file = &writer->files[t];
    PGMB_TRY(claim_path(writer, record, &tasks[t], &path, err));
    if (!writer->output->force && !writer->output->resuming && exists(path))
        return refuse_to_replace(path, err);
    PGMB_TRY(pgmb_path_make_parents(path, err));
    PGMB_TRY(pgmb_sink_open(file, path, PGMB_PLAIN, err));
    pgmb_sink_printf(file, "%s\n", tasks[t].word);
    writer->n_lines[t] = 0;
    return PGMB_OK;
}

static pgmb_status put_line(uai_writer *writer, const pgmb_record *record, size_t t,
                            pgmb_error *err)
{
    pgmb_sink *file = &writer->files[t];
    writer->line.size = 0;
    bool has_answer = tasks[t].put(&writer->line, record);
    PGMB_TRY(pgmb_sink_check(&writer->line, err));
    if (has_answer && tasks[t].bit == PGMB_TASK_MAR && record->query.count > 0)
        return pgmb_fail_at(err, record->model, 0,
                            "a .MAR file holds every variable, so it cannot be limited to a query; "
                            "run the task mar apart from mmap and joint, and without %s",
                            pgmb_option_name("query_names"));
    if (has_answer && !is_open(file))
        PGMB_TRY(open_file(writer, record, t, err));
    if (!is_open(file))
        return PGMB_OK;
    if (record->case_index < writer->n_lines[t] || record->case_index > UINT32_MAX)
        return pgmb_fail_at(err, record->model, 0, "its cases are out of order");
    for (; writer->n_lines[t] <= record->case_index; writer->n_lines[t]++) {
        if (has_answer && writer->n_lines[t] == record->case_index)
            pgmb_sink_write(file, writer->line.bytes, writer->line.size);
        else
            pgmb_sink_text(file, tasks[t].no_answer);
        pgmb_sink_char(file, '\n');
    }
    return pgmb_sink_check(file, err);
}

static pgmb_status put_record(uai_writer *writer, const pgmb_record *record, pgmb_error *err)
{
    if (!writer->model || !pgmb_record_continues(record, writer->model)) {
        PGMB_TRY(close_files(writer, err));
        free(writer->model);
        writer->model = strdup(pgmb_record_path(record));
        if (!writer->model)
            return pgmb_fail_memory(err);
    }
    for (size_t t = 0; t < PGMB_COUNT(tasks); t++) {
        if (writer->output->tasks == 0 || (writer->output->tasks & tasks[t].bit))
            PGMB_TRY(put_line(writer, record, t, err));
    }
    return PGMB_OK;
}

static pgmb_status append_records(void *state, const pgmb_record *records, size_t count,
                                  pgmb_error *err)
{
    for (size_t i = 0; i < count; i++)
        PGMB_TRY(put_record(state, &records[i], err));
    return PGMB_OK;
}

static pgmb_status open_uai(void *state, const pgmb_output *output, pgmb_error *err)
{
    struct stat info;
    ((uai_writer *)state)->output = output;
    if (stat(output->path, &info) == 0 && !S_ISDIR(info.st_mode))
        return pgmb_fail_at(err, output->path, 0, "is not a directory, which the format uai needs");
    return PGMB_OK;
}

static void release_uai(void *state)
{
    uai_writer *writer = state;
    for (size_t t = 0; t < PGMB_COUNT(tasks); t++)
        pgmb_sink_free(&writer->files[t]);
    pgmb_sink_free(&writer->line);
    free(writer->model);
    tdestroy(writer->paths, free);
}

static const pgmb_assembler assembler = {
    .state_size = sizeof(uai_writer),
    .open = open_uai,
    .append_records = append_records,
    .finish = close_files,
    .release = release_uai,
};

const pgmb_result_format pgmb_results_uai = {
    .name = "uai",
    .assembler = &assembler,
};
