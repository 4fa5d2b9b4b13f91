#include "tuner/run/options.h"

#include "base/error.h"
#include "tools/cli/cli.h"

#include <getopt.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

static const char help[] =
    "Usage: gsum-tune [OPTION]... [PROBLEM]...\n"
    "With no problem named, times kernels on random problems, and fits selectors that choose\n"
    "for any shape on this GPU. Otherwise finds the fastest kernel for each problem.\n"
    "It checks them, and stores them where libgsum will find them.\n"
    "\n"
    "  --device N|all     the GPU to tune (default 0), or one of each model\n"
    "  --region TEXT      fit only the selectors with this in their names, such as columns\n"
    "  --workload FILE    tune the problems in FILE, one to a line; - is standard input\n"
    "  --code FILE        the code of the maps and custom reductions that have no code=\n"
    "  --check            time the winners, and a problem for each selector, again; report drift\n"
    "  --quick            a short search, or a short survey of dense arrays alone\n"
    "  --exhaustive       sweep the whole space, as a yardstick for the usual search\n"
    "  --budget TIME      fit the tuning of each GPU into TIME, such as 30s or 5m\n"
    "  --force            also tune what is already tuned\n"
    "  --max-memory SIZE  the largest input, such as 512MiB\n"
    "                     (default: 10 times the L2 cache, for random problems)\n"
    "  --bandwidth GB/S   use this in place of the GPU's theoretical bandwidth\n"
    "  --timeout TIME     a kernel that takes this long has hung (default 30s)\n"
    "  --db PATH          the database (default: GSUM_DB, else under XDG_DATA_HOME)\n"
    "  --list             show the GPUs\n"
    "  --json             print JSON\n"
    "  --help, --version\n"
    "\n"
    "Examples:\n"
    "  gsum-tune --device 0\n"
    "  gsum-tune --quick 'sum f32 2^24' 'mean f16 4000x4000 axes=1'\n"
    "  gsum-tune --workload problems.txt --budget 30s\n"
    "  gsum-tune --code box.cu 'custom struct8 1e6 result=struct16 map=\"{x, x}\"'\n"
    "  gsum-tune --check\n";

static const struct option long_options[] = {
    {"device", required_argument, NULL, 'd'},
    {"region", required_argument, NULL, 'r'},
    {"workload", required_argument, NULL, 'w'},
    {"code", required_argument, NULL, 'c'},
    {"check", no_argument, NULL, 'C'},
    {"quick", no_argument, NULL, 'q'},
    {"exhaustive", no_argument, NULL, 'x'},
    {"budget", required_argument, NULL, 'b'},
    {"max-memory", required_argument, NULL, 'm'},
    {"force", no_argument, NULL, 'f'},
    {"bandwidth", required_argument, NULL, 'B'},
    {"timeout", required_argument, NULL, 't'},
    {"db", required_argument, NULL, 'D'},
    {"list", no_argument, NULL, 'l'},
    {"json", no_argument, NULL, 'j'},
    {"help", no_argument, NULL, 'h'},
    {"version", no_argument, NULL, 'V'},
    {0},
};

typedef struct unit {
    const char *name;
    double scale;
} unit;

typedef struct quantity {
    const char *description;
    double least;
    unit units[16];
} quantity;

static const quantity duration = {
    "a time, such as 30s or 5m",
    1e-3,
    {{"", 1}, {"ms", 1e-3}, {"s", 1}, {"m", 60}, {"min", 60}, {"h", 3600}},
};

static const quantity memory = {
    "a size of 4KiB or more, such as 512MiB",
    0x1p12,
    {{"", 1},
     {"B", 1},
     {"K", 0x1p10},
     {"KiB", 0x1p10},
     {"KB", 1e3},
     {"M", 0x1p20},
     {"MiB", 0x1p20},
     {"MB", 1e6},
     {"G", 0x1p30},
     {"GiB", 0x1p30},
     {"GB", 1e9}},
};

static const quantity speed = {"gigabytes a second, such as 3352", 1e-6, {{"", 1}, {"GB/s", 1}}};

static gsum_status parse_quantity(const char *option, const quantity *kind, const char *text,
                                  double *out)
{
    const double most = 1e15;
    char *end = NULL;
    double amount = strtod(text, &end);
    for (const unit *u = kind->units; u->name; u++) {
        *out = amount * u->scale;
        if (strcasecmp(end + strspn(end, " "), u->name) == 0 && *out >= kind->least && *out <= most)
            return GSUM_OK;
    }
    return FAIL(GSUM_ERROR_INVALID, "%s needs %s, not '%s'", option, kind->description, text);
}

