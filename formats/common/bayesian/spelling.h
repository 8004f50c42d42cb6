/* Giving a model's names the form that a format, and the programs that read it, require. */
#ifndef PGMB_FORMATS_COMMON_BAYESIAN_SPELLING_H
#define PGMB_FORMATS_COMMON_BAYESIAN_SPELLING_H

#include "model/model.h"

/* Whether a name may be written as it is. Every rule passes a word of ASCII letters, digits and
 * underscores that starts with a letter and ends with a digit. */
typedef bool pgmb_name_rule(const char *name);

typedef struct pgmb_name_rules {
    pgmb_name_rule *network;
    pgmb_name_rule *variable;
    pgmb_name_rule *state;
    pgmb_name_rule *is_bare; /* if given, other names of variables and states get quotes */
} pgmb_name_rules;

/* Everything has a name here: unnamed variables are x0, x1, ... and unnamed states 0, 1, ... */
typedef struct pgmb_spelling {
    const char *network;
    const char *const *variables;
    const char *const **states;
} pgmb_spelling;

/* The names are the model's or are in the arena. Those that break a rule are respelled, and stay
 * distinct; `note` then says so. Fails only if memory runs out. */
pgmb_status pgmb_spell(pgmb_spelling *spelling, const pgmb_model *model,
                       const pgmb_name_rules *rules, pgmb_arena *arena, pgmb_error *note,
                       pgmb_error *err);

/* Parts of rules. */
#define PGMB_DIGITS "0123456789"
#define PGMB_LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
#define PGMB_WORD_BYTES PGMB_LETTERS PGMB_DIGITS "_"

/* Whether it has no control character, quotation mark or backslash. */
bool pgmb_name_is_quotable(const char *name);
/* Whether it starts with a letter or an underscore, has only these bytes, and is none of the
 * keywords, whose list ends with NULL. */
bool pgmb_name_is_identifier(const char *name, const char *bytes, const char *const *keywords);

#endif
