#include "formats/common/bayesian/rows.h"

#include <stdlib.h>
#include <string.h>

pgmb_status pgmb_rows_start(pgmb_rows *rows, const pgmb_block_reader *reader)
{
    *rows = (pgmb_rows){.is_given = calloc(reader->network.n_rows, sizeof *rows->is_given)};
    return rows->is_given ? PGMB_OK : pgmb_fail_memory(reader->network.err);
}

void pgmb_rows_free(pgmb_rows *rows)
{
    free(rows->is_given);
    free(rows->default_row);
}

pgmb_status pgmb_rows_claim(pgmb_rows *rows, const pgmb_block_reader *reader, size_t row)
{
    const pgmb_network *network = &reader->network;
    if (rows->is_given[row])
        return pgmb_scan_fail(&reader->scanner, "the probabilities of %s are given twice",
                              pgmb_label_row(network->model, &network->table, row).text);
    rows->is_given[row] = true;
    return PGMB_OK;
}

pgmb_status pgmb_rows_read_default(pgmb_rows *rows, pgmb_block_reader *reader)
{
    const pgmb_network *network = &reader->network;
    if (rows->default_row)
        return pgmb_scan_fail(&reader->scanner, "a second default row in one table");
    rows->default_at = reader->scanner.token.text;
    rows->default_row = malloc(network->n_states * sizeof *rows->default_row);
    if (!rows->default_row)
        return pgmb_fail_memory(network->err);
    return pgmb_network_scan_list(network, &reader->scanner, "row", network->n_states,
                                  rows->default_row);
}

pgmb_status pgmb_rows_finish(const pgmb_rows *rows, pgmb_block_reader *reader)
{
    const pgmb_network *network = &reader->network;
    for (size_t row = 0; row < network->n_rows; row++) {
        if (rows->is_given[row])
            continue;
        if (!rows->default_row) {
            const char *mark = "function max";
            size_t length = (size_t)(reader->scanner.cursor - reader->block_at);
            bool is_noisy_max = memmem(reader->block_at, length, mark, strlen(mark));
            return pgmb_network_fail(network, reader->block_at,
                                     "the probabilities of %s are missing%s",
                                     pgmb_label_row(network->model, &network->table, row).text,
                                     is_noisy_max ? "; 'function max' is not supported" : "");
        }
        memcpy(network->entries + row * network->n_states, rows->default_row,
               network->n_states * sizeof *rows->default_row);
        PGMB_TRY(pgmb_network_check_row(network, &reader->scanner, row, rows->default_at));
    }
    return PGMB_OK;
}
