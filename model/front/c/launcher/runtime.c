// What a launcher calls on besides its own file: CUDA's runtime, checks, and ways to stop.
//
// Every call of the runtime succeeds. A launch that the driver would refuse breaks `limits`.
#include "model/front/c/launcher/launcher.h"

// An attribute of the device stands for its own value, so only those that are used must be known.
static const char runtime_text[] =
    "struct CUstream_st; typedef CUstream_st *cudaStream_t;"
    "struct CUevent_st; typedef CUevent_st *cudaEvent_t;"
    "enum cudaError { cudaSuccess, cudaErrorInvalidValue, cudaErrorMemoryAllocation,"
    "  cudaErrorInvalidConfiguration = 9, cudaErrorLaunchOutOfResources = 701,"
    "  cudaErrorMisalignedAddress = 716, cudaErrorLaunchFailure = 719, cudaErrorNotSupported = 801,"
    "  cudaErrorUnknown = 999 };"
    "typedef cudaError cudaError_t;"
    "const int cudaStreamDefault = 0, cudaSharedmemCarveoutDefault = -1,"
    "  cudaSharedmemCarveoutMaxShared = 100, cudaSharedmemCarveoutMaxL1 = 0;"
    "const char *cudaGetErrorString(cudaError_t) { return \"\"; }"
    "const char *cudaGetErrorName(cudaError_t) { return \"\"; }"
    "cudaError_t cudaGetDevice(int *device) { *device = 0; return cudaSuccess; }"
    "cudaError_t cudaDeviceGetAttribute(int *value, int attribute, int) {"
    "  *value = attribute; return cudaSuccess; }"
    "const int cudaDevAttrMultiProcessorCount = __sms, cudaDevAttrWarpSize = 32,"
    "  cudaDevAttrMaxThreadsPerBlock = 1024, cudaDevAttrMaxGridDimX = INT_MAX,"
    "  cudaDevAttrMaxGridDimY = 65535, cudaDevAttrMaxGridDimZ = 65535,"
    "  cudaDevAttrMaxSharedMemoryPerBlock = 49152,"
    "  cudaDevAttrMaxSharedMemoryPerBlockOptin = __shared_opt_in,"
    "  cudaDevAttrMaxSharedMemoryPerMultiprocessor = __shared_per_sm,"
    "  cudaDevAttrMaxThreadsPerMultiProcessor = __threads_per_sm,"
    "  cudaDevAttrComputeCapabilityMajor = __architecture / 10,"
    "  cudaDevAttrComputeCapabilityMinor = __architecture % 10;"
    "struct cudaDeviceProp {"
    "  static const int multiProcessorCount = __sms, warpSize = 32, maxThreadsPerBlock = 1024,"
    "    maxThreadsPerMultiProcessor = __threads_per_sm, major = __architecture / 10,"
    "    minor = __architecture % 10, maxGridSize[3] = {INT_MAX, 65535, 65535},"
    "    maxThreadsDim[3] = {1024, 1024, 64};"
    "  static const size_t sharedMemPerBlock = 49152, sharedMemPerBlockOptin = __shared_opt_in,"
    "    sharedMemPerMultiprocessor = __shared_per_sm; };"
    "cudaError_t cudaGetDeviceProperties(cudaDeviceProp *, int) { return cudaSuccess; }";

static const char idle_calls[] =
    "cudaGetLastError cudaPeekAtLastError cudaDeviceSynchronize cudaStreamSynchronize "
    "cudaEventRecord cudaStreamWaitEvent cudaSetDevice cudaFuncSetCacheConfig";
static const char buffer_calls[] = "cudaMemset cudaMemsetAsync";
static const char printing_calls[] = "printf fprintf puts fputs perror fflush";
static const char stopping_calls[] =
    "abort exit _Exit _exit quick_exit terminate __builtin_trap __builtin_unreachable";
// These macros are left as they are where their headers were not read.
static const char condition_checks[] =
    "TORCH_CHECK STD_TORCH_CHECK TORCH_INTERNAL_ASSERT AT_ASSERTM";
static const char status_checks[] = "C10_CUDA_CHECK AT_CUDA_CHECK checkCudaErrors";

void runtime_index(Parser *p) {
    Launcher *launcher = p->launcher;
    unit_index(p->arena, &launcher->runtime,
               lex(p->arena, snippet_at(runtime_text, launcher->function->name->span)).items);
}

