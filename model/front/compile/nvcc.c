// Compiles instances of a CUDA kernel. A small file includes the user's and takes the address of
// each instance, which makes the compiler emit it and write down its mangled name.
#include <stdlib.h>
#include <string.h>

#include "model/front/compile/dwarf.h"
#include "model/front/compile/jobs.h"
#include "model/front/ptx/ptx.h"

// It inlines every call, and leaves loops and divisions as they were written.
static const char proof_flag[] = "--Ofast-compile=min";

// A template argument that converts to whichever integer or enum the template takes. The user's
// macros are in force here, and may well be called N or T.
static const char any_number[] =
    "template <long long sliceproof_N> struct sliceproof_value {\n"
    "    template <class sliceproof_T> constexpr operator sliceproof_T() const {\n"
    "        return static_cast<sliceproof_T>(sliceproof_N);\n"
    "    }\n"
    "};\n";

static bool has_flag(const Compilation *compilation, const char *const names[], size_t count) {
    for (size_t at = 0; at < compilation->flags.count; at++)
        for (size_t i = 0; i < count; i++)
            if (flag_value(&compilation->flags, &(size_t){at}, names[i]))
                return true;
    return false;
}

// From sm_90 on, the variant with `a` has every instruction that the device does.
static Strings flags_of(const Session *session, const char *special) {
    static const char *const choosers[] = {"-arch", "--gpu-architecture", "-gencode",
                                           "--generate-code"};
    Strings flags = {0};
    if (!has_flag(session->compilation, choosers, COUNT_OF(choosers)))
        array_push(session->arena, &flags,
                   arena_format(session->arena, "-arch=sm_%d%s", session->architecture,
                                session->architecture >= 90 ? "a" : ""));
    if (special)
        array_push(session->arena, &flags, special);
    array_each (flag, &session->compilation->flags)
        array_push(session->arena, &flags, *flag);
    return flags;
}

static void add_arguments(Batch *batch, const char *special, const char *const own[]) {
    for (; *own; own++)
        batch_add_argument(batch, *own);
    Strings flags = flags_of(batch->session, special);
    array_each (flag, &flags)
        batch_add_argument(batch, *flag);
}

static void prepare(Batch *batch, const char *special, const char *debug_flag) {
    Session *session = batch->session;
    if (strpbrk(session->compilation->file, "\"\n"))
        session_fail(session,
                     "nvcc cannot include a file with a quote or a line break in its path");
    Text text = {.arena = session->arena};
    text_add(&text, "#include \"%s\"\n%s", session->compilation->file, any_number);
    for (size_t i = 0; i < batch->jobs.count; i++)
        text_add(&text,
                 "#line 1 \"source.kernel\"\n"
                 "extern \"C\" { __device__ void *sliceproof_%zu = (void *)(%s); }\n",
                 i, batch->jobs.items[i]->instance);
    batch_write(batch, "kernel.cu", text_string(&text));
    // nvcc would have ptxas check every kernel of the file. Ours is assembled by itself later.
    add_arguments(batch, special,
                  (const char *[]){"-ptx", batch_path(batch, "kernel.cu"), "-o",
                                   batch_path(batch, "kernel.ptx"), "-MD", "-MF",
                                   batch_path(batch, "inputs"), "-MT", "kernel", "-Xptxas",
                                   "--version", debug_flag, NULL});
}

static void prepare_signature(Batch *batch) {
    prepare(batch, NULL, "-G");
}

static void prepare_proof(Batch *batch) {
    prepare(batch, proof_flag, "-lineinfo");
}

static void prepare_run(Batch *batch) {
    prepare(batch, NULL, "-lineinfo");
}

static const char *input_path(const Session *session, const char *name) {
    return *name == '/' ? name
                        : arena_format(session->arena, "%s/%s", session->compilation->folder, name);
}

static Strings search_folders(const Session *session) {
    const Compilation *compilation = session->compilation;
    const char *file = compilation->file;
    Strings folders = {0};
    array_push(session->arena, &folders,
               arena_string(session->arena, file, (size_t)(strrchr(file, '/') - file)));
    for (size_t at = 0; at < compilation->flags.count; at++) {
        const char *folder = flag_value(&compilation->flags, &at, "-I");
        folder = folder ? folder : flag_value(&compilation->flags, &at, "-isystem");
        if (folder)
            array_push(session->arena, &folders, input_path(session, folder));
    }
    return folders;
}

