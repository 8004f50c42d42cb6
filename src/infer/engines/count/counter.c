#include "infer/engines/count/counter.h"

/* The components of a very deep search may take this much beside the cache, as a share of it. */
static const double SHARE_FOR_STACK = 1.0 / 16;

enum {
    TICKS_PER_BRANCH = 100
};

static pgmb_frame *top_of(const pgmb_counter *c)
{
    return &c->frames.items[c->frames.count - 1];
}

static void note_item(pgmb_counter *c, uint32_t item)
{
    if (c->cache.keeps_terms)
        pgmb_list_push(c->job, &c->items, item);
}

static void multiply(pgmb_counter *c, pgmb_wide factor)
{
    pgmb_frame *frame = top_of(c);
    frame->counts[frame->branch] = pgmb_wide_multiply(frame->counts[frame->branch], factor);
}

static void take_entry(pgmb_counter *c, uint32_t entry, pgmb_wide count)
{
    multiply(c, count);
    note_item(c, pgmb_entry_item(&c->cache, entry));
}

/* Multiplies in the component's count, if that is plain or cached. */
static bool take_if_known(pgmb_counter *c, const pgmb_component *component)
{
    const pgmb_formula *f = c->formula;
    uint32_t node = pgmb_only_node(&c->splitter, component);
    if (node == PGMB_NONE) {
        pgmb_wide count;
        uint32_t entry = pgmb_cache_find(&c->cache, component->key, &count);
        if (entry)
            take_entry(c, entry, count);
        return entry != 0;
    }
    uint32_t meaning = c->splitter.meaning[node];
    if (pgmb_is_atom_node(&c->splitter, node)) {
        multiply(c, pgmb_wide_add(f->weights[pgmb_positive(meaning)],
                                  f->weights[pgmb_negative(meaning)]));
        note_item(c, pgmb_free_atom_item(&c->cache, meaning));
    } else {
        multiply(c, f->clauses.items[meaning].penalty);
    }
    return true;
}

/* Weighs the literals of the top level, and lists the components that are left to count. */
static void open_branch(pgmb_counter *c)
{
    const pgmb_sat *sat = c->sat;
    pgmb_frame *frame = top_of(c);
    frame->counts[frame->branch] = PGMB_WIDE_ONE;
    pgmb_split_begin(&c->splitter, &frame->component);
    for (uint32_t i = sat->level ? sat->level_starts[sat->level - 1] : 0; i < sat->n_assigned;
         i++) {
        if (!pgmb_split_settle(&c->splitter, sat->trail[i]))
            continue;
        if (c->is_weighted)
            multiply(c, c->formula->weights[sat->trail[i]]);
        note_item(c, sat->trail[i]);
    }
    for (pgmb_component part; pgmb_split_next(&c->splitter, &part);) {
        if (take_if_known(c, &part))
            c->splitter.stack.count = part.start;
        else
            pgmb_list_push(c->job, &c->waiting, part);
    }
}

static void push_frame(pgmb_counter *c, pgmb_component component, pgmb_literal decision)
{
    pgmb_list_push(c->job, &c->frames,
                   (pgmb_frame){component, decision, .first_item = {c->items.count},
                                .first_waiting = c->waiting.count,
                                .first_word = c->splitter.stack.count,
                                .started = c->sat->allowance->spent});
    open_branch(c);
}

static void descend(pgmb_counter *c)
{
    pgmb_component component = c->waiting.items[--c->waiting.count];
    pgmb_literal decision =
        c->sat->witness[pgmb_choose_atom(c->branching, &c->splitter, &c->sat->agenda, &component)];
    c->n_decisions++;
    pgmb_sat_assume(c->sat, decision);
    push_frame(c, component, decision);
}

