/* From an option's text to its value. */
#include "cli/values.h"

#include "base/arena.h"
#include "model/suggest.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum {
    BITS_PER_UNIT = 10 /* K, M, G and T are powers of 1024 */
};

pgmb_status cli_parse_count(const char *text, size_t *count, pgmb_error *err)
{
    char *end = NULL;
    errno = 0;
    unsigned long value = strtoul(text, &end, 10);
    if (!isdigit((unsigned char)*text) || *end)
        return pgmb_fail(err, PGMB_ERROR, "'%s' is not a whole number", text);
    if (errno == ERANGE)
        return pgmb_fail(err, PGMB_ERROR, "%s is too large", text);
    *count = value;
    return PGMB_OK;
}

static pgmb_status parse_real(const char *text, double *real, pgmb_error *err)
{
    /* Work is usually quoted as a power of two. */
    bool is_power = strncmp(text, "2^", 2) == 0;
    const char *digits = is_power ? text + 2 : text;
    char *end = NULL;
    double value = strtod(digits, &end);
    if (is_power)
        value = exp2(value);
    if (end == digits || *end || !isfinite(value))
        return pgmb_fail(err, PGMB_ERROR, "'%s' is not a finite number", text);
    *real = value;
    return PGMB_OK;
}

static pgmb_status parse_bytes(const char *text, size_t *bytes, pgmb_error *err)
{
    static const char units[] = "KMGT";
    char *end = NULL;
    double value = strtod(text, &end);
    const char *unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;
    if (unit) {
        value = ldexp(value, BITS_PER_UNIT * (int)(unit - units + 1));
        end++;
    }
    bool ends_well = !*end || strcasecmp(end, "B") == 0 || (unit && strcasecmp(end, "iB") == 0);
    if (!isdigit((unsigned char)*text) || !ends_well)
        return pgmb_fail(err, PGMB_ERROR, "'%s' is not a size such as 512M or 4G", text);
    if (value >= (double)(SIZE_MAX / 2))
        return pgmb_fail(err, PGMB_ERROR, "%s is too large", text);
    *bytes = (size_t)value;
    return PGMB_OK;
}

pgmb_status cli_parse_choice(const char *text, const char *const *choices, int *index,
                             pgmb_error *err)
{
    size_t count = 0;
    for (; choices[count]; count++) {
        if (strcasecmp(text, choices[count]) == 0) {
            *index = (int)count;
            return PGMB_OK;
        }
    }
    pgmb_error_format(err, NULL, 0, "there is no '%s'", text);
    pgmb_error_suggest(err, text, strlen(text), choices, count);
    return PGMB_ERROR;
}

static pgmb_status parse_bits(const char *text, const cli_option *option, pgmb_error *err)
{
    do {
        char word[PGMB_MESSAGE_SIZE];
        text += strspn(text, " ");
        size_t length = strcspn(text, ",");
        snprintf(word, sizeof word, "%.*s", (int)length, text);
        int index = 0;
        PGMB_TRY(cli_parse_choice(word, option->choices, &index, err));
        *option->bits |= 1U << index;
        text += length;
    } while (*text++);
    return PGMB_OK;
}

static pgmb_status extend_list(const char **list, const char *more, pgmb_error *err)
{
    static pgmb_arena joined_lists; /* which last as long as the arguments do */
    if (!*list) {
        *list = more;
        return PGMB_OK;
    }
    size_t size = strlen(*list) + strlen(more) + sizeof ",";
    char *joined = pgmb_arena_alloc(&joined_lists, size, 1);
    if (!joined)
        return pgmb_fail_memory(err);
    snprintf(joined, size, "%s,%s", *list, more);
    *list = joined;
    return PGMB_OK;
}

static pgmb_status check_range(const cli_option *option, double value, pgmb_error *err)
{
    if (value < option->least)
        return pgmb_fail(err, PGMB_ERROR, "must be at least %.15g", option->least);
    if (option->most != 0 && value > option->most)
        return pgmb_fail(err, PGMB_ERROR, "must be at most %.15g", option->most);
    return PGMB_OK;
}

pgmb_status cli_set_option(const cli_option *option, const char *text, pgmb_error *err)
{
    if (option->flag) {
        *option->flag = true;
        return PGMB_OK;
    }
    if ((option->text || option->list) && !*text)
        return pgmb_fail(err, PGMB_ERROR, "the value is empty");
    if (option->text) {
        *option->text = text;
        return PGMB_OK;
    }
    if (option->list)
        return extend_list(option->list, text, err);
    if (option->texts)
        return pgmb_array_push(option->texts, text) ? PGMB_OK : pgmb_fail_memory(err);
    if (option->count) {
        PGMB_TRY(cli_parse_count(text, option->count, err));
        return check_range(option, (double)*option->count, err);
    }
    if (option->real) {
        PGMB_TRY(parse_real(text, option->real, err));
        return check_range(option, *option->real, err);
    }
    if (option->bytes) {
        PGMB_TRY(parse_bytes(text, option->bytes, err));
        if ((double)*option->bytes < option->least)
            return pgmb_fail(err, PGMB_ERROR, "must be at least %gM",
                             ldexp(option->least, -2 * BITS_PER_UNIT));
        return PGMB_OK;
    }
    if (option->choice)
        return cli_parse_choice(text, option->choices, option->choice, err);
    if (option->bits)
        return parse_bits(text, option, err);
    return option->parse(text, option->context, err);
}
