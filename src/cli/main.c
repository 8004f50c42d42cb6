#include "cli/cli.h"

#include "io/hdf5.h"
#include "model/suggest.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

typedef struct command {
    const char *name;
    int (*main)(int argc, char **argv);
    const char *summary;
} command;

/* The first is the default. */
static const command commands[] = {
    {"run", pgmb_command_run, "answer queries on models, directories and archives (the default)"},
    {"info", pgmb_command_info, "validate models; show sizes, width, predicted work and memory"},
    {"convert", pgmb_command_convert, "change the format of a model, or of a tree of them"},
    {"merge", pgmb_command_merge, "join shards, change a result's format, or print it"},
    {"bench", pgmb_command_bench, "run another solver over models, and record its answers"},
    {"compare", pgmb_command_compare, "measure the errors of results against a reference"},
    {"report", pgmb_command_report, "make an HTML page of tables and plots of runs"},
    {"generate", pgmb_command_generate, "make seeded test graphs"},
    {"learn", pgmb_command_learn, "fit a model's tables to samples"},
};

static void print_help(FILE *stream)
{
    fputs("Usage: pgm-batch [run] [options] PATH...\n"
          "       pgm-batch COMMAND [options] ...\n\n"
          "Exact inference in probabilistic graphical models, a directory at a time.\n\n"
          "Commands:\n",
          stream);
    for (size_t i = 0; i < PGMB_COUNT(commands); i++)
        fprintf(stream, "  %-9s %s\n", commands[i].name, commands[i].summary);
    fputs("\nExample: pgm-batch models/ -t mar,map -o results.h5\n"
          "For a command's options: pgm-batch COMMAND --help. For the version: --version.\n",
          stream);
}

static const command *find_command(const char *name)
{
    for (size_t i = 0; i < PGMB_COUNT(commands); i++)
        if (strcmp(name, commands[i].name) == 0)
            return &commands[i];
    return NULL;
}

/* The command that a word was meant to be, unless it can be an argument of `run`. */
static const char *mistyped_command(const char *word)
{
    if (strpbrk(word, "-./") || access(word, F_OK) == 0)
        return NULL;
    const char *names[PGMB_COUNT(commands)];
    for (size_t i = 0; i < PGMB_COUNT(commands); i++)
        names[i] = commands[i].name;
    return pgmb_nearest_name(word, strlen(word), names, PGMB_COUNT(commands));
}

static int start(const command *chosen, int argc, char **argv)
{
    cli_set_command(chosen->name);
    return chosen->main(argc, argv);
}

static int dispatch(int argc, char **argv)
{
    if (argc < 2) {
        print_help(stderr);
        return CLI_USAGE;
    }
    const char *word = argv[1];
    if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0 ||
        (argc == 2 && strcmp(word, "help") == 0)) {
        print_help(stdout);
        return CLI_SUCCESS;
    }
    if (argc == 3 && strcmp(word, "help") == 0 && find_command(argv[2]))
        return start(find_command(argv[2]), 2, (char *[]){argv[2], "--help", NULL});
    if (strcmp(word, "--version") == 0) {
        puts(PACKAGE_STRING);
        return CLI_SUCCESS;
    }
    if (strcmp(word, "--list-commands") == 0) {
        for (size_t i = 0; i < PGMB_COUNT(commands); i++)
            puts(commands[i].name);
        return CLI_SUCCESS;
    }
    const command *named = find_command(word);
    if (named)
        return start(named, argc - 1, argv + 1);
    const char *meant = mistyped_command(word);
    if (meant)
        return cli_usage_error("there is no command or file '%s'; did you mean '%s'?", word, meant);
    return start(&commands[0], argc, argv);
}

int main(int argc, char **argv)
{
    cli_handle_signals();
    pgmb_hdf5_claim();
    cli_name_options_by_flag();
    int status = dispatch(argc, argv);
    cli_raise_caught_signal();
    if (fflush(stdout) != 0 || ferror(stdout)) {
        if (errno != EPIPE)
            cli_message("cannot write to standard output: %s", strerror(errno));
        return CLI_FAILURE;
    }
    return status;
}
