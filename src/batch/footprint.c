#include "batch/footprint.h"

#include "results/record.h"

enum {
    SCRATCH_BYTES_PER_FACTOR = 400,
    SCRATCH_BYTES_PER_VARIABLE = 100,
    SCRATCH_BYTES_PER_CLIQUE = 800, /* of which there is at most one for each variable */
    SCRATCH_BYTES_PER_STATE = 16,
    LEAST_SCRATCH_BYTES = 64 << 10,
    RECORD_BYTES = 4 * sizeof(pgmb_record) /* with its text, before any numbers */
};

static size_t model_bytes(const pgmb_model *model)
{
    size_t names = model->variable_names ? model->n_variables + model->total.states : 0;
    return model->arena.total_bytes + model->n_factors * sizeof *model->factors +
           model->n_variables * sizeof *model->cardinalities +
           model->n_cases * sizeof *model->cases + 4 * names * sizeof(char *) +
           model->samples.count * model->n_variables * sizeof *model->samples.states;
}

/* The numbers in one record, an index counting as half of one. */
static double count_numbers(const pgmb_model *model, const pgmb_request *request)
{
    pgmb_indices query = request->query;
    size_t n_queried = query.count > 0 ? query.count : model->n_variables - model->n_auxiliary;
    size_t n_states = 0;
    double n_joint = 1;
    for (size_t i = 0; i < n_queried; i++) {
        uint32_t cardinality = model->cardinalities[query.count > 0 ? query.values[i] : i];
        n_states += cardinality;
        if (request->tasks & PGMB_JOINT_TASKS)
            n_joint = PGMB_MIN(n_joint * cardinality, (double)PGMB_MOST_FOOTPRINT_BYTES);
    }
    double assignment = model->n_variables / 2.0;
    const struct {
        pgmb_task task;
        double count;
    } answers[] = {
        {PGMB_TASK_MAR, (double)n_states},
        {PGMB_TASK_MAXMAR, (double)n_states},
        {PGMB_TASK_MAP, (double)(1 + request->top) * assignment},
        {PGMB_TASK_MMAP, assignment},
        {PGMB_TASK_GRAD, (double)model->total.entries},
        {PGMB_TASK_JOINT, n_joint},
        {PGMB_TASK_MAXJOINT, n_joint},
        {PGMB_TASK_SAMPLE, (double)request->sample_count * assignment},
    };
    double count = assignment; /* the evidence */
    for (size_t i = 0; i < PGMB_COUNT(answers); i++)
        if (request->tasks & answers[i].task)
            count += answers[i].count;
    return count;
}

pgmb_footprint pgmb_footprint_of(const pgmb_model *model, const pgmb_request *request)
{
    double written = count_numbers(model, request) * sizeof(double) * PGMB_WRITTEN_BYTES_PER_BYTE;
    size_t per_variable = SCRATCH_BYTES_PER_VARIABLE +
                          (request->tasks & PGMB_CLIQUE_TASKS ? SCRATCH_BYTES_PER_CLIQUE : 0);
    return (pgmb_footprint){
        .model_bytes = model_bytes(model),
        .scratch_bytes = LEAST_SCRATCH_BYTES + model->total.entries * sizeof(double) +
                         (size_t)model->n_factors * SCRATCH_BYTES_PER_FACTOR +
                         (size_t)model->n_variables * per_variable +
                         model->total.states * SCRATCH_BYTES_PER_STATE,
        .case_bytes = RECORD_BYTES + (size_t)PGMB_MIN(written, (double)PGMB_MOST_FOOTPRINT_BYTES),
        .is_open_ended = request->tasks & PGMB_CLIQUE_TASKS,
    };
}
