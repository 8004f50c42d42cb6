#include "bench/solver_input.h"

#include "bench/follower.h"
#include "formats/common/registry.h"
#include "formats/common/save.h"
#include "formats/common/sidecar.h"
#include "formats/common/table_views.h"
#include "io/scratch.h"
#include "io/sink.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Empties the sink into a new file. It need not be atomic or durable, which would take far longer.
 */
static pgmb_status save(pgmb_sink *text, const char *path, pgmb_error *err)
{
    PGMB_TRY(pgmb_sink_check(text, err));
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, DEFFILEMODE);
    bool is_written = file >= 0 && pgmb_write_at(file, text->bytes, text->size, 0);
    if (file >= 0 && close(file) != 0)
        is_written = false;
    text->size = 0;
    return is_written ? PGMB_OK : pgmb_fail_at(err, path, 0, "%s", strerror(errno));
}

/* Extends a shallow copy of a model by a table for each likelihood, and for each observation: 1 at
 * its state, else 0. */
static pgmb_status add_evidence(pgmb_model *view, pgmb_evidence evidence,
                                pgmb_likelihoods likelihoods, pgmb_arena *arena, pgmb_error *err)
{
    size_t count = view->n_factors + evidence.count + likelihoods.count;
    if (count == view->n_factors)
        return PGMB_OK;
    pgmb_factor *factors = pgmb_arena_alloc(arena, count, sizeof *factors);
    if (!factors)
        return pgmb_fail_memory(err);
    for (uint32_t f = 0; f < view->n_factors; f++)
        factors[f] = view->factors[f];
    view->factors = factors;
    for (size_t i = 0; i < likelihoods.count; i++) {
        const pgmb_likelihood *soft = &likelihoods.items[i];
        factors[view->n_factors++] = (pgmb_factor){&soft->variable, soft->weights,
                                                   view->cardinalities[soft->variable], .arity = 1};
    }
    for (size_t i = 0; i < evidence.count; i++) {
        const pgmb_observation *seen = &evidence.observations[i];
        size_t n_states = view->cardinalities[seen->variable];
        double *table = pgmb_arena_alloc(arena, n_states, sizeof *table);
        if (!table)
            return pgmb_fail_memory(err);
        for (size_t state = 0; state < n_states; state++)
            table[state] = state == seen->state;
        factors[view->n_factors++] = (pgmb_factor){&seen->variable, table, n_states, .arity = 1};
    }
    return PGMB_OK;
}

/* Fills the sink with a file that is nothing but MARKOV and numbers. Under BAYES, our reader mends
 * some tables. */
static bool take_plain_file(const char *path, pgmb_sink *text)
{
    static const char header[] = "MARKOV";
    const char *start = pgmb_read_tail(path, SIZE_MAX, text);
    if (strncmp(start, header, strlen(header)) != 0)
        return false;
    size_t length = strlen(header) + strspn(start + strlen(header), "0123456789.e+- \n");
    text->size = start[length] == '\0' ? length : 0;
    return text->size > 0;
}

static pgmb_status write_files(const pgmb_question *question, const pgmb_model *model,
                               const char *original, const pgmb_input_paths *paths, pgmb_sink *text,
                               pgmb_error *err)
{
    if (!original || !take_plain_file(original, text))
        PGMB_TRY(pgmb_write_model(model, &pgmb_format_uai, &(pgmb_write_options){0}, text, err));
    PGMB_TRY(save(text, paths->model, err));
    pgmb_write_evidence(&question->evidence, 1, text);
    PGMB_TRY(save(text, paths->evidence, err));
    pgmb_write_query(question->query, text);
    return save(text, paths->query, err);
}

static pgmb_status make_view(const pgmb_question *question, bool reads_evidence, pgmb_arena *arena,
                             pgmb_model *view, pgmb_rescaling *rescaling, pgmb_error *err)
{
    *view = *question->model;
    PGMB_TRY(pgmb_expand_tables(view, pgmb_format_uai.keeps, arena, err));
    PGMB_TRY(pgmb_divide_tables(view, arena, err));
    view->structures = NULL;
    pgmb_evidence untold = reads_evidence ? (pgmb_evidence){0} : question->evidence;
    PGMB_TRY(add_evidence(view, untold, question->likelihoods, arena, err));
    PGMB_TRY(pgmb_rescale_tables(view, question->task, arena, rescaling, err));
    return pgmb_convert_tables(view, pgmb_format_uai.keeps, arena, err);
}

pgmb_status pgmb_write_solver_input(const pgmb_question *question, const pgmb_input_paths *paths,
                                    pgmb_input_options options, pgmb_arena *arena,
                                    pgmb_rescaling *rescaling, pgmb_error *err)
{
    pgmb_model view;
    if (make_view(question, options.reads_evidence, arena, &view, rescaling, err) != PGMB_OK)
        return pgmb_fail(err, PGMB_ERROR, "the solver's UAI file cannot hold the model: %s",
                         err->message);
    const char *original = view.factors == question->model->factors ? options.original : NULL;
    pgmb_sink text = {0};
    pgmb_status status = write_files(question, &view, original, paths, &text, err);
    pgmb_sink_free(&text);
    return status;
}
