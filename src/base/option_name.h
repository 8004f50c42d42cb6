/* How a message names an option.
 *
 * The library calls an option by its field in pgmbatch.h, and the command by its flag. So a message
 * never spells one out:
 *
 *     pgmb_fail(err, PGMB_TOO_LARGE, "it is too large; raise %s", pgmb_option_name("max_work"))
 *
 * A new one gets its flag in cli/option_names.c. */
#ifndef PGMB_BASE_OPTION_NAME_H
#define PGMB_BASE_OPTION_NAME_H

typedef struct pgmb_option_spelling {
    const char *field;
    const char *name;
} pgmb_option_spelling;

/* The field itself, unless the program has spelled it otherwise. */
const char *pgmb_option_name(const char *field);

/* For the command, before it starts a thread. Borrows the table, which ends with a zeroed row. */
void pgmb_spell_options(const pgmb_option_spelling *spellings);

#endif
