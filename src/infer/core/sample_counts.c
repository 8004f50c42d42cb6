#include "infer/core/sample_counts.h"

#include "base/digest.h"
#include "infer/core/indexing.h"

#include <math.h>
#include <string.h>

uint32_t pgmb_count_complete(pgmb_sample_counts *tally, const uint32_t *states, double weight)
{
    const pgmb_model *model = tally->model;
    uint32_t first_zero = PGMB_NONE;
    for (uint32_t f = 0; f < model->n_factors; f++) {
        const pgmb_factor *factor = &model->factors[f];
        size_t entry = pgmb_entry_at(model->cardinalities, pgmb_scope_of(factor), states);
        if (factor->table[entry] == (factor->is_log ? -INFINITY : 0))
            first_zero = PGMB_MIN(first_zero, f);
        tally->counts[tally->first_entries[f] + entry] += weight;
    }
    return first_zero;
}

static void make_room(pgmb_job *job, pgmb_sample_counts *tally, size_t most)
{
    tally->incomplete = PGMB_SCRATCH(job, pgmb_evidence, most);
    tally->weights = PGMB_SCRATCH(job, double, most);
    tally->first_sample = PGMB_SCRATCH(job, size_t, most);
    tally->observations = PGMB_SCRATCH(job, pgmb_observation, tally->model->n_variables);
    size_t n_slots = pgmb_hash_slots_for(most);
    pgmb_hash_table_move(&tally->positions, PGMB_ZEROED(job, pgmb_hash_slot, n_slots), n_slots);
}

void pgmb_count_incomplete(pgmb_job *job, pgmb_sample_counts *tally, size_t sample,
                           const uint32_t *states, double weight)
{
    if (!tally->incomplete)
        make_room(job, tally, tally->n_samples - sample);
    pgmb_observation *seen = tally->observations;
    size_t count = 0;
    for (uint32_t v = 0; v < tally->model->n_variables; v++)
        if (states[v] != PGMB_NONE)
            seen[count++] = (pgmb_observation){v, states[v]};

    size_t bytes = count * sizeof *seen;
    uint32_t hash = (uint32_t)pgmb_digest(seen, bytes, 0);
    for (pgmb_hash_search search = pgmb_hash_table_search(&tally->positions, hash);
         pgmb_hash_next(&search);) {
        size_t known = search.value;
        if (tally->incomplete[known].count == count &&
            memcmp(tally->incomplete[known].observations, seen, bytes) == 0) {
            tally->weights[known] += weight;
            return;
        }
    }
    size_t fresh = tally->n_incomplete++;
    pgmb_hash_table_add(&tally->positions, hash, (uint32_t)fresh);
    tally->incomplete[fresh] = (pgmb_evidence){
        .observations = memcpy(PGMB_SCRATCH(job, pgmb_observation, count), seen, bytes),
        .count = count};
    tally->weights[fresh] = weight;
    tally->first_sample[fresh] = sample;
}
