/* The library in a program that uses HDF5 itself. */
#include "pgmbatch.h"
#include "tests/unit/harness.h"

#include <hdf5.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static bool write_model(const char *path, const char *format)
{
    pgmb_error err;
    pgmb_model *model = NULL;
    pgmb_factor coin = {
        .scope = (uint32_t[]){0}, .arity = 1, .table = (double[]){1, 3}, .n_entries = 2};
    bool is_written = pgmb_model_new(&model, &err) == PGMB_OK &&
                      pgmb_model_add_variable(model, NULL, 2, NULL, &err) == PGMB_OK &&
                      pgmb_model_add_factor(model, &coin, &err) == PGMB_OK &&
                      pgmb_model_write(model, path, format, &err) == PGMB_OK;
    pgmb_model_free(model);
    return is_written;
}

static bool can_read_model(const char *path)
{
    pgmb_error err;
    pgmb_model *model = NULL;
    bool is_read = pgmb_model_read(path, NULL, &model, &err) == PGMB_OK;
    pgmb_model_free(model);
    return is_read;
}

/* The library is the first to use HDF5, and the host relies on HDF5's exit handler. */
static _Noreturn void exit_with_a_file_open(void)
{
    bool is_written = write_model("host-model.h5", NULL);
    hid_t file = H5Fcreate("host.h5", H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
    H5Gcreate2(file, "work", H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    exit(is_written ? EXIT_SUCCESS : EXIT_FAILURE);
}

static void test_a_file_that_the_host_leaves_open_is_whole(void)
{
    fflush(NULL);
    pid_t host = fork();
    if (host == 0)
        exit_with_a_file_open();
    int status = -1;
    waitpid(host, &status, 0);
    CU_ASSERT_EQUAL(status, 0);
    hid_t file = H5Fopen("host.h5", H5F_ACC_RDONLY, H5P_DEFAULT);
    CU_ASSERT(file >= 0 && H5Lexists(file, "work", H5P_DEFAULT) > 0);
    H5Fclose(file);
    CU_ASSERT(can_read_model("host-model.h5"));
    unlink("host.h5");
    unlink("host-model.h5");
}

static void *use_hdf5(void *is_done)
{
    while (!atomic_load((atomic_bool *)is_done))
        H5Pclose(H5Pcreate(H5P_FILE_ACCESS));
    return NULL;
}

/* An OpenGM file is foreign, so a child process tries it first. */
static void test_reading_goes_on_while_a_thread_of_the_host_is_inside_hdf5(void)
{
    const int n_readings = 10;
    const unsigned deadlock_seconds = 120;
    hbool_t is_threadsafe = false;
    H5is_library_threadsafe(&is_threadsafe);
    if (!is_threadsafe) {
        fputs("skipped: this HDF5 is not thread-safe\n", stderr);
        return;
    }
    CU_ASSERT_FATAL(write_model("host-foreign.h5", "opengm"));
    atomic_bool is_done = false;
    pthread_t thread;
    CU_ASSERT_EQUAL_FATAL(pthread_create(&thread, NULL, use_hdf5, &is_done), 0);
    alarm(deadlock_seconds);
    for (int i = 0; i < n_readings; i++)
        CU_ASSERT(can_read_model("host-foreign.h5"));
    alarm(0);
    is_done = true;
    pthread_join(thread, NULL);
    unlink("host-foreign.h5");
}

CU_TestInfo pgmb_tests[] = {
    PGMB_TEST(test_a_file_that_the_host_leaves_open_is_whole),
    PGMB_TEST(test_reading_goes_on_while_a_thread_of_the_host_is_inside_hdf5),
    CU_TEST_INFO_NULL,
};
