#include "tuner/search/compilers.h"

#include "base/hash.h"
#include "runtime/compile/cache.h"
#include "tools/cli/cli.h"

#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

enum { MAX_COMPILERS = 32, NICENESS = 10, NOBODY = -1, RECENT = 4096 };

/* The source follows it. The answer is one byte. */
typedef struct request {
    compile_target target;
    size_t size;
} request;

typedef struct order {
    struct order *next;
    compile_ticket ticket;
    request request;
    char *source;
    int compiler;
} order;

static struct {
    int count, alive;
    struct pollfd sockets[MAX_COMPILERS]; /* negative once a compiler is gone */
    bool busy[MAX_COMPILERS];
    order *queue;                  /* oldest first, with those in hand */
    compile_ticket cached[RECENT]; /* some that were found in the cache */
} pool;

static bool is_cached(const char *source, compile_target target)
{
    cubin code = {0};
    bool found = cache_read(source, target, &code);
    free(code.bytes);
    return found;
}

static bool send_all(int socket, const void *bytes, size_t size)
{
    for (ssize_t sent = 0; size > 0; size -= (size_t)sent, bytes = (const char *)bytes + sent)
        if ((sent = send(socket, bytes, size, MSG_NOSIGNAL)) <= 0)
            return false;
    return true;
}

static bool receive_all(int socket, void *bytes, size_t size)
{
    for (ssize_t got = 0; size > 0; size -= (size_t)got, bytes = (char *)bytes + got)
        if ((got = read(socket, bytes, size)) <= 0)
            return false;
    return true;
}

/* False if the cache keeps nothing, which makes a compiler useless. */
static bool compile_into_cache(const char *source, compile_target target)
{
    cubin code = {0};
    if (compile_source(source, target, &code, NULL) != GSUM_OK)
        return true;
    cache_write(source, target, code);
    free(code.bytes);
    return is_cached(source, target);
}

static bool serve_request(int socket)
{
    request r;
    char *source = receive_all(socket, &r, sizeof r) ? calloc(r.size + 1, 1) : NULL;
    bool served = source && receive_all(socket, source, r.size) &&
                  compile_into_cache(source, r.target) && send_all(socket, "", 1);
    free(source);
    return served;
}

static _Noreturn void be_compiler(int socket, pid_t parent)
{
    setpriority(PRIO_PROCESS, 0, NICENESS);
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == parent)
        while (serve_request(socket)) {
        }
    _exit(CLI_SUCCESS);
}

static bool add_compiler(void)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return false;
    pid_t parent = getpid(), child = fork();
    if (child == 0)
        be_compiler(ends[1], parent);
    close(ends[1]);
    if (child < 0) {
        close(ends[0]);
        return false;
    }
    pool.sockets[pool.count++] = (struct pollfd){.fd = ends[0], .events = POLLIN};
    pool.alive++;
    return true;
}

/* One core is left for the measuring process. */
void compilers_start(void)
{
    cpu_set_t set;
    int cores = sched_getaffinity(0, sizeof set, &set) == 0 ? CPU_COUNT(&set) : MAX_COMPILERS;
    while (pool.count < cores - 1 && pool.count < MAX_COMPILERS && add_compiler()) {
    }
}

static void remove_order(order **link)
{
    order *o = *link;
    *link = o->next;
    free(o->source);
    free(o);
}

/* The link that leads to an order, or else the end of the queue. */
static order **find_ticket(compile_ticket ticket)
{
    order **link = &pool.queue;
    while (*link && (*link)->ticket != ticket)
        link = &(*link)->next;
    return link;
}

static order **find_compiler(int compiler)
{
    order **link = &pool.queue;
    while (*link && (*link)->compiler != compiler)
        link = &(*link)->next;
    return link;
}

static void take_answer(int compiler)
{
    char answer = 0;
    struct pollfd *socket = &pool.sockets[compiler];
    order **link = find_compiler(compiler);
    if (*link)
        remove_order(link);
    pool.busy[compiler] = false;
    if (receive_all(socket->fd, &answer, 1))
        return;
    close(socket->fd);
    socket->fd = -1;
    if (--pool.alive == 0)
        cli_warn("compiling on one core from now on; is the kernel cache (GSUM_CACHE) writable?");
}

static void hand_out(int compiler)
{
    int socket = pool.sockets[compiler].fd;
    order *o = *find_compiler(NOBODY);
    if (!o || socket < 0 || pool.busy[compiler])
        return;
    o->compiler = compiler;
    pool.busy[compiler] = true;
    if (!send_all(socket, &o->request, sizeof o->request) ||
        !send_all(socket, o->source, o->request.size))
        shutdown(socket, SHUT_RDWR); /* the next poll finds it gone */
}

/* Takes the answers that come within the time, and gives idle compilers work. */
static void attend(int milliseconds)
{
    bool answered = poll(pool.sockets, (nfds_t)pool.count, milliseconds) > 0;
    for (int i = 0; i < pool.count; i++) {
        if (answered && pool.sockets[i].revents)
            take_answer(i);
        hand_out(i);
    }
    while (pool.alive == 0 && pool.queue)
        remove_order(&pool.queue);
}

compile_ticket compilers_order_variant(const device *dev, const variant *v)
{
    request r = {{dev->model.sm, driver_version(), v->never_fuses}, strlen(v->source)};
    compile_ticket ticket = hash_bytes(0, v->source, r.size);
    compile_ticket *recent = &pool.cached[ticket % RECENT];
    order **link = find_ticket(ticket);
    if (pool.alive > 0 && v->npasses > 0 && !*link && *recent != ticket) {
        bool cached = is_cached(v->source, r.target);
        char *source = cached ? NULL : strdup(v->source);
        *recent = cached ? ticket : *recent;
        if (source && (*link = malloc(sizeof **link)))
            **link = (order){NULL, ticket, r, source, NOBODY};
        else
            free(source);
    }
    attend(0);
    return ticket;
}

compile_ticket compilers_order(const device *dev, const form *f, const config *c)
{
    variant v;
    if (pool.alive == 0 || generate_variant(f, &dev->model, c, &v) != GSUM_OK)
        return 0;
    compile_ticket ticket = compilers_order_variant(dev, &v);
    free(v.source);
    return ticket;
}

void compilers_attend(void)
{
    attend(0);
}

bool compilers_have_room(void)
{
    attend(0);
    for (int i = 0; i < pool.count; i++)
        if (pool.sockets[i].fd >= 0 && !pool.busy[i])
            return true;
    return false;
}

void compilers_withdraw(void)
{
    for (order **link; *(link = find_compiler(NOBODY));)
        remove_order(link);
}

void compilers_wait(compile_ticket ticket)
{
    attend(0);
    while (*find_ticket(ticket))
        attend(-1);
}
