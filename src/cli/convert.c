/* `pgm-batch convert`: its options, and converting one model. */
#include "cli/convert.h"

#include "batch/guard.h"
#include "cli/format_options.h"
#include "formats/common/bundle.h"
#include "formats/common/registry.h"
#include "infer/infer.h"
#include "infer/reduce/lowering.h"
#include "io/path.h"
#include "io/walk.h"
#include "model/model.h"

#include <string.h>

static atomic_bool is_interrupted;

static pgmb_status save_clique_tree(const pgmb_model *model, const char *path,
                                    pgmb_save_options options, pgmb_workspace *workspace,
                                    pgmb_arena *arena, pgmb_error *err)
{
    pgmb_request request = pgmb_default_request();
    request.tasks = PGMB_TASK_CLIQUES;
    request.deadline.cancelled = &is_interrupted;
    pgmb_answer answer;
    pgmb_model structure = *model; /* A drawing does not depend on what the tables sum to. */
    structure.refusal = NULL;
    pgmb_model lowered;
    if (pgmb_lower(&structure, &request, arena, &lowered, err) != PGMB_OK)
        return pgmb_fail_at(err, path, 0, "there is no clique tree to draw: %s", err->message);
    pgmb_infer(workspace, &lowered, &request, &(pgmb_evidence){0}, 1, &answer);
    if (answer.status != PGMB_OK)
        return pgmb_fail_at(err, path, 0, "there is no clique tree to draw: %s",
                            answer.message ? answer.message : "inference failed");
    options.write.clique_tree = &answer.clique_tree;
    return pgmb_save(model, path, &options, err);
}

static pgmb_status draw_clique_tree(const pgmb_model *model, const char *path,
                                    pgmb_save_options options, pgmb_error *err)
{
    pgmb_workspace workspace = {.budget = pgmb_budget_new(pgmb_default_memory_bytes()),
                                .plans = pgmb_plan_cache_new()};
    pgmb_arena arena = {0};
    pgmb_status status;
    if (workspace.budget && workspace.plans)
        status = save_clique_tree(model, path, options, &workspace, &arena, err);
    else
        status = pgmb_fail_memory(err);
    pgmb_budget *budget = workspace.budget;
    pgmb_plan_cache *plans = workspace.plans;
    pgmb_workspace_free(&workspace);
    pgmb_plan_cache_free(plans);
    pgmb_budget_free(budget);
    pgmb_arena_free(&arena);
    return status;
}

/* The input's sidecars are inputs too. a.uai.gz and a.uai share a.uai.evid, which is then kept. */
static pgmb_status spare_sidecars(const cli_conversion *job, const char *origin,
                                  const pgmb_format *format, const char *path, unsigned *kept,
                                  pgmb_error *err)
{
    char theirs[PATH_MAX], ours[PATH_MAX];
    for (pgmb_sidecar kind = 1; kind < PGMB_SIDECAR_ALL; kind *= 2) {
        if (!pgmb_sidecar_find(origin, format, kind, 0, theirs))
            continue;
        bool is_shared = pgmb_sidecar_path(path, job->save.format, kind, 0, ours) &&
                         pgmb_path_is_same_file(theirs, ours);
        bool is_dropped = job->no_evidence && kind == PGMB_SIDECAR_EVIDENCE;
        if ((is_shared && is_dropped) || pgmb_path_is_same_file(theirs, path))
            return pgmb_fail_at(err, path, 0, "writing it would replace %s, which is an input",
                                theirs);
        if (is_shared)
            *kept |= kind;
    }
    return PGMB_OK;
}

bool cli_describe_conversion(const cli_conversion *job, const char *origin, const pgmb_model *model,
                             const char *note, pgmb_error *line)
{
    /* A refusal starts with its file and line. */
    const char *remark = model->refusal ? model->refusal : model->remark;
    if (job->is_quiet || (!remark && !*note))
        return false;
    pgmb_error_format(line, model->refusal ? NULL : origin, 0, "%s%s%s", remark ? remark : "",
                      remark && *note ? "; " : "", note);
    return true;
}

pgmb_status cli_convert_model(const cli_conversion *job, const char *origin,
                              const pgmb_loaded *loaded, const char *path, pgmb_error *note,
                              pgmb_error *err)
{
    pgmb_save_options options = job->save;
    PGMB_TRY(spare_sidecars(job, origin, loaded->format, path, &options.kept_sidecars, err));
    options.query = loaded->query;
    options.write.note = note;
    if (job->clique_tree)
        return draw_clique_tree(loaded->model, path, options, err);
    return pgmb_save(loaded->model, path, &options, err);
}

