#include "core/io/decoder/decoder.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define PROGRAM "slicelens-decoder"
#define STATUS_NOT_LOADED 127 /* of the dynamic loader */

typedef struct {
    pid_t pid;
    int socket;
} Process;

static GMutex lock;
static GQueue idle = G_QUEUE_INIT;

/* Where it is installed, beside the program, or in the build's folder. */
static char *find_program(void)
{
    static const char *const folders[] = {SL_LIBEXEC_DIR, ".", "../../core/io/decoder"};
    g_autofree char *own = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *base = g_path_get_dirname(own ? own : "/usr/bin/slicelens");
    for (size_t i = G_N_ELEMENTS(folders) - 1;; i--) {
        g_autofree char *folder = g_canonicalize_filename(folders[i], base);
        g_autofree char *path = g_build_filename(folder, PROGRAM, NULL);
        if (i == 0 || g_file_test(path, G_FILE_TEST_IS_EXECUTABLE))
            return g_steal_pointer(&path);
    }
}

/* In a process group of its own, so that Ctrl+C reaches only us. Returns an errno. */
static int spawn(char *program, int socket, pid_t *pid)
{
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, socket, STDIN_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
    posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
    int failure =
        posix_spawn(pid, program, &actions, &attributes, (char *[]){program, NULL}, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return failure;
}

static Process *start(const char *subject, GError **error)
{
    g_autofree char *program = find_program();
    int sockets[2] = {-1, -1};
    pid_t pid = 0;
    int failure = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) != 0
                      ? errno
                      : spawn(program, sockets[1], &pid);
    close(sockets[1]);
    if (!failure)
        return g_memdup2(&(Process){pid, sockets[0]}, sizeof(Process));
    close(sockets[0]);
    sl_fail(error, SL_ERROR_IO, _("%s: needs %s, which cannot be started: %s"), subject, program,
            g_strerror(failure));
    return NULL;
}

/* Returns its wait status. */
static int stop(Process *process)
{
    int status = 0;
    close(process->socket);
    while (waitpid(process->pid, &status, 0) < 0 && errno == EINTR)
        continue;
    g_free(process);
    return status;
}

/* One that has ended while it was idle is not blamed on the next file. */
static Process *take_idle(void)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    for (Process *process; (process = g_queue_pop_head(&idle)); stop(process))
        if (recv(process->socket, &(char){0}, 1, MSG_PEEK | MSG_DONTWAIT) < 0 && errno == EAGAIN)
            return process;
    return NULL;
}

bool sl_decoder_run(SlDecoderJob job, const SlFile *file, GVariant *arguments, const char *format,
                    SlDecoded *decoded, GError **error)
{
    g_auto(SlDecoded) request = {.values = arguments ? g_variant_ref_sink(arguments) : NULL};
    Process *process = take_idle();
    if (!process && !(process = start(file->path, error)))
        return false;
    int64_t answer = SL_DECODER_DAMAGED;
    SlDecoderStatus status = sl_message_send(process->socket, job, file->descriptor, &request)
                                 ? sl_message_receive(process->socket, &answer, NULL, decoded)
                                 : SL_DECODER_DAMAGED;
    if (status == SL_DECODER_DONE && answer == SL_DECODER_DONE) {
        G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
        g_queue_push_head(&idle, process);
        return true;
    }
    /* After a damaged file, its memory may be damaged too. */
    int ending = stop(process);
    if (WIFEXITED(ending) && WEXITSTATUS(ending) == STATUS_NOT_LOADED)
        return sl_fail(error, SL_ERROR_IO, _("%s: needs %s, which cannot be started: %s"),
                       file->path, PROGRAM, _("one of its libraries is missing"));
    if (status == SL_DECODER_OUT_OF_MEMORY || answer == SL_DECODER_OUT_OF_MEMORY ||
        (WIFSIGNALED(ending) && WTERMSIG(ending) == SIGKILL))
        return sl_fail(error, SL_ERROR_MEMORY, _("%s: not enough memory"), file->path);
    return sl_file_check_unchanged(file, error) &&
           sl_fail(error, SL_ERROR_DATA, _("%s: the %s data is damaged or truncated"), file->path,
                   format);
}