/* False if the allowance runs out. */
static bool take_second_branch(pgmb_counter *c)
{
    pgmb_frame *frame = top_of(c);
    frame->branch = 1;
    frame->first_item[1] = c->items.count;
    c->splitter.stack.count = frame->first_word;
    pgmb_sat_backtrack(c->sat, c->frames.count - 2);
    if (!pgmb_sat_assume(c->sat, pgmb_not(frame->decision))) {
        pgmb_sat_learn_last(c->sat);
        return true;
    }
    pgmb_verdict verdict = pgmb_sat_solve(c->sat, UINT64_MAX);
    if (verdict == PGMB_SATISFIABLE)
        open_branch(c);
    return verdict != PGMB_UNDECIDED;
}

/* ---- Making room ---- */

static pgmb_indices items_of(const pgmb_counter *c, uint32_t frame, uint32_t branch)
{
    const pgmb_frame *f = &c->frames.items[frame];
    uint32_t end = frame + 1 < c->frames.count ? f[1].first_item[0] : c->items.count;
    if (branch < f->branch)
        end = f->first_item[1];
    return (pgmb_indices){c->items.items + f->first_item[branch], end - f->first_item[branch]};
}

typedef PGMB_LIST(pgmb_term) term_list;

/* A term for each literal that has some mass. */
static term_list terms_of(pgmb_counter *c, const double *masses)
{
    term_list terms = {0};
    for (pgmb_literal literal = 0; literal < 2 * c->formula->n_atoms; literal++) {
        if (masses[literal] == 0)
            continue;
        pgmb_literal *item = PGMB_SCRATCH(c->job, pgmb_literal, 1);
        *item = literal;
        pgmb_list_push(c->job, &terms, (pgmb_term){masses[literal], {item, 1}});
    }
    return terms;
}

static bool has_entry(const pgmb_counter *c, pgmb_indices items)
{
    for (size_t i = 0; i < items.count; i++)
        if (items.values[i] >= pgmb_entry_item(&c->cache, 0))
            return true;
    return false;
}

/* Replaces the entries among a branch's items with one that has these terms. The items that are
 * left move down to `*end`. */
static bool replace_entries(pgmb_counter *c, pgmb_indices items, term_list terms, uint32_t *end)
{
    if (terms.count == 0) {
        for (size_t i = 0; i < items.count; i++)
            c->items.items[(*end)++] = items.values[i];
        return true;
    }
    if (!pgmb_cache_has_room(&c->cache, terms.count, terms.count))
        return false;
    uint32_t entry =
        pgmb_cache_add(&c->cache, (pgmb_key){{0, 0}}, PGMB_WIDE_ONE, terms.items, terms.count);
    c->items.items[(*end)++] = pgmb_entry_item(&c->cache, entry);
    return true;
}

/* Empties the cache. What the open branches need of it, for marginals, is first boiled down to the
 * probabilities of their literals. False if even those do not fit. */
static bool empty_cache(pgmb_counter *c)
{
    pgmb_arena_mark mark = pgmb_job_mark(c->job);
    uint32_t n_frames = c->cache.keeps_terms ? c->frames.count : 0;
    term_list *terms = PGMB_ZEROED(c->job, term_list, 2 * (size_t)n_frames);
    size_t n_terms = 0;
    for (uint32_t i = 0; i < 2 * n_frames && n_terms < c->cache.most_words; i++) {
        if (i % 2 > c->frames.items[i / 2].branch || !has_entry(c, items_of(c, i / 2, i % 2)))
            continue;
        pgmb_cache_flow(&c->cache, items_of(c, i / 2, i % 2), c->masses);
        pgmb_job_poll(c->job);
        terms[i] = terms_of(c, c->masses);
        n_terms += terms[i].count;
    }
    pgmb_cache_clear(&c->cache);
    c->n_emptied++;
    bool fits = n_terms < c->cache.most_words;
    uint32_t end = 0;
    for (uint32_t i = 0; i < 2 * n_frames && fits; i++) {
        if (i % 2 > c->frames.items[i / 2].branch)
            continue;
        pgmb_indices items = items_of(c, i / 2, i % 2);
        c->frames.items[i / 2].first_item[i % 2] = end;
        fits = replace_entries(c, items, terms[i], &end);
    }
    c->items.count = end;
    pgmb_job_rewind(c->job, mark);
    return fits;
}

