#include "analysis/answer_set.h"

#include "analysis/model_key.h"
#include "analysis/solutions.h"
#include "base/error.h"
#include "io/path.h"
#include "io/source.h"
#include "io/walk.h"
#include "results/reader.h"
#include "results/record_copy.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A record, or a solver's file. */
typedef struct entry {
    const char *name; /* of the model, below its root */
    pgmb_model_key key;
    uint64_t case_index; /* 0 for a file */
    size_t order;
    const pgmb_record *record;
    const char *path;
    bool is_used;
} entry;

struct pgmb_answer_set {
    pgmb_result_reader *reader; /* while its records come as they are looked up */
    bool is_files;
    PGMB_ARRAY(entry) entries; /* sorted */
    size_t next_unused;
    pgmb_arena arena;

    pgmb_listing listing;
    pgmb_solutions solutions; /* of the model that was last looked up */
    const char *last_name;    /* while files are read in turn */
    uint64_t last_case;
    bool has_fault;
    pgmb_error fault;
    pgmb_record lent;
};

static int compare_cases(const entry *a, const entry *b)
{
    int order = pgmb_model_key_compare(a->key, b->key);
    return order != 0 ? order : (a->case_index > b->case_index) - (a->case_index < b->case_index);
}

static int compare_entries(const void *first, const void *second)
{
    const entry *a = first;
    const entry *b = second;
    int order = compare_cases(a, b);
    return order != 0 ? order : (a->order > b->order) - (a->order < b->order);
}

static void sort_entries(pgmb_answer_set *set)
{
    if (set->entries.count > 0)
        qsort(set->entries.items, set->entries.count, sizeof(entry), compare_entries);
}

static entry entry_named(const char *name, uint64_t case_index)
{
    return (entry){.name = name, .key = pgmb_model_key_of(name), .case_index = case_index};
}

static entry entry_of(const pgmb_record *record)
{
    entry made = entry_named(pgmb_record_path(record), record->case_index);
    made.record = record;
    return made;
}

static bool has_model_suffix(const entry *file)
{
    return file->name[file->key.length] != '\0';
}

