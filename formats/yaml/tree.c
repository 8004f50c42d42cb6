#include "formats/yaml/tree.h"

#include "base/arena.h"
#include "base/error.h"
#include "base/option_name.h"
#include "base/utf8.h"
#include "io/sink.h"
#include "io/source.h"
#include "model/names.h"

#include <stdlib.h>
#include <string.h>
#include <yaml.h>

enum {
    POLL_NODES = 1 << 13,
    /* Towards the limit on expansion, a scalar counts as one node more for this much text. */
    BYTES_PER_NODE = 8
};

/* In evidence, !a is "any state but a". To YAML it is a tag, and in {x: !a} not even that. So
 * libyaml is shown this noncharacter, U+FDD0, in the place of such a mark. */
static const char MASKED_MARK[] = "\xef\xb7\x90";

typedef struct anchor {
    uint32_t node;
    size_t weight; /* the nodes that it stands for; 0 until it is complete */
} anchor;

/* A list or map that has not ended yet. */
typedef struct frame {
    uint32_t node;
    uint32_t anchor; /* or PGMB_NONE */
    size_t weight_before;
} frame;

typedef struct parser {
    const pgmb_source *source;
    pgmb_yaml_tree *tree;
    pgmb_error *err;
    yaml_parser_t libyaml;
    pgmb_sink masked; /* the text that libyaml reads, if that is not the source */
    uint32_t line;    /* of the current event */
    frame frames[PGMB_MAX_NESTING];
    size_t depth;
    size_t weight;    /* of all nodes so far, with aliases expanded */
    size_t expansion; /* the aliases' part of it */
    bool follows_table_key;

    PGMB_ARRAY(anchor) anchors;
    PGMB_ARRAY(const char *) anchor_names;
    pgmb_name_index anchor_index;
    pgmb_arena arena;
} parser;

#define fail(in, ...) pgmb_fail_at((in)->err, (in)->source->name, (in)->line, __VA_ARGS__)

static pgmb_name_list anchor_list(const parser *in)
{
    return (pgmb_name_list){in->anchor_names.items, (uint32_t)in->anchor_names.count, 0};
}

static uint32_t find_anchor(const parser *in, const char *name)
{
    return pgmb_name_index_find(&in->anchor_index, anchor_list(in),
                                (pgmb_span){name, strlen(name)});
}

/* Names the newest node. A name that is used again takes the later meaning. */
static pgmb_status set_anchor(parser *in, const yaml_char_t *label, size_t weight, uint32_t *index)
{
    const char *name = (const char *)label;
    *index = name ? find_anchor(in, name) : PGMB_NONE;
    if (!name)
        return PGMB_OK;
    anchor fresh = {(uint32_t)in->tree->nodes.count - 1, weight};
    if (*index != PGMB_NONE) {
        in->anchors.items[*index] = fresh;
        return PGMB_OK;
    }
    *index = (uint32_t)in->anchors.count;
    name = pgmb_arena_text(&in->arena, name, strlen(name));
    if (!name || !pgmb_name_index_reserve(&in->anchor_index, in->anchors.count, 1) ||
        !pgmb_array_push(&in->anchors, fresh) || !pgmb_array_push(&in->anchor_names, name))
        return pgmb_fail_memory(in->err);
    pgmb_name_index_add(&in->anchor_index, anchor_list(in));
    return PGMB_OK;
}

static pgmb_status check_size(const parser *in)
{
    const pgmb_yaml_tree *tree = in->tree;
    if (tree->nodes.count >= PGMB_MAX_YAML_NODES)
        return fail(in, "more values than the limit of %zu for YAML", PGMB_MAX_YAML_NODES);
    size_t bytes = in->source->size + tree->text.count + tree->nodes.count * sizeof(pgmb_yaml_node);
    if (in->source->memory_bytes && bytes > in->source->memory_bytes)
        return pgmb_fail(in->err, PGMB_TOO_LARGE,
                         "%s: reading it needs more than the limit of %zu bytes; raise %s",
                         in->source->name, in->source->memory_bytes,
                         pgmb_option_name("memory_bytes"));
    return pgmb_source_poll(in->source, in->err);
}

static pgmb_status add_node(parser *in, pgmb_yaml_node node)
{
    pgmb_yaml_tree *tree = in->tree;
    if (tree->nodes.count % POLL_NODES == 0)
        PGMB_TRY(check_size(in));
    node.line = in->line;
    if (!pgmb_array_push(&tree->nodes, node))
        return pgmb_fail_memory(in->err);
    if (in->depth > 0)
        tree->nodes.items[in->frames[in->depth - 1].node].count++;
    in->follows_table_key = false;
    return PGMB_OK;
}

static bool is_null(const char *text)
{
    if (*text != 'n' && *text != 'N')
        return *text == '\0' || strcmp(text, "~") == 0;
    return strcmp(text, "null") == 0 || strcmp(text, "Null") == 0 || strcmp(text, "NULL") == 0;
}

