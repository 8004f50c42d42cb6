/* What a readable result format provides to reader.c. */
#ifndef PGMB_RESULTS_DECODER_H
#define PGMB_RESULTS_DECODER_H

#include "results/record.h"

typedef struct pgmb_decoder {
    size_t state_size; /* the state starts zeroed */
    pgmb_status (*open)(void *state, const char *path, pgmb_error *err);
    /* Fills a zeroed record, with its texts in the arena, or at the end leaves `model` NULL. */
    pgmb_status (*next)(void *state, pgmb_record *record, pgmb_arena *arena, pgmb_error *err);
    /* At the end: whether the input had not one byte. May be NULL, for never. */
    bool (*had_no_bytes)(void *state);
    void (*release)(void *state); /* also after a failure to open */
} pgmb_decoder;

extern const pgmb_decoder pgmb_decoder_jsonl, pgmb_decoder_hdf5;

#endif
