#include "batch/advice.h"

#include "base/error.h"

#include <string.h>

const char *pgmb_limit_option(pgmb_limit limit)
{
    static const char *const options[] = {
        [PGMB_LIMIT_WORK] = "--max-work", [PGMB_LIMIT_MEMORY] = "--memory"};
    return options[limit];
}

/* Another way to an answer, or NULL. */
static const char *alternative(const pgmb_request *request)
{
    if (request->engine == PGMB_ENGINE_BRUTE)
        return "use --engine exact";
    if (request->ibound &&
        (request->engine == PGMB_ENGINE_WMB || request->fallback == PGMB_ENGINE_WMB))
        return "lower --ibound";
    if (request->engine != PGMB_ENGINE_EXACT)
        return NULL;
    if (request->fallback != PGMB_ENGINE_WMB &&
        pgmb_engine_answers(PGMB_ENGINE_WMB, request->tasks))
        return "approximate with --fallback wmb";
    if (request->fallback != PGMB_ENGINE_BP && pgmb_engine_answers(PGMB_ENGINE_BP, request->tasks))
        return "approximate with --fallback bp";
    return NULL;
}

bool pgmb_advise(const pgmb_request *request, pgmb_answer *answer, pgmb_arena *arena)
{
    if (answer->status != PGMB_TOO_LARGE)
        return true;
    pgmb_error text;
    pgmb_error_format(&text, NULL, 0, "%s", answer->message);
    const char *option = pgmb_limit_option(answer->limit);
    if (option)
        pgmb_error_format(&text, NULL, 0, "%s; raise %s", text.message, option);
    const char *other = alternative(request);
    if (other)
        pgmb_error_format(&text, NULL, 0, "%s%s%s", text.message, option ? ", or " : "; ", other);
    answer->message = pgmb_arena_text(arena, text.message, strlen(text.message));
    return answer->message != NULL;
}
