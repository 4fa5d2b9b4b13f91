/* gsum-gen: prints a problem's kernel, reports its resources, or exports it as a header; and fills
 * a kernel cache for a workload. */
#include "base/error.h"
#include "base/paths.h"
#include "runtime/codegen/generate.h"
#include "runtime/compile/compile.h"
#include "runtime/cuda/device.h"
#include "tools/cli/cli.h"
#include "tools/cli/table.h"
#include "tools/cli/text.h"
#include "tools/gsum-gen/header.h"
#include "tools/gsum-gen/precompile.h"

#include <getopt.h>
#include <stdlib.h>

static const char help[] =
    "Usage: gsum-gen PROBLEM [--set SETTINGS] [--sm SM | --compile SM] [--json]\n"
    "       gsum-gen --header PROBLEM [--name NAMESPACE] [-o FILE] [--sm SM | --device N]\n"
    "       gsum-gen --precompile [PROBLEM]... [--workload FILE] --sm SM,... [--gpu NAME] [--pool] "
    "-o DIR\n"
    "Prints the CUDA source that gsum generates for a problem. Only --device needs a GPU.\n"
    "\n"
    "  --set SETTINGS  change parameters of the config, as in block=512,unroll=4\n"
    "  --sm SM         generate for this SM version (default: 90)\n"
    "  --compile SM    compile with NVRTC, and report registers, shared memory and spills\n"
    "  --header        export the tuned kernels as a .cuh that needs nothing from gsum\n"
    "  --name NAME     the header's namespace (default: such as gsum_sum_f32)\n"
    "  -o, --output F  write the header to this file, or the kernels to this folder\n"
    "  --device N      take the header's tuning from this GPU's, not from any of the SM version\n"
    "  --precompile    fill a folder for GSUM_SITE_CACHE with what any GPU of each SM would run\n"
    "  --workload F    also precompile the problems in this file, as GSUM_RECORD writes it\n"
    "  --gpu NAME      precompile only for the tuned models whose name holds this\n"
    "  --pool          also precompile what could be chosen for other sizes of the same axes\n"
    "  --json          print JSON\n"
    "  --help, --version\n"
    "\n"
    "Examples:\n"
    "  gsum-gen 'sum f32 2^24' --set block=512,unroll=4\n"
    "  gsum-gen 'mean f16 4000x4000 axes=0' --compile sm_90\n"
    "  gsum-gen --header 'sum f32 2^24' --name sums -o sums.cuh\n"
    "  gsum-gen --precompile --workload problems.txt --sm 80,90 -o kernels\n";

typedef struct options {
    const char *problem, *name, *file;
    char settings[1024];
    int sm, device; /* NOT_GIVEN at first */
    bool compile, header, precompile, json;
    precompile_options cache;
    workload problems;
} options;

enum { NOT_GIVEN = -1, USUAL_SM = 90 };

/* Only the launches depend on this, never the source. */
enum { ASSUMED_MULTIPROCESSORS = 132 };

static void print_source(const config *c, const variant *v)
{
    fputs(v->source, stdout);
    printf("\n// With %s,\n// on %d multiprocessors, this problem launches:\n", c->text,
           ASSUMED_MULTIPROCESSORS);
    for (int i = 0; i < v->npasses; i++)
        printf("//   %s<<<%u, %u>>>%s%s\n", v->passes[i].kernel, v->passes[i].blocks,
               v->passes[i].threads, v->dependent ? ", as a dependent launch" : "",
               v->passes[i].for_workspace ? ", only with the caller's workspace" : "");
}

static void print_json(const config *c, const variant *v)
{
    printf("{\"config\": \"%s\", \"launches\": [", c->text);
    for (int i = 0; i < v->npasses; i++)
        printf("%s{\"kernel\": \"%s\", \"blocks\": %u, \"threads\": %u, \"dependent\": %s, "
               "\"for_workspace\": %s}",
               i ? ", " : "", v->passes[i].kernel, v->passes[i].blocks, v->passes[i].threads,
               v->dependent ? "true" : "false", v->passes[i].for_workspace ? "true" : "false");
    fputs("], \"source\": ", stdout);
    text_print_json(stdout, v->source);
    puts("}");
}

/* The number before `unit` in the assembler's account of one kernel, which leaves out zeros. */
static double figure(const char *account, const char *unit)
{
    const char *next_kernel = strstr(account, "Compiling entry function");
    const char *found = strstr(account, unit);
    if (!found || (next_kernel && found > next_kernel))
        return 0;
    while (found > account && found[-1] >= '0' && found[-1] <= '9')
        found--;
    return (double)strtol(found, NULL, 10);
}