/* Whether the newest node is the key "table", "log_table" or "tuples" of a factor. */
static bool is_table_key(const parser *in, const char *text)
{
    const size_t factor_depth = 3;
    if (in->depth != factor_depth)
        return false;
    const pgmb_yaml_node *parent = &in->tree->nodes.items[in->frames[in->depth - 1].node];
    return parent->kind == PGMB_YAML_MAP && parent->count % 2 == 1 &&
           (strcmp(text, "table") == 0 || strcmp(text, "log_table") == 0 ||
            strcmp(text, "tuples") == 0);
}

static char *restore_marks(char *to, const char *text)
{
    for (const char *mask; (mask = strstr(text, MASKED_MARK)); text = mask + strlen(MASKED_MARK)) {
        to = mempcpy(to, text, (size_t)(mask - text));
        *to++ = '!';
    }
    return stpcpy(to, text);
}

static pgmb_status add_scalar(parser *in, const yaml_event_t *event)
{
    pgmb_yaml_tree *tree = in->tree;
    const char *text = (const char *)event->data.scalar.value;
    size_t length = event->data.scalar.length, start = tree->text.count;
    if (strlen(text) != length)
        return fail(in, "text may not hold a NUL character");
    if (start + length >= UINT32_MAX)
        return fail(in, "more text than the limit of %u bytes for YAML", UINT32_MAX);
    if (!pgmb_array_reserve(&tree->text, start + length + 1))
        return pgmb_fail_memory(in->err);
    char *copy = tree->text.items + start;
    if (in->masked.bytes)
        length = (size_t)(restore_marks(copy, text) - copy);
    else
        memcpy(copy, text, length + 1);
    tree->text.count += length + 1;

    bool is_plain = event->data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
    PGMB_TRY(add_node(in, (pgmb_yaml_node){.kind = PGMB_YAML_SCALAR,
                                           .count = (uint32_t)length,
                                           .link = (uint32_t)start,
                                           .is_null = is_plain && is_null(text)}));
    in->follows_table_key = is_table_key(in, text);
    size_t weight = 1 + length / BYTES_PER_NODE;
    in->weight += weight;
    return set_anchor(in, event->data.scalar.anchor, weight, &(uint32_t){0});
}

static pgmb_status add_alias(parser *in, const char *name)
{
    uint32_t index = find_anchor(in, name);
    if (index == PGMB_NONE)
        return fail(in, "there is no anchor %s before this alias",
                    pgmb_quote(name, strlen(name)).text);
    anchor target = in->anchors.items[index];
    if (target.weight == 0)
        return fail(in, "the alias %s lies inside its own anchor",
                    pgmb_quote(name, strlen(name)).text);
    if (!in->follows_table_key && !in->tree->overgrown_line) {
        in->weight += target.weight;
        in->expansion += target.weight;
        if (in->expansion > PGMB_MAX_ALIAS_EXPANSION)
            in->tree->overgrown_line = in->line;
    }
    return add_node(in, (pgmb_yaml_node){.kind = PGMB_YAML_ALIAS, .link = target.node});
}

static pgmb_status open_collection(parser *in, pgmb_yaml_kind kind, const yaml_char_t *label)
{
    if (in->depth == PGMB_MAX_NESTING)
        return fail(in, "nested deeper than the limit of %zu", PGMB_MAX_NESTING);
    frame opened = {.node = (uint32_t)in->tree->nodes.count, .weight_before = in->weight++};
    PGMB_TRY(add_node(in, (pgmb_yaml_node){.kind = kind & 3U}));
    PGMB_TRY(set_anchor(in, label, 0, &opened.anchor));
    in->frames[in->depth++] = opened;
    return PGMB_OK;
}

static void close_collection(parser *in)
{
    frame closed = in->frames[--in->depth];
    in->tree->nodes.items[closed.node].link = (uint32_t)in->tree->nodes.count;
    if (closed.anchor != PGMB_NONE && in->anchors.items[closed.anchor].node == closed.node)
        in->anchors.items[closed.anchor].weight = in->weight - closed.weight_before;
}

static pgmb_status handle(parser *in, const yaml_event_t *event)
{
    in->line = (uint32_t)event->start_mark.line + 1;
    switch (event->type) {
    case YAML_SCALAR_EVENT:
        return add_scalar(in, event);
    case YAML_ALIAS_EVENT:
        return add_alias(in, (const char *)event->data.alias.anchor);
    case YAML_SEQUENCE_START_EVENT:
        return open_collection(in, PGMB_YAML_LIST, event->data.sequence_start.anchor);
    case YAML_MAPPING_START_EVENT:
        return open_collection(in, PGMB_YAML_MAP, event->data.mapping_start.anchor);
    case YAML_SEQUENCE_END_EVENT:
    case YAML_MAPPING_END_EVENT:
        close_collection(in);
        return PGMB_OK;
    default:
        return PGMB_OK;
    }
}

