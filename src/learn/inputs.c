#include "learn/inputs.h"

#include "base/option_name.h"
#include "formats/common/training.h"
#include "io/numbers.h"
#include "model/limits.h"
#include "model/names.h"
#include "solver/csv_cases.h"

static pgmb_status read_weight(const pgmb_csv *csv, const pgmb_csv_row *row, void *context,
                               pgmb_error *err)
{
    double **next = (double **)context;
    double *weight = (*next)++;
    const char *text = pgmb_row_cell(row, csv->weight_column);
    pgmb_span cell = pgmb_span_trim((pgmb_span){text, strlen(text)});
    if (pgmb_parse_double(cell.text, cell.length, weight) == PGMB_PARSED && *weight >= 0 &&
        *weight <= PGMB_LARGEST_WEIGHT)
        return PGMB_OK;
    return pgmb_fail_at(err, csv->name, row->line, "the weight %s is no number from 0 to %g%s",
                        pgmb_quote(cell.text, cell.length).text, PGMB_LARGEST_WEIGHT,
                        strchr(text, ',') ? "; write it without commas" : "");
}

pgmb_status pgmb_read_weights(const pgmb_csv *csv, double *weights, pgmb_error *err)
{
    if (csv->weight_column == SIZE_MAX)
        return pgmb_fail_at(err, csv->name, 0, "no %s was given",
                            pgmb_option_name("weight_column"));
    return pgmb_csv_each_row(csv, read_weight, (void *)&weights, err);
}

static pgmb_status add_weights(const pgmb_csv *csv, pgmb_learning_inputs *inputs, pgmb_error *err)
{
    if (csv->n_rows == 0)
        return pgmb_fail_at(err, csv->name, 0, "%s needs a spreadsheet of samples, with a header",
                            pgmb_option_name("weight_column"));
    double *weights = pgmb_arena_alloc(&inputs->model->arena, csv->n_rows, sizeof *weights);
    if (!weights)
        return pgmb_fail_memory(err);
    inputs->weights = weights;
    return pgmb_read_weights(csv, weights, err);
}

static pgmb_status read_model(const pgmb_learning_files *files, const pgmb_csv *samples,
                              pgmb_learning_inputs *inputs, pgmb_error *err)
{
    pgmb_training training = {.samples = samples->n_rows > 0 ? samples : NULL};
    pgmb_load_options load = files->load;
    load.sidecars = PGMB_SIDECAR_EVIDENCE | (files->samples_path ? 0 : PGMB_SIDECAR_SAMPLES);
    load.training = files->needs_tables ? NULL : &training;
    pgmb_loaded loaded;
    PGMB_TRY(pgmb_load(files->model_path, &load, &loaded, err));
    inputs->model = loaded.model;
    inputs->found_states = training.note;
    return PGMB_OK;
}

/* The samples come first, since the model may take its states from them. */
static pgmb_status read_both(const pgmb_learning_files *files, pgmb_sample_file *samples,
                             pgmb_learning_inputs *inputs, pgmb_error *err)
{
    const pgmb_csv *csv = &samples->csv;
    if (files->samples_path) {
        PGMB_TRY(pgmb_sample_file_open(samples, files->samples_path, &files->columns, err));
        PGMB_TRY(pgmb_check_ignored_columns(&files->columns, &csv, 1, err));
    }
    PGMB_TRY(read_model(files, csv, inputs, err));
    pgmb_status status =
        files->samples_path ? pgmb_sample_file_apply(samples, inputs->model, err) : PGMB_OK;
    /* While the text is open, the file may be no spreadsheet. */
    if (status == PGMB_ERROR && files->report_bad_cell && !samples->input.source.bytes)
        pgmb_report_bad_cells(csv, inputs->model, files->report_bad_cell, err);
    PGMB_TRY(status);
    pgmb_name_unknown_columns(csv, inputs->model, &inputs->unknown_columns);
    return files->columns.weight_column ? add_weights(csv, inputs, err) : PGMB_OK;
}

pgmb_status pgmb_read_learning_inputs(const pgmb_learning_files *files,
                                      pgmb_learning_inputs *inputs, pgmb_error *err)
{
    *inputs = (pgmb_learning_inputs){0};
    pgmb_sample_file samples = {0};
    pgmb_status status = read_both(files, &samples, inputs, err);
    pgmb_sample_file_close(&samples);
    if (status != PGMB_OK) {
        pgmb_model_free(inputs->model);
        *inputs = (pgmb_learning_inputs){0};
    }
    return status;
}
