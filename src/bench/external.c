#include "bench/external.h"

#include "base/hash.h"
#include "io/numbers.h"

#include <string.h>

/* A solver that keeps its own time starts its clock after ours, and needs a moment to answer. */
static const double OWN_CLOCK_SECONDS = 0.5;

static pgmb_status compile_proof(pgmb_external *external, pgmb_error *err)
{
    int fault = regcomp(&external->proof, external->proven, REG_EXTENDED | REG_NEWLINE | REG_NOSUB);
    external->has_proof = fault == 0;
    if (external->has_proof)
        return PGMB_OK;
    char cause[PGMB_MESSAGE_SIZE];
    regerror(fault, &external->proof, cause, sizeof cause);
    return pgmb_fail(err, PGMB_ERROR, "--proven: %s", cause);
}

pgmb_status pgmb_external_parse(pgmb_external *external, pgmb_error *err)
{
    pgmb_solver_command *command = &external->command;
    if (pgmb_solver_command_parse(external->command_line, &external->arena, command, err))
        return pgmb_fail(err, PGMB_ERROR, "--solver: %s", err->message);
    if (command->uses[PGMB_PLACEHOLDER_TIMEOUT] && external->timeout_seconds == 0)
        return pgmb_fail(err, PGMB_ERROR, "--solver has {timeout}, so it needs --timeout");

    pgmb_stand_in *stand_in = &external->stand_in;
    *stand_in = (pgmb_stand_in){pgmb_external_answer, external, .hash = 0};
    pgmb_hash_text(&stand_in->hash, external->command_line);
    pgmb_hash_text(&stand_in->hash, external->proven);
    pgmb_hash_real(&stand_in->limits_hash, external->timeout_seconds);
    pgmb_hash_count(&stand_in->limits_hash, external->memory_bytes);
    return external->proven ? compile_proof(external, err) : PGMB_OK;
}

/* NULL if memory runs out. */
static const char *path_in(const char *directory, const char *name, pgmb_arena *arena)
{
    char *path = pgmb_arena_alloc(arena, strlen(directory) + strlen(name) + sizeof "/", 1);
    if (path)
        stpcpy(stpcpy(stpcpy(path, directory), "/"), name);
    return path;
}

/* The names are those that the competitions' solvers look for, and write, beside a model. */
static const char *answer_name(pgmb_task task)
{
    switch (task) {
    case PGMB_TASK_PR:
        return "model.uai.PR";
    case PGMB_TASK_MAR:
        return "model.uai.MAR";
    case PGMB_TASK_MAP:
        return "model.uai.MAP";
    default:
        return "model.uai.MMAP";
    }
}

static pgmb_status fill_slot(pgmb_external *external, const char *directory, pgmb_solver_slot *slot,
                             pgmb_error *err)
{
    pgmb_arena *arena = &external->arena;
    pgmb_input_paths *input = &slot->input;
    pgmb_launch *launch = &slot->launch;
    *input = (pgmb_input_paths){path_in(directory, "model.uai", arena),
                                path_in(directory, "model.uai.evid", arena),
                                path_in(directory, "model.uai.query", arena)};
    *launch = (pgmb_launch){.stdout_path = path_in(directory, "stdout", arena),
                            .stderr_path = path_in(directory, "stderr", arena),
                            .answer_path = path_in(directory, answer_name(external->task), arena),
                            .most_seconds = external->timeout_seconds,
                            .most_bytes = external->memory_bytes};
    if (external->command.uses[PGMB_PLACEHOLDER_TIMEOUT])
        launch->most_seconds += OWN_CLOCK_SECONDS;
    if (!input->model || !input->evidence || !input->query || !launch->stdout_path ||
        !launch->stderr_path || !launch->answer_path)
        return pgmb_fail_memory(err);

    char timeout[PGMB_NUMBER_SIZE + 1] = "";
    char seed[PGMB_NUMBER_SIZE + 1] = "";
    *pgmb_print_double(timeout, external->timeout_seconds) = '\0';
    *pgmb_print_unsigned(seed, external->seed) = '\0';
    const char *const values[PGMB_N_PLACEHOLDERS] = {
        input->model, input->evidence, input->query, launch->answer_path, timeout, seed};
    launch->words = pgmb_solver_command_fill(&external->command, values, arena);
    return launch->words ? PGMB_OK : pgmb_fail_memory(err);
}

pgmb_status pgmb_external_start(pgmb_external *external, size_t n_threads, pgmb_error *err)
{
    pgmb_supervisor *all = pgmb_arena_alloc(&external->arena, n_threads, sizeof *all);
    external->supervisors = all;
    external->slots = pgmb_arena_alloc(&external->arena, n_threads, sizeof *external->slots);
    if (!all || !external->slots)
        return pgmb_fail_memory(err);
    for (size_t i = 0; i < n_threads; i++) {
        all[external->n_slots++] = (pgmb_supervisor){0};
        PGMB_TRY(pgmb_supervisor_open(&all[i], err));
        PGMB_TRY(fill_slot(external, all[i].directory, &external->slots[i], err));
        PGMB_TRY(pgmb_supervisor_fork(&all[i], &external->slots[i].launch, all, i, err));
    }
    return PGMB_OK;
}

void pgmb_external_close(pgmb_external *external)
{
    for (size_t i = 0; i < external->n_slots; i++)
        pgmb_supervisor_close(&external->supervisors[i]);
    if (external->has_proof)
        regfree(&external->proof);
    pgmb_arena_free(&external->arena);
}
