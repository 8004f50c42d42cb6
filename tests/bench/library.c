/* Times one job of the library, and prints its least seconds. interfaces.py runs it.
 *
 * Usage: library JOB PATH [--task=NAME and other options of the command] */
#include <getopt.h>
#include <math.h>
#include <pgmbatch_batch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    N_RUNS = 3
};

typedef struct request {
    const char *path;
    const char *intervention;
    pgmb_batch_options options;
} request;

static pgmb_error err;

static void check(pgmb_status status)
{
    if (status != PGMB_OK && status != PGMB_APPROXIMATE) {
        fprintf(stderr, "library: %s\n", err.message);
        exit(EXIT_FAILURE);
    }
}

static double now(void)
{
    struct timespec time;
    timespec_get(&time, TIME_UTC);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static pgmb_model *read_model(const request *asked)
{
    pgmb_model *model = NULL;
    check(pgmb_model_read(asked->path, NULL, &model, &err));
    return model;
}

/* ---- The jobs ---- */

/* Answers the rows of a spreadsheet in one call, or else the model's cases with a call for each. */
static void query(const request *asked, pgmb_result *result)
{
    pgmb_model *model = read_model(asked);
    pgmb_solver *solver = NULL;
    check(pgmb_solver_new(model, &asked->options.solver, &solver, &err));
    pgmb_cases *rows = NULL;
    if (asked->options.cases_path)
        check(pgmb_cases_read(asked->options.cases_path, NULL, &rows, &err));
    if (rows || pgmb_model_case_count(model) == 0)
        check(pgmb_solver_call(solver, &(pgmb_call){.n_cases = 1, .rows = rows}, result, &err));
    for (size_t c = 0; !rows && c < pgmb_model_case_count(model); c++) {
        pgmb_evidence evidence = pgmb_model_case(model, c);
        check(pgmb_solver_query(solver, &evidence, 1, result, &err));
    }
    pgmb_cases_free(rows);
    pgmb_solver_free(solver);
    pgmb_model_free(model);
}

static void run(const request *asked, pgmb_result *result)
{
    (void)result;
    check(pgmb_batch_run(&asked->path, 1, &asked->options, NULL, NULL, &err));
}

static void merge(const request *asked, pgmb_result *result)
{
    check(pgmb_result_read(&asked->path, 1, false, result, &err));
}

static void convert(const request *asked, pgmb_result *result)
{
    (void)result;
    pgmb_model *model = read_model(asked);
    check(pgmb_model_write(model, asked->options.output.path, NULL, &err));
    pgmb_model_free(model);
}

static void learn(const request *asked, pgmb_result *result)
{
    (void)result;
    pgmb_model *model = read_model(asked);
    pgmb_model *learned = NULL;
    check(pgmb_learn(model, NULL, &learned, NULL, &err));
    pgmb_model_free(learned);
    pgmb_model_free(model);
}

typedef struct job {
    const char *name;
    void (*perform)(const request *asked, pgmb_result *result);
} job;

static const job jobs[] = {
    {"query", query}, {"run", run}, {"merge", merge}, {"convert", convert}, {"learn", learn}, {0},
};

/* ---- The command line ---- */

static const struct option flags[] = {
    {"task", required_argument, NULL, 't'},   {"engine", required_argument, NULL, 'e'},
    {"query", required_argument, NULL, 'q'},  {"do", required_argument, NULL, 'd'},
    {"target", required_argument, NULL, 'g'}, {"top", required_argument, NULL, 'k'},
    {"cases", required_argument, NULL, 'c'},  {"max-work", required_argument, NULL, 'w'},
    {"output", required_argument, NULL, 'o'}, {0},
};

static bool take_option(int flag, const char *value, request *asked)
{
    pgmb_solver_options *solver = &asked->options.solver;
    pgmb_task task = PGMB_TASK_MAR;
    switch (flag) {
    case 't':
        if (!pgmb_task_named(value, &task))
            return false;
        solver->tasks = task;
        return true;
    case 'e':
        return pgmb_engine_named(value, &solver->engine);
    case 'q':
        solver->query_names = value;
        return true;
    case 'd':
        asked->intervention = value;
        solver->interventions = &asked->intervention;
        solver->n_interventions = 1;
        return true;
    case 'g':
        solver->target = value;
        return true;
    case 'k':
        solver->top = strtoul(value, NULL, 10);
        return true;
    case 'w':
        solver->limits.max_work = strtod(value, NULL);
        return true;
    case 'c':
        asked->options.cases_path = value;
        return true;
    case 'o':
        asked->options.output.path = value;
        return true;
    default:
        return false;
    }
}

/* NULL if the command line is wrong. */
static const job *parse(int argc, char **argv, request *asked)
{
    for (int flag; (flag = getopt_long(argc, argv, "", flags, NULL)) != -1;)
        if (!take_option(flag, optarg, asked))
            return NULL;
    if (argc - optind != 2)
        return NULL;
    asked->path = argv[optind + 1];
    for (const job *found = jobs; found->name; found++)
        if (strcmp(found->name, argv[optind]) == 0)
            return found;
    return NULL;
}

int main(int argc, char **argv)
{
    request asked = {.options.solver.limits.n_threads = 1};
    const job *chosen = parse(argc, argv, &asked);
    if (!chosen) {
        fputs("usage: library JOB PATH [OPTION...]\n", stderr);
        return EXIT_FAILURE;
    }
    double least = INFINITY;
    for (int i = 0; i < N_RUNS; i++) {
        double start = now();
        pgmb_result *result = NULL;
        check(pgmb_result_new(&result, &err));
        chosen->perform(&asked, result);
        pgmb_result_free(result);
        least = fmin(least, now() - start);
    }
    printf("%g\n", least);
    return EXIT_SUCCESS;
}
