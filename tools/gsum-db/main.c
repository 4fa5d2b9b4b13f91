/* gsum-db: reads the command line and runs one of the commands in gsum-db/. */
#include "base/error.h"
#include "runtime/cuda/device.h"
#include "runtime/problem/spelling.h"
#include "tools/cli/cli.h"
#include "tools/gsum-db/command.h"

#include <getopt.h>
#include <strings.h>

static const char help[] =
    "Usage: gsum-db COMMAND [OPTION]... [ARGUMENT]...\n"
    "Inspects and manages gsum's tunings. Only --device needs a GPU.\n"
    "\n"
    "  show [FILTER]          selectors, winners and pins, by SM version and GPU model\n"
    "      --selectors        only the selectors, which --json and --csv otherwise leave out\n"
    "      --stale            only those that are stale or invalid\n"
    "  explain PROBLEM        the config that would run, why, and its measurements\n"
    "      --runners-up N     how many others to list (default 5)\n"
    "  export                 the user's database, as JSON on standard output\n"
    "      --winners          only the selectors, and each winner with its rival and 2 runners-up\n"
    "      --runners-up N     the same, with N runners-up\n"
    "  import FILE...         merges exports, all or nothing; - is standard input\n"
    "  diff OLD [NEW]         compares the tunings in use; each is a database, an export,\n"
    "                         or user (the default for NEW), site or shipped\n"
    "  pin PROBLEM            fixes the config that would run now, for the problem's class\n"
    "      --set SETTINGS     fixes this config instead; the default fills in the rest\n"
    "  unpin PROBLEM          removes a pin\n"
    "  prune [FILTER]         removes searches and surveys that newer ones have replaced\n"
    "      --stale            stale and invalid winners and selectors too\n"
    "      --all              everything that matches, but for pins\n"
    "      --dry-run          only counts\n"
    "  report -o FILE [FILTER]  one HTML page of charts\n"
    "\n"
    "A FILTER is a problem, or some words of one: an operator, a type, a layout, a size.\n"
    "\n"
    "  --db PATH        the user's database (default: GSUM_DB, else under XDG_DATA_HOME)\n"
    "  --sm VERSION     only this SM version: 90, 9.0 or sm_90\n"
    "  --gpu NAME       only models with this in their name\n"
    "  --device N       only the model of this GPU\n"
    "  --source NAME    only user, site or shipped (show, export, report)\n"
    "  --json           print JSON\n"
    "  --csv            print CSV (show, diff)\n"
    "  --help, --version\n"
    "\n"
    "Examples:\n"
    "  gsum-db show --sm 90 sum f32\n"
    "  gsum-db explain 'sum f32 2^24' --gpu H100\n"
    "  gsum-db export > mine.json && gsum-db import mine.json --db /shared/site.db\n"
    "  gsum-db diff shipped user\n"
    "  gsum-db pin 'sum f32 2^24' --device 0 --set block=512\n"
    "  gsum-db report -o tunings.html\n";

static const struct option options[] = {
    {"db", required_argument, NULL, 'b'},     {"sm", required_argument, NULL, 'm'},
    {"gpu", required_argument, NULL, 'g'},    {"device", required_argument, NULL, 'd'},
    {"source", required_argument, NULL, 'f'}, {"json", no_argument, NULL, 'j'},
    {"csv", no_argument, NULL, 'c'},          {"output", required_argument, NULL, 'o'},
    {"set", required_argument, NULL, 's'},    {"runners-up", required_argument, NULL, 'r'},
    {"selectors", no_argument, NULL, 'e'},    {"winners", no_argument, NULL, 'w'},
    {"stale", no_argument, NULL, 't'},        {"all", no_argument, NULL, 'a'},
    {"dry-run", no_argument, NULL, 'n'},      {"help", no_argument, NULL, 'h'},
    {"version", no_argument, NULL, 'V'},      {0}};

