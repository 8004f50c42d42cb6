#include "analysis/errors.h"

void pgmb_raise_to(pgmb_real *largest, double value)
{
    if (!largest->present || value > largest->value)
        *largest = pgmb_real_of(value);
}

void pgmb_errors_add(pgmb_errors *total, const pgmb_errors *more)
{
    if (more->largest.present)
        pgmb_raise_to(&total->largest, more->largest.value);
    if (more->log_z.present)
        pgmb_raise_to(&total->log_z, more->log_z.value);
    if (more->map_value.present)
        pgmb_raise_to(&total->map_value, more->map_value.value);
    total->sum += more->sum;
    total->n_probabilities += more->n_probabilities;
    total->hellinger_sum += more->hellinger_sum;
    total->n_distributions += more->n_distributions;
}

static pgmb_real mean(double sum, size_t count)
{
    return count > 0 ? pgmb_real_of(sum / (double)count) : (pgmb_real){0};
}

pgmb_real pgmb_mean_error(const pgmb_errors *errors)
{
    return mean(errors->sum, errors->n_probabilities);
}

pgmb_real pgmb_mean_hellinger(const pgmb_errors *errors)
{
    return mean(errors->hellinger_sum, errors->n_distributions);
}