static bool make_room(pgmb_counter *c, size_t n_terms, size_t n_items)
{
    return pgmb_cache_has_room(&c->cache, n_terms, n_items) ||
           (empty_cache(c) && pgmb_cache_has_room(&c->cache, n_terms, n_items));
}

/* ---- Finishing components ---- */

/* Drops this frame and those above it. */
static void pop_frames(pgmb_counter *c, uint32_t index)
{
    const pgmb_frame *frame = &c->frames.items[index];
    c->items.count = frame->first_item[0];
    c->waiting.count = frame->first_waiting;
    c->splitter.stack.count = frame->component.start;
    c->frames.count = index;
    pgmb_sat_backtrack(c->sat, index - 1);
}

static bool finish_frame(pgmb_counter *c)
{
    uint32_t index = c->frames.count - 1;
    const pgmb_frame *frame = top_of(c);
    if (!make_room(c, 2, c->items.count - frame->first_item[0]))
        return false;
    pgmb_wide count = pgmb_wide_add(frame->counts[0], frame->counts[1]);
    pgmb_term terms[2];
    size_t n_terms = 0;
    for (uint32_t branch = 0; branch < 2 && c->cache.keeps_terms; branch++)
        if (frame->counts[branch].mantissa != 0)
            terms[n_terms++] = (pgmb_term){pgmb_wide_ratio(frame->counts[branch], count),
                                           items_of(c, index, branch)};
    uint32_t entry = pgmb_cache_add(&c->cache, frame->component.key, count, terms, n_terms);
    pop_frames(c, index);
    take_entry(c, entry, count);
    return true;
}

bool pgmb_counter_settle(pgmb_counter *c, uint32_t frame, pgmb_wide count, const double *masses)
{
    pgmb_arena_mark mark = pgmb_job_mark(c->job);
    term_list terms = c->cache.keeps_terms ? terms_of(c, masses) : (term_list){0};
    bool fits = make_room(c, terms.count, terms.count);
    pgmb_key key = c->frames.items[frame].component.key;
    uint32_t entry = fits ? pgmb_cache_add(&c->cache, key, count, terms.items, terms.count) : 0;
    pgmb_job_rewind(c->job, mark);
    if (fits) {
        pop_frames(c, frame);
        take_entry(c, entry, count);
    }
    return fits;
}

/* ---- The search ---- */

static pgmb_counting step(pgmb_counter *c)
{
    const pgmb_frame *frame = top_of(c);
    if (c->splitter.stack.count > c->most_words)
        return PGMB_OUT_OF_ROOM;
    if (c->waiting.count > frame->first_waiting)
        descend(c);
    else if (c->frames.count == 1)
        return PGMB_COUNTED;
    else if (frame->branch == 1)
        return finish_frame(c) ? PGMB_COUNTING : PGMB_OUT_OF_ROOM;
    else if (!take_second_branch(c))
        return PGMB_OUT_OF_EFFORT;
    c->sat->ticks += TICKS_PER_BRANCH + c->splitter.ticks + c->cache.ticks;
    c->splitter.ticks = c->cache.ticks = 0;
    return pgmb_sat_pay(c->sat) ? PGMB_COUNTING : PGMB_OUT_OF_EFFORT;
}

pgmb_counting pgmb_counter_run(pgmb_counter *c, double ticks)
{
    double end = c->sat->allowance->spent + ticks;
    pgmb_counting state = step(c);
    while (state == PGMB_COUNTING && c->sat->allowance->spent < end)
        state = step(c);
    return state;
}