static Found find_global(Parser *p, Unit *unit, const char *name) {
    Found found = unit_lookup(p->arena, unit, (Viewpoint){.space = ""}, "", name);
    found.is_global = false;
    return found;
}

Found launcher_lookup(Parser *p, Name name, Found found) {
    Found own =
        name_is_standard(name) ? find_global(p, &p->launcher->runtime, name.text) : (Found){0};
    if (own.declarations.count)
        return own;
    Found given = find_global(p, &p->functions, name.text);
    bool is_defined = false;
    array_each (declaration, &found.declarations)
        is_defined |= (*declaration)->kind != DECLARES_PROTOTYPE;
    bool is_library = *name.qualifier && name_is_standard(name);
    return given.declarations.count && !is_defined && !is_library ? given : found;
}

static const CType *runtime_type(Parser *p, const char *text) {
    Name name = {"", text, .span = p->last};
    return parse_type_meant(p, (Meaning){.found = find_global(p, &p->launcher->runtime, text)},
                            name);
}

bool runtime_is_stream(const CType *type) {
    const char *name = type->shape == SHAPE_POINTER ? type->target->spelling : NULL;
    return name && token_is_any(&(Token){.text = name}, "CUstream_st CUevent_st");
}

Operand runtime_stream(Parser *p, Span span) {
    return (Operand){
        .type = runtime_type(p, "cudaStream_t"), span, {launcher_handle(p, HANDLE_STREAM, span)}};
}

static Operand success(Parser *p, Span span) {
    const CType *type = runtime_type(p, "cudaError_t");
    return c_failed(p) ? c_void_value(span)
                       : (Operand){.type = type, span, {c_integer(p, type->scalar, 0, span)}};
}

static int figure_of(const Target *target, const char *name) {
    return strcmp(name, "__sms") == 0              ? target->sm_count
           : strcmp(name, "__shared_opt_in") == 0  ? target->shared_opt_in
           : strcmp(name, "__shared_per_sm") == 0  ? target->shared_per_sm
           : strcmp(name, "__threads_per_sm") == 0 ? target->threads_per_sm
                                                   : target->architecture;
}

static Operand read_figure(Parser *p, Name name) {
    const Spec *spec = p->builder.spec;
    int figure = figure_of(spec->targets.items[0], name.text);
    array_each (target, &spec->targets)
        if (!figure || figure_of(*target, name.text) != figure)
            return c_fail(p, name.span,
                          "the launcher asks the device for a figure; make `target` one device, "
                          "such as h100");
    return c_value_from(c_integer(p, TYPE_I32, figure, name.span));
}

// Passes over what is only printed, up to one of these marks.
static void skip_unused(Parser *p, const char *ends) {
    const Token *first = c_peek(p);
    while (!c_at_end(p) && !token_is_any(c_peek(p), ends))
        c_skip_brackets(p);
    for (const Token *token = first; !c_failed(p) && token < p->at.token; token++)
        if (token_is_any(token, "++ -- = += -= *= /= %= &= |= ^= <<="))
            c_unsupported(p, token->span, "an assignment in what is only printed");
}

static Span skip_arguments(Parser *p, Name name) {
    c_expect(p, "(");
    skip_unused(p, ")");
    c_expect(p, ")");
    return c_span_since(p, name.span);
}

static Operand stop(Parser *p, Span span) {
    launcher_require(p, c_integer(p, TYPE_BOOL, false, span), span,
                     "the launcher rejects these params here");
    return c_void_value(span);
}

static bool never_returns(Found found) {
    array_each (function, &found.declarations) {
        const Declaration *own = *function;
        for (const Token *token = own->first; token < (own->body ? own->body : own->end); token++)
            if (token_is_any(token, "noreturn __noreturn__ _Noreturn"))
                return true;
    }
    return false;
}

static Operand parse_check(Parser *p, Name name, bool is_status) {
    c_expect(p, "(");
    Operand tested = parse_assignment(p);
    const Expr *holds = c_condition_of(p, tested);
    if (is_status)
        holds = c_make(p, OP_NOT, TYPE_BOOL, holds->span, holds, NULL, NULL);
    skip_unused(p, ")");
    c_expect(p, ")");
    launcher_require(p, holds, c_span_since(p, name.span),
                     "the launcher rejects these params here");
    return c_void_value(name.span);
}

