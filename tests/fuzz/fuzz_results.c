/* libFuzzer's entry point for answers rather than models. PGMB_FUZZ_TARGET is "solutions", for
 * other solvers' files; "bench", for their commands and output; or "results": whatever reads as
 * records is rendered in every format. */
#include "analysis/solutions.h"
#include "bench/solver_command.h"
#include "bench/solver_output.h"
#include "results/reader.h"
#include "results/writer.h"
#include "tests/fuzz/fuzz_source.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static void fuzz_solutions(const uint8_t *bytes, size_t size)
{
    pgmb_input input = input_of("fuzz.MAR", bytes, size);
    pgmb_solutions solutions = {0};
    pgmb_error err;
    pgmb_solutions_read(&solutions, &input.source, &err);
    pgmb_solutions_free(&solutions);
    pgmb_input_close(&input);
}

static void fuzz_bench(const uint8_t *bytes, size_t size)
{
    static const pgmb_task tasks[] = {PGMB_TASK_PR, PGMB_TASK_MAR, PGMB_TASK_MAP, PGMB_TASK_MMAP};
    pgmb_input input = input_of("output", bytes, size);
    pgmb_model model = {.n_variables = 3, .cardinalities = (uint32_t[]){2, 1, 3}};
    pgmb_question question = {.model = &model,
                              .evidence = {.observations = &(pgmb_observation){2, 1}, .count = 1},
                              .query = {(uint32_t[]){0, 2}, 2}};
    pgmb_last_answer answer = {0};
    pgmb_error err;
    for (size_t i = 0; i < PGMB_COUNT(tasks); i++) {
        question.task = tasks[i];
        pgmb_solver_output output = {input.source.bytes, size & 1, size & 2};
        pgmb_find_last_answer(output, &question, &answer, &err);
    }
    pgmb_solutions_free(&answer.memory);

    pgmb_arena arena = {0};
    pgmb_solver_command command;
    const char *const values[PGMB_N_PLACEHOLDERS] = {"m", "e", "q", "a", "1", "0"};
    if (pgmb_solver_command_parse(input.source.bytes, &arena, &command, &err) == PGMB_OK)
        pgmb_solver_command_fill(&command, values, &arena);
    pgmb_arena_free(&arena);
    pgmb_input_close(&input);
}

static void render(const pgmb_record *record)
{
    static const pgmb_output outputs[] = {
        {.format_name = "text"},
        {.format_name = "jsonl"},
        {.format_name = "csv"},
        {.format_name = "csv", .wide = true},
    };
    pgmb_piece piece = {0};
    pgmb_error err;
    for (size_t i = 0; i < PGMB_COUNT(outputs); i++) {
        pgmb_output output = outputs[i];
        if (pgmb_output_resolve(&output, &err) != PGMB_OK ||
            pgmb_piece_prepare(&piece, &output, record, 1, &err) != PGMB_OK)
            abort();
    }
    pgmb_piece_free(&piece);
}

static void fuzz_results(const uint8_t *bytes, size_t size)
{
    int descriptor = memfd_create("results", 0);
    if (write(descriptor, bytes, size) != (ssize_t)size)
        abort();
    char path[sizeof "/proc/self/fd/2147483647"];
    snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);

    pgmb_result_reader *reader = NULL;
    const pgmb_record *record;
    pgmb_error err;
    if (pgmb_result_reader_open(path, &reader, &err) == PGMB_OK) {
        while (pgmb_result_reader_next(reader, &record, &err) == PGMB_OK && record)
            render(record);
    }
    pgmb_result_reader_free(reader);
    close(descriptor);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    const char *target = getenv("PGMB_FUZZ_TARGET");
    if (target && strcmp(target, "solutions") == 0)
        fuzz_solutions(bytes, size);
    else if (target && strcmp(target, "bench") == 0)
        fuzz_bench(bytes, size);
    else
        fuzz_results(bytes, size);
    return 0;
}
