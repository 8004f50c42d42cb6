#include "io/archive_index.h"

#include "base/error.h"
#include "io/archive_cursor.h"
#include "io/path.h"
#include "model/limits.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_LINKS_IN_A_CHAIN = 8,
    LARGEST_HELD_SIDECAR_BYTES = 16 << 20,
    MOST_SIDECAR_BYTES = 512 << 20
};

/* ---- Names ---- */

/* Drops the empty and "." parts of a name. A ".." part cancels the one before it if `may_climb`.
 * Otherwise it becomes "__", so that no name leads out of a directory that it is joined to. */
static void tidy_name(const char *name, bool may_climb, char tidy[PATH_MAX])
{
    size_t length = 0;
    for (size_t size; *name; name += size + (name[size] == '/')) {
        size = strcspn(name, "/");
        bool is_dots = size <= 2 && strspn(name, ".") == size;
        if (is_dots && size == 2 && may_climb && length > 0) {
            const char *slash = memrchr(tidy, '/', length - 1);
            length = slash ? (size_t)(slash + 1 - tidy) : 0;
        } else if ((!is_dots || size == 2) && length + size + 1 < PATH_MAX) {
            memcpy(tidy + length, is_dots ? "__" : name, size);
            length += size;
            tidy[length++] = '/';
        }
    }
    tidy[length > 0 ? length - 1 : 0] = '\0';
}

/* A slash comes before every other byte, which puts a directory where its name would be. */
static int compare_names(const void *left, const void *right)
{
    const unsigned char *a = (const unsigned char *)((const pgmb_member *)left)->name;
    const unsigned char *b = (const unsigned char *)((const pgmb_member *)right)->name;
    for (; *a && *a == *b; a++)
        b++;
    if (*a && *b && (*a == '/' || *b == '/'))
        return *a == '/' ? -1 : 1;
    return *a - *b;
}

static int compare_members(const void *left, const void *right)
{
    const pgmb_member *a = left, *b = right;
    int order = compare_names(a, b);
    return order != 0 ? order : (a->entry > b->entry) - (a->entry < b->entry);
}

const pgmb_member *pgmb_archive_index_find(const pgmb_archive_index *index, const char *name)
{
    char tidy[PATH_MAX];
    tidy_name(name, true, tidy);
    if (index->members.count == 0)
        return NULL;
    return bsearch(&(pgmb_member){.name = tidy}, index->members.items, index->members.count,
                   sizeof(pgmb_member), compare_names);
}

/* ---- The pass ---- */

typedef struct builder {
    pgmb_archive_index *index;
    pgmb_archive_cursor *cursor;
    pgmb_walk_filter *filter;
    size_t room_bytes;
    pgmb_error *err;
} builder;

static pgmb_walk_verdict judge(const builder *build, const pgmb_member *member)
{
    return build->filter ? build->filter(pgmb_path_base(member->name)) : PGMB_WALK_TAKE;
}

/* A file that is damaged is not held, and fails again when it is read. */
static pgmb_status hold(const builder *build, pgmb_member *member, pgmb_arena *arena)
{
    char *bytes = pgmb_arena_alloc(arena, member->size + 1, 1);
    if (!bytes)
        return pgmb_fail_memory(build->err);
    size_t size = 0;
    for (size_t n_read = 1; n_read > 0 && size <= member->size; size += n_read)
        if (pgmb_archive_cursor_read(build->cursor, bytes + size, member->size + 1 - size, &n_read,
                                     build->err) != PGMB_OK)
            return PGMB_OK;
    member->bytes = size == member->size ? bytes : NULL;
    return PGMB_OK;
}

static void give_up_holding_all(const builder *build)
{
    pgmb_archive_index *index = build->index;
    for (size_t i = 0; i < index->members.count; i++)
        if (judge(build, &index->members.items[i]) == PGMB_WALK_TAKE)
            index->members.items[i].bytes = NULL;
    pgmb_arena_free(&index->taken);
    index->taken = (pgmb_arena){0};
    index->taken_bytes = 0;
    index->holds_all = false;
}

static pgmb_status hold_if_it_fits(const builder *build, pgmb_member *member)
{
    pgmb_archive_index *index = build->index;
    pgmb_walk_verdict verdict = judge(build, member);
    if (verdict == PGMB_WALK_IGNORE && member->size <= LARGEST_HELD_SIDECAR_BYTES &&
        index->other_bytes <= MOST_SIDECAR_BYTES) {
        index->other_bytes += member->size;
        return hold(build, member, &index->others);
    }
    if (verdict != PGMB_WALK_TAKE || !index->holds_all)
        return PGMB_OK;
    if (member->size > build->room_bytes - index->taken_bytes) {
        give_up_holding_all(build);
        return PGMB_OK;
    }
    index->taken_bytes += member->size;
    return hold(build, member, &index->taken);
}

