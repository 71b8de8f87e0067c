// Runs a program with our library injected, and makes a recording of what that captured. All is
// written in a hidden folder beside the recording, which takes its name only once it is whole.
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <glob.h>
#include <regex.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "gpu/gpu.h"
#include "gpu/record/recording.h"

enum { SIGNAL_STATUS = 128, LONGEST_FOLDER_NAME = 60, OPEN_FOLDERS = 16 };

#ifdef RECORDER_LIBRARY
#define RECORDER_BYTES ".incbin \"" RECORDER_LIBRARY "\"\n"
#else
#define RECORDER_BYTES ""
#endif
__asm__(".pushsection .rodata\nrecorder_start:\n" RECORDER_BYTES "recorder_end:\n.popsection");
extern const char recorder_start[], recorder_end[];

typedef ARRAY(CapturedLaunch) CapturedLaunches;

Bytes recording_map(const char *path) {
    struct stat status;
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return (Bytes){0};
    void *start = fstat(file, &status)
                      ? MAP_FAILED
                      : mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, file, 0);
    close(file);
    return start == MAP_FAILED ? (Bytes){0} : (Bytes){start, (size_t)status.st_size};
}

void recording_unmap(Bytes file) {
    if (file.size)
        munmap((void *)file.start, file.size);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    return remove(path);
}

void recording_remove(const char *path) {
    nftw(path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}

static bool write_request(Arena *arena, const RecordOptions *options, const char *scratch,
                          Error *error) {
    CaptureRequest request = {"", options->skipped, options->launches, options->bytes};
    const char *pattern = options->pattern ? options->pattern : "";
    regex_t regex;
    if (strlen(pattern) >= sizeof request.pattern ||
        regcomp(&regex, pattern, REG_EXTENDED | REG_NOSUB))
        return error_set(error, arena, (Span){0},
                         "--kernel needs an extended regular expression, not '%s'", pattern);
    regfree(&regex);
    memcpy(request.pattern, pattern, strlen(pattern));
    const char *library = arena_format(arena, "%s/recorder.so", scratch);
    setenv("CUDA_INJECTION64_PATH", library, true);
    setenv(CAPTURE_FOLDER_VARIABLE, scratch, true);
    // This allocator gives each tensor an allocation of its own, and so its true bounds.
    if (!getenv("PYTORCH_ALLOC_CONF"))
        setenv("PYTORCH_CUDA_ALLOC_CONF", "backend:cudaMallocAsync", false);
    return file_write(arena, library, recorder_start, (size_t)(recorder_end - recorder_start),
                      error) &&
           file_write(arena, arena_format(arena, "%s/" CAPTURE_REQUEST_FILE, scratch), &request,
                      sizeof request, error);
}

static pid_t program;

// A signal from the terminal reaches the program by itself.
static void pass_signal(int number, siginfo_t *sender, void *context) {
    (void)context;
    if (sender->si_code == SI_USER && sender->si_pid != program)
        kill(program, number);
}

// A job that is out of time ends the program and not us, so that what it had launched is kept. The
// signals wait until there is a program to pass them to. Returns an error's number, or 0.
static int spawn_and_wait(char *const *command, int *status) {
    static const int numbers[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    struct sigaction passing = {.sa_sigaction = pass_signal, .sa_flags = SA_SIGINFO | SA_RESTART},
                     earlier[COUNT_OF(numbers)];
    sigset_t all, usual;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &usual);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &usual);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    int failure = posix_spawnp(&program, command[0], NULL, &attributes, command, environ);
    posix_spawnattr_destroy(&attributes);
    for (size_t at = 0; !failure && at < COUNT_OF(numbers); at++)
        sigaction(numbers[at], &passing, &earlier[at]);
    sigprocmask(SIG_SETMASK, &usual, NULL);
    if (failure)
        return failure;
    failure = waitpid(program, status, 0) < 0 ? errno : 0;
    for (size_t at = 0; at < COUNT_OF(numbers); at++)
        sigaction(numbers[at], &earlier[at], NULL);
    return failure;
}

static bool run_program(Arena *arena, char *const *command, int *exit_status, Error *error) {
    int status = 0, failure = spawn_and_wait(command, &status);
    if (failure)
        return error_set(error, arena, (Span){0}, "cannot run %s: %s", command[0],
                         strerror(failure));
    *exit_status = WIFEXITED(status) ? WEXITSTATUS(status) : SIGNAL_STATUS + WTERMSIG(status);
    return true;
}

static int by_time(const void *left, const void *right) {
    double a = ((const CapturedLaunch *)left)->capture->time,
           b = ((const CapturedLaunch *)right)->capture->time;
    return (a > b) - (a < b);
}

