/* Files that hold what would otherwise fill memory. Failures set errno. */
#ifndef PGMB_IO_SCRATCH_H
#define PGMB_IO_SCRATCH_H

#include <stdbool.h>
#include <stddef.h>

/* $TMPDIR, or /tmp. */
const char *pgmb_scratch_directory(void);
/* The descriptor of a file there that vanishes when closed, or -1. */
int pgmb_scratch_open(void);

/* All of the bytes, or false. Threads may share the descriptor. */
bool pgmb_read_at(int descriptor, void *bytes, size_t size, size_t offset);
bool pgmb_write_at(int descriptor, const void *bytes, size_t size, size_t offset);

#endif
