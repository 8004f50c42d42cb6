#include "infer/engines/count/split.h"

#include "base/random.h"
#include "infer/core/indexing.h"

#include <stdlib.h>

enum {
    TICKS_PER_NODE = 5,
    TICKS_PER_WORD = 5,
    TICKS_PER_LINK = 40 /* of setting up */
};

/* ---- The graph ---- */

/* Which nodes lie in which rows. */
typedef struct links {
    pgmb_index_list rows;
    pgmb_index_list nodes;
} links;

typedef struct builder {
    pgmb_splitter *splitter;
    links neighbours;
    links settled;
} builder;

static void add_link(pgmb_job *job, links *l, uint32_t row, uint32_t node)
{
    pgmb_list_push(job, &l->rows, row);
    pgmb_list_push(job, &l->nodes, node);
}

static void join(builder *b, uint32_t node, uint32_t other)
{
    add_link(b->splitter->job, &b->neighbours, node, other);
    add_link(b->splitter->job, &b->neighbours, other, node);
}

static void add_literal(builder *b, uint32_t clause_node, pgmb_literal literal)
{
    join(b, clause_node, b->splitter->node_of[pgmb_atom(literal)]);
    add_link(b->splitter->job, &b->settled, literal, clause_node);
}

static pgmb_node_rows rows_of(pgmb_splitter *s, const links *l, uint32_t n_rows)
{
    pgmb_node_rows rows = {PGMB_SCRATCH(s->job, pgmb_node_word, l->rows.count),
                           PGMB_ZEROED(s->job, uint32_t, (size_t)n_rows + 1)};
    pgmb_index_rows by_row =
        pgmb_group_by(s->job, &s->job->workspace->scratch, l->rows.items, l->rows.count, n_rows);
    uint32_t count = 0;
    for (uint32_t row = 0; row < n_rows; row++) {
        pgmb_indices places = pgmb_row(by_row, row);
        for (size_t i = 0; i < places.count; i++) {
            uint32_t node = l->nodes.items[places.values[i]];
            if (!s->members[node / PGMB_NODES_PER_WORD])
                rows.words[count++].index = node / PGMB_NODES_PER_WORD;
            s->members[node / PGMB_NODES_PER_WORD] |= pgmb_node_bit(node);
        }
        for (uint32_t i = rows.starts[row]; i < count; i++) {
            rows.words[i].bits = s->members[rows.words[i].index];
            s->members[rows.words[i].index] = 0;
        }
        rows.starts[row + 1] = count;
    }
    s->ticks += (uint64_t)TICKS_PER_LINK * l->rows.count;
    return rows;
}

static bool is_edge(const pgmb_clause *clause)
{
    return clause->size == 2 && pgmb_is_hard(clause);
}

/* Per atom: the clauses with nodes, of whose atoms it is the last in the order. */
static pgmb_index_rows clauses_by_last_atom(pgmb_splitter *s, const uint32_t *order)
{
    const pgmb_formula *f = s->formula;
    uint32_t *places = PGMB_SCRATCH(s->job, uint32_t, f->n_atoms);
    for (uint32_t place = 0; place < f->n_atoms; place++)
        places[order[place]] = place;
    uint32_t *last = pgmb_unset_indices(s->job, f->clauses.count);
    for (uint32_t c = 0; c < f->clauses.count; c++) {
        const pgmb_clause *clause = &f->clauses.items[c];
        for (uint32_t i = 0; i < clause->size && !is_edge(clause); i++) {
            uint32_t atom = pgmb_atom(pgmb_literals_of(f, clause)[i]);
            last[c] = i == 0 || places[atom] > places[last[c]] ? atom : last[c];
        }
    }
    return pgmb_group_by(s->job, &s->job->workspace->scratch, last, f->clauses.count, f->n_atoms);
}

/* Each clause follows its last atom, and so does the clause that some atom of a group is true. */
static void add_atom(builder *b, uint32_t atom, pgmb_indices clauses)
{
    pgmb_splitter *s = b->splitter;
    const pgmb_formula *f = s->formula;
    uint32_t node = s->node_of[atom] = s->n_nodes++;
    s->meaning[node] = atom;
    s->atom_bits[node / PGMB_NODES_PER_WORD] |= pgmb_node_bit(node);
    add_link(s->job, &b->settled, pgmb_positive(atom), node);
    add_link(s->job, &b->settled, pgmb_negative(atom), node);

    pgmb_atom_group group = f->groups[atom];
    if (group.size > 1 && atom + 1 == group.first + group.size) {
        for (uint32_t member = group.first; member <= atom; member++)
            add_literal(b, s->n_nodes, pgmb_positive(member));
        s->meaning[s->n_nodes++] = PGMB_NONE;
    }
    for (size_t c = 0; c < clauses.count; c++) {
        const pgmb_clause *clause = &f->clauses.items[clauses.values[c]];
        for (uint32_t i = 0; i < clause->size; i++)
            add_literal(b, s->n_nodes, pgmb_literals_of(f, clause)[i]);
        s->meaning[s->n_nodes++] = clauses.values[c];
    }
}

