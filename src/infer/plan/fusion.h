/* Fusing steps, so that the large tables between them never leave the cache.
 *
 * Neighbouring steps often share a few variables that they merely carry along. A fusion runs all of
 * its steps for one joint state of those *looped* variables, a *round*, and then for the next. Its
 * *inner* tables, between its steps, are held for one round only, and the downward pass recomputes
 * them. Unlike slicing, that repeats none of the work outside.
 *
 * One fusion, the *centre*, is spared that. If its top is a child of the root, its adjoint is the
 * other child, which is known before it runs. So each of its rounds goes up and straight down. */
#ifndef PGMB_INFER_PLAN_FUSION_H
#define PGMB_INFER_PLAN_FUSION_H

#include "infer/plan/tree.h"

enum {
    PGMB_MOST_FUSED = 16,
    PGMB_MOST_LOOPED = 24
};

typedef struct pgmb_fusion {
    uint32_t n_steps;
    uint32_t steps[PGMB_MOST_FUSED]; /* ascending, so the last is the top */
    uint32_t n_looped;
    uint32_t looped[PGMB_MOST_LOOPED];
    size_t n_rounds;
    double overhead;    /* the cost of the inner tables, of recomputing them, and of the rounds */
    double recomputing; /* that part of it */
} pgmb_fusion;

typedef struct pgmb_fusions {
    pgmb_fusion **of;       /* per node, or NULL if there are none at all */
    double stored;          /* entries of the steps that are not inner */
    double largest;         /* of those */
    double overhead;        /* once the tree is rooted at the centre */
    uint32_t beside_centre; /* the node to root it above for that; PGMB_NONE without fusions */
} pgmb_fusions;

typedef enum pgmb_fusing {
    PGMB_FUSE_FREELY,
    /* Each fusion's top keeps the looped variables, so that an assignment has chosen the round by
     * the time that it gets there. */
    PGMB_FUSE_FOR_TRACE,
    PGMB_FUSE_BELOW_ROOT
} pgmb_fusing;

/* The result is scratch memory of the job. */
pgmb_fusions pgmb_fusions_of(pgmb_job *job, const pgmb_model *model, pgmb_tree tree,
                             const pgmb_shapes *shapes, pgmb_fusing fusing);

static inline const pgmb_fusion *pgmb_fusion_at(const pgmb_fusions *fusions, uint32_t node)
{
    return fusions->of ? fusions->of[node] : NULL;
}

static inline bool pgmb_is_inner(const pgmb_fusions *fusions, uint32_t node)
{
    const pgmb_fusion *fusion = pgmb_fusion_at(fusions, node);
    return fusion && node != fusion->steps[fusion->n_steps - 1];
}

/* The variable's place among the looped ones, or PGMB_NONE. The fusion may be NULL. */
static inline uint32_t pgmb_looped_index(const pgmb_fusion *fusion, uint32_t variable)
{
    for (uint32_t i = 0; fusion && i < fusion->n_looped; i++) {
        if (fusion->looped[i] == variable)
            return i;
    }
    return PGMB_NONE;
}

#endif
