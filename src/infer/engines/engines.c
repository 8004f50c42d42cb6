#include "infer/engines/engines.h"

#include "infer/engines/anytime/anytime.h"
#include "infer/engines/bp/bp.h"
#include "infer/engines/brute/brute.h"
#include "infer/engines/exact/tasks.h"
#include "infer/engines/wmb/wmb.h"

#include <string.h>

enum {
    USUAL_TASKS = PGMB_TASK_PR | PGMB_TASK_MAR | PGMB_TASK_MAP
};

static const pgmb_engine_spec ENGINES[] = {
    [PGMB_ENGINE_EXACT] = {"exact", pgmb_engine_exact, .tasks = ~0U},
    [PGMB_ENGINE_BRUTE] = {"brute", pgmb_engine_brute, .tasks = ~0U},
    [PGMB_ENGINE_BP] = {"bp", pgmb_engine_bp, USUAL_TASKS | PGMB_TASK_MAXMAR,
                        "pr, mar, map and maxmar", .wants_no_barren = true},
    [PGMB_ENGINE_WMB] = {"wmb", pgmb_engine_wmb, USUAL_TASKS, "pr, mar and map",
                         .wants_no_barren = true},
    [PGMB_ENGINE_ANYTIME] = {"anytime", pgmb_engine_anytime, USUAL_TASKS | PGMB_TASK_MMAP,
                             "pr, mar, map and mmap", false},
};

const pgmb_engine_spec *pgmb_engine_spec_of(pgmb_engine engine)
{
    return (size_t)engine < PGMB_COUNT(ENGINES) ? &ENGINES[engine] : NULL;
}

const char *pgmb_engine_name(pgmb_engine engine)
{
    const pgmb_engine_spec *spec = pgmb_engine_spec_of(engine);
    return spec ? spec->name : NULL;
}

void pgmb_list_engines(const char *names[PGMB_MOST_ENGINES + 1])
{
    _Static_assert(PGMB_COUNT(ENGINES) <= PGMB_MOST_ENGINES, "the list has room for every name");
    for (size_t i = 0; i <= PGMB_COUNT(ENGINES); i++)
        names[i] = pgmb_engine_name((pgmb_engine)i);
}

bool pgmb_engine_named(const char *name, pgmb_engine *engine)
{
    for (size_t i = 0; i < PGMB_COUNT(ENGINES); i++) {
        if (strcmp(name, ENGINES[i].name) == 0) {
            *engine = (pgmb_engine)i;
            return true;
        }
    }
    return false;
}

bool pgmb_engine_answers(pgmb_engine engine, unsigned tasks)
{
    return !(tasks & ~ENGINES[engine].tasks);
}