// A header that was found as a/b.h in one folder would be hidden by a new a/b.h in another.
static void add_header(Batch *batch, const Strings *folders, const char *path) {
    Arena *arena = batch->session->arena;
    array_push(arena, &batch->inputs, path);
    array_each (home, folders) {
        if (strncmp(path, *home, strlen(*home)) != 0)
            continue;
        const char *inner = path + strlen(*home), *end = strrchr(inner, '/');
        for (size_t i = 0; end && i < folders->count; i++)
            array_push(
                arena, &batch->inputs,
                arena_format(arena, "%s/%.*s", folders->items[i], (int)(end - inner), inner));
    }
}

// The rule that -MD writes for make has one file on each line.
static void list_inputs(Batch *batch) {
    Session *session = batch->session;
    Strings folders = search_folders(session);
    const Source *rule =
        source_read(session->compilation->arena, batch_path(batch, "inputs"), session->error);
    for (const char *at = rule ? strchrnul(rule->text, '\n') : ""; *(at += strspn(at, " \\\n"));) {
        Text name = {.arena = session->arena};
        for (; *at && *at != '\n' && strncmp(at, " \\\n", 3) != 0; at++) {
            at += *at == '\\' && at[1] == ' ';
            text_add_bytes(&name, at, 1);
        }
        const char *path = input_path(session, text_string(&name));
        if (strncmp(path, batch->process.scratch, strlen(batch->process.scratch)) != 0)
            add_header(batch, &folders, path);
    }
    array_each (folder, &folders)
        array_push(session->arena, &batch->inputs, *folder);
}

// With a space before it, from the comment "Cuda compilation tools, release 13.0, V13.0.88".
static const char *version_in(Arena *arena, const Source *ptx) {
    const char *line = strstr(ptx->text, "Cuda compilation tools"),
               *at = line ? strstr(line, ", V") : NULL;
    return at ? arena_format(arena, " %.*s", (int)strspn(at + 3, "0123456789."), at + 3) : "";
}

static void collect(Batch *batch, bool wants_signature) {
    Session *session = batch->session;
    Arena *arena = arena_new();
    Error error = {0};
    const Source *text = source_read(arena, batch_path(batch, "kernel.ptx"), &error);
    PtxModule *module = text ? ptx_open(arena, text, session->compilation->folder, &error) : NULL;
    const Dwarf *dwarf = module && wants_signature ? dwarf_read(arena, text->text) : NULL;
    for (size_t i = 0; module && i < batch->jobs.count; i++) {
        Job *job = batch->jobs.items[i];
        const char *entry = ptx_function_in(module, arena_format(arena, "sliceproof_%zu", i));
        if (!entry || !ptx_entry(module, entry, &(Error){0}))
            session_fail(session, "'%s' is not a __global__ function that this file defines",
                         job->instance);
        else if (wants_signature)
            job->result = dwarf ? layout_of_parameters(dwarf, entry) : NULL;
        else
            job->result = json_pack("{ssssss}", "entry", entry, "ptx", ptx_extract(module, entry),
                                    "version", version_in(arena, text));
    }
    if (error.message)
        session_fail(session, "the PTX that nvcc wrote cannot be read: %s", error.message);
    arena_free(arena);
    list_inputs(batch);
}

static void collect_signature(Batch *batch) {
    collect(batch, true);
}

static void collect_code(Batch *batch) {
    collect(batch, false);
}

static void prepare_assembly(Batch *batch) {
    const Job *job = batch->jobs.items[0];
    batch_write(batch, "kernel.ptx", job->input);
    add_arguments(batch, NULL,
                  (const char *[]){"-cubin", batch_path(batch, "kernel.ptx"), "-o",
                                   batch_path(batch, "kernel.cubin"), "-Xptxas", "-v", NULL});
}

// The line is "Used 32 registers, used 1 barriers, 1024 bytes smem", after the entry's name.
static void collect_usage(Batch *batch) {
    Job *job = batch->jobs.items[0];
    Arena *arena = batch->session->arena;
    const char *at =
        strstr(batch->process.output, arena_format(arena, "entry function '%s'", job->instance));
    at = at ? strstr(at, ": Used ") : NULL;
    if (!at)
        return;
    const char *line = arena_string(arena, at, strcspn(at, "\n"));
    const char *unit = strstr(line, " bytes smem"),
               *shared = unit ? memrchr(line, ' ', (size_t)(unit - line)) : "0";
    job->result = json_pack("{sIsI}", "registers", strtoll(line + strlen(": Used "), NULL, 10),
                            "shared", strtoll(shared, NULL, 10));
}