static int convert_one(const cli_conversion *job)
{
    const char *input = pgmb_path_is_stream(job->input) ? "/dev/stdin" : job->input;
    if (pgmb_path_is_same_file(input, job->output) && strcmp(job->output, "/dev/null") != 0)
        return cli_usage_error("%s is the input; it is never overwritten", job->output);

    pgmb_error err, note, line;
    pgmb_loaded loaded;
    pgmb_status status = pgmb_load(job->input, &job->load, &loaded, &err);
    if (status == PGMB_OK && job->no_evidence)
        loaded.model->n_cases = 0;
    if (status == PGMB_OK)
        status = cli_convert_model(job, job->input, &loaded, job->output, &note, &err);
    if (status == PGMB_OK &&
        cli_describe_conversion(job, job->input, loaded.model, note.message, &line))
        cli_message("%s", line.message);
    pgmb_model_free(loaded.model);
    if (status != PGMB_OK)
        return is_interrupted ? CLI_FAILURE : cli_fail(&err);

    return CLI_SUCCESS;
}

/* How many models the file holds if it is a bundle; else -1. Reading it reports any damage. */
static long bundle_size(const char *path)
{
    pgmb_error ignored;
    pgmb_bundle *bundle;
    if (pgmb_bundle_open(path, &bundle, &ignored) != PGMB_OK || !bundle)
        return -1;
    long size = (long)pgmb_bundle_count(bundle);
    pgmb_bundle_close(bundle);
    return size;
}

static int convert(cli_conversion *job)
{
    const char *output = job->output;
    bool is_stream = pgmb_path_is_stream(output);
    bool is_directory = pgmb_path_is_directory(output) || !*pgmb_path_base(output);
    const pgmb_format *by_suffix = is_directory ? NULL : pgmb_format_of_path(output);
    if (!job->save.format)
        job->save.format = by_suffix;
    const pgmb_format *format = job->save.format;
    if (!format)
        return cli_usage_error("'%s' has no model format's suffix; name a format with --to",
                               output);
    if (!format->write)
        return cli_usage_error("%s can only be read; try yaml, hdf5 or uai", format->name);
    if (job->clique_tree && !format->is_drawing)
        return cli_usage_error("--clique-tree is for the format dot");

    pgmb_error err;
    if (pgmb_check_not_results(output, &err) != PGMB_OK)
        return cli_usage_error("%s", err.message);

    bool is_one_file = is_stream || by_suffix;
    long n_members = bundle_size(job->input);
    bool is_many = pgmb_can_walk(job->input) || n_members >= 0;
    if (is_many && is_one_file && format == &pgmb_format_hdf5)
        return cli_convert_many(job, true);
    if (is_directory || (is_many && !is_one_file))
        return cli_convert_many(job, false);
    if (is_many && n_members != 1)
        return cli_usage_error("the models of %s go into a .h5 bundle, or a directory with --to",
                               job->input);
    return convert_one(job);
}

int pgmb_command_convert(int argc, char **argv)
{
    cli_conversion job = {.save.offers_no_evidence = true};
    const char *to = NULL;
    const cli_option options[] = {
        {"to", 0, "FORMAT[.gz]", "write this format (default: by the suffix of OUT)", .text = &to},
        {"no-evidence", 0, NULL, "leave the evidence behind", .flag = &job.no_evidence},
        {"clique-tree", 0, NULL, "with dot: draw the clique tree", .flag = &job.clique_tree},
        cli_force_option(&job.save),
        {.group = cli_format_options},
        cli_threads_option(&job.n_threads),
        {"quiet", 'q', NULL, "no progress, notes or summary", .flag = &job.is_quiet},
        {0}};
    const cli_syntax syntax = {
        .usage = "convert [options] IN OUT",
        .description = "Convert a model to the format of OUT's suffix; '-' is a standard stream.\n"
                       "A directory or bundle goes into one bundle, OUT.h5, or with --to into a\n"
                       "tree below OUT. Evidence, samples and queries travel with their model.",
        .options = options,
        .min_operands = 2,
        .max_operands = 2,
        .print_details = cli_print_formats};
    cli_operands operands = cli_parse(&syntax, argc, argv);
    job.input = operands.items[0];
    job.output = operands.items[1];
    if (!*job.output)
        return cli_usage_error("the name of the output is empty");

    pgmb_error err;
    if (to && pgmb_format_to_write(to, &job.save.format, &job.save.compression, &err) != PGMB_OK)
        return cli_usage_error("--to: %s", err.message);
    cli_apply_format_options(&job.load);
    job.save.write.factors_multiply = job.load.read.factors_multiply;
    job.load.sidecars = PGMB_SIDECAR_ALL ^ (job.no_evidence ? PGMB_SIDECAR_EVIDENCE : 0U);
    job.load.deadline = &(pgmb_deadline){.cancelled = &is_interrupted};

    cli_catch_signals(&is_interrupted);
    return convert(&job);
}
