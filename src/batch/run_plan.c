#include "batch/run_plan.h"

#include "base/option_name.h"
#include "infer/infer.h"
#include "io/path.h"
#include "results/format.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

/* Said before any work, since the writer would refuse the first answer. */
static pgmb_status check_query_fits(const pgmb_output *output, const pgmb_solver_options *options,
                                    pgmb_error *err)
{
    if (output->format == &pgmb_results_uai && output->tasks & PGMB_TASK_MAR &&
        (options->query_names || options->n_query > 0))
        return pgmb_fail(err, PGMB_ERROR,
                         "a .MAR file holds every variable; run the task mar without %s",
                         pgmb_option_name("query_names"));
    return PGMB_OK;
}

/* A pipe or a device is written in place, and so has no journal. */
static bool is_file_output(const char *path)
{
    struct stat file;
    struct stat standard;
    if (pgmb_path_is_stream(path))
        return false;
    if (stat(path, &file) != 0)
        return true;
    return S_ISREG(file.st_mode) &&
           (fstat(STDOUT_FILENO, &standard) != 0 || standard.st_dev != file.st_dev ||
            standard.st_ino != file.st_ino);
}

static pgmb_status place_journal(pgmb_run_plan *plan, const pgmb_settings *settings,
                                 pgmb_error *err)
{
    const pgmb_output *output = &plan->output;
    if (output->format == &pgmb_results_uai) {
        if (plan->about.n_shards > 1 && settings->cases_path)
            return pgmb_fail(err, PGMB_ERROR,
                             "shards of %s would share their .MAR files; write .h5 and merge",
                             pgmb_option_name("cases_path"));
        snprintf(plan->journal_path, sizeof plan->journal_path, "%s/.pgm-batch-%u.spool",
                 output->path, plan->about.shard);
    } else if (is_file_output(output->path)) {
        /* Runs to one file share a journal, and so its lock, whatever links lead them there. */
        char followed[PATH_MAX];
        snprintf(plan->journal_path, sizeof plan->journal_path, "%s.spool",
                 pgmb_path_follow_links(output->path, followed));
    } else {
        return output->resuming
                   ? pgmb_fail(err, PGMB_ERROR, "%s needs %s FILE", pgmb_option_name("resume"),
                               pgmb_option_name("output.path"))
                   : PGMB_OK;
    }
    plan->has_journal = true;
    return PGMB_OK;
}

/* Where the kernel names no model of CPU, as on ARM, the architecture stands in. */
static void describe_machine(pgmb_run_plan *plan)
{
    uname(&plan->system);
    char line[PGMB_CPU_NAME_SIZE];
    bool is_named = false;
    FILE *file = fopen("/proc/cpuinfo", "re");
    while (file && !is_named && fgets(line, sizeof line, file))
        is_named = sscanf(line, "model name : %255[^\n]", plan->cpu) == 1;
    if (file)
        fclose(file);
    plan->about.host = plan->system.nodename;
    plan->about.cpu = is_named ? plan->cpu : plan->system.machine;
    plan->about.isa = pgmb_isa_name();
}

pgmb_status pgmb_run_plan_complete(pgmb_run_plan *plan, const pgmb_settings *settings,
                                   pgmb_error *err)
{
    plan->output.tasks = settings->solver.tasks;
    PGMB_TRY(pgmb_output_resolve(&plan->output, err));
    PGMB_TRY(check_query_fits(&plan->output, &settings->solver, err));
    PGMB_TRY(place_journal(plan, settings, err));
    describe_machine(plan);
    plan->about.version = PACKAGE_VERSION;
    if (settings->repeats > 1)
        plan->about.repeats = (uint32_t)settings->repeats;
    return PGMB_OK;
}
