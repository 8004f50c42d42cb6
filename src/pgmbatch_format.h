/* libpgmbatch: the interface of a model format, built in or loaded with --plugin.
 *
 * A plugin is a shared object that defines `pgmb_plugin` (see PGMB_PLUGIN). It builds and inspects
 * models with the functions of pgmbatch.h. Its callbacks run on many threads at once. */
#ifndef PGMB_PGMBATCH_FORMAT_H
#define PGMB_PGMBATCH_FORMAT_H

#include "pgmbatch.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Input ---- */

/* A whole input: decompressed, in UTF-8 if it is text, without a byte order mark, and followed by a
 * NUL. */
typedef struct pgmb_source {
    const char *name; /* for messages */
    const char *bytes;
    size_t size;
    const char *path;    /* of a regular file that holds exactly these bytes, or NULL */
    size_t memory_bytes; /* a model that needs more is PGMB_TOO_LARGE; 0 for no such limit */
    const struct pgmb_deadline *deadline;
    struct pgmb_training
        *training; /* not NULL if the tables are to be learned, and may be absent */
} pgmb_source;

/* Writes "name:line: cause" for the line that holds the byte `at`, or "name: cause" if `at` is
 * NULL. The arguments may point into err->message. */
PGMB_API void pgmb_source_error(const pgmb_source *source, const char *at, pgmb_error *err,
                                const char *format, ...) __attribute__((format(printf, 4, 5)));
#define pgmb_source_fail(...) (pgmb_source_error(__VA_ARGS__), PGMB_ERROR)

/* PGMB_TIMEOUT once reading should stop. A reader asks every few milliseconds. */
PGMB_API pgmb_status pgmb_source_poll(const pgmb_source *source, pgmb_error *err);

/* ---- Output ---- */

/* Buffered output. A sink remembers a failed write and reports it when closed, so a writer need
 * not check. */
typedef struct pgmb_sink pgmb_sink;

PGMB_API void pgmb_sink_write(pgmb_sink *sink, const void *bytes, size_t size);
PGMB_API void pgmb_sink_text(pgmb_sink *sink, const char *text);
PGMB_API void pgmb_sink_printf(pgmb_sink *sink, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
PGMB_API void pgmb_sink_unsigned(pgmb_sink *sink, uint64_t value);
/* The shortest text that reads back as the same double: 1, 0.25, 1e-08, -inf. */
PGMB_API void pgmb_sink_double(pgmb_sink *sink, double value);

/* ---- Formats ---- */

/* What a file of some format holds. */
typedef enum pgmb_keeps {
    /* Given only one of these two, a writer is handed tables of that kind alone. */
    PGMB_KEEPS_VALUES = 1 << 0,
    PGMB_KEEPS_LOGS = 1 << 1,
    /* The user is told of names that are dropped. */
    PGMB_KEEPS_VARIABLE_NAMES = 1 << 2,
    PGMB_KEEPS_STATE_NAMES = 1 << 3,
    /* What is not kept inside the file goes beside it, in FILE.evid and FILE.samples. Those hold
     * indices, so variables and states must read back in the order in which they were written. */
    PGMB_KEEPS_EVIDENCE = 1 << 4,
    PGMB_KEEPS_SAMPLES = 1 << 5,
    /* That a table is conditional. Without this, a writer is handed rounded rows already divided by
     * their sums, as inference takes them. */
    PGMB_KEEPS_CONDITIONAL = 1 << 6,
    /* Without these, a writer is handed full tables, and a model with a huge one is refused. */
    PGMB_KEEPS_SPARSE = 1 << 7,
    PGMB_KEEPS_NOISY_MAX = 1 << 8
} pgmb_keeps;

typedef struct pgmb_read_options {
    bool factors_multiply; /* OpenGM: the values are potentials, not energies */
    const char *encoding;  /* of text that is not UTF-8, or NULL; a reader gets it converted */
} pgmb_read_options;

typedef struct pgmb_write_options {
    bool factors_multiply;                      /* OpenGM: write potentials, not energies */
    const struct pgmb_clique_tree *clique_tree; /* dot: draw these scopes and messages, if given */
    pgmb_error
        *note; /* never NULL in a writer: one line to tell the user, of respelled names say */
} pgmb_write_options;

/* A probe's score. Readers are tried from the highest score down, until one does not answer
 * PGMB_NOT_A_MODEL. The file's suffix decides between formats that both score, and outweighs any
 * score up to PGMB_PROBE_LIKELY. */
enum {
    PGMB_PROBE_NO = 0,
    PGMB_PROBE_POSSIBLE = 20, /* no magic word, but the first tokens fit */
    PGMB_PROBE_LIKELY = 50,
    PGMB_PROBE_CERTAIN = 100
};

enum {
    PGMB_MOST_SUFFIXES = 4
};

typedef struct pgmb_format {
    const char *name; /* in lower case, for --from and --to */
    const char *summary;
    const char *suffixes[PGMB_MOST_SUFFIXES]; /* such as ".uai"; the first is for new files */
    unsigned keeps;                           /* of pgmb_keeps */
    bool has_stem_evidence;                   /* a.evid may serve a.uai */
    bool is_drawing; /* not meant to be read back: it gets no sidecars and no notes */

    /* Scores the leading bytes, quickly: every format probes every file. NULL if `read` is. */
    int (*probe)(const pgmb_source *source);
    /* Fills an empty model, which the caller frees on failure. PGMB_NOT_A_MODEL, with a message,
     * is for a well-formed file that has none of a model's marks. May be NULL. */
    pgmb_status (*read)(const pgmb_source *source, const pgmb_read_options *options,
                        pgmb_model *model, pgmb_error *err);
    /* Refuses a model that the format cannot hold with PGMB_ERROR and the bare reason, before it
     * writes anything; the caller adds the file's name and a format that can. May be NULL. */
    pgmb_status (*write)(const pgmb_model *model, const pgmb_write_options *options,
                         pgmb_sink *sink, pgmb_error *err);
} pgmb_format;

/* The formats that are built in or registered; NULL past the last. */
PGMB_API const pgmb_format *pgmb_format_at(size_t index);

/* ---- Plugins ---- */

/* Changes whenever a plugin would have to be rebuilt. A plugin built for another version is
 * refused. */
#define PGMB_PLUGIN_VERSION 1

typedef struct pgmb_plugin_entry {
    int version;
    const pgmb_format *format;
} pgmb_plugin_entry;

extern PGMB_API const pgmb_plugin_entry pgmb_plugin;
#define PGMB_PLUGIN(format) const pgmb_plugin_entry pgmb_plugin = {PGMB_PLUGIN_VERSION, &(format)}

/* Both add a format for the life of the process, and fail if its name is taken. Call them before
 * any thread reads or writes a model. */
PGMB_API pgmb_status pgmb_format_register(const pgmb_format *format, pgmb_error *err);
PGMB_API pgmb_status pgmb_plugin_load(const char *path, pgmb_error *err);

#ifdef __cplusplus
}
#endif

#endif
