/* Reading results back, a record at a time: HDF5, and JSON Lines, plain or compressed. */
#ifndef PGMB_RESULTS_READER_H
#define PGMB_RESULTS_READER_H

#include "results/record.h"

typedef struct pgmb_result_reader pgmb_result_reader;

/* Whether it starts as the HDF5 results that we write do. Far quicker than opening it. */
bool pgmb_path_is_hdf5_results(const char *path);

/* The format is told by content; "-" is stdin. Borrows `path`. */
pgmb_status pgmb_result_reader_open(const char *path, pgmb_result_reader **reader, pgmb_error *err);
/* Lends the next record until the next call; NULL at the end. Damage is a failure. */
pgmb_status pgmb_result_reader_next(pgmb_result_reader *reader, const pgmb_record **record,
                                    pgmb_error *err);
/* At the end. No finished run leaves such a file, though a failed copy may. */
bool pgmb_result_reader_had_no_bytes(const pgmb_result_reader *reader);
/* Accepts NULL. */
void pgmb_result_reader_free(pgmb_result_reader *reader);

#endif
