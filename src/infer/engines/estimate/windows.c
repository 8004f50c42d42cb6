/* A set of factors has a loop term: the log of its total under the boundary, less Bethe's estimate
 * of that. Each tile adds to log Z what the loop term of the covered part of its window gains by
 * it. So every loop counts once, if it fits in the window of its last tile. */
#include "infer/engines/estimate/windows.h"

#include "infer/contract/exact.h"
#include "infer/core/attempt.h"

#include <string.h>

/* What a window costs: for each edge that is looked at, and for each table and each multiply-add
 * of a contraction. */
#define EDGE_TICKS 20.0
#define TABLE_TICKS 700.0
#define WORK_TICKS 0.3
/* A window may take this many times its share of the allowance, or else this much work. */
#define LEEWAY 4.0
#define LEAST_WORK 1e6
/* A tile of binary variables has about this many for each square of the radius, and a window is cut
 * off at this many. More states make tiles smaller. */
#define TILE_AREA 4.0
#define WINDOW_AREA 24.0
#define GROWTH 1.4

enum {
    FIRST_RADIUS = 2 /* which takes in the loops of four edges */
};

/* Which of a window's factors a model has. Each part includes those before it. */
typedef enum part {
    COVERED_BEFORE,
    COVERED_WITH_TILE,
    WHOLE
} part;

typedef struct sweep {
    pgmb_windows *windows;
    const pgmb_log_graph *graph;
    pgmb_allowance *allowance;
    uint32_t radius;
    uint32_t tile_size;
    bool *is_covered; /* per variable, by an earlier tile */
    double correction;
    bool is_finished;

    /* The window. Its tile comes first. */
    uint32_t *places; /* per variable of the graph, or PGMB_NONE */
    uint32_t *variables;
    uint32_t n_variables;
    uint32_t n_tiled;
    uint32_t *factors;
    uint32_t n_factors;
    double ticks;
} sweep;

static const pgmb_factor *factor_at(const sweep *s, uint32_t edge)
{
    return &s->graph->model.factors[s->graph->edges[edge].factor];
}

static void add_variable(sweep *s, uint32_t variable)
{
    s->places[variable] = s->n_variables;
    s->variables[s->n_variables++] = variable;
}

/* Adds a variable's neighbours, for as long as the window has fewer than `most`. */
static void add_neighbours(sweep *s, uint32_t variable, uint32_t most, bool takes_covered)
{
    pgmb_indices edges = pgmb_row(s->graph->edges_of_variable, variable);
    for (size_t i = 0; i < edges.count && s->n_variables < most; i++) {
        pgmb_indices scope = pgmb_scope_of(factor_at(s, edges.values[i]));
        for (const uint32_t *v = scope.values; v < scope.values + scope.count; v++)
            if (s->places[*v] == PGMB_NONE && (takes_covered || !s->is_covered[*v]))
                add_variable(s, *v);
    }
}

static bool is_inside(const sweep *s, const pgmb_factor *factor)
{
    for (uint32_t axis = 0; axis < factor->arity; axis++)
        if (s->places[factor->scope[axis]] == PGMB_NONE)
            return false;
    return true;
}

static void open_window(sweep *s, uint32_t seed)
{
    s->n_variables = s->n_factors = 0;
    add_variable(s, seed);
    for (uint32_t next = 0; next < s->n_variables; next++)
        add_neighbours(s, s->variables[next], s->tile_size, false);
    s->n_tiled = PGMB_MIN(s->n_variables, s->tile_size);
    while (s->n_variables > s->n_tiled)
        s->places[s->variables[--s->n_variables]] = PGMB_NONE;

    uint32_t most = (uint32_t)fmin(WINDOW_AREA * s->radius * s->radius, UINT32_MAX);
    for (uint32_t distance = 0, next = 0; distance < s->radius; distance++)
        for (uint32_t end = s->n_variables; next < end; next++)
            add_neighbours(s, s->variables[next], most, true);
    for (uint32_t place = 0; place < s->n_variables; place++) {
        pgmb_indices edges = pgmb_row(s->graph->edges_of_variable, s->variables[place]);
        for (const uint32_t *edge = edges.values; edge < edges.values + edges.count; edge++)
            if (s->graph->edges[*edge].axis == 0 && is_inside(s, factor_at(s, *edge)))
                s->factors[s->n_factors++] = s->graph->edges[*edge].factor;
        s->ticks += EDGE_TICKS * (double)edges.count;
    }
}