typedef enum operands { NOTHING, A_FILTER, A_PROBLEM, FILES, ONE_OR_TWO_SIDES } operands;

static const struct {
    const char *description;
    size_t least, most;
} operand_rules[] = {[NOTHING] = {"no arguments", 0, 0},
                     [A_FILTER] = {"a filter", 0, SIZE_MAX},
                     [A_PROBLEM] = {"a problem, such as 'sum f32 2^24'", 1, SIZE_MAX},
                     [FILES] = {"one or more files", 1, SIZE_MAX},
                     [ONE_OR_TWO_SIDES] = {"one or two things to compare", 1, 2}};

typedef struct command {
    const char *name;
    gsum_status (*run)(const request *r);
    operands operands;
    const char *options; /* by their letters above; all take --db and --json */
    bool creates_db;
} command;

static const command commands[] = {
    {"show", command_show, A_FILTER, "mgdfcte", false},
    {"explain", command_explain, A_PROBLEM, "mgdr", false},
    {"export", command_export, NOTHING, "mgdfwr", false},
    {"import", command_import, FILES, "", true},
    {"diff", command_diff, ONE_OR_TWO_SIDES, "mgdc", false},
    {"pin", command_pin, A_PROBLEM, "mgds", true},
    {"unpin", command_unpin, A_PROBLEM, "mgd", false},
    {"prune", command_prune, A_FILTER, "mgdtan", false},
    {"report", command_report, A_FILTER, "mgdfo", false},
};

/* The argument of each option that was given, by its letter; "" if it takes none. */
typedef const char *given_options[128];

static gsum_status parse_source(const char *name, db_source *source)
{
    for (*source = 0; *source < DB_SOURCES; ++*source)
        if (strcasecmp(name, db_source_name(*source)) == 0)
            return GSUM_OK;
    return FAIL(GSUM_ERROR_INVALID, "--source takes user, site or shipped, not '%s'", name);
}

static gsum_status read_options(const command *c, const given_options given, request *r,
                                int *ordinal)
{
    if (given['o'] && !strchr(c->options, 'o'))
        return FAIL(GSUM_ERROR_INVALID, "%s takes no -o; to keep what it prints, add '> FILE'",
                    c->name);
    for (const struct option *o = options; o->name; o++)
        if (given[o->val] && !strchr("bj", o->val) && !strchr(c->options, o->val))
            return FAIL(GSUM_ERROR_INVALID, "%s does not take --%s", c->name, o->name);
    if (given['j'] && given['c'])
        return FAIL(GSUM_ERROR_INVALID, "choose one of --json and --csv");
    if (strchr(c->options, 'o') && !given['o'])
        return FAIL(GSUM_ERROR_INVALID, "%s needs -o FILE", c->name);
    *r = (request){.db = given['b'],
                   .filter.gpu_name = given['g'],
                   .source = DB_SOURCES,
                   .format = given['j'] ? TABLE_JSON : TABLE_ALIGNED,
                   .output = given['o'],
                   .settings = given['s'],
                   .runners_up = -1,
                   .selectors_only = given['e'],
                   .winners_only = given['w'],
                   .stale = given['t'],
                   .all = given['a'],
                   .dry_run = given['n']};
    if (given['c'])
        r->format = TABLE_CSV;
    TRY(given['m'] ? cli_parse_sm(given['m'], &r->filter.sm) : GSUM_OK);
    TRY(given['f'] ? parse_source(given['f'], &r->source) : GSUM_OK);
    TRY(given['r'] ? cli_parse_number("--runners-up", given['r'], &r->runners_up) : GSUM_OK);
    return given['d'] ? cli_parse_number("--device", given['d'], ordinal) : GSUM_OK;
}

