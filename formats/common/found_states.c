#include "formats/common/found_states.h"

#include "io/numbers.h"
#include "model/limits.h"
#include "model/names.h"

#include <math.h>
#include <stdlib.h>
#include <strings.h>

pgmb_status pgmb_found_states_init(pgmb_found_states *found, size_t n_lists, pgmb_error *err)
{
    *found = (pgmb_found_states){.lists = calloc(n_lists + 1, sizeof *found->lists)};
    if (!found->lists)
        return pgmb_fail_memory(err);
    found->n_lists = n_lists;
    return PGMB_OK;
}

void pgmb_found_states_free(pgmb_found_states *found)
{
    for (size_t i = 0; i < found->n_lists; i++)
        free((void *)found->lists[i].items);
    free(found->lists);
    pgmb_name_index_free(&found->index);
    pgmb_arena_free(&found->arena);
}

/* ---- Collecting ---- */

pgmb_status pgmb_found_states_add(pgmb_found_states *found, uint32_t list, pgmb_span value,
                                  pgmb_error *err)
{
    pgmb_value_list *values = &found->lists[list];
    pgmb_name_list known = {values->items, (uint32_t)values->count, list};
    value = pgmb_without_zero_fraction(pgmb_span_trim(value));
    if (pgmb_name_index_find(&found->index, known, value) != PGMB_NONE)
        return PGMB_OK;
    if (values->count == PGMB_MAX_STATES)
        return pgmb_fail(err, PGMB_ERROR, "more states than the limit of %zu", PGMB_MAX_STATES);
    const char *name = pgmb_arena_text(&found->arena, value.text, value.length);
    if (!name || !pgmb_name_index_reserve(&found->index, values->count, 1) ||
        !pgmb_array_push(values, name))
        return pgmb_fail_memory(err);
    pgmb_name_index_add(&found->index, (pgmb_name_list){values->items, known.count + 1, list});
    return PGMB_OK;
}

typedef struct scan {
    pgmb_found_states *found;
    const uint32_t *list_of_column;
} scan;

static pgmb_status scan_row(const pgmb_csv *csv, const pgmb_csv_row *row, void *context,
                            pgmb_error *err)
{
    pgmb_found_states *found = ((scan *)context)->found;
    const uint32_t *list_of_column = ((scan *)context)->list_of_column;
    const char *text = pgmb_row_cells(row);
    for (size_t i = 0; i < PGMB_MIN(row->n_cells, csv->n_columns); i++, text += strlen(text) + 1) {
        if (list_of_column[i] == PGMB_NONE)
            continue;
        const char *bare = pgmb_cell_unguarded(text);
        pgmb_span cell = {bare, strlen(bare)};
        if (!pgmb_cell_is_missing(csv, cell))
            PGMB_TRY(pgmb_found_states_add(found, list_of_column[i], cell, err));
    }
    return PGMB_OK;
}

pgmb_status pgmb_found_states_scan(pgmb_found_states *found, const pgmb_csv *csv,
                                   const uint32_t *list_of_column, pgmb_error *err)
{
    return pgmb_csv_each_row(csv, scan_row, &(scan){found, list_of_column}, err);
}

/* ---- Settling ---- */

static bool is_upper(char c)
{
    return c >= 'A' && c <= 'Z';
}

static bool is_lower(char c)
{
    return c >= 'a' && c <= 'z';
}

/* Whether it is written as words are: each in one case, but perhaps for a capital first. One
 * letter, however often it is repeated, is more likely a code. */
static bool is_wordlike(const char *value)
{
    const int case_bit = 'a' - 'A';
    int first_letter = 0;
    bool has_other_letter = false;
    for (const char *at = value; *at; at++) {
        if (!is_upper(*at) && !is_lower(*at))
            continue;
        if (is_lower(at[0]) ? is_upper(at[1]) : is_upper(at[1]) && is_lower(at[2]))
            return false;
        first_letter = first_letter ? first_letter : *at | case_bit;
        has_other_letter |= (*at | case_bit) != first_letter;
    }
    return has_other_letter;
}

/* NaN unless it is a finite number. */
static double number_of(const char *value)
{
    double number = NAN;
    bool is_number = pgmb_parse_double(value, strlen(value), &number) == PGMB_PARSED;
    return is_number && isfinite(number) ? number : NAN;
}

/* Numbers first, and then words; of those that differ only in case, small letters first. */
static int compare_values(const void *a, const void *b)
{
    const char *first = *(const char *const *)a;
    const char *second = *(const char *const *)b;
    double x = number_of(first);
    double y = number_of(second);
    if (isnan(x) != isnan(y))
        return isnan(x) ? 1 : -1;
    if (x < y || x > y)
        return x < y ? -1 : 1;
    int order = strcasecmp(first, second);
    return order ? order : strcmp(second, first);
}

pgmb_status pgmb_found_states_settle(pgmb_value_list *list, pgmb_error *err)
{
    if (list->count == 0)
        return PGMB_OK;
    qsort((void *)list->items, list->count, sizeof *list->items, compare_values);
    size_t n_kept = 1;
    for (size_t i = 1; i < list->count; i++) {
        const char *kept = list->items[n_kept - 1];
        const char *value = list->items[i];
        if (strcasecmp(kept, value) != 0)
            list->items[n_kept++] = value;
        else if (!is_wordlike(kept) || !is_wordlike(value))
            return pgmb_fail(
                err, PGMB_ERROR, "the samples have %s and %s, which may be one state or two",
                pgmb_quote(kept, strlen(kept)).text, pgmb_quote(value, strlen(value)).text);
    }
    list->count = n_kept;
    return PGMB_OK;
}
