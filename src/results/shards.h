/* Several result files read as one. The shards of a run come in the order of a single run; other
 * files come one after another. */
#ifndef PGMB_RESULTS_SHARDS_H
#define PGMB_RESULTS_SHARDS_H

#include "results/record.h"

typedef struct pgmb_shards pgmb_shards;

/* Borrows the paths. Unless `may_lack_shards`, a file of no bytes is a failure, and so at the end
 * of reading is a missing shard or case; doubled and mismatched shards always are. */
pgmb_status pgmb_shards_open(char *const *paths, size_t count, bool may_lack_shards,
                             pgmb_shards **shards, pgmb_error *err);
/* Lends the next record until the next call; NULL at the end. */
pgmb_status pgmb_shards_next(pgmb_shards *shards, const pgmb_record **record, pgmb_error *err);
/* At the end: which shards were empty or were allowed to be missing; NULL if none. */
const char *pgmb_shards_remark(const pgmb_shards *shards);
/* Accepts NULL. */
void pgmb_shards_free(pgmb_shards *shards);

#endif
