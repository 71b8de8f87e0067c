// What a launcher calls on besides its own file: CUDA's runtime, checks, and ways to stop.
//
// Every call of the runtime succeeds. A launch that the driver would refuse breaks `limits`.
#include "model/front/c/launcher/launcher.h"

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

bool runtime_is_stream(const CType *type) {
    const char *name = type->shape == SHAPE_POINTER ? type->target->spelling : NULL;
    return name && token_is_any(&(Token){.text = name}, "CUstream_st CUevent_st");
}

Operand runtime_stream(Parser *p, Span span) {
    return (Operand){.type = library_type(p, "", "cudaStream_t"),
                     span,
                     {launcher_handle(p, HANDLE_STREAM, span)}};
}

// An escape would let two literals differ and their texts not.
Operand runtime_string(Parser *p, const char *literal, Span span) {
    bool is_plain = literal && *literal == '"' && !strchr(literal, '\\');
    const Expr *handle =
        is_plain ? names_get(&p->strings, literal) : launcher_handle(p, HANDLE_STRING, span);
    if (!handle) {
        handle = launcher_handle(p, HANDLE_FIRST_TEXT + (uint32_t)p->strings.count, span);
        names_set(p->arena, &p->strings, literal, (void *)handle);
    }
    return c_pointer_to(p, c_placed(p, handle, span), ctype_const(p->arena, ctype_twin(TYPE_I8)));
}

static Operand success(Parser *p, Span span) {
    const CType *type = library_type(p, "", "cudaError_t");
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
            return c_fail(p, name.span, "the launcher asks the device for a figure" TARGET_ADVICE);
    return c_value_from(c_integer(p, TYPE_I32, figure, name.span));
}

// It depends on the registers that ptxas gives a kernel, so the spec says what it may be.
static Operand read_occupancy(Parser *p, Span span) {
    const Symbol *given = names_get(&p->globals, "blocks_per_sm");
    if (!given)
        return c_fail(
            p, span,
            "the launcher asks how many blocks fit on an SM" STAND_IN_ADVICE NUMBER_STAND_IN
            " 'blocks_per_sm'");
    c_note(p, "the launcher's occupancy is taken to be `blocks_per_sm`");
    return c_read_symbol(p, given, span);
}

static Operand refuse_copy(Parser *p, Span span) {
    launcher_refuse(
        p,
        (Error){"this copies a tensor that is not contiguous; give the copy as the tensor", span});
    return c_void_value(span);
}

// Passes over what is only printed, up to one of these marks.
static void skip_unused(Parser *p, const char *ends) {
    const Token *first = c_peek(p);
    while (!c_at_end(p) && !token_is_any(c_peek(p), ends))
        c_skip_brackets(p);
    launcher_require_no_effect(p, (TokenRange){first, p->at.token});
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
    while (!c_at_end(p) && !c_at(p, ")")) // the message is worked out only if the check fails
        c_skip_brackets(p);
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
    else if (token_is(&word, "cudaLaunchKernelEx"))
        parse_configured_launch(p, name);
    else if (token_is_any(&word, "cudaLaunchKernel cudaLaunchCooperativeKernel"))
        parse_launch_by_addresses(p, name, !token_is(&word, "cudaLaunchKernel"));
    else if (strncmp(name.text, "cudaLaunch", strlen("cudaLaunch")) == 0)
        c_unsupported(p, name.span, arena_format(p->arena, "'%s'", name.text));
    else
        return false;
    if (token_is_any(&word, buffer_calls))
        c_note(p, "the %s of line %u is not run; `init` says what a buffer holds at the launch",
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
    if (p->at.frame->unit == &p->launcher->library && strncmp(name.text, "__", 2) == 0) {
        *result = strcmp(name.text, "__refuse_copy") == 0     ? refuse_copy(p, name.span)
                  : strcmp(name.text, "__blocks_per_sm") == 0 ? read_occupancy(p, name.span)
                                                              : read_figure(p, name);
        return true;
    }
    if (c_at(p, "(") && never_returns(found)) {
        c_skip_brackets(p);
        *result = stop(p, c_span_since(p, name.span));
        return true;
    }
    return parse_kernel(p, name, found, result) ||
           (!found_is_defined(found) && name_is_standard(name) &&
            (parse_runtime_call(p, name, result) || parse_library_name(p, name, result)));
}

// Such a function keeps a cache or asks a framework, in code that cannot be read.
bool parse_accessor_call(Parser *p, Found found, Name name, Operand *result) {
    const Declaration *function = found.declarations.count ? found.declarations.items[0] : NULL;
    const Token *type =
        function && function->specifiers < function->name ? function->name - 1 : NULL;
    if (!type || !c_at(p, "(") || function->unit == &p->launcher->library ||
        function->unit == &p->functions)
        return false;
    bool is_stream = token_is(type, "cudaStream_t"), is_pointer = token_is(type, "*");
    if (type > function->specifiers && token_is_any(type, "* &"))
        type--;
    if ((!is_stream && !token_is(type, "cudaDeviceProp")) ||
        !launcher_takes_only_values(function) ||
        (function->body && launcher_may_launch(p, function)))
        return false;
    parse_arguments(p);
    Span span = c_span_since(p, name.span);
    if (is_stream) {
        *result = runtime_stream(p, span);
        return true;
    }
    c_note(p, "'%s' is taken to give the properties of the target", name.text);
    *result = record_default(p, library_type(p, "", "cudaDeviceProp"), true, span);
    *result = is_pointer ? c_address_of(p, *result, span) : *result;
    return true;
}

static bool is_string(const Token *token) {
    return token->kind == TOKEN_STRING ||
           token_is_any(token, "__FILE__ __func__ __FUNCTION__ __PRETTY_FUNCTION__");
}

bool parse_launcher_primary(Parser *p, Operand *result) {
    Span span = c_peek(p)->span;
    if (is_string(c_peek(p))) {
        const char *literal = c_next(p)->text;
        for (; is_string(c_peek(p)); c_next(p))
            literal = NULL;
        *result = runtime_string(p, literal, span);
    } else if (c_consume(p, "__LINE__")) {
        *result = c_value_from(c_integer(p, TYPE_I32, span_locate(span).line, span));
    } else if (c_consume(p, "throw")) {
        while (!c_at_end(p) && !token_is_any(c_peek(p), "; ) :"))
            c_skip_brackets(p);
        *result = stop(p, c_span_since(p, span));
    } else if (c_at(p, "this")) {
        Name name = parse_name(p);
        const Symbol *object = c_resolve(p, &name).symbol;
        *result = object ? c_read_symbol(p, object, span) : c_unsupported(p, span, "'this'");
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
    } else if (type->record && c_consume(p, "->")) {
        *operand =
            parse_member(p, c_dereference(p, record_apply(p, *operand, "->", NULL), operand->span));
    } else if (type->record && c_consume(p, "[")) {
        Operand index = parse_expression(p);
        c_expect(p, "]");
        *operand = record_apply(p, *operand, "[", &index);
    } else if (runtime_is_stream(type) && c_at(p, ".") && token_is(c_peek(p) + 1, "stream")) {
        p->at.token += 2; // PyTorch wraps a stream in a class
        skip_arguments(p, (Name){.span = operand->span});
    } else if (type->target && type->target->record && c_consume(p, "->")) {
        *operand = parse_member(p, c_dereference(p, *operand, operand->span));
    } else {
        return false;
    }
    return true;
}