static gsum_status read_operands(const command *c, char **words, size_t count, request *r)
{
    if (count < operand_rules[c->operands].least || count > operand_rules[c->operands].most)
        return FAIL(GSUM_ERROR_INVALID, "%s takes %s", c->name,
                    operand_rules[c->operands].description);
    r->operands = (const char *const *)words;
    r->noperands = count;
    if (c->operands != A_FILTER && c->operands != A_PROBLEM)
        return GSUM_OK;
    char text[4096] = "";
    for (size_t i = 0, used = 0; i < count; i++) {
        used += (size_t)snprintf(text + used, sizeof text - used, "%s%s", i ? " " : "", words[i]);
        if (used >= sizeof text)
            return FAIL(GSUM_ERROR_INVALID, "the problem is longer than %zu bytes",
                        sizeof text - 1);
    }
    if (count > 0 && !text[strspn(text, " \t\r\n")]) /* as from a shell variable that is unset */
        return FAIL(GSUM_ERROR_INVALID, "the problem or filter is empty");
    if (r->selectors_only && count > 0)
        return FAIL(GSUM_ERROR_INVALID,
                    "--selectors takes no filter, since a selector serves many problems");
    if (c->operands == A_FILTER)
        return filter_set_problem(&r->filter, text);
    gsum_status status = form_from_named(&r->problem, text);
    if (status != GSUM_OK && strchr(c->options, 's') && strstr(gsum_last_error(), "unknown option"))
        return FAIL(status, "%s; a config's parameters go after --set", gsum_last_error());
    return status;
}

static gsum_status run(const command *c, request *r, int ordinal)
{
    if (ordinal >= 0) {
        const device *dev = NULL;
        TRY(device_get(ordinal, &dev));
        r->filter.device = &dev->model;
        if (!filter_takes_gpu(&r->filter, &dev->model))
            return FAIL(GSUM_ERROR_INVALID,
                        "device %d is %s (sm_%d), which --sm or --gpu rules out", ordinal,
                        dev->model.name, dev->model.sm);
    }
    if (!c->creates_db)
        cli_warn_if_no_database("", r->db);
    const char *site = path_setting("GSUM_SITE_DB");
    if (site && !(r->db && strcmp(r->db, site) == 0))
        cli_warn_if_no_database("GSUM_SITE_DB: ", site);
    return c->run(r);
}

static gsum_status find_command(const char *word, const command **found)
{
    char name[64];
    if (!word)
        return FAIL(GSUM_ERROR_INVALID, "name a command, such as show");
    TRY(spelling_tidy(word, name, sizeof name));
    spelling_search search = {.word = name};
    for (*found = commands; *found < commands + COUNT_OF(commands); ++*found)
        if (spelling_matches(&search, (*found)->name, ""))
            return GSUM_OK;
    spelling_unknown(&search, "command");
    return GSUM_ERROR_INVALID;
}

int main(int argc, char **argv)
{
    given_options given = {0};
    char settings[1024] = "";
    for (int code; (code = getopt_long(argc, argv, ":ho:", options, NULL)) != -1;) {
        if (code == '?' || code == ':')
            return cli_bad_option(code, argv);
        given[code] = optarg ? optarg : "";
        if (code == 'g')
            cli_tidy_spaces(optarg);
        if (code == 's') {
            given[code] = settings;
            if (cli_add_settings(settings, sizeof settings, optarg) != GSUM_OK)
                return cli_usage("%s", gsum_last_error());
        }
    }
    if (given['h']) {
        fputs(help, stdout);
        return cli_exit(GSUM_OK);
    }
    if (given['V'])
        return cli_version();
    const command *c = NULL;
    request r;
    int ordinal = -1;
    if (find_command(argv[optind], &c) != GSUM_OK ||
        read_options(c, given, &r, &ordinal) != GSUM_OK ||
        read_operands(c, argv + optind + 1, (size_t)(argc - optind - 1), &r) != GSUM_OK)
        return cli_usage("%s", gsum_last_error());
    return cli_exit(run(c, &r, ordinal));
}
