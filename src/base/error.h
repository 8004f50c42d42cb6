/* Filling a pgmb_error. Each macro's value is the status, so a failure is one return statement. */
#ifndef PGMB_BASE_ERROR_H
#define PGMB_BASE_ERROR_H

#include "pgmbatch.h"

#define PGMB_PRINTF(text, first) __attribute__((format(printf, text, first)))

/* Writes "file:line: cause". A NULL file, or line 0, is left out. The arguments may point into
 * err->message, which is how a caller adds the position to a callee's message. */
__attribute__((cold)) void pgmb_error_format(pgmb_error *err, const char *file, size_t line,
                                             const char *format, ...) PGMB_PRINTF(4, 5);

#define pgmb_fail(err, status, ...) (pgmb_error_format(err, NULL, 0, __VA_ARGS__), (status))
#define pgmb_fail_at(err, file, line, ...)                                                         \
    (pgmb_error_format(err, file, line, __VA_ARGS__), PGMB_ERROR)
#define pgmb_fail_memory(err) pgmb_fail(err, PGMB_NO_MEMORY, "out of memory")

/* Returns early unless the call succeeds. For functions that have nothing to clean up. */
#define PGMB_TRY(call)                                                                             \
    do {                                                                                           \
        pgmb_status tried = (call);                                                                \
        if (tried != PGMB_OK)                                                                      \
            return tried;                                                                          \
    } while (0)

#endif
