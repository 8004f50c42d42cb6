#include "solver/advice.h"

#include "base/error.h"
#include "base/option_name.h"

#include <string.h>

void pgmb_advise_raising(pgmb_limit limit, pgmb_error *cause)
{
    if (limit != PGMB_LIMIT_NONE)
        pgmb_error_format(cause, NULL, 0, "%s; raise %s", cause->message,
                          pgmb_option_name(limit == PGMB_LIMIT_WORK ? "max_work" : "memory_bytes"));
}

/* Another way to an answer, as in "use", "engine", " exact". */
typedef struct alternative {
    const char *verb; /* NULL if there is none */
    const char *option;
    const char *value;
} alternative;

static alternative alternative_to(const pgmb_request *request)
{
    if (request->engine == PGMB_ENGINE_BRUTE)
        return (alternative){"use", "engine", " exact"};
    if (request->ibound &&
        (request->engine == PGMB_ENGINE_WMB || request->fallback == PGMB_ENGINE_WMB))
        return (alternative){"lower", "ibound", ""};
    if (request->engine != PGMB_ENGINE_EXACT || request->top > 0)
        return (alternative){0};
    if (request->fallback != PGMB_ENGINE_ANYTIME &&
        pgmb_engine_answers(PGMB_ENGINE_ANYTIME, request->tasks))
        return (alternative){"approximate with", "fallback", " anytime"};
    if (request->fallback != PGMB_ENGINE_BP && pgmb_engine_answers(PGMB_ENGINE_BP, request->tasks))
        return (alternative){"approximate with", "fallback", " bp"};
    return (alternative){0};
}

void pgmb_advise(const pgmb_request *request, pgmb_answer *answer, pgmb_arena *arena)
{
    if (answer->status != PGMB_TOO_LARGE)
        return;
    pgmb_error text;
    pgmb_error_format(&text, NULL, 0, "%s", answer->message);
    pgmb_advise_raising(answer->limit, &text);
    alternative other = request ? alternative_to(request) : (alternative){0};
    if (other.verb)
        pgmb_error_format(&text, NULL, 0, "%s%s%s %s%s", text.message,
                          answer->limit != PGMB_LIMIT_NONE ? ", or " : "; ", other.verb,
                          pgmb_option_name(other.option), other.value);
    const char *advised = pgmb_arena_text(arena, text.message, strlen(text.message));
    if (advised)
        answer->message = advised;
}
