#include "infer/engines/count/steer.h"

static const double TICKS_BETWEEN_LOOKS = 2e5;
/* The search is reviewed after so many ticks, and then each time that it has doubled in length. */
static const double FIRST_REVIEW = 1e7;
static const double FIRST_VERDICT = 1e8;
static const double SHARE_FOR_ANNEALING = 0.15;
/* How many times less work a new tree must have. */
static const double WORTH_REPRICING = 2;
static const double WORTH_RESTARTING = 8;

/* With no more frames stuck than this, the end is too near for a better tree to matter. */
static const double FEW_STUCK = 4;

typedef struct progress {
    pgmb_counter *counter;
    double started;
    double reviewed; /* the length of the search by then */
    double n_stuck;  /* likewise */
} progress;

static double length_of(const progress *p)
{
    return p->counter->sat->allowance->spent - p->started;
}

/* The frames that have been in their first branch for the last quarter of the search. */
static double count_stuck(const progress *p)
{
    double since = p->started + length_of(p) * 3 / 4;
    const pgmb_frame *frames = p->counter->frames.items;
    double n_stuck = 0;
    for (uint32_t i = 1; i < p->counter->frames.count; i++)
        n_stuck += frames[i].branch == 0 && frames[i].started < since;
    return n_stuck;
}

/* Each stuck frame has a second branch yet to come. Those are often much shorter, so the search is
 * given up only if even several times its recent pace would not clear them. */
static bool is_hopeless(const progress *p, double n_stuck)
{
    const double benefit_of_doubt = 5;
    const double always_allowed = 20;
    double pace = 1 + fabs(p->n_stuck - n_stuck);
    double left = pgmb_allowance_left(p->counter->sat->allowance);
    double doublings_left = log2(1 + left / length_of(p));
    bool is_narrow = p->counter->branching->work < left;
    return length_of(p) >= FIRST_VERDICT && !is_narrow &&
           n_stuck > always_allowed + benefit_of_doubt * pace * doublings_left;
}

/* With a far better tree, the search starts again. The time so far counts towards contracting the
 * first component whole. */
static void use_better_tree(progress *p, pgmb_branching *b)
{
    pgmb_counter *c = p->counter;
    if (WORTH_RESTARTING * b->work < b->followed_work) {
        pgmb_branching_follow(b);
        pgmb_counter_restart(c);
        pgmb_counter_run(c, 0);
        c->frames.items[c->frames.count - 1].started = p->started;
    }
    for (uint32_t i = 0; i < c->frames.count; i++) {
        c->frames.items[i].price = 0;
        c->frames.items[i].is_priced = false;
    }
}

/* Returns whether to go on. */
static bool review(progress *p, pgmb_branching *b)
{
    double n_stuck = count_stuck(p);
    double work = b->work;
    if (n_stuck > FEW_STUCK)
        pgmb_branching_improve(b, SHARE_FOR_ANNEALING * length_of(p));
    if (WORTH_REPRICING * b->work < work)
        use_better_tree(p, b);
    else if (is_hopeless(p, n_stuck))
        return false;
    p->reviewed = length_of(p);
    p->n_stuck = n_stuck;
    return true;
}

pgmb_counting pgmb_steer(pgmb_counter *counter, pgmb_branching *branching,
                         pgmb_contractor *contractor)
{
    progress p = {counter, .started = counter->sat->allowance->spent};
    pgmb_counting state = PGMB_COUNTING;
    while ((state = pgmb_counter_run(counter, TICKS_BETWEEN_LOOKS / contractor->eagerness)) ==
           PGMB_COUNTING) {
        if (!pgmb_contract_if_due(contractor, counter))
            return PGMB_OUT_OF_ROOM;
        bool is_due = length_of(&p) >= fmax(FIRST_REVIEW / contractor->eagerness, 2 * p.reviewed);
        if (is_due && !review(&p, branching))
            return PGMB_OUT_OF_EFFORT;
    }
    return state;
}
