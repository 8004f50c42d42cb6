/* Records as compact bytes, for the spool. Only the same build on the same machine reads them. */
#ifndef PGMB_RESULTS_PACK_H
#define PGMB_RESULTS_PACK_H

#include "io/sink.h"
#include "results/record.h"

/* Appends a group of records, a multiple of 8 bytes long. A text or a list that a record shares
 * with the one before it (the same pointer) is stored once. Sets out->failure if memory runs out.
 */
void pgmb_pack(const pgmb_record *records, size_t count, pgmb_sink *out);

/* The records of one group, which must start at a multiple of 8 bytes. They point into `bytes` and
 * the arena. Fails on bytes that pgmb_pack did not write. */
pgmb_status pgmb_unpack(const void *bytes, size_t size, pgmb_arena *arena, pgmb_record **records,
                        size_t *count, pgmb_error *err);

#endif
