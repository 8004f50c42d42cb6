#include "io/walk.h"

#include "base/compare.h"
#include "base/error.h"
#include "io/archive.h"
#include "io/path.h"
#include "io/source.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

typedef struct walker {
    pgmb_listing *listing;
    pgmb_walk_filter *filter;
    uint16_t below;
    char real_root[PATH_MAX];
    void *entered; /* a tsearch tree of the real paths of directories */
    bool out_of_memory;
} walker;

/* A directory's paths. The byte before each is its d_type. */
typedef PGMB_ARRAY(const char *) path_list;

static void add_file(walker *walk, pgmb_found found)
{
    if (!pgmb_array_push(&walk->listing->files, found))
        walk->out_of_memory = true;
}

static size_t length_with_slash(const char *directory)
{
    size_t length = strlen(directory);
    return length + (directory[length - 1] != '/');
}

static bool lies_within(const char *path, const char *directory)
{
    size_t length = length_with_slash(directory) - 1;
    return strncmp(path, directory, length) == 0 && (path[length] == '/' || !path[length]);
}

/* A link into the root leads to what is walked under its own name; one above it is a loop. */
static bool should_enter(walker *walk, const char *path, bool is_link)
{
    char real[PATH_MAX];
    if (!realpath(path, real))
        return true; /* and listing it says what is wrong */
    if (is_link && (lies_within(real, walk->real_root) || lies_within(walk->real_root, real)))
        return false;
    if (tfind(real, &walk->entered, pgmb_compare_texts))
        return false;
    char *kept = strdup(real);
    if (kept && tsearch(kept, &walk->entered, pgmb_compare_texts))
        return true;
    free(kept);
    walk->out_of_memory = true;
    return false;
}

/* Returns an errno, or 0. */
static int list_directory(walker *walk, const char *directory, path_list *paths)
{
    DIR *stream = opendir(directory);
    if (!stream)
        return errno;
    size_t prefix = length_with_slash(directory);
    const struct dirent *entry = NULL;
    while (errno = 0, (entry = readdir(stream))) {
        if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0)
            continue;
        size_t name_size = strlen(entry->d_name) + 1;
        char *typed = pgmb_arena_alloc(&walk->listing->arena, 1 + prefix + name_size, 1);
        if (!typed || !pgmb_array_push(paths, typed + 1)) {
            walk->out_of_memory = true;
            break;
        }
        typed[0] = (char)entry->d_type;
        memcpy(typed + 1, directory, prefix - 1);
        typed[prefix] = '/';
        memcpy(typed + 1 + prefix, entry->d_name, name_size);
    }
    int error = errno;
    closedir(stream);
    return error;
}

static void add_fault(walker *walk, const char *path, const char *cause)
{
    const char *fault = pgmb_arena_text(&walk->listing->arena, cause, strlen(cause));
    size_t below =
        walk->below <= strlen(path) ? walk->below : (size_t)(pgmb_path_base(path) - path);
    walk->out_of_memory |= !fault;
    add_file(walk, (pgmb_found){.path = path, .below = (uint16_t)below, .fault = fault});
}

static void judge_file(walker *walk, const char *path, bool is_regular, bool is_alone)
{
    pgmb_walk_verdict verdict = walk->filter(pgmb_path_base(path));
    if (verdict == PGMB_WALK_TAKE && is_regular)
        add_file(walk, (pgmb_found){.path = path, .below = walk->below, .is_alone = is_alone});
    else if (verdict != PGMB_WALK_IGNORE)
        pgmb_skipped_add(&walk->listing->skipped, path);
    else if (!pgmb_array_push(&walk->listing->ignored, path))
        walk->out_of_memory = true;
}

/* ---- Archives ---- */

static int compare_entries(const void *left, const void *right)
{
    const pgmb_member *a = left, *b = right;
    return a->entry != b->entry ? (a->entry < b->entry ? -1 : 1) : strcmp(a->name, b->name);
}

/* The rest of the name, if it lies below the directory; else NULL. The top is "". */
static const char *name_below(const char *name, const char *directory)
{
    if (!*directory)
        return name;
    return lies_within(name, directory) && name[length_with_slash(directory) - 1]
               ? name + length_with_slash(directory)
               : NULL;
}

static void add_member(walker *walk, const char *root, const char *name, bool is_alone)
{
    size_t prefix = length_with_slash(root), size = prefix + strlen(name) + 1;
    char *path = pgmb_arena_alloc(&walk->listing->arena, size, 1);
    walk->out_of_memory |= !path;
    if (!path)
        return;
    snprintf(path, size, "%.*s/%s", (int)prefix - 1, root, name);
    judge_file(walk, path, true, is_alone);
}

/* Returns how many files lie below the root, which may be a directory in the archive. */
static size_t add_members(walker *walk, const char *root, const pgmb_archive_index *index)
{
    size_t count = index->members.count, n_below = 0;
    pgmb_member *members = calloc(count + 1, sizeof *members);
    walk->out_of_memory |= !members;
    bool is_alone = true;
    for (size_t i = 0; members && i < count; i++) {
        members[i] = index->members.items[i];
        is_alone &= walk->filter(pgmb_path_base(members[i].name)) != PGMB_WALK_IGNORE;
    }
    if (members && !index->holds_all)
        qsort(members, count, sizeof *members, compare_entries);
    const char *directory = root + pgmb_archive_path_length(root);
    directory += strspn(directory, "/");
    for (size_t i = 0; i < count && !walk->out_of_memory; i++) {
        const char *name = name_below(members[i].name, directory);
        n_below += name != NULL;
        if (name)
            add_member(walk, root, name, is_alone);
    }
    free(members);
    return n_below;
}

