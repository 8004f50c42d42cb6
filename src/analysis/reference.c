#include "analysis/reference.h"

#include "analysis/model_key.h"
#include "analysis/solutions.h"
#include "base/error.h"
#include "io/path.h"
#include "io/source.h"
#include "io/walk.h"
#include "results/pack.h"
#include "results/reader.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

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

struct pgmb_reference {
    pgmb_result_reader *reader; /* while its records come as they are looked up */
    bool is_files;
    PGMB_ARRAY(entry) entries; /* sorted */
    size_t next_unused;
    pgmb_arena arena;

    pgmb_listing listing;
    pgmb_solutions solutions; /* of the model that was last looked up */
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

static void sort_entries(pgmb_reference *reference)
{
    if (reference->entries.count > 0)
        qsort(reference->entries.items, reference->entries.count, sizeof(entry), compare_entries);
}

static entry entry_of(const pgmb_record *record)
{
    const char *name = pgmb_record_path(record);
    return (entry){.name = name,
                   .key = pgmb_model_key_of(name),
                   .case_index = record->case_index,
                   .record = record};
}

/* The entries for the same model and case are those from *first up to the result. */
static size_t find_range(const pgmb_reference *reference, const entry *wanted, size_t *first)
{
    const entry *entries = reference->entries.items;
    size_t low = 0;
    for (size_t high = reference->entries.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (compare_cases(&entries[middle], wanted) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    *first = low;
    while (low < reference->entries.count && compare_cases(&entries[low], wanted) == 0)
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

static pgmb_status keep_records(pgmb_reference *reference, const pgmb_record *record,
                                pgmb_sink *scratch, pgmb_error *err)
{
    while (record) {
        pgmb_record nameless = *record;
        pgmb_record_share_names(&nameless, NULL);
        pgmb_record *copy;
        PGMB_TRY(pgmb_record_copy(&nameless, scratch, &reference->arena, &copy, err));
        entry kept = entry_of(copy);
        kept.order = reference->entries.count;
        if (!pgmb_array_push(&reference->entries, kept))
            return pgmb_fail_memory(err);
        PGMB_TRY(pgmb_result_reader_next(reference->reader, &record, err));
    }
    return PGMB_OK;
}

/* Moves `record`, which may be NULL, and all that follow it into the entries. */
static pgmb_status stop_streaming(pgmb_reference *reference, const pgmb_record *record,
                                  pgmb_error *err)
{
    pgmb_sink scratch = {0};
    pgmb_status status = keep_records(reference, record, &scratch, err);
    pgmb_sink_free(&scratch);
    pgmb_result_reader_free(reference->reader);
    reference->reader = NULL;
    sort_entries(reference);
    return status;
}

static pgmb_status find_record(pgmb_reference *reference, const entry *wanted,
                               pgmb_expected *expected, pgmb_error *err)
{
    if (reference->reader) {
        const pgmb_record *next;
        PGMB_TRY(pgmb_result_reader_next(reference->reader, &next, err));
        entry candidate = next ? entry_of(next) : (entry){0};
        if (next && compare_cases(&candidate, wanted) == 0) {
            expected->record = next;
            return PGMB_OK;
        }
        PGMB_TRY(stop_streaming(reference, next, err));
    }
    entry *best = NULL;
    int best_score = -1;
    size_t i;
    for (size_t end = find_range(reference, wanted, &i); i < end; i++) {
        entry *next = &reference->entries.items[i];
        int score = 2 * is_namesake(next, wanted) + !next->is_used;
        if (score > best_score) {
            best = next;
            best_score = score;
        }
    }
    if (best) {
        best->is_used = true;
        expected->record = best->record;
    }
    return PGMB_OK;
}

/* ---- Solvers' files ---- */

static pgmb_verdict judge_file(const char *name)
{
    return pgmb_path_is_solution(name) ? PGMB_WALK_TAKE : PGMB_WALK_SKIP;
}

static pgmb_status list_files(pgmb_reference *reference, const char *root, pgmb_error *err)
{
    PGMB_TRY(pgmb_walk(&reference->listing, root, judge_file, err));
    for (size_t i = 0; i < reference->listing.files.count; i++) {
        const pgmb_found *file = &reference->listing.files.items[i];
        if (file->error)
            return pgmb_fail_at(err, file->path, 0, "%s", strerror(file->error));
        const char *below = file->path + file->below;
        const char *name = pgmb_arena_text(&reference->arena, below, pgmb_path_stem_length(below));
        if (!name || !pgmb_array_push(&reference->entries, (entry){.name = name,
                                                                   .key = pgmb_model_key_of(name),
                                                                   .order = i,
                                                                   .path = file->path}))
            return pgmb_fail_memory(err);
    }
    if (reference->entries.count == 0)
        return pgmb_fail_at(err, root, 0, "nothing to compare: no .MAR, .PR, .MAP or .MMAP file");
    sort_entries(reference);
    return PGMB_OK;
}

static void read_file(pgmb_reference *reference, entry *file)
{
    file->is_used = true;
    if (reference->has_fault)
        return;
    pgmb_input input = {0};
    pgmb_error *err = &reference->fault;
    reference->has_fault =
        pgmb_input_open(&input, file->path, 0, NULL, err) != PGMB_OK ||
        pgmb_solutions_read(&reference->solutions, &input.source, err) != PGMB_OK;
    pgmb_input_close(&input);
}

static void read_files(pgmb_reference *reference, const entry *wanted)
{
    pgmb_solutions_free(&reference->solutions);
    reference->has_fault = false;
    size_t first;
    size_t end = find_range(reference, wanted, &first);
    bool has_namesake = false;
    for (size_t i = first; i < end; i++)
        has_namesake |= is_namesake(&reference->entries.items[i], wanted);
    for (size_t i = first; i < end; i++) {
        entry *file = &reference->entries.items[i];
        bool has_no_suffix = file->name[file->key.length] == '\0';
        if (!has_namesake || has_no_suffix || is_namesake(file, wanted))
            read_file(reference, file);
    }
}

static void find_solution(pgmb_reference *reference, const entry *wanted, pgmb_expected *expected)
{
    entry files = *wanted;
    files.case_index = 0;
    if (wanted->case_index == 0 || wanted->case_index != reference->last_case + 1)
        read_files(reference, &files);
    reference->last_case = wanted->case_index;
    if (reference->has_fault) {
        expected->fault = reference->fault.message;
        return;
    }
    expected->n_cases = reference->solutions.cases.count;
    if (wanted->case_index >= expected->n_cases)
        return;
    const pgmb_solution *solution = &reference->solutions.cases.items[wanted->case_index];
    bool is_impossible = solution->log_z.present && solution->log_z.value == -INFINITY;
    if (!solution->log_z.present && !solution->marginals.offsets &&
        !solution->map_assignment.values && !solution->mmap_assignment.values)
        return;
    reference->lent = (pgmb_record){
        .answer = {.status = is_impossible ? PGMB_IMPOSSIBLE : PGMB_OK,
                   .log_z = solution->log_z,
                   .marginals = solution->marginals,
                   .map_assignment = solution->map_assignment,
                   .mmap_assignment = solution->mmap_assignment},
    };
    expected->record = &reference->lent;
    expected->mmap_variables = solution->mmap_variables;
    expected->log_z_rounding = solution->log_z_rounding;
    expected->marginal_rounding = solution->marginal_rounding;
}

/* ---- Either ---- */

pgmb_status pgmb_reference_open(const char *path, pgmb_reference **reference, pgmb_error *err)
{
    pgmb_reference *fresh = calloc(1, sizeof *fresh);
    if (!fresh)
        return pgmb_fail_memory(err);
    struct stat info;
    fresh->last_case = UINT64_MAX;
    fresh->is_files =
        stat(path, &info) == 0 && (S_ISDIR(info.st_mode) || pgmb_path_is_solution(path));
    pgmb_status status = fresh->is_files ? list_files(fresh, path, err)
                                         : pgmb_result_reader_open(path, &fresh->reader, err);
    if (status == PGMB_OK)
        *reference = fresh;
    else
        pgmb_reference_free(fresh);
    return status;
}

pgmb_status pgmb_reference_find(pgmb_reference *reference, const pgmb_record *record,
                                pgmb_expected *expected, pgmb_error *err)
{
    entry wanted = entry_of(record);
    *expected = (pgmb_expected){0};
    if (!reference->is_files)
        return find_record(reference, &wanted, expected, err);
    find_solution(reference, &wanted, expected);
    return PGMB_OK;
}

pgmb_status pgmb_reference_next_unused(pgmb_reference *reference, const char **name,
                                       pgmb_error *err)
{
    if (reference->reader) {
        const pgmb_record *next;
        PGMB_TRY(pgmb_result_reader_next(reference->reader, &next, err));
        PGMB_TRY(stop_streaming(reference, next, err));
    }
    const entry *found = NULL;
    for (; reference->next_unused < reference->entries.count; reference->next_unused++) {
        const entry *next = &reference->entries.items[reference->next_unused];
        if (found && pgmb_model_key_compare(found->key, next->key) != 0)
            break;
        if (!found && !next->is_used &&
            (!next->record || pgmb_status_is_answer(next->record->answer.status)))
            found = next;
    }
    *name = found ? found->name : NULL;
    return PGMB_OK;
}

void pgmb_reference_free(pgmb_reference *reference)
{
    if (!reference)
        return;
    pgmb_result_reader_free(reference->reader);
    pgmb_listing_free(&reference->listing);
    pgmb_solutions_free(&reference->solutions);
    pgmb_arena_free(&reference->arena);
    free(reference->entries.items);
    free(reference);
}
