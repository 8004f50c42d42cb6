#include "formats/common/unread.h"

#include "base/array.h"
#include "base/error.h"
#include "io/path.h"

#include <string.h>

enum {
    MOST_SIGNS = 4,
    TAR_MARK_OFFSET = 257
};

/* A file is of this kind if it has one of the suffixes, or one of the marks at the offset. */
typedef struct unread_kind {
    const char *name;
    const char *advice;
    const char *suffixes[MOST_SIGNS];
    const char *marks[MOST_SIGNS];
    size_t offset;
} unread_kind;

#define GIVE_DATA "give a model its cases or samples: see SPREADSHEETS in pgm-batch-run(1)"

/* clang-format off */
static const unread_kind kinds[] = {
    {"a Python pickle, which could run any code",
     "load it in Python, and save a graph as node-link JSON or a network as BIF: see pgm-batch-formats(5)",
     {".pickle", ".pkl", ".gpickle"}, {"\200\002", "\200\003", "\200\004", "\200\005"}, 0},
    {"a MATLAB or Octave data file",
     "load it there, and save its factors as .fg with the recipe in pgm-batch-formats(5)",
     {".mat"}, {"MATLAB ", "# Created by Octave"}, 0},
    {"an R data file", "load it in R, and save the network with bnlearn's write.bif",
     {".rds", ".rda", ".rdata"}, {"RDX2\n", "RDX3\n"}, 0},
    {"Netica's binary format", "open it in Netica, and save it as .dne", {".neta"}, {0}, 0},
    {"Hugin's binary format", "open it in Hugin, and save it as .net", {".hkb"}, {0}, 0},
    {"GeNIe's old DSL format", "open it in GeNIe, and save it as .xdsl", {".dsl"}, {0}, 0},
    {"OpenMarkov's ProbModelXML", "convert it to BIF, XMLBIF or Hugin NET first", {".pgmx"}, {0}, 0},
    {"a workbook", "a sheet that is saved as CSV can " GIVE_DATA,
     {".xlsx", ".xlsm", ".xls", ".ods"}, {"\320\317\021\340"}, 0},
    {"a table", "it can " GIVE_DATA, {".csv", ".tsv"}, {0}, 0},
    {"JSON Lines", "if it holds results, pgm-batch merge prints them", {".jsonl"}, {0}, 0},
    {"a zip archive", "the commands read it like a directory if it is a file named *.zip",
     {0}, {"PK\003\004"}, 0},
    {"a tar archive", "the commands read it like a directory if it is a file named *.tar or *.tar.gz",
     {0}, {"ustar"}, TAR_MARK_OFFSET},
    {"a 7z or RAR archive", "unpack it, or pack it again as zip or tar",
     {0}, {"7z\274\257", "Rar!\032"}, 0},
    {"compressed by lzma, lz4 or compress", "decompress it, or use gzip, xz, bzip2 or zstd",
     {".lzma"}, {"\004\"M\030", "\037\235"}, 0},
    {"a pointer of Git LFS", "fetch the file itself with git lfs pull",
     {0}, {"version https://git-lfs"}, 0},
    {"a web page", "download the raw file instead",
     {0}, {"<!DOCTYPE html", "<!doctype html", "<html"}, 0},
};
/* clang-format on */

static bool has_mark(const pgmb_source *source, size_t offset, const char *mark)
{
    if (offset == 0)
        offset = strspn(source->bytes, "\r\n");
    return source->size >= offset + strlen(mark) &&
           memcmp(source->bytes + offset, mark, strlen(mark)) == 0;
}

static bool is_of_kind(const pgmb_source *source, const unread_kind *kind)
{
    for (size_t i = 0; i < MOST_SIGNS; i++)
        if ((kind->suffixes[i] && pgmb_path_has_suffix(source->name, kind->suffixes[i])) ||
            (kind->marks[i] && has_mark(source, kind->offset, kind->marks[i])))
            return true;
    return false;
}

void pgmb_explain_unread(const pgmb_source *source, pgmb_error *err)
{
    for (size_t i = 0; i < PGMB_COUNT(kinds); i++) {
        if (is_of_kind(source, &kinds[i])) {
            pgmb_error_format(err, source->name, 0, "this is %s, and is not read as a model; %s",
                              kinds[i].name, kinds[i].advice);
            return;
        }
    }
}
