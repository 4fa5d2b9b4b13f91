/* The public calls that run a reduction. */
#include "base/error.h"
#include "runtime/api/launch.h"
#include "runtime/api/list.h"
#include "runtime/api/plan_cache.h"
#include "runtime/api/pointers.h"
#include "runtime/api/to_host.h"

#include <stdlib.h>

static inline arguments arguments_of(const void *input, void *result, const gsum_extras *extras)
{
    return (arguments){input, result, extras ? *extras : (gsum_extras){0}, {0}, NULL};
}

/* What tells the context to a thread that has none. */
static const void *telling_memory(const arguments *args, gsum_list list)
{
    return args->input && !list ? args->input : args->result;
}

static inline gsum_status dispatch(const gsum_plan *plan, const arguments *args, bool to_host,
                                   const stream_scope *where)
{
    if (plan->device != where->context->device)
        return FAIL(GSUM_ERROR_INVALID, "the plan is for device %d, but the stream is on device %d",
                    plan->device->ordinal, where->context->device->ordinal);
    if (!where->capturing)
        TRY(faults_take(&where->context->faults, where->stream_id));
    return to_host ? to_host_run(plan, args, where) : launch_plan(plan, args, NULL, where);
}

static gsum_status dispatch_list(const gsum_plan *plan, arguments *args, const array_list *arrays,
                                 bool asks_driver, bool to_host, const stream_scope *where)
{
    list_table table = {0};
    gsum_status status = list_read(&table, args, &plan->form, arrays, asks_driver ? where : NULL);
    if (status == GSUM_OK && to_host && table.entries < plan->form.results &&
        plan->form.list == GSUM_LIST_EACH)
        status = INVALID("a _to_host call writes every result, so it can leave no array out");
    args->list = &table;
    if (status == GSUM_OK)
        status = dispatch(plan, args, to_host, where);
    args->list = NULL;
    free(table.words);
    return status;
}

static gsum_status run_plan(const gsum_plan *plan, arguments args, bool to_host, gsum_stream stream)
{
    if (!plan)
        return FAIL(GSUM_ERROR_INVALID, "plan is null");
    stream_scope where;
    array_list arrays;
    if (plan->form.op == GSUM_STATS)
        TRY(arguments_spread(&args, &plan->form));
    TRY(arguments_check(&args, &plan->form, plan_workspace_bytes(plan), to_host, &arrays));
    TRY(context_enter(stream, telling_memory(&args, plan->form.list), plan->device->ordinal,
                      &where));
    gsum_status status = plan->form.list
                             ? dispatch_list(plan, &args, &arrays, false, to_host, &where)
                             : dispatch(plan, &args, to_host, &where);
    context_leave(&where);
    return status;
}

static gsum_status run_problem(const gsum_problem *problem, arguments args, bool to_host,
                               gsum_stream stream)
{
    if (!problem)
        return FAIL(GSUM_ERROR_INVALID, "problem is null");
    stream_scope where;
    array_list arrays;
    gsum_plan *plan = NULL;
    TRY(context_enter(stream, telling_memory(&args, problem->list), 0, &where));
    gsum_status status = plan_cache_get(problem, where.context->device, &plan);
    if (status == GSUM_OK && problem->op == GSUM_STATS)
        status = pointers_check_table(args.result);
    if (status == GSUM_OK && problem->op == GSUM_STATS)
        status = arguments_spread(&args, &plan->form);
    if (status == GSUM_OK)
        status = arguments_check(&args, &plan->form, plan_workspace_bytes(plan), to_host, &arrays);
    if (status == GSUM_OK)
        status = pointers_check(&args, to_host, &arrays, &plan->form, &where);
    if (status == GSUM_OK)
        status = problem->list ? dispatch_list(plan, &args, &arrays, true, to_host, &where)
                               : dispatch(plan, &args, to_host, &where);
    gsum_plan_destroy(plan);
    context_leave(&where);
    return status;
}

static gsum_status run_sum(gsum_type type, int64_t count, arguments args, bool to_host,
                           gsum_stream stream)
{
    if (count < 0)
        return FAIL(GSUM_ERROR_INVALID, "count is negative: %lld", (long long)count);
    gsum_problem problem = {.op = GSUM_SUM, .type = type, .ndim = 1, .shape = {count}};
    return run_problem(&problem, args, to_host, stream);
}

gsum_status gsum_check_sum_result(gsum_type type, size_t bytes)
{
    if (!catalog_type(type) || catalog_type(type)->category > CATEGORY_COMPLEX)
        return GSUM_OK; /* which the call itself refuses */
    const type_facts *sum = catalog_type(catalog_default_result(GSUM_SUM, catalog_read_as(type)));
    if (bytes * (sum->category == CATEGORY_COMPLEX ? 2 : 1) >= (size_t)sum->bytes)
        return GSUM_OK;
    return INVALID("result points at a number of %zu bytes, but a sum of %s has the type %s", bytes,
                   catalog_type(type)->name, sum->name);
}

#undef gsum_sum
#undef gsum_sum_to_host

gsum_status gsum_sum(const void *input, gsum_type type, int64_t count, void *result,
                     gsum_stream stream)
{
    return run_sum(type, count, arguments_of(input, result, NULL), false, stream);
}

gsum_status gsum_sum_to_host(const void *input, gsum_type type, int64_t count, void *result,
                             gsum_stream stream)
{
    return run_sum(type, count, arguments_of(input, result, NULL), true, stream);
}

gsum_status gsum_reduce(const gsum_problem *problem, const void *input, void *result,
                        const gsum_extras *extras, gsum_stream stream)
{
    return run_problem(problem, arguments_of(input, result, extras), false, stream);
}

gsum_status gsum_reduce_to_host(const gsum_problem *problem, const void *input, void *result,
                                const gsum_extras *extras, gsum_stream stream)
{
    return run_problem(problem, arguments_of(input, result, extras), true, stream);
}

gsum_status gsum_plan_run(const gsum_plan *plan, const void *input, void *result,
                          const gsum_extras *extras, gsum_stream stream)
{
    return run_plan(plan, arguments_of(input, result, extras), false, stream);
}

gsum_status gsum_plan_run_to_host(const gsum_plan *plan, const void *input, void *result,
                                  const gsum_extras *extras, gsum_stream stream)
{
    return run_plan(plan, arguments_of(input, result, extras), true, stream);
}

static gsum_status wait_and_ask(const stream_scope *where)
{
    if (where->capturing)
        return FAIL(GSUM_ERROR_CAPTURE, "a stream cannot be waited for during graph capture");
    TRY(driver_wait(where->stream));
    return faults_take(&where->context->faults, where->stream_id);
}

gsum_status gsum_synchronize(gsum_stream stream)
{
    stream_scope where;
    TRY(context_enter(stream, NULL, 0, &where));
    gsum_status status = wait_and_ask(&where);
    context_leave(&where);
    return status;
}

const char *gsum_version(void)
{
    return GSUM_VERSION;
}
