#include "cli/cli.h"

#include "io/temporaries.h"

#include <signal.h>

static _Atomic(atomic_bool *) interrupted;
static atomic_int caught_signal;

static void end_by(int number)
{
    pgmb_temporaries_remove();
    signal(number, SIG_DFL);
    raise(number);
}

static void on_signal(int number)
{
    atomic_bool *flag = interrupted;
    if (flag && number != SIGPIPE && atomic_exchange(&caught_signal, number) != number)
        *flag = true;
    else
        end_by(number);
}

void cli_handle_signals(void)
{
    pgmb_temporaries_track();
    struct sigaction action = {.sa_handler = on_signal};
    sigfillset(&action.sa_mask);
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    /* These stay ignored if they were, as under nohup. */
    if (signal(SIGHUP, SIG_IGN) != SIG_IGN)
        sigaction(SIGHUP, &action, NULL);
    if (signal(SIGPIPE, SIG_IGN) != SIG_IGN)
        sigaction(SIGPIPE, &action, NULL);
    /* Passing `ulimit -f` is then a failed write like any other. */
    signal(SIGXFSZ, SIG_IGN);
}

void cli_catch_signals(atomic_bool *flag)
{
    interrupted = flag;
}

void cli_raise_caught_signal(void)
{
    if (caught_signal)
        end_by(caught_signal);
}
