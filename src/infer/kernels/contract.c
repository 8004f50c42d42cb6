/* Running a contraction block by block, on one thread or several. */
#include "infer/kernels/contract.h"

#include "base/array.h"
#include "infer/kernels/panel.h"

#include <assert.h>
#include <stdalign.h>

enum {
    LEAST_PARALLEL_WORK = 1 << 18,
    MOST_SHARES = 64,
    BLOCKS_PER_POLL = 64
};

/* One thread's scratch. Only the first thread's maps are used. */
typedef struct worker {
    alignas(64) double panels[PGMB_TABLES][PGMB_PANEL_DOUBLES];
    pgmb_block_span span;
    size_t block_at[PGMB_GROUPS]; /* the block that `span` lists */
    bool is_packed[PGMB_TABLES];  /* the panel holds that block */
    size_t n_blocks_done;
    pgmb_panel_maps maps;
} worker;

static_assert(sizeof(worker) <= PGMB_KERNEL_SCRATCH_BYTES, "the scratch holds a worker");

/* Blocks of z are independent; a share is a range of them. */
typedef struct sweep {
    const pgmb_contraction *contraction;
    const pgmb_panel_maps *maps;
    const double *inputs[2];
    size_t n_blocks[PGMB_GROUPS];
    size_t n_z_blocks;
    size_t n_shares;
    double peaks[MOST_SHARES];
} sweep;

static void move_to_block(const sweep *s, worker *w, pgmb_group group, size_t block)
{
    if (w->block_at[group] == block)
        return;
    const pgmb_layout *layout = s->maps->layout;
    size_t first = block * layout->block[group];
    w->block_at[group] = block;
    w->span.count[group] = PGMB_MIN(layout->block[group], layout->groups[group].count - first);
    pgmb_nest_offsets(&layout->groups[group], first, w->span.count[group], w->span.offsets[group]);
    w->is_packed[PGMB_X] &= group == PGMB_COLUMNS;
    w->is_packed[PGMB_Y] &= group == PGMB_ROWS;
}

/* The part of a product that is the same for every block. */
static pgmb_product describe_product(const sweep *s, worker *w)
{
    const pgmb_layout *layout = s->maps->layout;
    pgmb_product product = {
        .x = layout->packed[PGMB_X] ? w->panels[PGMB_X] : s->inputs[PGMB_X],
        .y = layout->packed[PGMB_Y] ? w->panels[PGMB_Y] : s->inputs[PGMB_Y],
        .z = layout->packed[PGMB_Z] ? w->panels[PGMB_Z] : s->contraction->z,
        .lanes = layout->lanes.count,
        .term_pitch = pgmb_term_pitch(layout),
        .form = layout->form,
        .numbers = s->contraction->numbers,
        .seed = s->contraction->seed,
    };
    for (int t = 0; t < PGMB_TABLES; t++) {
        for (int g = 0; g < PGMB_GROUPS; g++)
            product.offsets[t][g] = layout->packed[t] ? s->maps->offsets[g] : w->span.offsets[g];
    }
    return product;
}

static void pack_inputs(const sweep *s, worker *w)
{
    for (int t = PGMB_X; t <= PGMB_Y; t++) {
        if (s->maps->layout->packed[t] && !w->is_packed[t])
            pgmb_panel_pack(s->maps, &w->span, t, s->inputs[t], w->panels[t]);
        w->is_packed[t] = true;
    }
}

/* Returns the block's largest entry, or a negative number once the deadline has passed. */
static double run_z_block(const sweep *s, worker *w, pgmb_product *product)
{
    bool is_folded = s->maps->layout->packed[PGMB_Z];
    double peak = 0;
    for (size_t block = 0; block < s->n_blocks[PGMB_TERMS]; block++) {
        if (++w->n_blocks_done % BLOCKS_PER_POLL == 0 &&
            pgmb_deadline_passed(s->contraction->deadline))
            return -1;
        move_to_block(s, w, PGMB_TERMS, block);
        pack_inputs(s, w);
        for (int g = 0; g < PGMB_GROUPS; g++)
            product->count[g] = w->span.count[g];
        bool is_last = block + 1 == s->n_blocks[PGMB_TERMS];
        product->accumulate = block > 0 || (s->contraction->continues && !is_folded);
        product->scale = is_last && !is_folded ? s->contraction->scale : 1;
        peak = s->maps->isa->multiply(product);
    }
    return is_folded ? pgmb_panel_fold(s->maps, &w->span, s->contraction, product->z) : peak;
}

