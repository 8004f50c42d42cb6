#include "formats/common/remarks.h"

#include "model/conditional.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void append(pgmb_error *text, const char *format, va_list arguments)
{
    char more[PGMB_MESSAGE_SIZE];
    vsnprintf(more, sizeof more, format, arguments);
    pgmb_error_format(text, NULL, 0, "%s%s%s", text->message, text->message[0] ? "; " : "", more);
}

void pgmb_add_note(pgmb_error *note, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    append(note, format, arguments);
    va_end(arguments);
}

pgmb_status pgmb_add_remark(pgmb_model *model, pgmb_error *err, const char *format, ...)
{
    pgmb_error remark;
    pgmb_error_format(&remark, NULL, 0, "%s", model->remark ? model->remark : "");
    va_list arguments;
    va_start(arguments, format);
    append(&remark, format, arguments);
    va_end(arguments);
    model->remark = pgmb_arena_text(&model->arena, remark.message, strlen(remark.message));
    return model->remark ? PGMB_OK : pgmb_fail_memory(err);
}

pgmb_status pgmb_remark_on_stray_table(pgmb_model *model, pgmb_error *err)
{
    uint32_t stray = pgmb_first_stray_table(model);
    if (stray == PGMB_NONE)
        return PGMB_OK;
    const pgmb_factor *table = &model->factors[stray];
    size_t row = pgmb_first_stray_row(model, table);
    return pgmb_add_remark(model, err,
                           "the entries for variable %s sum to %g, not 1; such tables are used as "
                           "written",
                           pgmb_label_row(model, table, row).text, pgmb_row_sum(model, table, row));
}
