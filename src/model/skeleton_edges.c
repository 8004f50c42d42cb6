/* A skeleton's edges: checking that they make a clique tree, and the order of its messages. */
#include "base/compare.h"
#include "model/names.h"
#include "model/skeleton.h"

#include <stdlib.h>

/* An edge in one direction, as a number that sorts by sender and then by receiver. */
typedef uint64_t arc;

static arc arc_of(uint32_t sender, uint32_t receiver)
{
    return (uint64_t)sender << 32 | receiver;
}

static uint32_t sender_of(arc of)
{
    return (uint32_t)(of >> 32);
}

static uint32_t receiver_of(arc of)
{
    return (uint32_t)of;
}

/* ---- The tree ---- */

static pgmb_status check_edge(const pgmb_skeleton *skeleton, pgmb_clique_edge edge, pgmb_error *err)
{
    if (PGMB_MAX(edge.first, edge.second) >= skeleton->n_cliques)
        return pgmb_fail(err, PGMB_ERROR,
                         "an edge joins cliques %u and %u, but they count from 0 to %u", edge.first,
                         edge.second, skeleton->n_cliques - 1);
    if (edge.first == edge.second)
        return pgmb_fail(err, PGMB_ERROR, "an edge joins clique %u to itself", edge.first);
    return PGMB_OK;
}

/* An edge may be repeated, as it is in a list that was made from an adjacency matrix. */
static pgmb_status list_neighbours(pgmb_skeleton *skeleton, const pgmb_clique_edge *edges,
                                   size_t n_edges, pgmb_error *err)
{
    size_t n_cliques = skeleton->n_cliques;
    arc *arcs = pgmb_arena_alloc(&skeleton->arena, n_edges, 2 * sizeof *arcs);
    uint32_t *neighbours = pgmb_arena_alloc(&skeleton->arena, n_edges, 2 * sizeof *neighbours);
    size_t *offsets = pgmb_arena_alloc(&skeleton->arena, n_cliques + 1, sizeof *offsets);
    if (!arcs || !neighbours || !offsets)
        return pgmb_fail_memory(err);
    for (size_t i = 0; i < n_edges; i++) {
        PGMB_TRY(check_edge(skeleton, edges[i], err));
        arcs[2 * i] = arc_of(edges[i].first, edges[i].second);
        arcs[2 * i + 1] = arc_of(edges[i].second, edges[i].first);
    }
    qsort(arcs, 2 * n_edges, sizeof *arcs, pgmb_compare_u64);

    size_t count = 0;
    size_t next = 0;
    for (size_t c = 0; c <= n_cliques; c++) {
        offsets[c] = count;
        for (; next < 2 * n_edges && sender_of(arcs[next]) == c; next++)
            if (next == 0 || arcs[next] != arcs[next - 1])
                neighbours[count++] = receiver_of(arcs[next]);
    }
    skeleton->neighbours = (pgmb_index_rows){neighbours, offsets, n_cliques};
    return PGMB_OK;
}

/* Appends to the order the cliques that the root reaches, and gives each of them that root. */
static pgmb_status grow_tree(pgmb_skeleton *skeleton, uint32_t root, uint32_t *roots,
                             size_t *n_reached, pgmb_error *err)
{
    pgmb_index_rows neighbours = skeleton->neighbours;
    roots[root] = root;
    skeleton->order[*n_reached] = root;
    for (size_t at = (*n_reached)++; at < *n_reached; at++) {
        uint32_t clique = skeleton->order[at];
        for (size_t i = neighbours.offsets[clique]; i < neighbours.offsets[clique + 1]; i++) {
            uint32_t other = neighbours.values[i];
            if (other == skeleton->parents[clique])
                continue;
            if (roots[other] != PGMB_NONE)
                return pgmb_fail(err, PGMB_ERROR,
                                 "the edge between cliques %u and %u closes a cycle, so this is no "
                                 "tree",
                                 clique, other);
            roots[other] = root;
            skeleton->parents[other] = clique;
            skeleton->order[(*n_reached)++] = other;
        }
    }
    return PGMB_OK;
}

static bool clique_holds(const pgmb_skeleton *skeleton, uint32_t clique, uint32_t variable)
{
    pgmb_index_rows scopes = skeleton->scopes;
    for (size_t i = scopes.offsets[clique]; i < scopes.offsets[clique + 1]; i++)
        if (scopes.values[i] == variable)
            return true;
    return false;
}

static pgmb_status fail_intersection(const pgmb_skeleton *skeleton, uint32_t variable,
                                     uint32_t earlier, uint32_t later, bool is_connected,
                                     pgmb_error *err)
{
    pgmb_error_format(
        err, NULL, 0,
        "the running intersection property fails: variable %s is in cliques %u and %u",
        pgmb_variable_label(skeleton->model, variable).text, PGMB_MIN(earlier, later),
        PGMB_MAX(earlier, later));
    if (!is_connected)
        return pgmb_fail(err, PGMB_ERROR, "%s, which no path joins", err->message);
    return pgmb_fail(err, PGMB_ERROR, "%s, but not in clique %u between them", err->message,
                     skeleton->parents[later]);
}

