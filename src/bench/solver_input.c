#include "bench/solver_input.h"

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

/* Extends a shallow copy of a model by a table for each observation: 1 at its state, else 0. */
static pgmb_status add_observations(pgmb_model *view, pgmb_evidence evidence, pgmb_arena *arena,
                                    pgmb_error *err)
{
    pgmb_factor *factors =
        pgmb_arena_alloc(arena, view->n_factors + evidence.count, sizeof *factors);
    if (!factors)
        return pgmb_fail_memory(err);
    for (uint32_t f = 0; f < view->n_factors; f++)
        factors[f] = view->factors[f];
    view->factors = factors;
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

static pgmb_status write_files(const pgmb_question *question, const pgmb_model *model,
                               const pgmb_input_paths *paths, pgmb_sink *text, pgmb_error *err)
{
    PGMB_TRY(pgmb_write_model(model, &pgmb_format_uai, &(pgmb_write_options){0}, text, err));
    PGMB_TRY(save(text, paths->model, err));
    pgmb_write_evidence(&question->evidence, 1, text);
    PGMB_TRY(save(text, paths->evidence, err));
    pgmb_write_query(question->query, text);
    return save(text, paths->query, err);
}

pgmb_status pgmb_write_solver_input(const pgmb_question *question, const pgmb_input_paths *paths,
                                    bool reads_evidence, pgmb_arena *arena, pgmb_error *err)
{
    pgmb_model view = *question->model;
    if (pgmb_expand_tables(&view, pgmb_format_uai.keeps, arena, err) != PGMB_OK)
        return pgmb_fail(err, PGMB_ERROR, "cannot be written as uai: %s", err->message);
    view.structures = NULL;
    PGMB_TRY(pgmb_divide_tables(&view, arena, err));
    if (!reads_evidence && question->evidence.count > 0)
        PGMB_TRY(add_observations(&view, question->evidence, arena, err));
    pgmb_sink text = {0};
    pgmb_status status = write_files(question, &view, paths, &text, err);
    pgmb_sink_free(&text);
    return status;
}
