#include "analysis/table.h"

#include "analysis/plot.h"
#include "base/error.h"
#include "io/escape.h"
#include "io/numbers.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    FIRST_ROWS = 100 /* are shown on a page until more are asked for: layout is what takes time */
};

void pgmb_table_add_column(pgmb_table_writer *table, pgmb_table_column column)
{
    table->is_out_of_memory |= !pgmb_array_push(&table->columns, column);
}

void pgmb_write_run_label(pgmb_sink *page, pgmb_run_label run)
{
    pgmb_sink_printf(page, "<i style=\"background:%s\"></i>", pgmb_series_colour(run.series));
    pgmb_write_escaped(page, run.text, PGMB_ESCAPE_MARKUP);
}

/* ---- Headings ---- */

static bool has_runs(const pgmb_table_writer *table)
{
    return table->columns.items[table->columns.count - 1].run.text != NULL;
}

/* How many columns, from this one on, are about the same run or about none. */
static size_t span_from(const pgmb_table_writer *table, size_t first)
{
    const pgmb_table_column *columns = table->columns.items;
    size_t end = first;
    while (end < table->columns.count && columns[end].run.text == columns[first].run.text &&
           columns[end].run.series == columns[first].run.series)
        end++;
    return end - first;
}

static void put_html_headings(const pgmb_table_writer *table)
{
    pgmb_sink *out = table->out;
    const pgmb_table_column *columns = table->columns.items;
    pgmb_sink_printf(out, "<div class=\"scroll\"><table id=\"%s\" data-rows=\"%d\"><thead><tr>",
                     table->id, FIRST_ROWS);
    for (size_t i = 0; has_runs(table) && i < table->columns.count; i += span_from(table, i)) {
        pgmb_sink_printf(out,
                         columns[i].run.text ? "<th colspan=\"%zu\" class=\"run\">"
                                             : "<td colspan=\"%zu\">",
                         span_from(table, i));
        if (columns[i].run.text)
            pgmb_write_run_label(out, columns[i].run);
    }
    pgmb_sink_text(out, has_runs(table) ? "\n<tr>" : "");
    for (size_t i = 0; i < table->columns.count; i++)
        pgmb_sink_printf(out, "<th scope=\"col\"%s><button>%s</button>",
                         columns[i].is_text ? " class=\"text\"" : "", columns[i].title);
    pgmb_sink_text(out, "<tbody>");
}

static void put_csv_headings(pgmb_table_writer *table)
{
    pgmb_sink title = {0};
    for (size_t i = 0; i < table->columns.count; i++) {
        const pgmb_table_column *column = &table->columns.items[i];
        title.size = 0;
        if (column->run.text)
            pgmb_sink_printf(&title, "%s: ", column->run.text);
        pgmb_sink_write(&title, column->title, strlen(column->title) + 1);
        pgmb_sink_text(table->out, i > 0 ? "," : "");
        pgmb_write_cell(table->out, title.failure ? "" : title.bytes);
    }
    table->is_out_of_memory |= title.failure != 0;
    pgmb_sink_free(&title);
}

static void put_latex_runs(const pgmb_table_writer *table)
{
    pgmb_sink *out = table->out;
    const pgmb_table_column *columns = table->columns.items;
    for (size_t i = 0; i < table->columns.count; i += span_from(table, i)) {
        pgmb_sink_printf(out, "%s\\multicolumn{%zu}{c}{", i > 0 ? " & " : "", span_from(table, i));
        pgmb_write_escaped(out, columns[i].run.text ? columns[i].run.text : "", PGMB_ESCAPE_LATEX);
        pgmb_sink_char(out, '}');
    }
    pgmb_sink_text(out, " \\\\\n");
    for (size_t i = 0; i < table->columns.count; i += span_from(table, i))
        if (columns[i].run.text)
            pgmb_sink_printf(out, "\\cmidrule(lr){%zu-%zu}\n", i + 1, i + span_from(table, i));
}

static void put_latex_headings(const pgmb_table_writer *table)
{
    pgmb_sink *out = table->out;
    const pgmb_table_column *columns = table->columns.items;
    pgmb_sink_text(out,
                   "% This needs \\usepackage{booktabs}. Names beyond the Latin alphabet need\n"
                   "% XeLaTeX or LuaLaTeX, and a font that has their letters.\n\\begin{tabular}{");
    for (size_t i = 0; i < table->columns.count; i++)
        pgmb_sink_char(out, columns[i].is_text ? 'l' : 'r');
    pgmb_sink_text(out, "}\n\\toprule\n");
    if (has_runs(table))
        put_latex_runs(table);
    for (size_t i = 0; i < table->columns.count; i++) {
        pgmb_sink_text(out, i > 0 ? " & " : "");
        pgmb_write_escaped(out, columns[i].title, PGMB_ESCAPE_LATEX);
    }
    pgmb_sink_text(out, " \\\\\n\\midrule");
}