// Of the user's flags, only those for ptxas itself matter here.
static void prepare_cubin(Batch *batch) {
    static const char *const kept[] = {"-maxrregcount", "--maxrregcount", "-Xptxas",
                                       "--ptxas-options"};
    const Job *job = batch->jobs.items[0];
    const Strings *flags = &batch->session->compilation->flags;
    batch_write(batch, "kernel.ptx", job->input);
    for (size_t at = 0; at < flags->count; at++)
        for (size_t i = 0; i < COUNT_OF(kept); i++) {
            const char *value = flag_value(flags, &at, kept[i]);
            if (value)
                batch_add_argument(batch,
                                   arena_format(batch->session->arena, "%s=%s", kept[i], value));
        }
    const char *own[] = {"-cubin",      batch_path(batch, "kernel.ptx"),
                         "-o",          batch_path(batch, "kernel.cubin"),
                         "-arch",       job->instance,
                         "--fmad=false"};
    for (size_t i = 0; i < COUNT_OF(own); i++)
        batch_add_argument(batch, own[i]);
}

const Tool nvcc_cubin_tool = {"ptxas", "cubin 1", true, prepare_cubin, batch_collect_cubin};

static const Tool signature_tool = {"nvcc", "signature 2", false, prepare_signature,
                                    collect_signature},
                  proof_tool = {"nvcc", "proof 1", false, prepare_proof, collect_code},
                  run_tool = {"nvcc", "run 1", false, prepare_run, collect_code},
                  assembler = {"ptxas", "usage 1", true, prepare_assembly, collect_usage};

void ptxas_measure(Session *session, Build builds[], size_t count) {
    Job **jobs = arena_array(session->arena, Job *, count);
    for (size_t i = 0; i < count; i++)
        jobs[i] = session_add(session, &assembler, builds[i].entry, builds[i].ptx->text);
    if (!session_run(session))
        return;
    for (size_t i = 0; i < count; i++) {
        builds[i].registers = result_integer(jobs[i]->result, "registers");
        builds[i].static_shared = result_integer(jobs[i]->result, "shared");
    }
}

static void take_code(const Session *session, Build *build, const Job *job) {
    Text text = {.arena = session->compilation->arena};
    build->ptx = result_ptx(session, job->result);
    build->entry = result_string(session, job->result, "entry");
    const char *version = result_string(session, job->result, "version");
    text_add(&text, "nvcc%s", version ? version : "");
    Strings flags = flags_of(session, job->tool == &proof_tool ? proof_flag : NULL);
    array_each (flag, &flags)
        text_add(&text, " %s", *flag);
    build->compiler = text_string(&text);
}

static Job **add_jobs(Session *session, const Tool *tool, const Build builds[], size_t count) {
    Job **jobs = arena_array(session->arena, Job *, count);
    for (size_t i = 0; i < count; i++)
        jobs[i] = session_add(session, tool, builds[i].name, NULL);
    return jobs;
}

// A proof needs the user's own build too, since its registers are the ones that count.
void nvcc_build(Session *session, Purpose purpose, Build builds[], size_t count) {
    Job **runs = purpose == PURPOSE_SIGNATURE ? NULL : add_jobs(session, &run_tool, builds, count);
    Job **proofs = purpose == PURPOSE_PROOF ? add_jobs(session, &proof_tool, builds, count) : NULL;
    Job **signatures = add_jobs(session, &signature_tool, builds, count);
    if (!session_run(session))
        return;
    for (size_t i = 0; i < count; i++) {
        builds[i].parameters =
            layout_read_fields(session->compilation->arena, signatures[i]->result);
        if (runs)
            take_code(session, &builds[i], runs[i]);
        builds[i].own_ptx = builds[i].ptx;
    }
    if (runs)
        ptxas_measure(session, builds, count);
    for (size_t i = 0; proofs && i < count; i++)
        take_code(session, &builds[i], proofs[i]);
}