static bool parse_runtime_call(Parser *p, Name name, Operand *result) {
    const Token word = {.text = name.text};
    if (token_is(&word, "cudaFuncSetAttribute"))
        parse_set_attribute(p, name);
    else if (token_is_any(&word, idle_calls) || token_is_any(&word, buffer_calls))
        skip_arguments(p, name);
    else if (strncmp(name.text, "cudaLaunch", strlen("cudaLaunch")) == 0)
        c_unsupported(p, name.span, "a launch other than by <<<...>>>");
    else
        return false;
    if (token_is_any(&word, buffer_calls))
        preprocessor_note(
            &p->file_macros,
            "the %s of line %u is not run; `init` says what a buffer holds at the launch",
            name.text, span_locate(name.span).line);
    *result = success(p, c_span_since(p, name.span));
    return true;
}

static bool parse_library_name(Parser *p, Name name, Operand *result) {
    const Token word = {.text = name.text};
    *result = c_void_value(name.span);
    if (token_is_any(&word, "cudaStreamPerThread cudaStreamLegacy"))
        *result = runtime_stream(p, name.span);
    else if (token_is_any(&word, "cout cerr clog") && c_at(p, "<<"))
        skip_unused(p, "; )");
    else if (token_is_any(&word, printing_calls) || token_is(&word, "C10_CUDA_KERNEL_LAUNCH_CHECK"))
        skip_arguments(p, name);
    else if (token_is_any(&word, stopping_calls))
        stop(p, skip_arguments(p, name));
    else if (token_is_any(&word, condition_checks) || token_is_any(&word, status_checks))
        parse_check(p, name, token_is_any(&word, status_checks));
    else
        return false;
    return true;
}

bool parse_launcher_name(Parser *p, Name name, Found found, Operand *result) {
    bool is_defined = false;
    array_each (declaration, &found.declarations)
        is_defined |= (*declaration)->kind != DECLARES_PROTOTYPE;
    if (p->at.frame->unit == &p->launcher->runtime && strncmp(name.text, "__", 2) == 0) {
        *result = read_figure(p, name);
        return true;
    }
    if (c_at(p, "(") && never_returns(found)) {
        c_skip_brackets(p);
        *result = stop(p, c_span_since(p, name.span));
        return true;
    }
    return parse_kernel(p, name, found, result) ||
           (!is_defined && name_is_standard(name) &&
            (parse_runtime_call(p, name, result) || parse_library_name(p, name, result)));
}

static bool is_string(const Token *token) {
    return token->kind == TOKEN_STRING ||
           token_is_any(token, "__FILE__ __func__ __FUNCTION__ __PRETTY_FUNCTION__");
}

bool parse_launcher_primary(Parser *p, Operand *result) {
    Span span = c_peek(p)->span;
    if (is_string(c_peek(p))) {
        while (is_string(c_peek(p)))
            c_next(p);
        *result = c_pointer_to(p, launcher_handle(p, HANDLE_STRING, span),
                               ctype_const(p->arena, ctype_twin(TYPE_I8)));
    } else if (c_consume(p, "__LINE__")) {
        *result = c_value_from(c_integer(p, TYPE_I32, span_locate(span).line, span));
    } else if (c_consume(p, "throw")) {
        while (!c_at_end(p) && !token_is_any(c_peek(p), "; ) :"))
            c_skip_brackets(p);
        *result = stop(p, c_span_since(p, span));
    } else if (c_at(p, "[")) {
        *result = parse_lambda(p);
    } else {
        return false;
    }
    return true;
}

bool parse_launcher_postfix(Parser *p, Operand *operand) {
    const CType *type = operand->type;
    if (launcher_at_launch(c_peek(p))) {
        *operand = parse_launch(p, *operand);
    } else if (type->record && type->record->call && c_at(p, "(")) {
        Operands arguments = parse_arguments(p);
        *operand = c_call_overloads(p, (DeclarationList){&type->record->call, 1, 1}, arguments,
                                    c_span_since(p, operand->span));
    } else if (type->record && c_consume(p, ".")) {
        *operand = parse_member(p, *operand);
    } else if (type->target && type->target->record && c_consume(p, "->")) {
        *operand = parse_member(p, c_dereference(p, *operand, operand->span));
    } else {
        return false;
    }
    return true;
}