/* ---- Cells ---- */

static void start_row(pgmb_table_writer *table, size_t row)
{
    if (table->style == PGMB_TABLE_HTML) {
        if (row == 0)
            put_html_headings(table);
        pgmb_sink_text(table->out, row < FIRST_ROWS ? "\n<tr>" : "\n<tr hidden>");
    } else if (table->style == PGMB_TABLE_CSV) {
        if (row == 0)
            put_csv_headings(table);
        pgmb_sink_char(table->out, '\n');
    } else {
        if (row == 0)
            put_latex_headings(table);
        pgmb_sink_text(table->out, row == 0 ? "\n" : " \\\\\n");
    }
}

static void start_cell(pgmb_table_writer *table, const char *html_tag)
{
    if (table->is_out_of_memory)
        return;
    size_t column = table->n_cells % table->columns.count;
    if (column == 0)
        start_row(table, table->n_cells / table->columns.count);
    table->n_cells++;
    if (table->style == PGMB_TABLE_HTML)
        pgmb_sink_text(table->out, html_tag);
    else if (column > 0)
        pgmb_sink_text(table->out, table->style == PGMB_TABLE_CSV ? "," : " & ");
}

void pgmb_table_put_text(pgmb_table_writer *table, const char *text, bool is_bad)
{
    start_cell(table, is_bad ? "<td class=\"text bad\">" : "<td class=\"text\">");
    if (table->style == PGMB_TABLE_CSV)
        pgmb_write_cell(table->out, text);
    else
        pgmb_write_escaped(table->out, text,
                           table->style == PGMB_TABLE_HTML ? PGMB_ESCAPE_MARKUP
                                                           : PGMB_ESCAPE_LATEX);
}

void pgmb_table_put_run(pgmb_table_writer *table, pgmb_run_label run)
{
    bool is_html = table->style == PGMB_TABLE_HTML;
    pgmb_table_put_text(table, is_html ? "" : run.text, false);
    if (is_html)
        pgmb_write_run_label(table->out, run);
}

void pgmb_table_put_count(pgmb_table_writer *table, size_t count)
{
    start_cell(table, "<td>");
    pgmb_sink_unsigned(table->out, count);
}

static void put_latex_number(pgmb_sink *out, const char *printed)
{
    const char *exponent = strchr(printed, 'e');
    if (exponent)
        pgmb_sink_printf(out, "$%.*s \\times 10^{%ld}$", (int)(exponent - printed), printed,
                         strtol(exponent + 1, NULL, 10));
    else if (strstr(printed, "inf"))
        pgmb_sink_text(out, *printed == '-' ? "$-\\infty$" : "$\\infty$");
    else
        pgmb_sink_printf(out, *printed == '-' ? "$%s$" : "%s", printed);
}

static void put_rounded(pgmb_table_writer *table, pgmb_real number, const char *printed)
{
    start_cell(table, "<td>");
    if (!number.present)
        return;
    if (table->style == PGMB_TABLE_CSV)
        pgmb_sink_double(table->out, number.value);
    else if (table->style == PGMB_TABLE_LATEX)
        put_latex_number(table->out, printed);
    else
        pgmb_sink_text(table->out, printed);
}

void pgmb_table_put_number(pgmb_table_writer *table, pgmb_real number)
{
    double size = fabs(number.value);
    bool is_plain = size < 1e6 && (size >= 100 || size == floor(size));
    char printed[PGMB_NUMBER_SIZE];
    snprintf(printed, sizeof printed, is_plain ? "%.0f" : "%.3g", number.value);
    put_rounded(table, number, printed);
}

void pgmb_table_put_log(pgmb_table_writer *table, pgmb_real number)
{
    char printed[PGMB_NUMBER_SIZE];
    snprintf(printed, sizeof printed, fabs(number.value) < 1e12 ? "%.3f" : "%.12g", number.value);
    put_rounded(table, number, printed);
}

pgmb_status pgmb_table_finish(pgmb_table_writer *table, pgmb_error *err)
{
    static const char *const endings[] = {
        [PGMB_TABLE_HTML] = "\n</table></div>\n",
        [PGMB_TABLE_CSV] = "\n",
        [PGMB_TABLE_LATEX] = " \\\\\n\\bottomrule\n\\end{tabular}\n",
    };
    pgmb_sink_text(table->out, endings[table->style]);
    free(table->columns.items);
    return table->is_out_of_memory ? pgmb_fail_memory(err) : PGMB_OK;
}
