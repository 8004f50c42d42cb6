/* Making machines, and dividing the job's block and its threads among them. */
#include "base/array.h"
#include "infer/contract/program/machine.h"

enum {
    LARGEST_SCRATCH_BLOCK = 256 << 10, /* less is not worth asking the shared budget for */
    STAGES_PER_STEP = 3                /* computing it again, and an adjoint for each child */
};

/* Bytes of the parts of a machine's memory, in the order in which they lie. */
typedef struct parts {
    size_t below;
    size_t above;
    size_t inner;   /* for each thread */
    size_t scratch; /* for each thread */
} parts;

static parts parts_of(const pgmb_program *p, size_t entry_bytes)
{
    bool uses_vectors = p->shapes.largest_work >= PGMB_LEAST_VECTOR_WORK;
    return (parts){pgmb_round_up(p->entries_below * entry_bytes, PGMB_LINE_BYTES),
                   p->entries_above * entry_bytes, p->inner_entries * entry_bytes,
                   uses_vectors ? PGMB_KERNEL_SCRATCH_BYTES : 0};
}

static size_t bytes_for(const parts *p, size_t n_threads)
{
    return p->below + p->above + n_threads * (p->inner + p->scratch);
}

static char *take_memory(pgmb_job *job, size_t bytes)
{
    if (bytes > LARGEST_SCRATCH_BLOCK)
        return pgmb_job_take_block(job, bytes);
    return pgmb_job_lines(job, bytes);
}

static void move_in(pgmb_machine *m, char *memory, const parts *p, size_t n_threads)
{
    m->base = memory + p->below;
    m->rounds.inner = m->base + p->above;
    m->rounds.inner_bytes = p->inner;
    m->contraction.scratch = m->rounds.inner + n_threads * p->inner;
    m->contraction.n_threads = n_threads;
}

static void init_machine(pgmb_job *job, pgmb_machine *m, const pgmb_program *program,
                         pgmb_arithmetic arithmetic)
{
    size_t n_nodes = pgmb_tree_n_nodes(program->plan.tree);
    m->program = program;
    m->arithmetic = arithmetic;
    m->values = PGMB_SCRATCH(job, pgmb_table, n_nodes);
    m->adjoints = PGMB_SCRATCH(job, pgmb_table, program->wanted[n_nodes - 1] ? n_nodes : 0);
    m->rounds.stages = PGMB_SCRATCH(job, pgmb_stage, STAGES_PER_STEP * program->most_fused);
    m->rounds.progress = PGMB_SCRATCH(job, atomic_uchar, program->most_rounds);
    m->log2_leak = -INFINITY;
    m->log2_harmful_leak = INFINITY;
    m->contraction.numbers = pgmb_numbers_of(arithmetic);
    m->contraction.seed = arithmetic == PGMB_MAXIMA ? -INFINITY : 0;
    m->contraction.scale = 1;
    m->contraction.deadline = &job->request->deadline;
}

pgmb_machine *pgmb_machines_new(pgmb_job *job, const pgmb_program *program,
                                pgmb_arithmetic arithmetic, const pgmb_table *leaves, size_t *count)
{
    const pgmb_request *request = job->request;
    parts p = parts_of(program, pgmb_entry_bytes(arithmetic));
    while (*count > 1 && *count * bytes_for(&p, 1) > request->memory_bytes)
        --*count;
    size_t n_threads = PGMB_MAX(request->n_threads / *count, 1);
    while (n_threads > 1 && *count * bytes_for(&p, n_threads) > request->memory_bytes)
        n_threads--;
    char *memory = take_memory(job, *count * bytes_for(&p, n_threads));
    pgmb_machine *machines = PGMB_ZEROED(job, pgmb_machine, *count);
    for (size_t i = 0; i < *count; i++) {
        init_machine(job, &machines[i], program, arithmetic);
        machines[i].leaves = leaves;
        move_in(&machines[i], memory + i * bytes_for(&p, n_threads), &p, n_threads);
    }
    return machines;
}
