/* The public interface: bundles, files of results and batches. */
#include "tests/unit/api.h"

#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static pgmb_error err;
static pgmb_result *result;
static char directory[sizeof "/tmp/pgmb-api-XXXXXX"];
static const char *const MODELS[] = {"models"};

static void put(const char *path, const char *text)
{
    FILE *file = fopen(path, "w");
    CU_ASSERT_PTR_NOT_NULL_FATAL(file);
    fputs(text, file);
    fclose(file);
}

/* Moves to a new directory, with a good model, a damaged one, another good one, and a stray file.
 */
static void set_up(void)
{
    memcpy(directory, "/tmp/pgmb-api-XXXXXX", sizeof directory);
    CU_ASSERT_FATAL(mkdtemp(directory) && chdir(directory) == 0 && mkdir("models", S_IRWXU) == 0);
    put("models/a.yaml", TWO_NODES_YAML);
    put("models/b.uai", "MARKOV\n2\n");
    put("models/c.uai", "MARKOV\n1\n2\n1\n1 0\n2\n1 6\n");
    put("models/notes.md", "Three models.\n");
    put("cases.csv", "id;b\r\nfirst;off\r\nsecond;on\r\n");
    ASSERT_OK(pgmb_result_new(&result, &err));
}

static int remove_entry(const char *path, const struct stat *file, int kind, struct FTW *place)
{
    (void)file, (void)kind, (void)place;
    return remove(path);
}

static void tear_down(void)
{
    pgmb_result_free(result);
    CU_ASSERT(chdir("/") == 0 && nftw(directory, remove_entry, 4, FTW_DEPTH | FTW_PHYS) == 0);
}

static const char *text_of(size_t index, const char *name)
{
    pgmb_field_value value;
    return pgmb_result_field(result, index, pgmb_field_named(name), &value) ? value.single.text
                                                                            : "";
}

static void check_three_records(void)
{
    CU_ASSERT_EQUAL_FATAL(pgmb_result_count(result), 3);
    CU_ASSERT_STRING_EQUAL(text_of(0, "model"), "models/a.yaml");
    CU_ASSERT_STRING_EQUAL(text_of(1, "status"), "error");
    CU_ASSERT_STRING_EQUAL(text_of(2, "run.path"), "c.uai");
    ASSERT_NEAR(pgmb_result_number(result, 0, PGMB_LOG_Z), log(50));
    ASSERT_NEAR(pgmb_result_number(result, 2, PGMB_LOG_Z), log(7));
    pgmb_field_value names;
    CU_ASSERT_FATAL(pgmb_result_field(result, 0, pgmb_field_named("state_names"), &names));
    CU_ASSERT_STRING_EQUAL(((const char *const *)names.elements)[names.offsets[1]], "off");
}

static void test_fields_are_found_by_name(void)
{
    pgmb_field_info info = pgmb_field_describe(pgmb_field_named("clique_tree.belief"));
    CU_ASSERT(info.element == PGMB_ELEMENT_REAL && info.shape == PGMB_SHAPE_ROWS);
    CU_ASSERT_STRING_EQUAL(info.object, "clique_tree");
    CU_ASSERT_EQUAL(pgmb_field_named("width"), PGMB_NONE);
    CU_ASSERT_PTR_NULL(pgmb_field_describe(pgmb_field_count()).key);
}

static bool note_progress(size_t n_done, size_t n_total, void *context)
{
    *(size_t *)context = n_done == n_total ? n_done : 0;
    return true;
}