static gsum_status add_resources(table *t, const config *c, const char *kernel, const char *report)
{
    static const char *const units[] = {" registers", " bytes smem", " bytes spill stores",
                                        " bytes spill loads"};
    char heading[64];
    snprintf(heading, sizeof heading, "entry function '%s'", kernel);
    const char *account = strstr(report, heading);
    if (!account)
        return FAIL(GSUM_ERROR_COMPILE, "NVRTC reported nothing about %s", kernel);
    table_text(t, kernel);
    for (size_t i = 0; i < sizeof units / sizeof *units; i++)
        table_number(t, figure(account, units[i]));
    table_text(t, c->text);
    return GSUM_OK;
}

static gsum_status report_resources(const options *o, const config *c, const variant *v)
{
    static const table_column columns[] = {
        {"kernel", "kernel", 0, NULL},
        {"registers", "registers", 0, NULL},
        {"shared_bytes", "shared memory", 0, " B"},
        {"spill_store_bytes", "spill stores", 0, " B"},
        {"spill_load_bytes", "spill loads", 0, " B"},
        {"config", "config", 0, NULL},
    };
    cubin code;
    char *report = NULL;
    TRY(compile_source(v->source, (compile_target){o->sm, 0, v->never_fuses}, &code, &report));
    table t = {.columns = columns, .ncolumns = sizeof columns / sizeof *columns};
    gsum_status status = GSUM_OK;
    for (int i = 0; i < v->npasses && status == GSUM_OK; i++) {
        int first = 0; /* to launch this kernel */
        while (strcmp(v->passes[first].kernel, v->passes[i].kernel) != 0)
            first++;
        if (first == i)
            status = add_resources(&t, c, v->passes[i].kernel, report);
    }
    if (status == GSUM_OK)
        status = table_print(&t, o->json ? TABLE_JSON : TABLE_ALIGNED, stdout);
    table_clear(&t);
    free(report);
    free(code.bytes);
    return status;
}

static int run(const options *o)
{
    gpu_model gpu = {.sm = o->sm, .multiprocessors = ASSUMED_MULTIPROCESSORS};
    gsum_problem problem;
    form f;
    config c;
    gsum_status status = gsum_problem_parse(&problem, o->problem);
    if (status == GSUM_OK)
        status = form_for_call(&f, &problem);
    if (status == GSUM_OK)
        status = generate_config(&f, &gpu, o->settings, &c);
    if (status == GSUM_ERROR_INVALID)
        return cli_usage("%s", gsum_last_error());

    variant v = {0};
    if (status == GSUM_OK)
        status = generate_variant(&f, &gpu, &c, &v);
    if (status == GSUM_OK && o->compile)
        status = report_resources(o, &c, &v);
    else if (status == GSUM_OK)
        (o->json ? print_json : print_source)(&c, &v);
    free(v.source);
    return cli_exit(status);
}

static gsum_status export_header(const options *o)
{
    gsum_problem problem;
    TRY(gsum_problem_parse(&problem, o->problem));
    header_options wanted = {.name = o->name,
                             .file = o->file,
                             .settings = o->settings,
                             .gpu = {.sm = o->sm, .multiprocessors = ASSUMED_MULTIPROCESSORS},
                             .json = o->json};
    if (o->device != NOT_GIVEN) {
        const device *chosen = NULL;
        TRY(device_get(o->device, &chosen));
        wanted.gpu = chosen->model;
    }
    return header_export(&problem, &wanted);
}

static int fill_cache(options *o, char *const *problems)
{
    if (o->header || o->compile || *o->settings || o->name || o->device != NOT_GIVEN)
        return cli_usage("--precompile takes no --header, --compile, --set, --name or --device");
    if (workload_add_arguments(&o->problems, problems) != GSUM_OK)
        return cli_usage("%s", gsum_last_error());
    if (o->problems.count == 0 || o->cache.nsms == 0 || !o->file || !*o->file)
        return cli_usage("--precompile needs --workload FILE or a problem, --sm and -o DIR");
    cli_warn_if_no_database("GSUM_SITE_DB: ", path_setting("GSUM_SITE_DB"));
    o->cache.folder = o->file;
    o->cache.json = o->json;
    gsum_status status = precompile(&o->problems, &o->cache);
    return status == GSUM_ERROR_INVALID ? cli_usage("%s", gsum_last_error()) : cli_exit(status);
}

