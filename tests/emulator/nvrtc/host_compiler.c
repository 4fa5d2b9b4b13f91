/* Runs the host's C++ compiler, and keeps its objects in GSUM_EMU_OBJECTS for later processes. */
#include "tests/emulator/nvrtc/host_compiler.h"

#include "base/hash.h"
#include "tests/emulator/settings.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

/* Hidden symbols let a program be unloaded. The host program's C library gives memcpy. */
#define FLAGS                                                                                      \
    "-std=c++17", "-Og", "-w", "-pipe", "-shared", "-fPIC", "-fvisibility=hidden", "-nostdinc",    \
        "-nostdlib", "-fno-exceptions", "-fno-rtti", "-fno-asynchronous-unwind-tables",            \
        "-fno-threadsafe-statics", "-fno-stack-protector", "-ffp-contract=off", "-fno-math-errno", \
        "-fno-strict-aliasing", "-fwrapv", "-Wno-narrowing"

static bool append_file(const char *path, FILE *out)
{
    FILE *in = fopen(path, "rbe");
    if (!in)
        return false;
    char buffer[4096];
    while (!feof(in) && !ferror(in))
        fwrite(buffer, 1, fread(buffer, 1, sizeof buffer, in), out);
    fclose(in);
    return true;
}

static void make_temporary(char path[PATH_MAX], const char *folder, const char *text)
{
    snprintf(path, PATH_MAX, "%s/gsum-compile-XXXXXX", folder);
    int file = mkostemp(path, O_CLOEXEC);
    if (file < 0 || dprintf(file, "%s", text) < 0 || close(file) != 0)
        die("cannot write %s", path);
}

static bool run_compiler(const char *compiler, const char *source, const char *object,
                         const char *log)
{
    const char *arguments[] = {compiler, FLAGS, "-xc++", source, "-o",
                               object,   "-lm", "-lgcc", NULL};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, log, O_WRONLY, 0);
    pid_t child = 0;
    int error = posix_spawnp(&child, compiler, &actions, NULL, (char **)arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    if (error)
        die("cannot run %s: %s", compiler, strerror(error));
    int status = 0;
    while (waitpid(child, &status, 0) < 0)
        if (errno != EINTR)
            die("cannot wait for %s: %s", compiler, strerror(errno));
    return status == 0;
}

bool host_compile(const char *text, FILE *object, FILE *log)
{
    const char *compiler = setting_text("GSUM_EMU_CXX", "g++");
    const char *store = setting_text("GSUM_EMU_OBJECTS", NULL);
    const char *folder = store ? store : setting_text("TMPDIR", "/tmp");
    char kept[PATH_MAX];
    snprintf(kept, sizeof kept, "%s/%016" PRIx64 ".so", folder,
             hash_bytes(hash_bytes(0, compiler, strlen(compiler)), text, strlen(text)));
    if (store && append_file(kept, object))
        return true;

    char source_path[PATH_MAX];
    char object_path[PATH_MAX];
    char log_path[PATH_MAX];
    make_temporary(source_path, folder, text);
    make_temporary(object_path, folder, "");
    make_temporary(log_path, folder, "");
    bool made = run_compiler(compiler, source_path, object_path, log_path) &&
                append_file(object_path, object);
    append_file(log_path, log);
    if (!made || !store || rename(object_path, kept) != 0)
        unlink(object_path);
    unlink(source_path);
    unlink(log_path);
    return made;
}
