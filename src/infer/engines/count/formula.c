#include "infer/engines/count/formula.h"

#include "infer/core/indexing.h"

#include <stdlib.h>

pgmb_formula pgmb_formula_new(pgmb_job *job, uint32_t n_atoms, size_t n_states)
{
    pgmb_formula f = {.n_atoms = n_atoms,
                      .groups = PGMB_SCRATCH(job, pgmb_atom_group, n_atoms),
                      .weights = PGMB_SCRATCH(job, pgmb_wide, 2 * (size_t)n_atoms),
                      .hints = PGMB_SCRATCH(job, pgmb_literal, n_atoms),
                      .constant = PGMB_WIDE_ONE,
                      .n_states = n_states,
                      .of_state = PGMB_SCRATCH(job, pgmb_literal, n_states)};
    for (pgmb_literal literal = 0; literal < 2 * n_atoms; literal++)
        f.weights[literal] = PGMB_WIDE_ONE;
    for (uint32_t atom = 0; atom < n_atoms; atom++)
        f.hints[atom] = pgmb_negative(atom);
    return f;
}

static void weigh(pgmb_formula *f, pgmb_literal literal, pgmb_wide weight)
{
    if (literal == PGMB_NEVER)
        return;
    pgmb_wide *product = literal == PGMB_ALWAYS ? &f->constant : &f->weights[literal];
    *product = pgmb_wide_multiply(*product, weight);
}

static void sort_literals(pgmb_literal *literals, uint32_t count)
{
    if (count > 2) {
        qsort(literals, count, sizeof *literals, pgmb_compare_indices);
    } else if (count == 2 && literals[0] > literals[1]) {
        pgmb_literal first = literals[0];
        literals[0] = literals[1];
        literals[1] = first;
    }
}

void pgmb_formula_add(pgmb_job *job, pgmb_formula *f, pgmb_literal *literals, uint32_t count,
                      pgmb_wide penalty)
{
    sort_literals(literals, count);
    uint32_t size = 0;
    for (uint32_t i = 0; i < count && literals[i] != PGMB_NEVER; i++) {
        if (literals[i] == PGMB_ALWAYS || (size > 0 && literals[size - 1] == pgmb_not(literals[i])))
            return;
        if (size == 0 || literals[size - 1] != literals[i])
            literals[size++] = literals[i];
    }
    pgmb_clause clause = {f->literals.count, size, penalty};
    if (size == 0) {
        weigh(f, PGMB_ALWAYS, penalty);
    } else if (size == 1 && !pgmb_is_hard(&clause)) {
        weigh(f, pgmb_not(literals[0]), penalty);
    } else {
        pgmb_list_push(job, &f->clauses, clause);
        for (uint32_t i = 0; i < size; i++)
            pgmb_list_push(job, &f->literals, literals[i]);
    }
}

static pgmb_literal image_of(const pgmb_literal *images, pgmb_literal literal)
{
    if (pgmb_is_constant(literal))
        return literal;
    return images[pgmb_atom(literal)] ^ pgmb_is_negative(literal);
}

/* Numbers the atoms that stay, and returns the images in those numbers. */
static pgmb_literal *renumber(pgmb_job *job, const pgmb_formula *f, const pgmb_literal *images,
                              uint32_t *n_left)
{
    pgmb_literal *numbers = PGMB_SCRATCH(job, pgmb_literal, f->n_atoms);
    for (uint32_t atom = 0; atom < f->n_atoms; atom++)
        if (images[atom] == pgmb_positive(atom))
            numbers[atom] = pgmb_positive((*n_left)++);
    for (uint32_t atom = 0; atom < f->n_atoms; atom++)
        numbers[atom] = image_of(numbers, images[atom]);
    return numbers;
}

static void copy_groups(const pgmb_formula *f, const pgmb_literal *images, pgmb_formula *result)
{
    pgmb_atom_group group = {0, 0};
    for (uint32_t first = 0; first < f->n_atoms; first += f->groups[first].size) {
        group = (pgmb_atom_group){group.first + group.size, 0};
        for (uint32_t atom = first; atom < first + f->groups[first].size; atom++)
            group.size += images[atom] == pgmb_positive(atom);
        for (uint32_t i = 0; i < group.size; i++)
            result->groups[group.first + i] = group;
    }
}

pgmb_formula pgmb_formula_substitute(pgmb_job *job, const pgmb_formula *f,
                                     const pgmb_literal *images)
{
    uint32_t n_left = 0;
    const pgmb_literal *numbers = renumber(job, f, images, &n_left);
    pgmb_formula result = pgmb_formula_new(job, n_left, f->n_states);
    result.constant = f->constant;
    copy_groups(f, images, &result);
    for (pgmb_literal literal = 0; literal < 2 * f->n_atoms; literal++)
        weigh(&result, image_of(numbers, literal), f->weights[literal]);
    for (uint32_t atom = 0; atom < f->n_atoms; atom++)
        if (images[atom] == pgmb_positive(atom))
            result.hints[pgmb_atom(numbers[atom])] = image_of(numbers, f->hints[atom]);
    for (size_t state = 0; state < f->n_states; state++)
        result.of_state[state] = image_of(numbers, f->of_state[state]);

    pgmb_literal *literals = PGMB_SCRATCH(job, pgmb_literal, f->n_atoms);
    for (uint32_t c = 0; c < f->clauses.count; c++) {
        const pgmb_clause *clause = &f->clauses.items[c];
        for (uint32_t i = 0; i < clause->size; i++)
            literals[i] = image_of(numbers, pgmb_literals_of(f, clause)[i]);
        pgmb_formula_add(job, &result, literals, clause->size, clause->penalty);
    }
    return result;
}
