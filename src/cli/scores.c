#include "cli/scores.h"

#include "cli/cli.h"
#include "io/escape.h"
#include "results/grid.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct scored_model {
    size_t position;
    pgmb_error headline;
    pgmb_sink matrix;
} scored_model;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static PGMB_ARRAY(scored_model) models;

static const char CORNER[] = "truth \\ prediction";

static void write_headline(const pgmb_record *common, const pgmb_score_totals *totals,
                           pgmb_error *line)
{
    pgmb_scores means = pgmb_score_means(totals);
    if (means.n_scored > 0)
        pgmb_error_format(
            line, common->model, 0, "accuracy %.4f (%zu of %zu), log loss %.4f, Brier score %.4f",
            means.accuracy, totals->n_right, means.n_scored, means.log_loss, means.brier);
    else
        pgmb_error_format(line, common->model, 0, "no case has both a truth and a prediction");
    if (means.n_without_truth > 0)
        pgmb_error_format(line, NULL, 0, "%s; %zu without a truth", line->message,
                          means.n_without_truth);
    if (means.n_unanswered > 0)
        pgmb_error_format(line, NULL, 0, "%s; %zu without a prediction, and so not scored",
                          line->message, means.n_unanswered);
}

static void put_right_aligned(pgmb_sink *out, pgmb_caption caption, size_t width)
{
    pgmb_sink_printf(out, "  %*s", (int)(width - pgmb_caption_width(caption)), "");
    pgmb_write_terminal_caption(out, caption);
}

static void write_matrix(const pgmb_record *common, const pgmb_score_totals *totals, pgmb_sink *out)
{
    size_t target = (size_t)common->target.value;
    size_t count_width = pgmb_caption_width((pgmb_caption){NULL, totals->n_scored});
    size_t first_width = sizeof CORNER - 1;
    for (uint32_t s = 0; s < totals->n_states; s++)
        first_width =
            PGMB_MAX(first_width, pgmb_caption_width(pgmb_state_caption(common, target, s)));

    /* The first line is the heading. */
    for (size_t line = 0; line <= totals->n_states; line++) {
        put_right_aligned(
            out, line ? pgmb_state_caption(common, target, line - 1) : (pgmb_caption){CORNER, 0},
            first_width);
        for (uint32_t s = 0; s < totals->n_states; s++) {
            pgmb_caption cell = pgmb_state_caption(common, target, s);
            size_t width = PGMB_MAX(count_width, pgmb_caption_width(cell));
            if (line > 0)
                cell = (pgmb_caption){NULL, totals->confusion[(line - 1) * totals->n_states + s]};
            put_right_aligned(out, cell, width);
        }
        pgmb_sink_char(out, '\n');
    }
}

void cli_scores_add(size_t position, const pgmb_record *common, const pgmb_score_totals *totals)
{
    scored_model fresh = {.position = position};
    write_headline(common, totals, &fresh.headline);
    if (totals->confusion && totals->n_scored > 0) {
        pgmb_sink_text(&fresh.matrix, "  confusion matrix of ");
        pgmb_write_terminal_caption(&fresh.matrix,
                                    pgmb_variable_caption(common, (size_t)common->target.value));
        pgmb_sink_text(&fresh.matrix, ":\n");
        write_matrix(common, totals, &fresh.matrix);
    }
    pthread_mutex_lock(&lock);
    bool is_kept = pgmb_array_push(&models, fresh);
    pthread_mutex_unlock(&lock);
    if (!is_kept) {
        cli_message("%s", fresh.headline.message);
        pgmb_sink_free(&fresh.matrix);
    }
}

static void end_model(cli_score_reader *reader)
{
    if (reader->common.records.count == 0)
        return;
    cli_scores_add(reader->n_models++, reader->common.records.items, &reader->totals);
    pgmb_record_list_clear(&reader->common);
    reader->totals = (pgmb_score_totals){0};
}

pgmb_status cli_scores_read(cli_score_reader *reader, const pgmb_record *record, pgmb_error *err)
{
    pgmb_record_list *common = &reader->common;
    if (common->records.count > 0 &&
        !pgmb_record_continues(record, pgmb_record_path(common->records.items)))
        end_model(reader);
    if (!record->target.present)
        return PGMB_OK;
    if (common->records.count == 0)
        PGMB_TRY(pgmb_record_list_add(common, record, err));
    /* Only a record with an answer shows how many states the target has. */
    uint32_t n_states = (uint32_t)pgmb_target_marginal(record).count;
    if (reader->totals.n_states == 0 && n_states > 0)
        PGMB_TRY(pgmb_score_start_confusion(&reader->totals, n_states, &common->arena, err));
    pgmb_score_add(&reader->totals, pgmb_score_case(record));
    return PGMB_OK;
}

void cli_scores_end_reading(cli_score_reader *reader)
{
    end_model(reader);
    pgmb_record_list_free(&reader->common);
}

static int compare_positions(const void *a, const void *b)
{
    size_t first = ((const scored_model *)a)->position;
    size_t second = ((const scored_model *)b)->position;
    return (first > second) - (first < second);
}

void cli_scores_print(void)
{
    if (models.count > 0)
        qsort(models.items, models.count, sizeof *models.items, compare_positions);
    for (size_t i = 0; i < models.count; i++) {
        pgmb_sink *matrix = &models.items[i].matrix;
        cli_message("%s", models.items[i].headline.message);
        if (matrix->size > 0 && !matrix->failure)
            fwrite(matrix->bytes, 1, matrix->size, stderr);
        pgmb_sink_free(matrix);
    }
    models.count = 0;
}
