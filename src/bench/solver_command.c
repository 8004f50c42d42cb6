#include "bench/solver_command.h"

#include "base/error.h"
#include "io/sink.h"
#include "model/suggest.h"

#include <ctype.h>
#include <string.h>

static const char *const placeholders[PGMB_N_PLACEHOLDERS] = {"{model}",  "{evidence}", "{query}",
                                                              "{answer}", "{timeout}",  "{seed}"};

/* The placeholder that starts here, or PGMB_N_PLACEHOLDERS. */
static size_t placeholder_at(const char *text)
{
    size_t i = 0;
    while (i < PGMB_N_PLACEHOLDERS && strncmp(text, placeholders[i], strlen(placeholders[i])) != 0)
        i++;
    return i;
}

/* Other braces may belong to a script, so only one that nearly spells a placeholder is refused. */
static pgmb_status note_placeholders(const char *word, pgmb_solver_command *command,
                                     pgmb_error *err)
{
    for (const char *brace = strchr(word, '{'); brace; brace = strchr(brace + 1, '{')) {
        size_t known = placeholder_at(brace);
        size_t length = strspn(brace + 1, "abcdefghijklmnopqrstuvwxyz") + strlen("{}");
        if (known < PGMB_N_PLACEHOLDERS) {
            command->uses[known] = true;
        } else if (brace[length - 1] == '}' && !strpbrk(word, " \n$")) {
            const char *meant = pgmb_nearest_name(brace, length, placeholders, PGMB_N_PLACEHOLDERS);
            if (meant)
                return pgmb_fail(err, PGMB_ERROR, "%.*s is no placeholder; did you mean %s?",
                                 (int)length, brace, meant);
        }
    }
    return PGMB_OK;
}

/* Whether a backslash at this place makes the next character an ordinary one. */
static bool is_escape(const char *text, char quote)
{
    if (text[0] != '\\' || text[1] == '\0' || quote == '\'')
        return false;
    return !quote || strchr("\"\\$`", text[1]);
}

/* Copies one word without its quotes, and moves both pointers past it. */
static pgmb_status take_word(const char **text, char **copy, pgmb_error *err)
{
    char quote = 0;
    const char *next = *text;
    for (; *next && (quote || !isspace((unsigned char)*next)); next++) {
        if (is_escape(next, quote))
            *(*copy)++ = *++next;
        else if (*next == quote)
            quote = 0;
        else if (!quote && (*next == '"' || *next == '\''))
            quote = *next;
        else if (!quote && strchr("|<>&;", *next))
            return pgmb_fail(err, PGMB_ERROR,
                             "no shell runs the command, so %c would do nothing; put it in quotes, "
                             "or use sh -c \"...\"",
                             *next);
        else
            *(*copy)++ = *next;
    }
    *(*copy)++ = '\0';
    *text = next;
    return quote ? pgmb_fail(err, PGMB_ERROR, "a %c is not closed", quote) : PGMB_OK;
}

pgmb_status pgmb_solver_command_parse(const char *text, pgmb_arena *arena,
                                      pgmb_solver_command *command, pgmb_error *err)
{
    size_t room = strlen(text) + 1;
    char *copy = pgmb_arena_alloc(arena, room, 1);
    *command = (pgmb_solver_command){.words = pgmb_arena_alloc(arena, room, sizeof(char *))};
    if (!copy || !command->words)
        return pgmb_fail_memory(err);
    while (*text) {
        if (isspace((unsigned char)*text)) {
            text++;
            continue;
        }
        char *word = copy;
        command->words[command->n_words++] = word;
        PGMB_TRY(take_word(&text, &copy, err));
        PGMB_TRY(note_placeholders(word, command, err));
    }
    return command->n_words > 0 ? PGMB_OK : pgmb_fail(err, PGMB_ERROR, "the command is empty");
}

static char *fill_word(const char *word, const char *const *values, pgmb_arena *arena)
{
    pgmb_sink text = {0};
    while (*word) {
        size_t known = placeholder_at(word);
        if (known < PGMB_N_PLACEHOLDERS) {
            pgmb_sink_text(&text, values[known]);
            word += strlen(placeholders[known]);
        } else {
            pgmb_sink_char(&text, *word++);
        }
    }
    pgmb_sink_char(&text, '\0');
    char *filled = text.failure ? NULL : pgmb_arena_copy(arena, text.bytes, text.size, 1);
    pgmb_sink_free(&text);
    return filled;
}

char **pgmb_solver_command_fill(const pgmb_solver_command *command,
                                const char *const values[PGMB_N_PLACEHOLDERS], pgmb_arena *arena)
{
    char **words = pgmb_arena_alloc(arena, command->n_words + 1, sizeof *words);
    if (!words)
        return NULL;
    for (size_t i = 0; i < command->n_words; i++) {
        words[i] = fill_word(command->words[i], values, arena);
        if (!words[i])
            return NULL;
    }
    words[command->n_words] = NULL;
    return words;
}
