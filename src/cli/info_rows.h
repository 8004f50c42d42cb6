/* The rows of `info`, in each of its formats. */
#ifndef PGMB_CLI_INFO_ROWS_H
#define PGMB_CLI_INFO_ROWS_H

#include "io/sink.h"
#include "results/record.h"

typedef enum cli_info_format {
    CLI_INFO_TEXT,
    CLI_INFO_CSV,
    CLI_INFO_TSV,
    CLI_INFO_JSONL
} cli_info_format;

typedef struct cli_info_row {
    const char *model;
    pgmb_status status;
    const char *message; /* or NULL */

    const char *format; /* NULL if the model was not read; the counts are then not known */
    size_t n_variables;
    size_t n_factors;
    size_t n_structured; /* of those; each counts only its parameters as entries */
    size_t most_states;
    size_t largest_scope;
    size_t n_entries;
    size_t n_zeros;
    size_t n_cases;
    size_t n_observed; /* in the first case, which the plan is for */

    bool has_plan;
    bool has_width;
    pgmb_effort effort;
} cli_info_row;

void cli_info_write_header(pgmb_sink *out, cli_info_format format);
void cli_info_write_row(pgmb_sink *out, cli_info_format format, const cli_info_row *row);

#endif