static void add_edges(builder *b)
{
    pgmb_splitter *s = b->splitter;
    const pgmb_formula *f = s->formula;
    uint32_t *first = pgmb_unset_indices(s->job, f->clauses.count);
    for (uint32_t c = 0; c < f->clauses.count; c++) {
        const pgmb_clause *clause = &f->clauses.items[c];
        if (!is_edge(clause))
            continue;
        first[c] = pgmb_atom(pgmb_literals_of(f, clause)[0]);
        join(b, s->node_of[first[c]], s->node_of[pgmb_atom(pgmb_literals_of(f, clause)[1])]);
    }
    s->binaries =
        pgmb_group_by(s->job, &s->job->workspace->scratch, first, f->clauses.count, f->n_atoms);
}

static void push_all_nodes(pgmb_splitter *s, pgmb_component *whole)
{
    pgmb_random random = pgmb_random_stream(s->job->request->seed, 0);
    for (uint32_t first = 0; first < s->n_nodes; first += PGMB_NODES_PER_WORD) {
        bool is_full = s->n_nodes - first >= PGMB_NODES_PER_WORD;
        uint32_t index = first / PGMB_NODES_PER_WORD;
        pgmb_list_push(
            s->job, &s->stack,
            (pgmb_node_word){is_full ? UINT64_MAX : pgmb_node_bit(s->n_nodes) - 1, index});
        for (int half = 0; half < 2; half++)
            s->salts[index].half[half] = pgmb_random_bits(&random);
    }
    *whole = (pgmb_component){.end = s->stack.count};
}

pgmb_splitter pgmb_splitter_of(pgmb_job *job, const pgmb_formula *f, const uint32_t *order,
                               pgmb_component *whole)
{
    size_t most_nodes = 2 * (size_t)f->n_atoms + f->clauses.count;
    size_t n_words = most_nodes / PGMB_NODES_PER_WORD + 2;
    pgmb_splitter s = {job,
                       f,
                       .node_of = PGMB_SCRATCH(job, uint32_t, f->n_atoms),
                       .meaning = PGMB_SCRATCH(job, uint32_t, most_nodes),
                       .atom_bits = PGMB_ZEROED(job, uint64_t, n_words),
                       .salts = PGMB_SCRATCH(job, pgmb_key, n_words),
                       .left = PGMB_ZEROED(job, uint64_t, n_words),
                       .pending = PGMB_ZEROED(job, uint64_t, n_words),
                       .members = PGMB_ZEROED(job, uint64_t, n_words),
                       .pending_words = PGMB_SCRATCH(job, uint32_t, n_words),
                       .member_words = PGMB_SCRATCH(job, uint32_t, n_words)};
    builder b = {.splitter = &s};
    pgmb_index_rows clauses = clauses_by_last_atom(&s, order);
    for (uint32_t place = 0; place < f->n_atoms; place++)
        add_atom(&b, order[place], pgmb_row(clauses, order[place]));
    add_edges(&b);
    s.neighbours = rows_of(&s, &b.neighbours, s.n_nodes);
    s.settled = rows_of(&s, &b.settled, 2 * f->n_atoms);
    push_all_nodes(&s, whole);
    return s;
}

/* ---- Splitting ---- */

void pgmb_split_begin(pgmb_splitter *s, const pgmb_component *parent)
{
    for (uint32_t i = parent->start; i < parent->end; i++)
        s->left[s->stack.items[i].index] = s->stack.items[i].bits;
    s->next_seed = parent->start;
    s->end_of_seeds = parent->end;
}

bool pgmb_split_settle(pgmb_splitter *s, pgmb_literal literal)
{
    uint32_t node = s->node_of[pgmb_atom(literal)];
    if (!(s->left[node / PGMB_NODES_PER_WORD] & pgmb_node_bit(node)))
        return false;
    for (uint32_t i = s->settled.starts[literal]; i < s->settled.starts[literal + 1]; i++)
        s->left[s->settled.words[i].index] &= ~s->settled.words[i].bits;
    s->ticks += TICKS_PER_NODE;
    return true;
}