static bool has_weights(const pgmb_formula *f)
{
    for (pgmb_literal literal = 0; literal < 2 * f->n_atoms; literal++)
        if (pgmb_wide_value(f->weights[literal]) != 1)
            return true;
    return false;
}

void pgmb_counter_start(pgmb_counter *c, pgmb_sat *sat, const pgmb_formula *f,
                        const pgmb_branching *branching, bool wants_marginals, pgmb_block block)
{
    pgmb_job *job = sat->job;
    pgmb_component whole;
    *c = (pgmb_counter){job,
                        f,
                        sat,
                        branching,
                        pgmb_splitter_of(job, f, branching->order, &whole),
                        pgmb_cache_of(f, wants_marginals, block.bytes, block.size),
                        .is_weighted = has_weights(f),
                        .masses = PGMB_SCRATCH(job, double, 3 * (size_t)f->n_atoms)};
    double bytes = fmax((double)block.size, pgmb_bytes_to_search(f->n_atoms, f->literals.count));
    c->most_words = (size_t)(SHARE_FOR_STACK * bytes) / sizeof(pgmb_node_word);
    pgmb_list_push(job, &c->items, 0); /* so that the list has an address */
    c->items.count = 0;
    push_frame(c, whole, PGMB_NONE);
}

void pgmb_counter_restart(pgmb_counter *c)
{
    pgmb_component whole = c->frames.items[0].component;
    c->frames.count = c->waiting.count = c->items.count = 0;
    c->splitter.stack.count = whole.end;
    pgmb_sat_backtrack(c->sat, 0);
    push_frame(c, whole, PGMB_NONE);
}

/* ---- Results ---- */

static pgmb_wide weight_of_node(const pgmb_counter *c, uint32_t node)
{
    const pgmb_formula *f = c->formula;
    const pgmb_literal *witness = c->sat->witness;
    uint32_t meaning = c->splitter.meaning[node];
    if (pgmb_is_atom_node(&c->splitter, node))
        return f->weights[witness[meaning]];
    if (meaning == PGMB_NONE)
        return PGMB_WIDE_ONE;
    const pgmb_literal *literals = pgmb_literals_of(f, &f->clauses.items[meaning]);
    for (uint32_t i = 0; i < f->clauses.items[meaning].size; i++)
        if (witness[pgmb_atom(literals[i])] == literals[i])
            return PGMB_WIDE_ONE;
    return f->clauses.items[meaning].penalty;
}

static pgmb_wide weight_of_witness(const pgmb_counter *c, const pgmb_component *component)
{
    pgmb_wide weight = PGMB_WIDE_ONE;
    for (uint32_t i = component->start; i < component->end; i++)
        for (pgmb_node_word w = c->splitter.stack.items[i]; w.bits; w.bits &= w.bits - 1)
            weight =
                pgmb_wide_multiply(weight, weight_of_node(c, pgmb_first_node(w.index, w.bits)));
    return weight;
}

/* A component that is still waiting has at least the witness. */
pgmb_wide pgmb_counter_total(const pgmb_counter *c)
{
    pgmb_wide total = PGMB_WIDE_ONE;
    uint32_t n_waiting = c->waiting.count;
    for (uint32_t i = c->frames.count; i-- > 0;) {
        const pgmb_frame *frame = &c->frames.items[i];
        total = pgmb_wide_multiply(total, frame->counts[frame->branch]);
        while (n_waiting > frame->first_waiting)
            total = pgmb_wide_multiply(total, weight_of_witness(c, &c->waiting.items[--n_waiting]));
        if (frame->branch == 1)
            total = pgmb_wide_add(total, frame->counts[0]);
    }
    return pgmb_wide_multiply(total, c->formula->constant);
}

const double *pgmb_counter_marginals(pgmb_counter *c)
{
    pgmb_cache_flow(&c->cache, items_of(c, 0, 0), c->masses);
    return c->masses;
}