static void test_a_batch_into_memory(void)
{
    set_up();
    size_t n_at_end = 0;
    pgmb_batch_options options = {.solver.limits.n_threads = 2,
                                  .monitor = {NULL, note_progress, &n_at_end}};
    pgmb_batch_report report;
    ASSERT_OK(pgmb_batch_run(MODELS, 1, &options, result, &report, &err));
    check_three_records();
    CU_ASSERT(report.n_records == 3 && report.n_failed == 1 && report.n_skipped == 1);
    CU_ASSERT_EQUAL(n_at_end, 3);

    pid_t child = fork();
    if (child == 0)
        _exit(pgmb_batch_run(MODELS, 1, &options, result, NULL, &err) != PGMB_OK);
    int status = -1;
    CU_ASSERT(waitpid(child, &status, 0) == child && status == 0);

    options.cases_path = "cases.csv";
    ASSERT_OK(pgmb_batch_run((const char *[]){"models/a.yaml"}, 1, &options, result, NULL, &err));
    CU_ASSERT_STRING_EQUAL(text_of(1, "id"), "second");
    ASSERT_NEAR(pgmb_result_number(result, 1, PGMB_LOG_Z), log(40));
    tear_down();
}

static void test_shards_are_read_as_one_and_written_again(void)
{
    set_up();
    const char *const parts[] = {"2.jsonl", "1.h5"};
    for (uint32_t i = 0; i < 2; i++) {
        pgmb_batch_options options = {.output.path = parts[i], .shard = 2 - i, .n_shards = 2};
        ASSERT_OK(pgmb_batch_run(MODELS, 1, &options, NULL, NULL, &err));
    }
    CU_ASSERT_EQUAL(pgmb_result_read(parts, 1, false, result, &err), PGMB_ERROR);
    ASSERT_SAYS("is_partial merges");
    ASSERT_OK(pgmb_result_read(parts, 2, false, result, &err));
    ASSERT_OK(pgmb_result_write(result, NULL, &(pgmb_output_options){.path = "all.h5"}, &err));
    ASSERT_OK(pgmb_result_read((const char *[]){"all.h5"}, 1, false, result, &err));
    check_three_records();
    tear_down();
}

static bool stop_at_once(size_t n_done, size_t n_total, void *context)
{
    (void)n_done, (void)n_total, (void)context;
    return false;
}

static void test_a_cancelled_batch_resumes(void)
{
    set_up();
    pgmb_batch_options options = {.output.path = "r.h5", .monitor.progress = stop_at_once};
    CU_ASSERT_EQUAL(pgmb_batch_run(MODELS, 1, &options, NULL, NULL, &err), PGMB_TIMEOUT);
    options.monitor.progress = NULL;
    CU_ASSERT_EQUAL(pgmb_batch_run(MODELS, 1, &options, NULL, NULL, &err), PGMB_ERROR);
    ASSERT_SAYS("continue it with resume");
    options.output.resume = true;
    pgmb_batch_report report;
    ASSERT_OK(pgmb_batch_run(MODELS, 1, &options, NULL, &report, &err));
    CU_ASSERT_EQUAL(report.n_reused, 1);
    ASSERT_OK(pgmb_result_read(&options.output.path, 1, false, result, &err));
    check_three_records();
    tear_down();
}

static void test_a_query_is_written_with_its_names(void)
{
    set_up();
    pgmb_model *model;
    pgmb_solver *solver;
    pgmb_cases *rows;
    ASSERT_OK(pgmb_model_read("models/a.yaml", NULL, &model, &err));
    ASSERT_OK(pgmb_solver_new(model, &(pgmb_solver_options){.query_names = "a"}, &solver, &err));
    ASSERT_OK(pgmb_cases_read("cases.csv", NULL, &rows, &err));
    ASSERT_OK(pgmb_solver_call(solver, &(pgmb_call){.rows = rows}, result, &err));
    pgmb_cases_free(rows);
    pgmb_solver_free(solver);
    ASSERT_OK(
        pgmb_result_write(result, model, &(pgmb_output_options){"s.csv", .wide = true}, &err));
    pgmb_model_free(model);

    char text[200] = "";
    FILE *file = fopen("s.csv", "r");
    CU_ASSERT_FATAL(file && fread(text, 1, sizeof text - 1, file) > 0);
    fclose(file);
    CU_ASSERT(strstr(text, ",a=low,a=high") && strstr(text, ",1,second,ok,"));
    tear_down();
}

