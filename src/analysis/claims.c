#include "analysis/claims.h"

#include "base/error.h"

#include <math.h>

static const double EXACT_TOLERANCE = 1e-9;

const char *pgmb_objective_name(pgmb_objective objective)
{
    static const char *const names[] = {"log Z", "the MAP log value", "the marginal MAP log value"};
    return names[objective];
}

pgmb_real pgmb_objective_value(const pgmb_answer *answer, pgmb_objective objective)
{
    const pgmb_real values[] = {answer->log_z, answer->map_log_value, answer->mmap_log_value};
    return values[objective];
}

double pgmb_slack(pgmb_real tolerance, double value, double rounding)
{
    double scale = isfinite(value) ? fmax(1, fabs(value)) : 1;
    return tolerance.present ? tolerance.value * scale : EXACT_TOLERANCE * scale + rounding;
}

/* JSON has one word for both infinities, so a bound that is not finite says nothing. */
static double finite_or(pgmb_real bound, double otherwise)
{
    return bound.present && isfinite(bound.value) ? bound.value : otherwise;
}

pgmb_claim pgmb_claim_of(const pgmb_record *record, bool status_counts)
{
    const pgmb_answer *answer = &record->answer;
    const pgmb_real lower[] = {answer->log_z_lower, answer->map_log_value, answer->mmap_log_value};
    const pgmb_real upper[] = {answer->log_z_upper, answer->map_log_upper, answer->mmap_log_upper};
    bool is_impossible = status_counts && answer->status == PGMB_IMPOSSIBLE;
    pgmb_claim claim = {.is_proof = is_impossible || (status_counts && answer->status == PGMB_OK),
                        .rounding = record->run.solver.rounding};
    for (pgmb_objective i = 0; i < PGMB_N_OBJECTIVES; i++) {
        pgmb_real value = pgmb_objective_value(answer, i);
        bool is_exact = claim.is_proof && value.present;
        claim.lower[i] = is_exact ? value.value : finite_or(lower[i], -INFINITY);
        claim.upper[i] = is_exact ? value.value : finite_or(upper[i], INFINITY);
        if (is_impossible)
            claim.lower[i] = claim.upper[i] = -INFINITY;
    }
    return claim;
}

/* Whether the first says that the objective is below what the second says it reaches. */
static bool is_below(const pgmb_claim *low, const pgmb_claim *high, pgmb_objective objective,
                     pgmb_real tolerance)
{
    double reached = high->lower[objective];
    double rounding = objective == PGMB_OBJECTIVE_LOG_Z ? low->rounding + high->rounding : 0;
    return low->upper[objective] < reached - pgmb_slack(tolerance, reached, rounding);
}

static const char *kind_of(const pgmb_claim *claim)
{
    return claim->is_proof ? "proof" : "bound";
}

/* An assignment settles a dispute over a maximum. For log Z, a proof outweighs a bound. */
static unsigned blame(const pgmb_claim *ours, const pgmb_claim *theirs, pgmb_objective objective,
                      bool is_ours_lower)
{
    if (objective != PGMB_OBJECTIVE_LOG_Z)
        return is_ours_lower ? PGMB_REFUTED_OURS : PGMB_REFUTED_THEIRS;
    if (ours->is_proof == theirs->is_proof)
        return PGMB_REFUTED_EITHER;
    return ours->is_proof ? PGMB_REFUTED_THEIRS : PGMB_REFUTED_OURS;
}

static void explain(const pgmb_claim *ours, const pgmb_claim *theirs, pgmb_objective objective,
                    bool is_ours_lower, pgmb_error *reason)
{
    unsigned refuted = blame(ours, theirs, objective, is_ours_lower);
    if (refuted == PGMB_REFUTED_EITHER)
        pgmb_error_format(reason, NULL, 0, "the %ss refute each other", kind_of(ours));
    else if (refuted == PGMB_REFUTED_OURS)
        pgmb_error_format(reason, NULL, 0, "the %s here is refuted", kind_of(ours));
    else
        pgmb_error_format(reason, NULL, 0, "the reference's %s is refuted", kind_of(theirs));
    pgmb_error_format(
        reason, NULL, 0, "%s: %s is at %s %.12g here, but at %s %.12g in the reference",
        reason->message, pgmb_objective_name(objective), is_ours_lower ? "most" : "least",
        is_ours_lower ? ours->upper[objective] : ours->lower[objective],
        is_ours_lower ? "least" : "most",
        is_ours_lower ? theirs->lower[objective] : theirs->upper[objective]);
}

unsigned pgmb_refute(const pgmb_claim *ours, const pgmb_claim *theirs, pgmb_real tolerance,
                     pgmb_error *reason)
{
    /* The maxima go first, since they leave no doubt about who is wrong. */
    for (pgmb_objective objective = PGMB_N_OBJECTIVES; objective-- > 0;) {
        bool is_ours_lower = is_below(ours, theirs, objective, tolerance);
        if (is_ours_lower || is_below(theirs, ours, objective, tolerance)) {
            explain(ours, theirs, objective, is_ours_lower, reason);
            return blame(ours, theirs, objective, is_ours_lower);
        }
    }
    return 0;
}

void pgmb_case_sum_add(pgmb_case_sum *total, pgmb_real value)
{
    if (!value.present || !isfinite(value.value))
        return;
    total->sum += value.value;
    total->n_cases++;
}

bool pgmb_case_sum_exceeds(pgmb_case_sum a, pgmb_case_sum b, pgmb_real tolerance)
{
    if (a.n_cases != b.n_cases)
        return a.n_cases > b.n_cases;
    return a.sum > b.sum + pgmb_slack(tolerance, a.sum, 0);
}