static void close_window(sweep *s)
{
    for (uint32_t place = 0; place < s->n_variables; place++) {
        s->is_covered[s->variables[place]] |= place < s->n_tiled;
        s->places[s->variables[place]] = PGMB_NONE;
    }
}

static part part_of(const sweep *s, uint32_t f)
{
    const pgmb_factor *factor = &s->graph->model.factors[f];
    part found = COVERED_BEFORE;
    for (const uint32_t *v = factor->scope; v < factor->scope + factor->arity; v++)
        if (!s->is_covered[*v])
            found = PGMB_MAX(found, s->places[*v] < s->n_tiled ? COVERED_WITH_TILE : WHOLE);
    return found;
}

static double log_total(const double *logs, size_t count)
{
    double total = -INFINITY;
    for (size_t i = 0; i < count; i++)
        total = pgmb_log_add(total, logs[i]);
    return total;
}

/* Each variable's table is its belief, less the messages of the factors that the model has. */
static pgmb_model model_of(pgmb_job *job, sweep *s, part most)
{
    const pgmb_beliefs *beliefs = &s->windows->propagation.beliefs;
    pgmb_model model = {.n_variables = s->n_variables,
                        .cardinalities = PGMB_SCRATCH(job, uint32_t, s->n_variables),
                        .factors = PGMB_SCRATCH(job, pgmb_factor, s->n_variables + s->n_factors)};
    for (uint32_t place = 0; place < s->n_variables; place++) {
        uint32_t v = s->variables[place];
        size_t count = model.cardinalities[place] = s->graph->model.cardinalities[v];
        uint32_t *scope = PGMB_SCRATCH(job, uint32_t, 1);
        *scope = place;
        double *logs =
            memcpy(PGMB_SCRATCH(job, double, count),
                   beliefs->of_states + s->graph->state_offsets[v], count * sizeof *logs);
        model.factors[model.n_factors++] = (pgmb_factor){scope, logs, count, 1, .is_log = true};
    }
    for (const uint32_t *f = s->factors; f < s->factors + s->n_factors; f++) {
        if (part_of(s, *f) > most)
            continue;
        pgmb_factor factor = s->graph->model.factors[*f];
        uint32_t *scope = PGMB_SCRATCH(job, uint32_t, factor.arity);
        const double *message = beliefs->messages + pgmb_message_offset(s->graph, *f, 0);
        for (uint32_t axis = 0; axis < factor.arity; axis++) {
            scope[axis] = s->places[factor.scope[axis]];
            double *logs = (double *)model.factors[scope[axis]].table;
            for (uint32_t state = 0; state < model.cardinalities[scope[axis]]; state++)
                logs[state] -= *message++;
        }
        model.factors[model.n_factors++] =
            (pgmb_factor){scope, factor.table, factor.n_entries, factor.arity, .is_log = true};
    }
    return model;
}

/* Returns its log Z, and writes its marginals unless they are NULL. */
static double solve(pgmb_job *job, sweep *s, part most, double *marginals)
{
    pgmb_model model = model_of(job, s, most);
    pgmb_evidence none = {0};
    job->effort.work = 0;
    double log_z = marginals ? pgmb_exact_marginals_at_once(job, &model, none, marginals)
                             : pgmb_exact_log_z(job, &model, none);
    s->ticks += TABLE_TICKS * model.n_factors + WORK_TICKS * job->effort.work;
    return log_z;
}

/* What a factor adds to Bethe's estimate: the log of its total over that of its beliefs. */
static double bethe_term(const sweep *s, uint32_t f)
{
    const pgmb_propagation *p = &s->windows->propagation;
    const pgmb_factor *factor = &s->graph->model.factors[f];
    const uint32_t *cardinalities = s->graph->model.cardinalities;
    pgmb_receive(&p->messenger, f, p->beliefs.of_states, p->beliefs.messages);
    pgmb_send_log_sums(&p->messenger, f, factor->table);
    for (uint32_t state = 0; state < cardinalities[factor->scope[0]]; state++)
        p->messenger.out[state] += p->messenger.in[state];
    double term = log_total(p->messenger.out, cardinalities[factor->scope[0]]);
    for (const uint32_t *v = factor->scope; v < factor->scope + factor->arity; v++)
        term -= log_total(p->beliefs.of_states + s->graph->state_offsets[*v], cardinalities[*v]);
    return term;
}

