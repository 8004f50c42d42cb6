#include "results/reader.h"

#include "base/error.h"
#include "io/source.h"
#include "results/decoder.h"
#include "results/hdf5_layout.h"

#include <stdlib.h>
#include <string.h>

struct pgmb_result_reader {
    const pgmb_decoder *decoder;
    void *state;
    pgmb_record record;
    pgmb_arena arena;
    pgmb_record named; /* the last record that had names; only they and its model are used */
    pgmb_arena named_arena;
};

bool pgmb_path_is_hdf5_results(const char *path)
{
    return pgmb_hdf5_path_has_label(path, PGMB_RESULTS_MARK);
}

pgmb_status pgmb_result_reader_open(const char *path, pgmb_result_reader **reader, pgmb_error *err)
{
    pgmb_result_reader *fresh = calloc(1, sizeof *fresh);
    if (!fresh)
        return pgmb_fail_memory(err);
    fresh->decoder = pgmb_path_is_hdf5(path) ? &pgmb_decoder_hdf5 : &pgmb_decoder_jsonl;
    fresh->state = calloc(1, fresh->decoder->state_size);
    pgmb_status status;
    if (fresh->state)
        status = fresh->decoder->open(fresh->state, path, err);
    else
        status = pgmb_fail_memory(err);
    if (status == PGMB_OK)
        *reader = fresh;
    else
        pgmb_result_reader_free(fresh);
    return status;
}

static void hand_on_names(pgmb_result_reader *reader)
{
    pgmb_record *record = &reader->record;
    const pgmb_record *named = &reader->named;
    if (record->variable_names.values || record->state_names.offsets) {
        pgmb_arena old = reader->named_arena;
        reader->named = *record;
        reader->named_arena = reader->arena;
        reader->arena = old;
    } else if (record->case_index > 0 && named->model && strcmp(record->model, named->model) == 0) {
        pgmb_record_share_names(record, named);
    }
}

pgmb_status pgmb_result_reader_next(pgmb_result_reader *reader, const pgmb_record **record,
                                    pgmb_error *err)
{
    *record = NULL;
    reader->record = (pgmb_record){0};
    pgmb_arena_reset(&reader->arena);
    PGMB_TRY(reader->decoder->next(reader->state, &reader->record, &reader->arena, err));
    if (reader->record.model) {
        hand_on_names(reader);
        *record = &reader->record;
    }
    return PGMB_OK;
}

bool pgmb_result_reader_had_no_bytes(const pgmb_result_reader *reader)
{
    return reader->decoder->had_no_bytes && reader->decoder->had_no_bytes(reader->state);
}

void pgmb_result_reader_free(pgmb_result_reader *reader)
{
    if (!reader)
        return;
    if (reader->state)
        reader->decoder->release(reader->state);
    pgmb_arena_free(&reader->arena);
    pgmb_arena_free(&reader->named_arena);
    free(reader->state);
    free(reader);
}
