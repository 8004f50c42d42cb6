/* JSON read as tokens, for documents that are mostly numbers. Unlike a tree, this knows the line of
 * every value, tells 1e-400 from 0, and takes no memory for what it passes over. */
#ifndef PGMB_IO_JSON_H
#define PGMB_IO_JSON_H

#include "base/arena.h"
#include "io/scanner.h"
#include "model/name_index.h"

extern const pgmb_syntax pgmb_json_syntax;

/* Reads one value, at the cursor. `key` is that of an object's member, and empty in an array. */
typedef pgmb_status pgmb_json_visitor(void *context, pgmb_token key);

/* Each calls `visit` for every item of the next value. A value of another type is skipped. */
pgmb_status pgmb_json_members(pgmb_scanner *scanner, pgmb_json_visitor *visit, void *context);
pgmb_status pgmb_json_elements(pgmb_scanner *scanner, pgmb_json_visitor *visit, void *context);
/* Checks the next value and passes over it. Python's NaN and Infinity count as numbers. */
pgmb_status pgmb_json_skip(pgmb_scanner *scanner);

/* Whether the token, quoted or not, is this word in any letter case. */
bool pgmb_json_is(pgmb_token token, const char *word);
/* The text of the last token. It is in the arena if it had escapes, and else in the source. */
pgmb_status pgmb_json_text(const pgmb_scanner *scanner, pgmb_arena *arena, pgmb_span *text);
/* The same, always in the arena and ended by a NUL. */
pgmb_status pgmb_json_copy(const pgmb_scanner *scanner, pgmb_arena *arena, const char **text);

#endif
