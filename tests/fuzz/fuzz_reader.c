/* A libFuzzer target for the reader that PGMB_FUZZ_TARGET names: a format, csv, packed, or one of
 * the sidecars evid, samples and query. A model that is read must also write, and read back, in its
 * format. */
#include "formats/common/registry.h"
#include "formats/common/save.h"
#include "formats/common/sidecar.h"
#include "io/sink.h"
#include "io/walk.h"
#include "model/likelihoods.h"
#include "model/model.h"
#include "solver/csv_cases.h"
#include "tests/fuzz/fuzz_source.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    /* Small, so that the fuzzer spends its time on syntax and not on filling tables. */
    MEMORY_BYTES = 4 << 20,
    MOST_ENTRIES_WRITTEN = 10000,
    SIDECAR_VARIABLES = 5
};

static const pgmb_read_options read_options;

static void require(bool holds, const char *promise, const pgmb_error *err)
{
    if (holds)
        return;
    fprintf(stderr, "broken promise: %s (%s)\n", promise, err->message);
    abort();
}

static void write_and_read_back(const pgmb_model *model, const pgmb_format *format)
{
    pgmb_error err = {""};
    pgmb_sink sink = {0};
    if (pgmb_write_model(model, format, &(pgmb_write_options){0}, &sink, &err) == PGMB_OK) {
        pgmb_input input = input_of("written", sink.bytes, sink.size);
        pgmb_model *copy = NULL;
        require(pgmb_read_source(&input.source, &read_options, &format, &copy, &err) == PGMB_OK,
                "what is written can be read", &err);
        require(copy->n_variables == model->n_variables, "it has as many variables", &err);
        for (uint32_t v = 0; v < model->n_variables; v++)
            require(copy->cardinalities[v] == model->cardinalities[v], "and as many states", &err);
        pgmb_model_free(copy);
        pgmb_input_close(&input);
    }
    pgmb_sink_free(&sink);
}

static void fuzz_format(const pgmb_format *format, const pgmb_source *source)
{
    pgmb_error err = {""};
    pgmb_model *model;
    /* Such an input would only cost a text format's fuzzer a child process. */
    if (!format->probe(source) && pgmb_source_is_hdf5(source))
        return;
    if (pgmb_read_source(source, &read_options, &format, &model, &err) != PGMB_OK) {
        require(err.message[0], "a failure has a message", &err);
        return;
    }
    if (format->write && model->total.entries + model->total.states <= MOST_ENTRIES_WRITTEN)
        write_and_read_back(model, format);
    pgmb_model_free(model);
}

static void fuzz_sidecar(const char *target, const pgmb_source *source)
{
    pgmb_error err = {""};
    pgmb_model *model;
    require(pgmb_model_new(&model, &err) == PGMB_OK, "there is memory", &err);
    for (uint32_t v = 0; v < SIDECAR_VARIABLES; v++)
        pgmb_model_add_variable(model, NULL, v + 1, NULL, &err);
    if (strcmp(target, "evid") == 0)
        pgmb_read_evidence(source, model, &(pgmb_case_faults){0}, &err);
    else if (strcmp(target, "samples") == 0)
        pgmb_read_samples(source, model, &err);
    else if (strcmp(target, "query") == 0)
        pgmb_read_query(source, model, &(pgmb_indices){0}, &err);
    else
        require(false, "PGMB_FUZZ_TARGET names a reader", &err);
    pgmb_model_free(model);
}

/* Every row of a CSV file gives sound evidence, or a message. */
static void fuzz_csv(const pgmb_source *source)
{
    static const char *const states[] = {"yes", "no", "NA", "-x", "a,b"};
    static const char *const names[SIDECAR_VARIABLES] = {"a", "b", "c", "rain", "Rain"};
    pgmb_error err = {""};
    pgmb_model *model;
    require(pgmb_model_new(&model, &err) == PGMB_OK, "there is memory", &err);
    for (uint32_t v = 0; v < SIDECAR_VARIABLES; v++)
        pgmb_model_add_variable(model, names[v], v + 1, v % 2 ? NULL : states, &err);

    const pgmb_column_options options = {.ignore_columns = "x,y"};
    pgmb_csv csv;
    pgmb_binding binding;
    const pgmb_csv_row *row = NULL;
    if (pgmb_csv_parse(&csv, "input", source->bytes, source->size, &options, &err) ||
        pgmb_bind(&binding, &csv, model, &model->arena, &err) ||
        pgmb_csv_rows(&csv, 0, csv.n_rows, &model->arena, &row, &err))
        require(err.message[0], "a failure has a message", &err);
    for (size_t i = 0; row && i < csv.n_rows; i++, row = pgmb_row_next(row)) {
        pgmb_observation seen[SIDECAR_VARIABLES];
        pgmb_likelihood items[SIDECAR_VARIABLES];
        pgmb_row_evidence found = {seen, .likelihoods = items, .arena = &model->arena};
        if (pgmb_read_row(&binding, row, &found, &err) != PGMB_OK)
            continue;
        pgmb_evidence evidence = {seen, found.n_observations};
        pgmb_likelihoods likelihoods = {items, found.n_likelihoods};
        require(pgmb_likelihoods_check(model, likelihoods, &err) == PGMB_OK, "weights are sound",
                &err);
        require(pgmb_evidence_check(model, evidence, &err) == PGMB_OK, "a case is sound", &err);
    }
    pgmb_csv_close(&csv);
    pgmb_model_free(model);
}

static pgmb_walk_verdict take_all_but_sidecars(const char *name)
{
    return pgmb_path_is_sidecar(name) ? PGMB_WALK_IGNORE : PGMB_WALK_TAKE;
}

static void read_text(const char *path)
{
    pgmb_error err = {""};
    pgmb_input input;
    if (pgmb_input_open(&input, path, MEMORY_BYTES, NULL, &err) != PGMB_OK ||
        pgmb_input_recode(&input, "SHIFT_JIS", &err) != PGMB_OK)
        require(err.message[0], "a failure has a message", &err);
    pgmb_input_close(&input);
}

/* The bytes as a file in any compression and encoding, and then as an archive of such files. */
static void fuzz_packed(const pgmb_source *source)
{
    char path[] = "packed-XXXXXX.tar";
    pgmb_error err = {""};
    int descriptor = mkstemps(path, sizeof ".tar" - 1);
    require(write(descriptor, source->bytes, source->size) >= 0, "the input is saved", &err);
    close(descriptor);
    read_text(path);
    pgmb_listing listing = {0};
    require(pgmb_walk(&listing, path, take_all_but_sidecars, &err) == PGMB_OK, "it is listed",
            &err);
    for (size_t i = 0; i < listing.files.count; i++) {
        require(!strstr(listing.files.items[i].path, "/../"), "no name leads outside", &err);
        read_text(listing.files.items[i].path);
    }
    pgmb_listing_free(&listing);
    unlink(path);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    const char *target = getenv("PGMB_FUZZ_TARGET");
    if (!target)
        target = "uai";
    pgmb_input input = input_of("input", bytes, size);
    input.source.memory_bytes = MEMORY_BYTES;
    const pgmb_format *format = pgmb_format_named(target);
    if (format)
        fuzz_format(format, &input.source);
    else if (strcmp(target, "csv") == 0)
        fuzz_csv(&input.source);
    else if (strcmp(target, "packed") == 0)
        fuzz_packed(&input.source);
    else
        fuzz_sidecar(target, &input.source);
    pgmb_input_close(&input);
    return 0;
}
