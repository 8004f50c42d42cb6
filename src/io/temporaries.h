/* The temporary files of a process, listed so that a signal handler can remove them. Thread-safe.
 */
#ifndef PGMB_IO_TEMPORARIES_H
#define PGMB_IO_TEMPORARIES_H

/* Starts the list. A program calls it once, before it has threads; the library never does. */
void pgmb_temporaries_track(void);

/* Creates a file that does not exist yet. Returns its descriptor, or -1 with errno set. It borrows
 * the path until that is forgotten. */
int pgmb_temporary_create(const char *path);
/* After the file has been renamed or removed. Give it the same pointer. */
void pgmb_temporary_forget(const char *path);

/* For a signal handler that goes on to end the process: no thread gets past either call above. */
void pgmb_temporaries_remove(void);

#endif