static double correct_log_z(pgmb_job *job, sweep *s)
{
    double gain = solve(job, s, COVERED_WITH_TILE, NULL) - solve(job, s, COVERED_BEFORE, NULL);
    for (const uint32_t *f = s->factors; f < s->factors + s->n_factors; f++)
        if (part_of(s, *f) == COVERED_WITH_TILE)
            gain -= bethe_term(s, *f);
    return gain;
}

static void correct_marginals(pgmb_job *job, sweep *s)
{
    const uint32_t *cardinalities = s->graph->model.cardinalities;
    size_t n_states = 0;
    for (uint32_t place = 0; place < s->n_variables; place++)
        n_states += cardinalities[s->variables[place]];
    double *marginals = PGMB_SCRATCH(job, double, n_states);
    solve(job, s, WHOLE, marginals);
    for (const uint32_t *v = s->variables; v < s->variables + s->n_tiled; v++) {
        memcpy(s->windows->marginals + s->graph->state_offsets[*v], marginals,
               cardinalities[*v] * sizeof *marginals);
        marginals += cardinalities[*v];
    }
}

static void sweep_tiles(pgmb_job *job, void *context)
{
    sweep *s = context;
    uint32_t n = s->graph->model.n_variables;
    s->is_covered = PGMB_ZEROED(job, bool, n);
    s->places = pgmb_unset_indices(job, n);
    s->variables = PGMB_SCRATCH(job, uint32_t, n);
    s->factors = PGMB_SCRATCH(job, uint32_t, s->graph->n_joint);
    pgmb_arena_mark mark = pgmb_job_mark(job);
    for (const uint32_t *seed = s->graph->order; seed < s->graph->order + n; seed++) {
        if (s->is_covered[*seed])
            continue;
        if (!pgmb_allowance_spend(job, s->allowance, s->ticks))
            return;
        s->ticks = 0;
        open_window(s, *seed);
        if (job->request->tasks & PGMB_TASK_MAR)
            correct_marginals(job, s);
        s->correction += correct_log_z(job, s);
        close_window(s);
        pgmb_job_rewind(job, mark);
    }
    s->is_finished = true;
}

/* False if it was cut short. */
static bool sweep_once(pgmb_job *job, pgmb_windows *windows, pgmb_allowance *allowance)
{
    const pgmb_log_graph *graph = windows->propagation.beliefs.graph;
    double n = graph->model.n_variables;
    double radius = fmax(FIRST_RADIUS, round(GROWTH * windows->radius));
    double bits = log2((double)graph->n_states / n);
    double tile_size = fmin(ceil(TILE_AREA * pow(radius / bits, 2)), n);
    sweep s = {windows, graph, allowance, (uint32_t)radius, .tile_size = (uint32_t)tile_size};

    double work = LEEWAY * pgmb_allowance_left(allowance) * tile_size / n / WORK_TICKS;
    pgmb_job_pace(job, allowance->until - pgmb_now());
    pgmb_try_within_work(job, fmin(fmax(work, LEAST_WORK), job->request->max_work), sweep_tiles,
                         &s);
    pgmb_job_pace(job, INFINITY);
    if (s.is_finished || windows->radius == 0)
        windows->correction = s.correction;
    if (s.is_finished)
        windows->radius = s.radius;
    return s.is_finished && tile_size < n;
}

void pgmb_widen_windows(pgmb_job *job, pgmb_windows *windows, pgmb_allowance *allowance)
{
    pgmb_beliefs *beliefs = &windows->propagation.beliefs;
    for (uint32_t v = 0; v < beliefs->graph->model.n_variables; v++)
        pgmb_keep_in_logs(beliefs, v);
    while (beliefs->graph->n_joint > 0 && sweep_once(job, windows, allowance))
        continue;
}