/* The cliques of a variable are connected if just one of them has no parent among them. */
static pgmb_status check_intersections(pgmb_skeleton *skeleton, const uint32_t *roots,
                                       pgmb_error *err)
{
    pgmb_index_rows scopes = skeleton->scopes;
    uint32_t *tops = pgmb_skeleton_indices(skeleton, skeleton->model->n_variables);
    if (!tops)
        return pgmb_fail_memory(err);
    for (size_t at = 0; at < skeleton->n_cliques; at++) {
        uint32_t clique = skeleton->order[at];
        uint32_t parent = skeleton->parents[clique];
        for (size_t i = scopes.offsets[clique]; i < scopes.offsets[clique + 1]; i++) {
            uint32_t variable = scopes.values[i];
            if (parent != PGMB_NONE && clique_holds(skeleton, parent, variable))
                continue;
            uint32_t top = tops[variable];
            if (top != PGMB_NONE)
                return fail_intersection(skeleton, variable, top, clique,
                                         roots[top] == roots[clique], err);
            tops[variable] = clique;
        }
    }
    return PGMB_OK;
}

pgmb_status pgmb_skeleton_connect(pgmb_skeleton *skeleton, const pgmb_clique_edge *edges,
                                  size_t n_edges, pgmb_error *err)
{
    PGMB_TRY(list_neighbours(skeleton, edges, n_edges, err));
    uint32_t *roots = pgmb_skeleton_indices(skeleton, skeleton->n_cliques);
    skeleton->parents = pgmb_skeleton_indices(skeleton, skeleton->n_cliques);
    skeleton->order = pgmb_skeleton_indices(skeleton, skeleton->n_cliques);
    if (!roots || !skeleton->parents || !skeleton->order)
        return pgmb_fail_memory(err);
    size_t n_reached = 0;
    for (uint32_t c = 0; c < skeleton->n_cliques; c++)
        if (roots[c] == PGMB_NONE)
            PGMB_TRY(grow_tree(skeleton, c, roots, &n_reached, err));
    PGMB_TRY(check_intersections(skeleton, roots, err));
    for (uint32_t c = 0; c < skeleton->n_cliques; c++)
        if (roots[c] != 0)
            return pgmb_fail(err, PGMB_ERROR,
                             "no path joins cliques 0 and %u, so this is no tree; an edge may join "
                             "cliques that share no variable",
                             c);
    return PGMB_OK;
}

/* ---- The order of messages ---- */

typedef struct inbox {
    size_t n_awaited; /* neighbours that it has not heard from */
    uint32_t awaited; /* the xor of those, which is the last one once there is only one */
} inbox;

typedef struct schedule {
    pgmb_index_rows neighbours;
    inbox *inboxes;
    arc *ready; /* a binary heap */
    size_t n_ready;
} schedule;

static void add_ready(schedule *s, arc message)
{
    size_t place = s->n_ready++;
    for (; place > 0 && message < s->ready[(place - 1) / 2]; place = (place - 1) / 2)
        s->ready[place] = s->ready[(place - 1) / 2];
    s->ready[place] = message;
}

static arc take_least(schedule *s)
{
    arc least = s->ready[0];
    arc moved = s->ready[--s->n_ready];
    size_t place = 0;
    for (size_t child = 1; child < s->n_ready; place = child, child = 2 * child + 1) {
        child += child + 1 < s->n_ready && s->ready[child + 1] < s->ready[child];
        if (moved < s->ready[child])
            break;
        s->ready[place] = s->ready[child];
    }
    s->ready[place] = moved;
    return least;
}

/* A clique can send to the last neighbour that it awaits, and after that one to all the others. */
static void deliver(schedule *s, uint32_t sender, uint32_t receiver)
{
    inbox *box = &s->inboxes[receiver];
    box->awaited ^= sender;
    if (--box->n_awaited == 1)
        add_ready(s, arc_of(receiver, box->awaited));
    if (box->n_awaited > 0)
        return;
    for (size_t i = s->neighbours.offsets[receiver]; i < s->neighbours.offsets[receiver + 1]; i++)
        if (s->neighbours.values[i] != sender)
            add_ready(s, arc_of(receiver, s->neighbours.values[i]));
}

pgmb_status pgmb_skeleton_order_messages(pgmb_skeleton *skeleton, pgmb_error *err)
{
    pgmb_index_rows neighbours = skeleton->neighbours;
    size_t n_messages = neighbours.offsets[skeleton->n_cliques];
    schedule s = {neighbours,
                  pgmb_arena_alloc(&skeleton->arena, skeleton->n_cliques, sizeof *s.inboxes),
                  pgmb_arena_alloc(&skeleton->arena, n_messages, sizeof *s.ready), 0};
    skeleton->messages = pgmb_skeleton_indices(skeleton, 2 * n_messages);
    if (!s.inboxes || !s.ready || !skeleton->messages)
        return pgmb_fail_memory(err);
    for (uint32_t c = 0; c < skeleton->n_cliques; c++) {
        inbox box = {neighbours.offsets[c + 1] - neighbours.offsets[c], 0};
        for (size_t i = neighbours.offsets[c]; i < neighbours.offsets[c + 1]; i++)
            box.awaited ^= neighbours.values[i];
        s.inboxes[c] = box;
        if (box.n_awaited == 1)
            add_ready(&s, arc_of(c, box.awaited));
    }
    for (uint32_t *ends = skeleton->messages; s.n_ready > 0; ends += 2) {
        arc message = take_least(&s);
        ends[0] = sender_of(message);
        ends[1] = receiver_of(message);
        deliver(&s, ends[0], ends[1]);
    }
    return PGMB_OK;
}