static int dispatch(options *o, char *const *problems)
{
    if (o->precompile)
        return fill_cache(o, problems);
    if (o->problems.count > 0 || o->cache.gpu_name || o->cache.pool || o->cache.nsms > 1)
        return cli_usage("--workload, --gpu, --pool and several SM versions go with --precompile");
    if (!problems[0] || problems[1])
        return cli_usage("name one problem, in quotes, such as 'sum f32 2^24'");
    o->problem = problems[0];
    if (!o->header && (o->name || o->device != NOT_GIVEN))
        return cli_usage("--name and --device go with --header");
    if (!o->header && o->file)
        return cli_usage("--output goes with --header or --precompile");
    if (o->header && o->compile)
        return cli_usage("choose --header or --compile");
    if (o->device != NOT_GIVEN && o->sm != NOT_GIVEN)
        return cli_usage("choose --device or --sm");
    if (o->sm == NOT_GIVEN)
        o->sm = USUAL_SM;
    if (!o->header)
        return run(o);
    gsum_status status = export_header(o);
    return status == GSUM_ERROR_INVALID ? cli_usage("%s", gsum_last_error()) : cli_exit(status);
}

/* Adds each of "80,90" that is new. The last is also the one for a single problem. */
static gsum_status add_sms(options *o, char *list)
{
    precompile_options *cache = &o->cache;
    while (list) {
        TRY(cli_parse_sm(strsep(&list, ","), &o->sm));
        int at = 0;
        while (at < cache->nsms && cache->sms[at] != o->sm)
            at++;
        if (at == PRECOMPILE_MOST_SMS)
            return FAIL(GSUM_ERROR_INVALID, "more than %d SM versions", PRECOMPILE_MOST_SMS);
        cache->sms[at] = o->sm;
        cache->nsms += at == cache->nsms;
    }
    return GSUM_OK;
}

static int obey(options *o, int argc, char **argv)
{
    static const struct option flags[] = {{"set", required_argument, NULL, 's'},
                                          {"sm", required_argument, NULL, 'm'},
                                          {"compile", required_argument, NULL, 'c'},
                                          {"header", no_argument, NULL, 'H'},
                                          {"name", required_argument, NULL, 'n'},
                                          {"output", required_argument, NULL, 'o'},
                                          {"device", required_argument, NULL, 'd'},
                                          {"precompile", no_argument, NULL, 'P'},
                                          {"workload", required_argument, NULL, 'w'},
                                          {"gpu", required_argument, NULL, 'g'},
                                          {"pool", no_argument, NULL, 'p'},
                                          {"json", no_argument, NULL, 'j'},
                                          {"help", no_argument, NULL, 'h'},
                                          {"version", no_argument, NULL, 'V'},
                                          {0}};
    for (int code; (code = getopt_long(argc, argv, ":ho:", flags, NULL)) != -1;) {
        switch (code) {
        case 's':
            if (cli_add_settings(o->settings, sizeof o->settings, optarg) != GSUM_OK)
                return cli_usage("%s", gsum_last_error());
            break;
        case 'c':
        case 'm':
            o->compile |= code == 'c';
            if (add_sms(o, optarg) != GSUM_OK)
                return cli_usage("%s", gsum_last_error());
            break;
        case 'd':
            if (cli_parse_number("--device", optarg, &o->device) != GSUM_OK)
                return cli_usage("%s", gsum_last_error());
            break;
        case 'H':
            o->header = true;
            break;
        case 'P':
            o->precompile = true;
            break;
        case 'w':
            if (workload_read(&o->problems, optarg) != GSUM_OK)
                return cli_exit(GSUM_ERROR_FILE);
            break;
        case 'p':
            o->cache.pool = true;
            break;
        case 'g':
            o->cache.gpu_name = cli_tidy_spaces(optarg);
            break;
        case 'n':
            o->name = optarg;
            break;
        case 'o':
            o->file = optarg;
            break;
        case 'j':
            o->json = true;
            break;
        case 'h':
            fputs(help, stdout);
            return cli_exit(GSUM_OK);
        case 'V':
            return cli_version();
        default:
            return cli_bad_option(code, argv);
        }
    }
    return dispatch(o, argv + optind);
}

int main(int argc, char **argv)
{
    options o = {.sm = NOT_GIVEN, .device = NOT_GIVEN};
    int status = obey(&o, argc, argv);
    free(o.problems.forms);
    return status;
}
