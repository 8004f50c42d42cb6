/* Splitting what is left of a formula into components, which are counted apart.
 *
 * Atoms and clauses are the *nodes* of one graph, except that a hard binary clause is just an edge.
 * A component is a set of nodes: open atoms, and clauses that are not yet satisfied. That set
 * decides its count. Nodes are numbered along the tree decomposition, so that a component, or a
 * node's neighbours, fill only a few words of a bit set. All of it is scratch memory of the job. */
#ifndef PGMB_INFER_ENGINES_COUNT_SPLIT_H
#define PGMB_INFER_ENGINES_COUNT_SPLIT_H

#include "infer/engines/count/tables.h"

enum {
    PGMB_NODES_PER_WORD = 64
};

/* A word of a sparse bit set. */
typedef struct pgmb_node_word {
    uint64_t bits;
    uint32_t index;
} pgmb_node_word;

/* A hash of a set of nodes. */
typedef struct pgmb_key {
    uint64_t half[2];
} pgmb_key;

typedef struct pgmb_component {
    uint32_t start; /* of its words, on the splitter's stack */
    uint32_t end;
    pgmb_key key;
} pgmb_component;

typedef struct pgmb_node_rows {
    pgmb_node_word *words;
    uint32_t *starts;
} pgmb_node_rows;

typedef struct pgmb_splitter {
    pgmb_job *job;
    const pgmb_formula *formula;
    uint64_t ticks;
    uint32_t n_nodes;
    uint32_t *node_of;         /* per atom */
    uint32_t *meaning;         /* per node: its atom or its clause; PGMB_NONE for that of a group */
    uint64_t *atom_bits;       /* per word */
    pgmb_node_rows neighbours; /* per node */
    pgmb_node_rows settled;    /* per literal: its atom, and the clauses that it satisfies */
    pgmb_index_rows binaries;  /* per atom: the hard binary clauses that start with it */
    pgmb_key *salts;           /* per word */

    PGMB_LIST(pgmb_node_word) stack;

    /* Per word; all zero between splits. */
    uint64_t *left;
    uint64_t *pending;
    uint64_t *members;
    uint32_t *pending_words;
    uint32_t *member_words;
    uint32_t next_seed; /* the word of the parent that may have nodes left */
    uint32_t end_of_seeds;
} pgmb_splitter;

/* `order` lists the atoms. The set of all nodes is put on the stack. */
pgmb_splitter pgmb_splitter_of(pgmb_job *job, const pgmb_formula *formula, const uint32_t *order,
                               pgmb_component *whole);

/* To split a component: begin, settle each literal that has become true, and take components until
 * there is none. */
void pgmb_split_begin(pgmb_splitter *splitter, const pgmb_component *parent);

/* False if the literal's atom is not the parent's. */
bool pgmb_split_settle(pgmb_splitter *splitter, pgmb_literal literal);

/* Pushes the words of the next component on the stack. */
bool pgmb_split_next(pgmb_splitter *splitter, pgmb_component *component);

/* The atoms and clauses of a component, in scratch memory. */
pgmb_part pgmb_part_of(const pgmb_splitter *splitter, const pgmb_component *component);

static inline uint32_t pgmb_first_node(uint32_t index, uint64_t bits)
{
    return index * PGMB_NODES_PER_WORD + (uint32_t)__builtin_ctzll(bits);
}

/* The compiler's own would be a call, in a build for any x86-64. */
static inline uint32_t pgmb_count_bits(uint64_t bits)
{
    bits -= bits >> 1 & 0x5555555555555555;
    bits = (bits & 0x3333333333333333) + (bits >> 2 & 0x3333333333333333);
    return (uint32_t)(((bits + (bits >> 4)) & 0x0f0f0f0f0f0f0f0f) * 0x0101010101010101 >> 56);
}

static inline uint64_t pgmb_node_bit(uint32_t node)
{
    return (uint64_t)1 << node % PGMB_NODES_PER_WORD;
}

static inline bool pgmb_is_atom_node(const pgmb_splitter *splitter, uint32_t node)
{
    return splitter->atom_bits[node / PGMB_NODES_PER_WORD] & pgmb_node_bit(node);
}

/* PGMB_NONE unless it has just one: a free atom, or a violated soft clause. */
static inline uint32_t pgmb_only_node(const pgmb_splitter *splitter, const pgmb_component *c)
{
    pgmb_node_word word = splitter->stack.items[c->start];
    bool is_alone = c->end == c->start + 1 && (word.bits & (word.bits - 1)) == 0;
    return is_alone ? pgmb_first_node(word.index, word.bits) : PGMB_NONE;
}

#endif