static void test_nothing_of_value_is_replaced(void)
{
    set_up();
    pgmb_model *model;
    pgmb_bundle_writer *writer;
    pgmb_output_options output = {.path = "r.h5"};
    ASSERT_OK(pgmb_model_read("models/a.yaml", NULL, &model, &err));
    ASSERT_OK(pgmb_model_write(model, "model.h5", NULL, &err));
    ASSERT_OK(pgmb_batch_run(MODELS, 1, NULL, result, NULL, &err));
    ASSERT_OK(pgmb_result_write(result, NULL, &output, &err));

    CU_ASSERT_EQUAL(pgmb_model_write(model, "r.h5", NULL, &err), PGMB_ERROR);
    CU_ASSERT_EQUAL(pgmb_bundle_create("r.h5", &writer, &err), PGMB_ERROR);
    ASSERT_OK(pgmb_batch_run((const char *[]){"models/b.uai"}, 1, NULL, result, NULL, &err));
    CU_ASSERT_EQUAL(pgmb_result_write(result, NULL, &output, &err), PGMB_ERROR);
    ASSERT_SAYS("force replaces it");
    output = (pgmb_output_options){"model.h5", .force = true};
    CU_ASSERT_EQUAL(pgmb_result_write(result, NULL, &output, &err), PGMB_ERROR);
    CU_ASSERT_EQUAL(
        pgmb_batch_run(MODELS, 1, &(pgmb_batch_options){.output = output}, NULL, NULL, &err),
        PGMB_ERROR);
    ASSERT_SAYS("holds a model");
    pgmb_model_free(model);
    tear_down();
}

static void test_a_bundle_is_written_and_read(void)
{
    set_up();
    pgmb_model *model;
    pgmb_bundle_writer *writer;
    ASSERT_OK(pgmb_model_read("models/a.yaml", NULL, &model, &err));
    ASSERT_OK(pgmb_bundle_create("bundle.h5", &writer, &err));
    ASSERT_OK(pgmb_bundle_write(writer, "plain", model, &err));
    CU_ASSERT_EQUAL(pgmb_bundle_write(writer, "plain", model, &err), PGMB_ERROR);
    put("two.evid", "2\n1 0 1\n1 1 0\n");
    ASSERT_OK(pgmb_model_read_evidence(model, "two.evid", &err));
    ASSERT_OK(pgmb_model_read_samples(model, "cases.csv", NULL, &err));
    ASSERT_OK(pgmb_bundle_write(writer, "with data", model, &err));
    ASSERT_OK(pgmb_bundle_commit(writer, &err));
    pgmb_bundle_writer_free(writer);
    pgmb_model_free(model);

    pgmb_bundle *bundle;
    ASSERT_OK(pgmb_bundle_open("bundle.h5", &bundle, &err));
    CU_ASSERT_EQUAL_FATAL(pgmb_bundle_count(bundle), 2);
    CU_ASSERT_STRING_EQUAL(pgmb_bundle_name(bundle, 1), "with data");
    ASSERT_OK(pgmb_bundle_read(bundle, 1, &model, &err));
    pgmb_bundle_close(bundle);
    CU_ASSERT_EQUAL(pgmb_model_case_count(model), 2);
    CU_ASSERT_EQUAL(pgmb_model_sample(model, 1)[1], 1);
    pgmb_model_free(model);
    tear_down();
}

CU_TestInfo pgmb_tests[] = {
    PGMB_TEST(test_fields_are_found_by_name),
    PGMB_TEST(test_a_batch_into_memory),
    PGMB_TEST(test_shards_are_read_as_one_and_written_again),
    PGMB_TEST(test_a_cancelled_batch_resumes),
    PGMB_TEST(test_a_query_is_written_with_its_names),
    PGMB_TEST(test_nothing_of_value_is_replaced),
    PGMB_TEST(test_a_bundle_is_written_and_read),
    CU_TEST_INFO_NULL,
};
