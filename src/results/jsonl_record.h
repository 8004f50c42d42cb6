/* One record from its line of JSON. Keys that are not in the table of fields are passed over. */
#ifndef PGMB_RESULTS_JSONL_RECORD_H
#define PGMB_RESULTS_JSONL_RECORD_H

#include "results/record.h"

/* Fills a zeroed record, with what it points to in the arena. A NUL follows the text. A failure has
 * no file or line. */
pgmb_status pgmb_parse_json_record(const char *text, size_t length, pgmb_record *record,
                                   pgmb_arena *arena, pgmb_error *err);

#endif