/* Moves all that is connected to the seed from `left` to `members`. Returns how many words that
 * takes. The inner loop has no branch that depends on what it finds. */
static uint32_t flood(pgmb_splitter *s, pgmb_node_word seed)
{
    uint64_t *restrict left = s->left;
    uint64_t *restrict pending = s->pending;
    uint32_t *restrict pending_words = s->pending_words;
    const pgmb_node_rows neighbours = s->neighbours;
    uint32_t n_member_words = 0;
    uint64_t n_nodes = 0;
    left[seed.index] &= ~seed.bits;
    pending[seed.index] = seed.bits;
    pending_words[0] = seed.index;
    for (uint32_t n_pending = 1; n_pending > 0;) {
        uint32_t index = pending_words[--n_pending];
        uint64_t bits = pending[index];
        pending[index] = 0;
        s->member_words[n_member_words] = index;
        n_member_words += s->members[index] == 0;
        s->members[index] |= bits;
        for (; bits; bits &= bits - 1, n_nodes++) {
            const uint32_t *starts = neighbours.starts + pgmb_first_node(index, bits);
            const pgmb_node_word *end = neighbours.words + starts[1];
            for (const pgmb_node_word *w = neighbours.words + starts[0]; w < end; w++) {
                uint64_t found = left[w->index] & w->bits;
                pending_words[n_pending] = w->index;
                n_pending += (found != 0) & (pending[w->index] == 0);
                left[w->index] ^= found;
                pending[w->index] |= found;
            }
        }
    }
    s->ticks += TICKS_PER_NODE * n_nodes + (uint64_t)TICKS_PER_WORD * n_member_words;
    return n_member_words;
}

bool pgmb_split_next(pgmb_splitter *s, pgmb_component *component)
{
    while (s->next_seed < s->end_of_seeds && !s->left[s->stack.items[s->next_seed].index])
        s->next_seed++;
    if (s->next_seed == s->end_of_seeds)
        return false;
    uint32_t seed = s->stack.items[s->next_seed].index;
    uint32_t n_words = flood(s, (pgmb_node_word){s->left[seed] & -s->left[seed], seed});
    *component = (pgmb_component){.start = s->stack.count, .end = s->stack.count + n_words};
    for (uint32_t i = 0; i < n_words; i++) {
        uint32_t index = s->member_words[i];
        for (int half = 0; half < 2; half++)
            component->key.half[half] += pgmb_mix(s->members[index] ^ s->salts[index].half[half]);
        pgmb_list_push(s->job, &s->stack, (pgmb_node_word){s->members[index], index});
        s->members[index] = 0;
    }
    return true;
}

/* ---- Listing a component ---- */

static void list_edges(const pgmb_splitter *s, pgmb_indices atoms, pgmb_index_list *clauses)
{
    const pgmb_formula *f = s->formula;
    for (size_t i = 0; i < atoms.count; i++) {
        pgmb_indices row = pgmb_row(s->binaries, atoms.values[i]);
        for (size_t j = 0; j < row.count; j++) {
            uint32_t other = pgmb_atom(pgmb_literals_of(f, &f->clauses.items[row.values[j]])[1]);
            if (bsearch(&other, atoms.values, atoms.count, sizeof other, pgmb_compare_indices))
                pgmb_list_push(s->job, clauses, row.values[j]);
        }
    }
}

pgmb_part pgmb_part_of(const pgmb_splitter *s, const pgmb_component *component)
{
    pgmb_index_list atoms = {0};
    pgmb_index_list clauses = {0};
    for (uint32_t i = component->start; i < component->end; i++) {
        pgmb_node_word word = s->stack.items[i];
        for (; word.bits; word.bits &= word.bits - 1) {
            uint32_t node = pgmb_first_node(word.index, word.bits);
            pgmb_index_list *list = pgmb_is_atom_node(s, node) ? &atoms : &clauses;
            if (s->meaning[node] != PGMB_NONE)
                pgmb_list_push(s->job, list, s->meaning[node]);
        }
    }
    if (atoms.count > 1)
        qsort(atoms.items, atoms.count, sizeof *atoms.items, pgmb_compare_indices);
    list_edges(s, (pgmb_indices){atoms.items, atoms.count}, &clauses);
    return (pgmb_part){{atoms.items, atoms.count}, {clauses.items, clauses.count}};
}