/* Common causes that libyaml's words do not reveal. It stops at the byte that it cannot use. */
static const char *likely_cause(const parser *in)
{
    if (*in->libyaml.buffer.pointer == '\t')
        return "; indent with spaces, not tabs";
    if (*in->libyaml.buffer.pointer == '`')
        return "; remove the lines of ``` around the text";
    if (strstr(in->source->bytes, "\xc2\xa0"))
        return "; the file has no-break spaces, which YAML does not count as spaces";
    return "";
}

static pgmb_status explain_failure(parser *in)
{
    const yaml_parser_t *libyaml = &in->libyaml;
    const pgmb_source *source = in->source;
    if (libyaml->error == YAML_MEMORY_ERROR || !libyaml->problem)
        return pgmb_fail_memory(in->err);
    const char *end_of_utf8 = pgmb_utf8_end(source->bytes);
    if (libyaml->error == YAML_READER_ERROR && *end_of_utf8)
        return pgmb_source_fail(source, end_of_utf8, in->err,
                                "the text is not UTF-8; give the file's encoding with %s",
                                pgmb_option_name("encoding"));
    if (libyaml->error == YAML_READER_ERROR)
        return pgmb_source_fail(source,
                                source->bytes + PGMB_MIN(libyaml->problem_offset, source->size),
                                in->err, "%s; YAML must be UTF-8 text", libyaml->problem);
    in->line = (uint32_t)libyaml->problem_mark.line + 1;
    const char *hint = likely_cause(in);
    if (!libyaml->context)
        return fail(in, "bad YAML: %s%s", libyaml->problem, hint);
    return fail(in, "bad YAML: %s, %s from line %zu%s", libyaml->problem, libyaml->context,
                libyaml->context_mark.line + 1, hint);
}

/* Parsing as far as the limit takes seconds, and nearly every value ends with one of these bytes.
 */
static pgmb_status check_separators(const parser *in)
{
    const pgmb_source *source = in->source;
    size_t count = 0;
    for (size_t i = 0; source->size > PGMB_MAX_YAML_NODES && i < source->size; i++) {
        count += source->bytes[i] == ',' || source->bytes[i] == '\n';
        if (count > PGMB_MAX_YAML_NODES)
            return fail(in, "more values or lines than the limit of %zu for YAML",
                        PGMB_MAX_YAML_NODES);
    }
    return PGMB_OK;
}

/* The standard tags, as in !!str, and those that a list or a map follows, stay tags. */
static bool is_real_tag(const char *text, const char *mark)
{
    const char *after = mark + strcspn(mark, " \t\r\n,]}");
    size_t gap = strspn(after, " \t");
    size_t column = (size_t)(mark - text);
    return mark[1] == '!' || strncmp(mark, "!<tag:", 6) == 0 ||
           (gap > 0 && (after[gap] == '[' || after[gap] == '{')) ||
           (column >= 4 && strncmp(mark - 4, "--- ", 4) == 0);
}

static pgmb_status mask_marks(parser *in)
{
    const char *text = in->source->bytes;
    const char *copied = text;
    for (const char *mark = text; (mark = strchr(mark, '!')); mark++) {
        bool starts_word = mark == text || strchr(" \t\r\n,[{", mark[-1]);
        if (!starts_word || is_real_tag(text, mark))
            continue;
        pgmb_sink_write(&in->masked, copied, (size_t)(mark - copied));
        pgmb_sink_text(&in->masked, MASKED_MARK);
        copied = mark + 1;
    }
    if (copied > text)
        pgmb_sink_write(&in->masked, copied, in->source->size - (size_t)(copied - text));
    return pgmb_sink_check(&in->masked, in->err);
}

static pgmb_status parse_events(parser *in)
{
    PGMB_TRY(check_separators(in));
    PGMB_TRY(mask_marks(in));
    const char *text = in->masked.bytes ? in->masked.bytes : in->source->bytes;
    yaml_parser_set_input_string(&in->libyaml, (const unsigned char *)text,
                                 in->masked.bytes ? in->masked.size : in->source->size);
    for (bool is_last = false; !is_last;) {
        yaml_event_t event;
        if (!yaml_parser_parse(&in->libyaml, &event))
            return explain_failure(in);
        is_last = event.type == YAML_STREAM_END_EVENT;
        pgmb_status status = handle(in, &event);
        yaml_event_delete(&event);
        PGMB_TRY(status);
    }
    return PGMB_OK;
}

pgmb_status pgmb_yaml_parse(const pgmb_source *source, pgmb_yaml_tree *tree, pgmb_error *err)
{
    parser in = {.source = source, .tree = tree, .err = err};
    if (!yaml_parser_initialize(&in.libyaml))
        return pgmb_fail_memory(err);
    pgmb_status status = parse_events(&in);
    yaml_parser_delete(&in.libyaml);
    pgmb_sink_free(&in.masked);
    free(in.anchors.items);
    free((void *)in.anchor_names.items);
    pgmb_name_index_free(&in.anchor_index);
    pgmb_arena_free(&in.arena);
    return status;
}

void pgmb_yaml_tree_free(pgmb_yaml_tree *tree)
{
    free(tree->nodes.items);
    free(tree->text.items);
    *tree = (pgmb_yaml_tree){0};
}
