#include "results/grid.h"

#include "io/escape.h"
#include "io/numbers.h"

static pgmb_caption numbered(size_t number)
{
    return (pgmb_caption){NULL, number};
}

pgmb_caption pgmb_variable_caption(const pgmb_record *record, size_t variable)
{
    const pgmb_texts *names = &record->variable_names;
    return (pgmb_caption){variable < names->count ? names->values[variable] : NULL, variable};
}

pgmb_caption pgmb_state_caption(const pgmb_record *record, size_t variable, size_t state)
{
    const pgmb_text_rows *names = &record->state_names;
    if (variable >= names->n_rows ||
        state >= names->offsets[variable + 1] - names->offsets[variable])
        return numbered(state);
    return (pgmb_caption){names->values[names->offsets[variable] + state], state};
}

size_t pgmb_query_variable(const pgmb_record *record, size_t i)
{
    return i < record->query.count ? record->query.values[i] : i;
}

void pgmb_write_caption(pgmb_sink *out, pgmb_caption caption)
{
    if (caption.name)
        pgmb_sink_text(out, caption.name);
    else if (caption.number != PGMB_NO_CAPTION)
        pgmb_sink_unsigned(out, caption.number);
}

void pgmb_write_terminal_caption(pgmb_sink *out, pgmb_caption caption)
{
    if (caption.name)
        pgmb_write_escaped(out, caption.name, PGMB_ESCAPE_TERMINAL);
    else
        pgmb_write_caption(out, caption);
}

size_t pgmb_caption_width(pgmb_caption caption)
{
    char digits[PGMB_NUMBER_SIZE];
    if (caption.name)
        return pgmb_text_width(caption.name);
    return (size_t)(pgmb_print_unsigned(digits, caption.number) - digits);
}

bool pgmb_grid_open(pgmb_grid *grid, const pgmb_field *field, const pgmb_record *record)
{
    if (!field->quantity || !pgmb_field_get(field, record, &grid->value))
        return false;
    grid->field = field;
    grid->record = record;
    grid->n_rows = field->shape == PGMB_SHAPE_ROWS ? grid->value.n_rows : 1;
    return true;
}

size_t pgmb_grid_row_length(const pgmb_grid *grid, size_t row)
{
    if (grid->field->shape == PGMB_SHAPE_ROWS)
        return grid->value.offsets[row + 1] - grid->value.offsets[row];
    return grid->field->shape == PGMB_SHAPE_SINGLE ? 1 : grid->value.n_elements;
}

bool pgmb_grid_is_assignment(const pgmb_grid *grid)
{
    pgmb_meaning meaning = grid->field->meaning;
    return meaning == PGMB_MEANS_ASSIGNMENT || meaning == PGMB_MEANS_QUERY_STATES ||
           meaning == PGMB_MEANS_TARGET_STATE;
}

double pgmb_grid_value(const pgmb_grid *grid, size_t row, size_t column)
{
    if (grid->field->shape == PGMB_SHAPE_SINGLE)
        return grid->value.single.real;
    size_t i = column + (grid->field->shape == PGMB_SHAPE_ROWS ? grid->value.offsets[row] : 0);
    if (grid->field->element == PGMB_ELEMENT_REAL)
        return ((const double *)grid->value.elements)[i];
    return ((const uint32_t *)grid->value.elements)[i];
}

static pgmb_cell state_cell(const pgmb_record *record, size_t variable, size_t state, double value)
{
    return (pgmb_cell){pgmb_variable_caption(record, variable),
                       pgmb_state_caption(record, variable, state), value};
}

/* An entry of a table over the query is labelled "a,b" and "yes,no". */
static pgmb_cell joint_cell(const pgmb_grid *grid, size_t entry, double value, pgmb_sink *scratch)
{
    const pgmb_record *record = grid->record;
    pgmb_indices shape = record->joint_shape;
    scratch->size = 0;
    for (size_t i = 0; i < shape.count; i++) {
        pgmb_write_caption(scratch, pgmb_variable_caption(record, pgmb_query_variable(record, i)));
        pgmb_sink_char(scratch, i + 1 < shape.count ? ',' : '\0');
    }
    size_t states_at = scratch->size;
    size_t stride = grid->value.n_elements;
    for (size_t i = 0; i < shape.count && shape.values[i] > 0 && stride >= shape.values[i]; i++) {
        stride /= shape.values[i];
        size_t state = entry / stride % shape.values[i];
        pgmb_write_caption(scratch,
                           pgmb_state_caption(record, pgmb_query_variable(record, i), state));
        pgmb_sink_char(scratch, ',');
    }
    if (scratch->failure || scratch->size == states_at)
        return (pgmb_cell){numbered(PGMB_NO_CAPTION), numbered(entry), value};
    scratch->bytes[scratch->size - 1] = '\0';
    return (pgmb_cell){{scratch->bytes, 0}, {scratch->bytes + states_at, entry}, value};
}

pgmb_cell pgmb_grid_cell(const pgmb_grid *grid, size_t row, size_t column, pgmb_sink *scratch)
{
    const pgmb_record *record = grid->record;
    double value = pgmb_grid_value(grid, row, column);
    switch (grid->field->meaning) {
    case PGMB_MEANS_PER_STATE:
        return state_cell(record, pgmb_query_variable(record, row), column, value);
    case PGMB_MEANS_ASSIGNMENT:
        return state_cell(record, column, (size_t)value, value);
    case PGMB_MEANS_QUERY_STATES:
        return state_cell(record, pgmb_query_variable(record, column), (size_t)value, value);
    case PGMB_MEANS_TARGET_STATE:
        return state_cell(record, (size_t)record->target.value, (size_t)value, value);
    case PGMB_MEANS_QUERY_TABLE:
        return joint_cell(grid, column, value, scratch);
    case PGMB_MEANS_VARIABLES:
        return (pgmb_cell){numbered(row), pgmb_variable_caption(record, (size_t)value), value};
    case PGMB_MEANS_RANKED:
        return (pgmb_cell){numbered(column), numbered(PGMB_NO_CAPTION), value};
    case PGMB_MEANS_TABLES:
        return (pgmb_cell){numbered(row), numbered(column), value};
    default:
        return (pgmb_cell){numbered(PGMB_NO_CAPTION), numbered(PGMB_NO_CAPTION), value};
    }
}
