#include "analysis/model_key.h"

#include "base/array.h"
#include "formats/common/registry.h"
#include "io/path.h"

#include <string.h>

pgmb_model_key pgmb_model_key_of(const char *path)
{
    bool has_suffix = pgmb_format_of_path(path) != NULL;
    return (pgmb_model_key){path, has_suffix ? pgmb_path_stem_length(path)
                                             : pgmb_path_plain_length(path)};
}

int pgmb_model_key_compare(pgmb_model_key a, pgmb_model_key b)
{
    int order = memcmp(a.text, b.text, PGMB_MIN(a.length, b.length));
    return order != 0 ? order : (a.length > b.length) - (a.length < b.length);
}
