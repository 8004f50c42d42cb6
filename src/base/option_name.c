#include "base/option_name.h"

#include <string.h>

static const pgmb_option_spelling *program_spellings;

const char *pgmb_option_name(const char *field)
{
    for (const pgmb_option_spelling *row = program_spellings; row && row->field; row++)
        if (strcmp(row->field, field) == 0)
            return row->name;
    return field;
}

void pgmb_spell_options(const pgmb_option_spelling *spellings)
{
    program_spellings = spellings;
}