static gsum_status set_effort(options *o, search_effort effort)
{
    if (o->effort != SEARCH_NORMAL && o->effort != effort)
        return FAIL(GSUM_ERROR_INVALID, "choose one of --quick and --exhaustive");
    o->effort = effort;
    return GSUM_OK;
}

static gsum_status apply(options *o, int code, const char *value)
{
    switch (code) {
    case 'd':
        o->device = ALL_DEVICES;
        return strcasecmp(value, "all") ? cli_parse_number("--device", value, &o->device) : GSUM_OK;
    case 'r':
        if (*o->region || !*value)
            return FAIL(GSUM_ERROR_INVALID, "--region takes one text, such as columns or small");
        o->region = value;
        for (int region = 0; region < REGIONS; region++)
            if (strcasestr(region_names[region], value))
                return GSUM_OK;
        return FAIL(GSUM_ERROR_INVALID,
                    "no region has '%s' in its name: use whole, rows, nested, columns, strided, "
                    "segments, keys, runs, wide, small or large",
                    value);
    case 'q':
        return set_effort(o, SEARCH_QUICK);
    case 'x':
        return set_effort(o, SEARCH_EXHAUSTIVE);
    case 'b':
        return parse_quantity("--budget", &duration, value, &o->budget);
    case 't':
        return parse_quantity("--timeout", &duration, value, &o->timeout);
    case 'm':
        return parse_quantity("--max-memory", &memory, value, &o->max_memory);
    case 'B':
        return parse_quantity("--bandwidth", &speed, value, &o->bandwidth);
    case 'D':
        if (!*value || !path_format(&o->db, "%s", value))
            return FAIL(GSUM_ERROR_INVALID, "the path for --db is empty or too long");
        return GSUM_OK;
    default:
        o->force |= code == 'f';
        o->check |= code == 'C';
        o->list |= code == 'l';
        o->json |= code == 'j';
        return GSUM_OK;
    }
}

/* A second pass over the arguments, so that --code may come anywhere. */
static int read_problems(workload *w, int argc, char **argv)
{
    optind = 0;
    for (int code; (code = getopt_long(argc, argv, ":h", long_options, NULL)) != -1;)
        if (code == 'w' && workload_read(w, optarg) != GSUM_OK)
            return cli_exit(GSUM_ERROR_FILE);
    if (workload_add_arguments(w, argv + optind) != GSUM_OK)
        return cli_usage("%s", gsum_last_error());
    bool used = !w->code;
    for (size_t i = 0; i < w->count; i++)
        used |= w->forms[i].operation.code == w->code;
    return used
               ? OPTIONS_PROCEED
               : cli_usage("--code needs a problem with a map or a custom reduction, and no code=");
}

int options_parse(options *o, int argc, char **argv)
{
    *o = (options){.budget = INFINITY, .timeout = 30, .region = ""};
    for (int code; (code = getopt_long(argc, argv, ":h", long_options, NULL)) != -1;) {
        if (code == 'h') {
            fputs(help, stdout);
            return cli_exit(GSUM_OK);
        }
        if (code == 'V')
            return cli_version();
        if (code == '?' || code == ':')
            return cli_bad_option(code, argv);
        if (code == 'c' && workload_read_code(&o->problems, optarg) != GSUM_OK)
            return cli_exit(GSUM_ERROR_FILE);
        if (apply(o, code, optarg) != GSUM_OK)
            return cli_usage("%s", gsum_last_error());
    }
    if (o->check && (o->force || o->effort != SEARCH_NORMAL))
        return cli_usage(
            "--check searches nothing, so it takes no --force, --quick or --exhaustive");
    int status = read_problems(&o->problems, argc, argv);
    if (status != OPTIONS_PROCEED)
        return status;
    if (*o->region && (o->check || o->problems.count))
        return cli_usage(
            "--region is for fitting selectors, so it takes no problem and no --check");
    if (!o->list && !*o->db.text && path_of_user_db(&o->db) != GSUM_OK)
        return cli_exit(GSUM_ERROR_FILE);
    return OPTIONS_PROCEED;
}
