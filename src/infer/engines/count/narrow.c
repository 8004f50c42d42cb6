#include "infer/engines/count/narrow.h"

#include "infer/contract/exact.h"
#include "infer/core/indexing.h"
#include "infer/plan/order.h"

static const double TICKS_TO_LIST = 150;     /* an atom or clause of a component */
static const double TICKS_PER_OPERATION = 3; /* of a greedy order */
static const double TICKS_PER_FACTOR = 700;  /* to simplify and plan */
static const double TICKS_PER_ENTRY = 20;    /* of the tables to be filled */
static const double TICKS_PER_WORK = 0.04;
static const double TICKS_PER_STORED = 0.3;        /* entry of a step's table */
static const double TICKS_PER_CLIQUE_ENTRY = 0.15; /* roughly, for both */
static const double LEEWAY = 2;                    /* a plan may cost this many times its price */
static const double WIDEST_PRICED = 45; /* bits of a clique; beyond, a rough price will do */
static const double BYTES_PER_ENTRY = 32;
static const double FOR_MARGINALS = 2; /* times as long */

/* A search also fills the cache for later ones, and so is given this many times the price. */
static const double PATIENCE = 2;
static const double OUT_OF_REACH = 4; /* times the search so far */
static const double FAR_OUT_OF_REACH = 1e4;
static const double CAUTION_STEP = 1.3;

typedef struct contraction {
    pgmb_part_model part;
    double *marginals; /* per state of the part, or NULL */
    const uint32_t *order;
    double log_z;
    double work;
} contraction;

static double searched_for(const pgmb_contractor *k, const pgmb_counter *c, const pgmb_frame *frame)
{
    return k->eagerness * (c->sat->allowance->spent - frame->started);
}

/* What contraction takes at the least, if the component has its share of the formula's clauses. */
static double least_price(const pgmb_counter *c, const pgmb_component *component)
{
    double n_nodes = 0;
    for (uint32_t i = component->start; i < component->end; i++)
        n_nodes += pgmb_count_bits(c->splitter.stack.items[i].bits);
    double n_factors = (double)c->formula->n_atoms + c->formula->clauses.count;
    return TICKS_PER_FACTOR * n_factors * n_nodes / c->splitter.n_nodes;
}

static pgmb_part_model model_of(pgmb_counter *c, const pgmb_frame *frame)
{
    pgmb_part part = pgmb_part_of(&c->splitter, &frame->component);
    pgmb_allowance_spend(c->job, c->sat->allowance,
                         TICKS_TO_LIST * (double)(part.atoms.count + part.clauses.count));
    return pgmb_part_model_of(c->job, c->formula, part);
}

static double ticks_to_set_up(const pgmb_part_model *m)
{
    return TICKS_PER_FACTOR * m->model.n_factors + TICKS_PER_ENTRY * m->n_entries;
}

static double passes_of(const pgmb_counter *c)
{
    return c->cache.keeps_terms ? FOR_MARGINALS : 1;
}

/* The part's variables, in the order in which the whole formula's best tree eliminates them. */
static const uint32_t *inherited_order(const pgmb_counter *c, const pgmb_part_model *m)
{
    uint32_t n_steps = 2 * c->branching->tree.n_leaves + 1;
    uint32_t *steps = PGMB_SCRATCH(c->job, uint32_t, m->model.n_variables);
    for (uint32_t v = 0; v < m->model.n_variables; v++) {
        uint32_t rank = c->branching->ranks[m->part.atoms.values[m->first_place[v]]];
        steps[v] = rank == PGMB_NONE ? 0 : rank;
    }
    return pgmb_group_by(c->job, &c->job->workspace->scratch, steps, m->model.n_variables, n_steps)
        .values;
}

static double ticks_in_order(pgmb_counter *c, const pgmb_model *model, const uint32_t *order)
{
    pgmb_tree tree = pgmb_tree_from_order(c->job, model, pgmb_incidence_of(c->job, model), order);
    pgmb_shapes shapes = pgmb_shapes_of(c->job, model, tree, model->cardinalities, NULL);
    pgmb_allowance_spend(c->job, c->sat->allowance, TICKS_TO_LIST * model->n_factors);
    return TICKS_PER_WORK * shapes.work + TICKS_PER_STORED * shapes.stored;
}

/* For one pass, in a fresh greedy order or in the inherited one. */
static double ticks_to_contract(pgmb_counter *c, const pgmb_part_model *m)
{
    uint32_t *order = PGMB_SCRATCH(c->job, uint32_t, m->model.n_variables);
    pgmb_greedy_result greedy = pgmb_glance_at_order(c->job, &m->model, order);
    pgmb_allowance_spend(c->job, c->sat->allowance, TICKS_PER_OPERATION * greedy.operations);
    double ticks = TICKS_PER_CLIQUE_ENTRY * greedy.entries;
    if (ticks < ticks_to_set_up(m))
        return ticks;
    if (greedy.log2_largest < WIDEST_PRICED)
        ticks = ticks_in_order(c, &m->model, order);
    if (c->branching->is_annealed)
        ticks = fmin(ticks, ticks_in_order(c, &m->model, inherited_order(c, m)));
    return ticks;
}

/* The ticks that contraction would take. */
static double price_of(const pgmb_contractor *k, pgmb_counter *c, const pgmb_frame *frame)
{
    pgmb_arena_mark mark = pgmb_job_mark(c->job);
    pgmb_part_model m = model_of(c, frame);
    double ticks = INFINITY;
    if (m.n_entries * BYTES_PER_ENTRY <= (double)k->memory_bytes)
        ticks = ticks_to_set_up(&m) + ticks_to_contract(c, &m) * passes_of(c);
    pgmb_job_rewind(c->job, mark);
    return ticks;
}

