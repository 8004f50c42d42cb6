/* The keys under which finished work is found again, and work taken from a finished output.
 *
 * A group's input hash covers all that decides its answers, and its records carry it as text. A
 * finished output's groups go into the spool, packed, under that hash. A piece of output also says
 * where the model was found and what shard it is in, so its key covers those too. */
#ifndef PGMB_BATCH_RESUME_H
#define PGMB_BATCH_RESUME_H

#include "batch/earlier.h"
#include "batch/item.h"
#include "batch/spool.h"

typedef struct pgmb_hex {
    char digits[sizeof "0123456789abcdef"];
} pgmb_hex;

pgmb_hex pgmb_hex_of(uint64_t hash);

/* The options that change exact answers. The limits are not among them: they change only rounding,
 * so raising one redoes only what failed. */
uint64_t pgmb_hash_of_options(const pgmb_settings *settings);
/* Adds those that change approximate answers. */
uint64_t pgmb_hash_with_limits(uint64_t hash, const pgmb_settings *settings);
/* Equal in all shards of one run. The default of the memory differs between hosts, and a shard may
 * be resumed with higher limits, so those are left out. */
uint64_t pgmb_hash_of_batch(const pgmb_batch *batch, uint32_t n_shards);
uint64_t pgmb_hash_of_item(uint64_t options_hash, const pgmb_batch_item *item);
uint64_t pgmb_hash_of_group(uint64_t item_hash, size_t first_case, const pgmb_case *cases,
                            size_t count);

/* Adds to the spool, and to its index, the groups of a finished output that did not fail; and to
 * `earlier`, all its records. */
pgmb_status pgmb_import_results(pgmb_spool *spool, const char *path, pgmb_earlier *earlier,
                                pgmb_error *err);

#endif