/* False if the root leads into the archive, but to no directory there. */
static bool walk_archive(walker *walk, const char *root)
{
    pgmb_archive *archive;
    pgmb_error err;
    pgmb_status status = pgmb_archive_open(root, walk->filter, &archive, &err);
    if (status != PGMB_OK) {
        walk->out_of_memory |= status == PGMB_NO_MEMORY;
        add_fault(walk, root, err.message);
        return true;
    }
    if (!pgmb_array_push(&walk->listing->archives, archive)) {
        pgmb_archive_close(archive);
        walk->out_of_memory = true;
        return true;
    }
    return add_members(walk, root, pgmb_archive_contents(archive)) > 0 ||
           !root[pgmb_archive_path_length(root)];
}

/* ---- Directories ---- */

static void walk_directory(walker *walk, const char *directory);

static void visit(walker *walk, const char *path, bool is_alone)
{
    int type = (unsigned char)path[-1];
    struct stat about;
    if (type == DT_UNKNOWN && lstat(path, &about) == 0)
        type = (int)IFTODT(about.st_mode);
    bool is_link = type == DT_LNK;
    /* A broken link counts as a file, so that a model that has gone missing is reported. */
    if (is_link || type == DT_UNKNOWN)
        type = stat(path, &about) == 0 ? (int)IFTODT(about.st_mode) : DT_REG;

    if (type == DT_DIR) {
        if (should_enter(walk, path, is_link))
            walk_directory(walk, path);
        return;
    }
    /* macOS leaves a file of attributes named "._a.zip" beside a.zip. */
    if (type == DT_REG && pgmb_path_names_archive(path) &&
        strncmp(pgmb_path_base(path), "._", 2) != 0)
        walk_archive(walk, path);
    else
        judge_file(walk, path, type == DT_REG, is_alone);
}

static void walk_directory(walker *walk, const char *directory)
{
    path_list paths = {0};
    int error = list_directory(walk, directory, &paths);
    if (error) {
        pgmb_error cause;
        pgmb_error_format(&cause, NULL, 0, "cannot list: %s", strerror(error));
        add_fault(walk, directory, cause.message);
    }
    if (paths.count > 0)
        qsort(paths.items, paths.count, sizeof *paths.items, pgmb_compare_text_pointers);
    bool is_alone = true;
    for (size_t i = 0; i < paths.count && is_alone; i++)
        is_alone = walk->filter(strrchr(paths.items[i], '/') + 1) != PGMB_WALK_IGNORE;
    for (size_t i = 0; i < paths.count && !walk->out_of_memory; i++)
        visit(walk, paths.items[i], is_alone);
    free(paths.items);
}

pgmb_status pgmb_walk(pgmb_listing *listing, const char *root, pgmb_walk_filter *filter,
                      pgmb_error *err)
{
    walker walk = {.listing = listing, .filter = filter};
    const char *path = pgmb_arena_text(&listing->arena, root, strlen(root));
    if (!path)
        return pgmb_fail_memory(err);
    walk.below = (uint16_t)(*path ? length_with_slash(path) : 0);
    if (pgmb_path_is_directory(path) && realpath(path, walk.real_root)) {
        walk_directory(&walk, path);
        tdestroy(walk.entered, free);
    } else if (pgmb_archive_path_length(path) == 0 || !walk_archive(&walk, path)) {
        uint16_t below = (uint16_t)(pgmb_path_base(path) - path);
        add_file(&walk, (pgmb_found){.path = path, .below = below, .is_named = true});
    }
    return walk.out_of_memory ? pgmb_fail_memory(err) : PGMB_OK;
}

bool pgmb_can_walk(const char *path)
{
    size_t length = pgmb_archive_path_length(path);
    if (length == 0)
        return pgmb_path_is_directory(path);
    return !path[length] || !pgmb_input_is_file(path, NULL);
}

void pgmb_listing_free(pgmb_listing *listing)
{
    for (size_t i = 0; i < listing->archives.count; i++)
        pgmb_archive_close(listing->archives.items[i]);
    free((void *)listing->archives.items);
    free(listing->files.items);
    free((void *)listing->ignored.items);
    pgmb_arena_free(&listing->arena);
    *listing = (pgmb_listing){0};
}

void pgmb_skipped_add(pgmb_skipped *skipped, const char *path)
{
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    const char *dot = strrchr(name, '.');
    if (pgmb_path_compression(name) != PGMB_PLAIN) {
        const char *before = memrchr(name, '.', (size_t)(dot - name));
        dot = before ? before : dot;
    }
    char suffix[PGMB_SUFFIX_SIZE];
    snprintf(suffix, sizeof suffix, "%s", dot ? dot : "without suffix");
    for (char *at = suffix; *at; at++)
        *at = (char)tolower((unsigned char)*at);

    skipped->total++;
    for (size_t i = 0; i < PGMB_SKIPPED_KINDS; i++) {
        if (skipped->kinds[i].count == 0)
            memcpy(skipped->kinds[i].suffix, suffix, sizeof suffix);
        if (strcmp(skipped->kinds[i].suffix, suffix) == 0) {
            skipped->kinds[i].count++;
            return;
        }
    }
}

void pgmb_skipped_describe(const pgmb_skipped *skipped, char *text, size_t size)
{
    size_t others = skipped->total;
    size_t length =
        (size_t)snprintf(text, size, "skipped %zu file%s (", others, others == 1 ? "" : "s");
    for (size_t i = 0; i < PGMB_SKIPPED_KINDS && skipped->kinds[i].count && length < size; i++) {
        length += (size_t)snprintf(text + length, size - length, "%s%zu %s", i ? ", " : "",
                                   skipped->kinds[i].count, skipped->kinds[i].suffix);
        others -= skipped->kinds[i].count;
    }
    if (length < size)
        snprintf(text + length, size - length, others ? ", %zu more)" : ")", others);
}