static const char *keep_text(pgmb_archive_index *index, const char *text)
{
    index->other_bytes += strlen(text);
    return pgmb_arena_text(&index->others, text, strlen(text));
}

/* From the top of the archive. An absolute symbolic link leads out of it, and so to "". */
static const char *keep_link(pgmb_archive_index *index, const pgmb_archive_header *header,
                             const char *name)
{
    char target[PATH_MAX] = "";
    int directory_length = header->is_symbolic ? (int)(pgmb_path_base(name) - name) : 0;
    if (!header->is_symbolic || *header->link != '/')
        snprintf(target, sizeof target, "%.*s%s", directory_length, name, header->link);
    return keep_text(index, target);
}

static pgmb_status add_member(const builder *build, const pgmb_archive_header *header)
{
    pgmb_archive_index *index = build->index;
    if (index->members.count == PGMB_MAX_BUNDLE_MEMBERS ||
        index->other_bytes > PGMB_MAX_INFLATED_BYTES)
        return pgmb_fail(build->err, PGMB_ERROR,
                         "the archive is past the limit of %zu files, or %zu bytes of names",
                         PGMB_MAX_BUNDLE_MEMBERS, PGMB_MAX_INFLATED_BYTES);
    if (strlen(header->name) + 1 >= PATH_MAX)
        return pgmb_fail(build->err, PGMB_ERROR, "a name in the archive is too long");
    char name[PATH_MAX];
    tidy_name(header->name, false, name);
    pgmb_member member = {keep_text(index, name), pgmb_archive_cursor_position(build->cursor) - 1,
                          .size = header->size};
    if (!member.name || (header->link && !(member.link = keep_link(index, header, name))))
        return pgmb_fail_memory(build->err);
    if (!member.link)
        PGMB_TRY(hold_if_it_fits(build, &member));
    return pgmb_array_push(&index->members, member) ? PGMB_OK : pgmb_fail_memory(build->err);
}

static pgmb_status add_members(const builder *build)
{
    for (;;) {
        pgmb_archive_header header;
        PGMB_TRY(pgmb_archive_cursor_next(build->cursor, &header, build->err));
        if (!header.name)
            return PGMB_OK;
        if (header.is_file)
            PGMB_TRY(add_member(build, &header));
    }
}

/* ---- After it ---- */

/* Of files with one name the last counts, as it would if the archive were unpacked. */
static void sort_members(pgmb_archive_index *index)
{
    pgmb_member *members = index->members.items;
    size_t count = index->members.count, n_kept = 0;
    if (count > 0)
        qsort(members, count, sizeof *members, compare_members);
    for (size_t i = 0; i < count; i++)
        if (i + 1 == count || compare_names(&members[i], &members[i + 1]) != 0)
            members[n_kept++] = members[i];
    index->members.count = n_kept;
}

static void follow_link(const pgmb_archive_index *index, pgmb_member *member)
{
    const pgmb_member *target = member;
    for (int step = 0; step < MOST_LINKS_IN_A_CHAIN && target && target->link; step++)
        target = *target->link ? pgmb_archive_index_find(index, target->link) : NULL;
    if (target && !target->link)
        *member = (pgmb_member){member->name, target->entry, target->size, target->bytes, NULL};
}

pgmb_status pgmb_archive_index_build(pgmb_archive_index *index, const char *path,
                                     pgmb_walk_filter *filter, size_t room_bytes, pgmb_error *err)
{
    *index = (pgmb_archive_index){.holds_all = true};
    builder build = {index, NULL, filter, room_bytes, err};
    pgmb_status status = pgmb_archive_cursor_open(path, &build.cursor, err);
    if (status == PGMB_OK)
        status = add_members(&build);
    pgmb_archive_cursor_close(build.cursor);
    PGMB_TRY(status);
    sort_members(index);
    for (size_t i = 0; i < index->members.count; i++)
        follow_link(index, &index->members.items[i]);
    return PGMB_OK;
}

void pgmb_archive_index_free(pgmb_archive_index *index)
{
    free(index->members.items);
    pgmb_arena_free(&index->taken);
    pgmb_arena_free(&index->others);
    *index = (pgmb_archive_index){0};
}