/* The entries for the same model and case are those from *first up to the result. */
static size_t find_range(const pgmb_answer_set *set, const entry *wanted, size_t *first)
{
    const entry *entries = set->entries.items;
    size_t low = 0;
    for (size_t high = set->entries.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (compare_cases(&entries[middle], wanted) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    *first = low;
    while (low < set->entries.count && compare_cases(&entries[low], wanted) == 0)
        low++;
    return low;
}

/* Where a.uai and a.bif are both there, each belongs with its namesake. */
static bool is_namesake(const entry *a, const entry *b)
{
    size_t length = pgmb_path_plain_length(a->name);
    return length == pgmb_path_plain_length(b->name) && memcmp(a->name, b->name, length) == 0;
}

/* ---- Results ---- */

static pgmb_case_answer answer_of(const pgmb_record *record)
{
    double rounding = record->run.solver.rounding;
    return (pgmb_case_answer){pgmb_record_path(record),   record->case_index,
                              record->run.n_cases,        record,
                              .log_z_rounding = rounding, .marginal_rounding = rounding};
}

static pgmb_status keep_records(pgmb_answer_set *set, const pgmb_record *record, pgmb_error *err)
{
    const pgmb_record *last = NULL;
    while (record) {
        pgmb_record nameless = *record;
        pgmb_record_share_names(&nameless, NULL);
        pgmb_record *copy = pgmb_arena_alloc(&set->arena, 1, sizeof *copy);
        if (!copy)
            return pgmb_fail_memory(err);
        PGMB_TRY(pgmb_record_copy(&nameless, last, &set->arena, copy, err));
        last = copy;
        entry kept = entry_of(copy);
        kept.order = set->entries.count;
        if (!pgmb_array_push(&set->entries, kept))
            return pgmb_fail_memory(err);
        PGMB_TRY(pgmb_result_reader_next(set->reader, &record, err));
    }
    return PGMB_OK;
}

/* Moves `record`, which may be NULL, and all that follow it into the entries. */
static pgmb_status stop_streaming(pgmb_answer_set *set, const pgmb_record *record, pgmb_error *err)
{
    pgmb_status status = keep_records(set, record, err);
    pgmb_result_reader_free(set->reader);
    set->reader = NULL;
    sort_entries(set);
    return status;
}

static pgmb_status find_record(pgmb_answer_set *set, const entry *wanted, pgmb_case_answer *found,
                               pgmb_error *err)
{
    if (set->reader) {
        const pgmb_record *next;
        PGMB_TRY(pgmb_result_reader_next(set->reader, &next, err));
        entry candidate = next ? entry_of(next) : (entry){0};
        if (next && compare_cases(&candidate, wanted) == 0) {
            *found = answer_of(next);
            return PGMB_OK;
        }
        PGMB_TRY(stop_streaming(set, next, err));
    }
    entry *best = NULL;
    int best_score = -1;
    size_t i;
    for (size_t end = find_range(set, wanted, &i); i < end; i++) {
        entry *next = &set->entries.items[i];
        int score = 2 * is_namesake(next, wanted) + !next->is_used;
        if (score > best_score) {
            best = next;
            best_score = score;
        }
    }
    if (best) {
        best->is_used = true;
        *found = answer_of(best->record);
    }
    return PGMB_OK;
}

/* ---- Solvers' files ---- */

static pgmb_walk_verdict judge_file(const char *name)
{
    return pgmb_path_is_solution(name) ? PGMB_WALK_TAKE : PGMB_WALK_SKIP;
}

static pgmb_status list_files(pgmb_answer_set *set, const char *root, pgmb_error *err)
{
    PGMB_TRY(pgmb_walk(&set->listing, root, judge_file, err));
    for (size_t i = 0; i < set->listing.files.count; i++) {
        const pgmb_found *file = &set->listing.files.items[i];
        if (file->fault)
            return pgmb_fail_at(err, file->path, 0, "%s", file->fault);
        const char *below = file->path + file->below;
        const char *name = pgmb_arena_text(&set->arena, below, pgmb_path_stem_length(below));
        if (!name || !pgmb_array_push(&set->entries, (entry){.name = name,
                                                             .key = pgmb_model_key_of(name),
                                                             .order = i,
                                                             .path = file->path}))
            return pgmb_fail_memory(err);
    }
    if (set->entries.count == 0)
        return pgmb_fail_at(err, root, 0, "nothing to compare: no .MAR, .PR, .MAP or .MMAP file");
    sort_entries(set);
    return PGMB_OK;
}

static void read_file(pgmb_answer_set *set, entry *file)
{
    file->is_used = true;
    if (set->has_fault)
        return;
    pgmb_input input = {0};
    pgmb_error *err = &set->fault;
    set->has_fault = pgmb_input_open(&input, file->path, 0, NULL, err) != PGMB_OK ||
                     pgmb_solutions_read(&set->solutions, &input.source, err) != PGMB_OK;
    pgmb_input_close(&input);
}

static void read_files(pgmb_answer_set *set, const entry *wanted)
{
    pgmb_solutions_free(&set->solutions);
    set->has_fault = false;
    size_t first;
    size_t end = find_range(set, wanted, &first);
    bool has_namesake = false;
    for (size_t i = first; i < end; i++)
        has_namesake |= is_namesake(&set->entries.items[i], wanted);
    for (size_t i = first; i < end; i++) {
        entry *file = &set->entries.items[i];
        if (!has_namesake || !has_model_suffix(file) || is_namesake(file, wanted))
            read_file(set, file);
    }
}

static void find_solution(pgmb_answer_set *set, const entry *wanted, pgmb_case_answer *found)
{
    entry files = *wanted;
    files.case_index = 0;
    if (wanted->case_index == 0 || wanted->case_index != set->last_case + 1)
        read_files(set, &files);
    set->last_case = wanted->case_index;
    found->is_from_files = true;
    if (set->has_fault) {
        found->fault = set->fault.message;
        return;
    }
    found->n_cases = set->solutions.cases.count;
    if (wanted->case_index >= found->n_cases)
        return;
    const pgmb_solution *solution = &set->solutions.cases.items[wanted->case_index];
    bool is_impossible = solution->log_z.present && solution->log_z.value == -INFINITY;
    if (!solution->log_z.present && !solution->marginals.offsets &&
        !solution->map_assignment.values && !solution->mmap_assignment.values)
        return;
    set->lent = (pgmb_record){
        .query = solution->mmap_variables,
        .answer = {.status = is_impossible ? PGMB_IMPOSSIBLE : PGMB_OK,
                   .log_z = solution->log_z,
                   .marginals = solution->marginals,
                   .map_assignment = solution->map_assignment,
                   .mmap_assignment = solution->mmap_assignment},
    };
    found->record = &set->lent;
    found->log_z_rounding = solution->log_z_rounding;
    found->marginal_rounding = solution->marginal_rounding;
}

/* The name of the next model whose files have not been read, or NULL. A file such as a.MAR is read
 * with a.uai.PR, if there is one. */
static const char *next_model(pgmb_answer_set *set)
{
    const entry *entries = set->entries.items;
    while (set->next_unused < set->entries.count && entries[set->next_unused].is_used)
        set->next_unused++;
    if (set->next_unused == set->entries.count)
        return NULL;
    size_t i;
    for (size_t end = find_range(set, &entries[set->next_unused], &i); i < end; i++)
        if (!entries[i].is_used && has_model_suffix(&entries[i]))
            return entries[i].name;
    return entries[set->next_unused].name;
}

/* ---- Either ---- */

pgmb_status pgmb_answer_set_open(const char *path, pgmb_answer_set **set, pgmb_error *err)
{
    pgmb_answer_set *fresh = calloc(1, sizeof *fresh);
    if (!fresh)
        return pgmb_fail_memory(err);
    fresh->last_case = UINT64_MAX;
    fresh->is_files =
        pgmb_can_walk(path) || (pgmb_input_exists(path) && pgmb_path_is_solution(path));
    pgmb_status status = fresh->is_files ? list_files(fresh, path, err)
                                         : pgmb_result_reader_open(path, &fresh->reader, err);
    if (status == PGMB_OK)
        *set = fresh;
    else
        pgmb_answer_set_free(fresh);
    return status;
}

pgmb_status pgmb_answer_set_find(pgmb_answer_set *set, const char *name, uint64_t case_index,
                                 pgmb_case_answer *found, pgmb_error *err)
{
    entry wanted = entry_named(name, case_index);
    *found = (pgmb_case_answer){.name = name, .case_index = case_index};
    if (!set->is_files)
        return find_record(set, &wanted, found, err);
    find_solution(set, &wanted, found);
    return PGMB_OK;
}

pgmb_status pgmb_answer_set_next(pgmb_answer_set *set, pgmb_case_answer *next, pgmb_error *err)
{
    *next = (pgmb_case_answer){0};
    if (!set->is_files) {
        const pgmb_record *record;
        PGMB_TRY(pgmb_result_reader_next(set->reader, &record, err));
        if (record)
            *next = answer_of(record);
        return PGMB_OK;
    }
    if (set->last_name && !set->has_fault && set->last_case + 1 < set->solutions.cases.count)
        return pgmb_answer_set_find(set, set->last_name, set->last_case + 1, next, err);
    set->last_name = next_model(set);
    return set->last_name ? pgmb_answer_set_find(set, set->last_name, 0, next, err) : PGMB_OK;
}

pgmb_status pgmb_answer_set_next_unused(pgmb_answer_set *set, const char **name, pgmb_error *err)
{
    if (set->reader) {
        const pgmb_record *next;
        PGMB_TRY(pgmb_result_reader_next(set->reader, &next, err));
        PGMB_TRY(stop_streaming(set, next, err));
    }
    const entry *found = NULL;
    for (; set->next_unused < set->entries.count; set->next_unused++) {
        const entry *next = &set->entries.items[set->next_unused];
        if (found && pgmb_model_key_compare(found->key, next->key) != 0)
            break;
        if (!found && !next->is_used &&
            (!next->record || pgmb_status_is_answer(next->record->answer.status)))
            found = next;
    }
    *name = found ? found->name : NULL;
    return PGMB_OK;
}

void pgmb_answer_set_free(pgmb_answer_set *set)
{
    if (!set)
        return;
    pgmb_result_reader_free(set->reader);
    pgmb_listing_free(&set->listing);
    pgmb_solutions_free(&set->solutions);
    pgmb_arena_free(&set->arena);
    free(set->entries.items);
    free(set);
}