static void contract(pgmb_job *job, void *context)
{
    contraction *t = context;
    pgmb_evidence none = {0};
    t->log_z = t->marginals ? pgmb_exact_marginals_at_once(job, &t->part.model, none, t->marginals)
                            : pgmb_exact_log_z(job, &t->part.model, none);
}

/* In a job of its own, which has the contractor's memory. False if it is refused. */
static bool contract_aside(pgmb_job *job, const pgmb_contractor *k, double max_work, contraction *t)
{
    pgmb_request request = *job->request;
    request.memory_bytes = k->memory_bytes;
    request.max_work = max_work;
    pgmb_workspace *workspace = job->workspace;
    pgmb_job side = {workspace, &request, .suggested_order = t->order};
    pgmb_budget *shared_budget = workspace->budget;
    pgmb_plan_cache *shared_plans = workspace->plans;
    workspace->budget = k->budget;
    workspace->plans = k->plans;
    pgmb_status status = pgmb_job_run(&side, contract, t);
    workspace->budget = shared_budget;
    workspace->plans = shared_plans;
    if (status != PGMB_OK && status != PGMB_TOO_LARGE)
        pgmb_job_fail(job, status, "%s", side.error.message);
    t->work = status == PGMB_OK ? side.effort.work : max_work;
    return status == PGMB_OK;
}

static double *masses_of(const pgmb_counter *c, const contraction *t, const size_t *offsets)
{
    const pgmb_part_model *m = &t->part;
    double *masses = PGMB_ZEROED(c->job, double, 2 * (size_t)c->formula->n_atoms);
    for (uint32_t place = 0; place < m->part.atoms.count; place++) {
        uint32_t atom = m->part.atoms.values[place];
        uint32_t v = m->variable_of[place];
        for (uint32_t state = 0; state < m->model.cardinalities[v]; state++) {
            bool holds = pgmb_part_atom_holds(m, place, state);
            masses[holds ? pgmb_positive(atom) : pgmb_negative(atom)] +=
                t->marginals[offsets[v] + state];
        }
    }
    return masses;
}

/* False if the cache is too small. If contraction is refused, the search goes on. */
static bool try_contracting(pgmb_contractor *k, pgmb_counter *c, uint32_t index)
{
    pgmb_job *job = c->job;
    pgmb_frame *frame = &c->frames.items[index];
    pgmb_list_push(job, &c->items, 0); /* Settling needs this room, and must not allocate it. */
    c->items.count--;
    pgmb_arena_mark mark = pgmb_job_mark(job);
    contraction t = {.part = model_of(c, frame)};
    pgmb_wide scale = pgmb_part_model_fill(job, c->formula, &t.part);
    const size_t *offsets = pgmb_state_offsets(job, &job->workspace->scratch, &t.part.model);
    if (c->cache.keeps_terms)
        t.marginals = PGMB_SCRATCH(job, double, offsets[t.part.model.n_variables]);
    t.order = inherited_order(c, &t.part);
    double max_work = LEEWAY * frame->price / (TICKS_PER_WORK * passes_of(c));
    bool is_done = scale.mantissa != 0 && contract_aside(job, k, max_work, &t);
    double ticks = ticks_to_set_up(&t.part) + TICKS_PER_CLIQUE_ENTRY * t.work * passes_of(c);
    pgmb_allowance_spend(job, c->sat->allowance, fmin(ticks, frame->price));
    frame->price *= OUT_OF_REACH;
    k->n_contracted += is_done;
    bool fits =
        !is_done || pgmb_counter_settle(c, index, pgmb_wide_multiply(scale, pgmb_wide_exp(t.log_z)),
                                        t.marginals ? masses_of(c, &t, offsets) : NULL);
    pgmb_job_rewind(job, mark);
    return fits;
}

/* Pricing takes time too. So it comes later if prices have been out of reach, and sooner if they
 * have been overdue. */
static void adapt_caution(pgmb_contractor *k, double price, double affordable)
{
    if (price > FAR_OUT_OF_REACH * affordable)
        k->caution *= CAUTION_STEP * CAUTION_STEP * CAUTION_STEP;
    else if (price > OUT_OF_REACH * affordable)
        k->caution *= CAUTION_STEP;
    else if (price < affordable)
        k->caution = fmax(1, k->caution / CAUTION_STEP);
}

/* A component costs at least as much as one inside it, so the outer ones are priced only once that
 * much is affordable. Prices are rough, though, and the outermost is too important to miss. */
bool pgmb_contract_if_due(pgmb_contractor *k, pgmb_counter *c)
{
    double least = 0;
    uint32_t due = 0;
    double left = pgmb_allowance_left(c->sat->allowance) / LEEWAY;
    for (uint32_t i = c->frames.count; i-- > 1;) {
        pgmb_frame *frame = &c->frames.items[i];
        double affordable = fmin(left, searched_for(k, c, frame) / PATIENCE);
        if (frame->price == 0)
            frame->price = least_price(c, &frame->component);
        if (!frame->is_priced && affordable >= fmax(least, k->caution * frame->price)) {
            frame->price = price_of(k, c, frame);
            frame->is_priced = true;
            adapt_caution(k, frame->price, affordable);
        }
        if (frame->is_priced && affordable >= frame->price)
            due = i;
        least = i > 2 ? fmax(least, frame->price) : 0;
    }
    c->sat->ticks += c->frames.count;
    return due == 0 || try_contracting(k, c, due);
}