static CapturedLaunches list_captures(Arena *arena, const char *scratch) {
    CapturedLaunches launches = {0};
    Text pattern = {.arena = arena};
    for (const char *at = scratch; *at; at++)
        text_add(&pattern, "%s%c", *at == '/' ? "" : "\\", *at);
    glob_t found = {0};
    glob(arena_format(arena, "%s/*/" CAPTURE_FILE, text_string(&pattern)), 0, NULL, &found);
    for (size_t at = 0; at < found.gl_pathc; at++) {
        const char *path = found.gl_pathv[at];
        Bytes file = recording_map(path);
        if (file.size == sizeof(Capture))
            array_push(
                arena, &launches,
                {arena_string(arena, path, strlen(path) - strlen("/" CAPTURE_FILE)), file.start});
        else
            recording_unmap(file);
    }
    globfree(&found);
    if (launches.count)
        qsort(launches.items, launches.count, sizeof *launches.items, by_time);
    return launches;
}

// "003-rms_norm"
static const char *launch_name(Arena *arena, size_t number, const char *kernel) {
    char *name = (char *)arena_format(arena, "%03zu-%.*s", number, LONGEST_FOLDER_NAME, kernel);
    for (char *at = strchr(name, '-') + 1; *at; at++)
        *at =
            (char)((*at >= '0' && *at <= '9') || ((*at | ' ') >= 'a' && (*at | ' ') <= 'z') ? *at
                                                                                            : '_');
    return name;
}

static void add_launch(Arena *arena, const CapturedLaunch *launch, const char *folder,
                       Recording *recording) {
    const Capture *capture = launch->capture;
    const char *kernel = ptx_source_name(arena, capture->kernel);
    const char *name = launch_name(arena, recording->saved.count + 1, kernel);
    const char *path = arena_format(arena, "%s/%s", folder, name);
    Arena *scratch = arena_new();
    Error error = {.message = *capture->refusal ? capture->refusal : NULL};
    if (!error.message && folder_make(scratch, path, &error) &&
        recording_write(scratch, launch, path, &error)) {
        array_push(arena, &recording->saved, name);
    } else {
        array_push(arena, &recording->left_out,
                   arena_format(arena, "%s: %s", kernel, error.message));
        recording_remove(path);
    }
    arena_free(scratch);
    recording_remove(launch->folder);
}

static bool is_saved(const CapturedLaunches *launches, const char *kernel) {
    array_each (launch, launches)
        if (!launch->capture->is_surplus && !*launch->capture->refusal &&
            strcmp(launch->capture->kernel, kernel) == 0)
            return true;
    return false;
}

static bool make_recording(Arena *arena, const char *scratch, const char *destination,
                           Recording *recording, Error *error) {
    const char *folder = arena_format(arena, "%s/recording", scratch);
    const Source *trouble =
        source_read(arena, arena_format(arena, "%s/" CAPTURE_TROUBLE_FILE, scratch), &(Error){0});
    CapturedLaunches launches = list_captures(arena, scratch);
    array_each (launch, &launches) {
        const char *kernel = launch->capture->kernel;
        if (!launch->capture->is_surplus)
            add_launch(arena, launch, folder, recording);
        else if (is_saved(&launches, kernel))
            array_push(arena, &recording->surplus,
                       arena_format(arena, "%s", ptx_source_name(arena, kernel)));
    }
    array_each (launch, &launches)
        recording_unmap((Bytes){launch->capture, sizeof(Capture)});
    if (trouble)
        array_push(arena, &recording->left_out,
                   arena_format(arena, "every kernel of one process: %s", trouble->text));
    Text left_out = {.arena = arena};
    array_each (line, &recording->left_out)
        text_add(&left_out, "%s\n", *line);
    if (!recording->saved.count)
        return true;
    if (left_out.length && !file_write(arena, arena_format(arena, "%s/left-out.txt", folder),
                                       text_string(&left_out), left_out.length, error))
        return false;
    return rename(folder, destination) == 0 ||
           error_set(error, arena, (Span){0}, "cannot write %s: %s", destination, strerror(errno));
}

bool gpu_record(Arena *arena, const RecordOptions *options, Recording *recording, Error *error) {
    *recording = (Recording){0};
    if (&recorder_start[0] == &recorder_end[0])
        return error_set(error, arena, (Span){0},
                         "this sliceproof was built without the CUDA toolkit's CUPTI headers, and "
                         "cannot record");
    const char *destination = path_normalize(arena, options->folder);
    struct stat status;
    if (lstat(destination, &status) == 0)
        return error_set(error, arena, (Span){0},
                         "%s exists already, and a recording needs a new folder", options->folder);
    char *staging = (char *)path_beside(arena, destination, ".sliceproof-XXXXXX");
    staging = arena_string(arena, staging, strlen(staging));
    char *scratch = mkdtemp(staging) ? realpath(staging, NULL) : NULL;
    if (!scratch)
        return error_set(error, arena, (Span){0}, "cannot write %s: %s", options->folder,
                         strerror(errno));
    bool is_done = write_request(arena, options, scratch, error) &&
                   run_program(arena, options->command, &recording->exit_status, error) &&
                   make_recording(arena, scratch, destination, recording, error);
    recording_remove(scratch);
    free(scratch);
    return is_done;
}
