/* File names. Suffixes match in any letter case. */
#ifndef PGMB_IO_PATH_H
#define PGMB_IO_PATH_H

#include "io/compression.h"

#include <limits.h>

/* "-" stands for stdin or stdout. */
bool pgmb_path_is_stream(const char *path);
/* By a final ".gz", ".xz", ".bz2" or ".zst". */
pgmb_compression pgmb_path_compression(const char *path);
/* Whether it ends like the name of a zip or tar file, compressed or not. */
bool pgmb_path_names_archive(const char *path);
/* The length of the path without the suffix of a compression. */
size_t pgmb_path_plain_length(const char *path);
/* The same, also without the suffix before that. */
size_t pgmb_path_stem_length(const char *path);
/* Whether it ends with `suffix` (such as ".uai"), or with that and a compression's. */
bool pgmb_path_has_suffix(const char *path, const char *suffix);
/* What follows the last slash. */
const char *pgmb_path_base(const char *path);
/* False for "-", and for a file that does not exist. */
bool pgmb_path_is_same_file(const char *a, const char *b);
bool pgmb_path_is_directory(const char *path);
/* The file that a symbolic link leads to, even if it does not exist yet. Returns `path` itself if
 * it is no link, and else `room`. */
const char *pgmb_path_follow_links(const char *path, char room[PATH_MAX]);
/* Creates the directories that lead to a file. */
pgmb_status pgmb_path_make_parents(const char *path, pgmb_error *err);

#endif