static double run_z_blocks(const sweep *s, worker *w, size_t first, size_t end)
{
    for (int g = 0; g < PGMB_GROUPS; g++)
        w->block_at[g] = SIZE_MAX;
    w->is_packed[PGMB_X] = w->is_packed[PGMB_Y] = false;
    w->n_blocks_done = 0;
    pgmb_product product = describe_product(s, w);
    double peak = 0;
    for (size_t index = first; index < end; index++) {
        size_t outer = index / s->n_blocks[PGMB_ROWS];
        move_to_block(s, w, PGMB_ROWS, index % s->n_blocks[PGMB_ROWS]);
        move_to_block(s, w, PGMB_COLUMNS, outer % s->n_blocks[PGMB_COLUMNS]);
        move_to_block(s, w, PGMB_BATCHES, outer / s->n_blocks[PGMB_COLUMNS]);
        double block_peak = run_z_block(s, w, &product);
        if (block_peak < 0)
            break;
        peak = PGMB_MAX(peak, block_peak);
    }
    return peak;
}

static worker *worker_of(const pgmb_contraction *contraction, size_t thread)
{
    return (worker *)(contraction->scratch + thread * PGMB_KERNEL_SCRATCH_BYTES);
}

static void run_share(void *context, size_t share, size_t thread)
{
    sweep *s = context;
    s->peaks[share] =
        run_z_blocks(s, worker_of(s->contraction, thread), s->n_z_blocks * share / s->n_shares,
                     s->n_z_blocks * (share + 1) / s->n_shares);
}

static double run_in_parallel(sweep *s)
{
    const size_t shares_per_thread = 4;
    s->n_shares = PGMB_MIN(s->contraction->n_threads * shares_per_thread, MOST_SHARES);
    s->n_shares = PGMB_MIN(s->n_shares, s->n_z_blocks);
    pgmb_parallel_arithmetic(s->n_shares, s->contraction->n_threads, run_share, s);
    double peak = 0;
    for (size_t share = 0; share < s->n_shares; share++)
        peak = PGMB_MAX(peak, s->peaks[share]);
    return peak;
}

static double contract_with_vectors(const pgmb_contraction *c, const pgmb_layout *layout)
{
    worker *first = worker_of(c, 0);
    pgmb_panel_maps_init(&first->maps, layout, pgmb_isa_current());

    sweep s;
    s.contraction = c;
    s.maps = &first->maps;
    s.inputs[PGMB_X] = layout->swapped ? c->y : c->x;
    s.inputs[PGMB_Y] = layout->swapped ? c->x : c->y;
    for (int g = 0; g < PGMB_GROUPS; g++)
        s.n_blocks[g] = pgmb_divide_up(layout->groups[g].count, layout->block[g]);
    s.n_z_blocks = s.n_blocks[PGMB_BATCHES] * s.n_blocks[PGMB_ROWS] * s.n_blocks[PGMB_COLUMNS];
    if (c->n_threads > 1 && c->nest.count >= LEAST_PARALLEL_WORK)
        return run_in_parallel(&s);
    return run_z_blocks(&s, first, 0, s.n_z_blocks);
}

static bool uses_vectors(const pgmb_contraction *c, pgmb_layout *layout)
{
    return c->nest.count >= PGMB_LEAST_VECTOR_WORK && c->numbers != PGMB_MAX_WIDES &&
           pgmb_layout_choose(&c->nest, c->numbers, pgmb_isa_current(), layout);
}

void pgmb_contraction_prepare(pgmb_contraction *contraction, pgmb_layout *layout)
{
    contraction->layout = uses_vectors(contraction, layout) ? layout : NULL;
}

double pgmb_contract(const pgmb_contraction *c)
{
    pgmb_layout layout;
    if (c->layout)
        return contract_with_vectors(c, c->layout);
    return uses_vectors(c, &layout) ? contract_with_vectors(c, &layout) : pgmb_contract_scalar(c);
}
