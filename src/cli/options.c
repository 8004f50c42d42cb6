/* One table per command gives its parser, its --help and its completions. */
#include "cli/values.h"

#include "model/suggest.h"

#include <assert.h>
#include <getopt.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_OPTIONS = 64,
    MAX_THREADS = 4096,
    HELP_COLUMN = 26,
    LEAST_GAP = 2, /* between an option and its help */
    LINE_COLUMNS = 80,
    FIRST_LONG_CODE = UCHAR_MAX + 1 /* what getopt_long returns for option 0, if it has no letter */
};

/* A command's options with their groups spliced in, and the same in getopt_long's terms. */
typedef struct option_list {
    const cli_option *items[MAX_OPTIONS];
    size_t count;
    const char *given[MAX_OPTIONS]; /* the value that each option has had, or NULL */
    struct option long_options[MAX_OPTIONS + 1];
    char letters[2 * MAX_OPTIONS + 2];
} option_list;

static void add_options(option_list *list, const cli_option *options)
{
    for (const cli_option *option = options; option->name || option->group; option++) {
        if (option->group) {
            add_options(list, option->group);
            continue;
        }
        assert(list->count < MAX_OPTIONS);
        int code = option->letter ? option->letter : FIRST_LONG_CODE + (int)list->count;
        list->long_options[list->count] = (struct option){
            option->name, option->argument ? required_argument : no_argument, NULL, code};
        list->items[list->count++] = option;
        char *end = strchr(list->letters, '\0');
        end[0] = option->letter;
        if (option->letter && option->argument)
            end[1] = ':';
    }
}

static const cli_option *find_by_code(const option_list *list, int code)
{
    for (size_t i = 0; i < list->count; i++)
        if (list->long_options[i].val == code)
            return list->items[i];
    return NULL;
}

/* Continues a line of help from `column`, and returns the column at which it ends. */
static int print_wrapped(const char *text, int column)
{
    while (*text) {
        int length = (int)strcspn(text, " ");
        if (column >= HELP_COLUMN && column + 1 + length >= LINE_COLUMNS) {
            putchar('\n');
            column = 0;
        }
        column += printf("%*s%.*s", PGMB_MAX(HELP_COLUMN - column, 1), "", length, text);
        text += length + (text[length] == ' ');
    }
    return column;
}

static void print_option(const cli_option *option)
{
    int column = option->letter ? printf("  -%c,", option->letter) : printf("     ");
    column += printf(" --%s", option->name);
    if (option->argument)
        column += printf(" %s", option->argument);
    if (column + LEAST_GAP > HELP_COLUMN) {
        putchar('\n');
        column = 0;
    }
    column = print_wrapped(option->help, column);
    for (size_t i = 0; option->choices && option->choices[i]; i++)
        column = print_wrapped(option->choices[i], column + printf(i ? "," : ":"));
    putchar('\n');
}

static void print_help(const cli_syntax *syntax, const option_list *list)
{
    const char *label = "Usage:";
    for (const char *line = syntax->usage; *line; label = "") {
        int length = (int)strcspn(line, "\n");
        printf("%6s pgm-batch %.*s\n", label, length, line);
        line += length + (line[length] == '\n');
    }
    printf("\n%s\n\nOptions:\n", syntax->description);
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i]->help)
            print_option(list->items[i]);
    if (syntax->print_details)
        syntax->print_details();
}

/* The values that may follow `word`, if it is an option; the options, if it is "--". */
static void print_completions(const option_list *list, const char *word)
{
    for (size_t i = 0; i < list->count; i++) {
        const cli_option *option = list->items[i];
        if (strcmp(word, "--") == 0 && option->help)
            printf("--%s\n", option->name);
        const char letter[] = {'-', option->letter, '\0'};
        bool named = strncmp(word, "--", 2) == 0 ? strcmp(word + 2, option->name) == 0
                                                 : option->letter && strcmp(word, letter) == 0;
        for (size_t k = 0; named && option->choices && option->choices[k]; k++)
            puts(option->choices[k]);
    }
}

static int refuse_option(const option_list *list, int code, const char *word)
{
    const cli_option *option = find_by_code(list, optopt);
    if (option)
        return cli_usage_error("--%s %s", option->name,
                               code == ':' ? "needs a value" : "takes no value");
    if (optopt)
        return cli_usage_error("unknown option '-%c'", optopt);

    const char *names[MAX_OPTIONS];
    for (size_t i = 0; i < list->count; i++)
        names[i] = list->long_options[i].name;
    const char *typed = word + strspn(word, "-");
    const char *meant = pgmb_nearest_name(typed, strcspn(typed, "="), names, list->count);
    if (meant)
        return cli_usage_error("unknown option '%s'; did you mean '--%s'?", word, meant);
    return cli_usage_error("unknown option '%s'", word);
}

/* A second file would otherwise take the first one's place unseen. */
static void refuse_second_text(option_list *list, const cli_option *option, const char *value)
{
    for (size_t i = 0; i < list->count; i++) {
        if (list->items[i] != option || !option->text || option->choices)
            continue;
        if (list->given[i])
            exit(cli_usage_error("--%s is given twice, as '%s' and '%s'; it takes one %s",
                                 option->name, list->given[i], value, option->argument));
        list->given[i] = value;
    }
}

static _Noreturn void exit_after_printing(void)
{
    exit(fflush(stdout) == 0 ? CLI_SUCCESS : CLI_FAILURE);
}

cli_operands cli_parse(const cli_syntax *syntax, int argc, char **argv)
{
    static const cli_option built_in[] = {
        {.name = "help", .letter = 'h', .help = "show this help"},
        {.name = "list-completions", .argument = "WORD"},
        {0},
    };
    option_list list = {.letters = ":"};
    add_options(&list, syntax->options);
    add_options(&list, built_in);

    int code = 0;
    while ((code = getopt_long(argc, argv, list.letters, list.long_options, NULL)) != -1) {
        const cli_option *option = find_by_code(&list, code);
        pgmb_error err;
        if (!option)
            exit(refuse_option(&list, code, argv[optind - 1]));
        if (option == &built_in[0]) {
            print_help(syntax, &list);
            exit_after_printing();
        }
        if (option == &built_in[1]) {
            print_completions(&list, optarg);
            exit_after_printing();
        }
        refuse_second_text(&list, option, optarg);
        if (cli_set_option(option, optarg, &err) != PGMB_OK)
            exit(cli_usage_error("--%s: %s", option->name, err.message));
    }

    cli_operands operands = {argv + optind, (size_t)(argc - optind)};
    if (operands.count < syntax->min_operands)
        exit(cli_usage_error("too few arguments for: pgm-batch %.*s",
                             (int)strcspn(syntax->usage, "\n"), syntax->usage));
    if (syntax->max_operands && operands.count > syntax->max_operands)
        exit(cli_usage_error("unexpected argument '%s'", operands.items[syntax->max_operands]));
    return operands;
}

cli_option cli_threads_option(size_t *n_threads)
{
    *n_threads = pgmb_usable_threads();
    return (cli_option){"threads",
                        'j',
                        "N",
                        "threads (default: the CPUs that may be used)",
                        .count = n_threads,
                        .least = 1,
                        .most = MAX_THREADS};
}
