// Chooses among the functions of one name.
#include "model/front/c/call/call.h"

typedef ARRAY(Match) Matches;

static void add_namespace(Parser *p, DeclarationList *candidates, const char *space,
                          const char *name) {
    Viewpoint from = c_viewpoint(p);
    from.directives = NULL;
    // A template's calls are looked up again where it is used.
    if (p->at.frame->instance.count)
        from.limit = NULL;
    const char *qualifier = arena_format(p->arena, "::%s", space);
    Found found = unit_lookup(p->arena, p->at.frame->unit, from, qualifier, name);
    array_each (function, &found.declarations) {
        bool is_new = declaration_is_function(*function);
        array_each (known, candidates)
            is_new &= *known != *function;
        if (is_new)
            array_push(p->arena, candidates, *function);
    }
}

// Argument-dependent lookup. CUDA's classes lie in the global namespace.
static DeclarationList with_associated(Parser *p, const Call *call, DeclarationList found) {
    DeclarationList candidates = {0};
    array_each (function, &found)
        array_push(p->arena, &candidates, *function);
    // What stands in for the file's function has no rival in the file.
    bool is_open =
        c_in_file(p) && !*call->name.qualifier && (!found.count || found.items[0]->unit->is_file);
    for (size_t i = 0; i < call->arguments.count && is_open; i++) {
        const CType *type = call->arguments.items[i].type;
        while (type->target)
            type = type->target;
        const char *path = type->enumeration, *colon = path ? strrchr(path, ':') : NULL;
        if (path || ctype_is_class(type))
            add_namespace(p, &candidates,
                          colon ? arena_string(p->arena, path, (size_t)(colon + 1 - path)) : "",
                          call->name.text);
    }
    return candidates;
}

static unsigned worst_rank(const Match *match) {
    unsigned rank = RANK_EXACT;
    array_each (parameter, &match->parameters)
        rank = parameter->conversion.rank > rank ? parameter->conversion.rank : rank;
    return rank;
}

static bool is_better(const Call *call, const Match *a, const Match *b) {
    bool is_lenient = worst_rank(a) == RANK_LENIENT;
    if (is_lenient != (worst_rank(b) == RANK_LENIENT))
        return !is_lenient;
    bool wins = false, loses = false, is_narrower = false, is_wider = false;
    for (size_t i = 0; i < call->arguments.count; i++) {
        const Parameter *mine = &a->parameters.items[i], *theirs = &b->parameters.items[i];
        int order = conversion_compare(mine->conversion, theirs->conversion);
        wins |= order < 0;
        loses |= order > 0;
        is_narrower |= mine->specificity > theirs->specificity;
        is_wider |= mine->specificity < theirs->specificity;
    }
    if (wins || loses)
        return !loses;
    return a->is_template != b->is_template ? b->is_template : is_narrower && !is_wider;
}

static bool is_same_function(Parser *p, const Match *a, const Match *b) {
    bool is_same = strcmp(a->function->space, b->function->space) == 0 &&
                   a->is_template == b->is_template && a->parameters.count == b->parameters.count &&
                   a->template_arguments.count == b->template_arguments.count;
    for (size_t i = 0; is_same && i < a->parameters.count; i++) {
        const Parameter *mine = &a->parameters.items[i], *theirs = &b->parameters.items[i];
        is_same = mine->specificity == theirs->specificity &&
                  c_is_same_parameter(p, mine->type, theirs->type);
    }
    return is_same;
}

static Match *find_best(Parser *p, const Call *call, const Matches *viable) {
    Match *best = viable->items;
    array_each (match, viable)
        if (is_better(call, match, best))
            best = match;
    array_each (rival, viable) {
        if (rival == best || is_better(call, best, rival))
            continue;
        if ((best->function->body && rival->function->body) || !is_same_function(p, best, rival))
            c_fail(p, call->name.span,
                   "this call fits the '%s' of line %u and that of line %u equally",
                   call->name.text, span_locate(rival->function->name->span).line,
                   span_locate(best->function->name->span).line);
        else if (rival->function->first < best->function->first)
            best = rival; // the first declaration has the defaults
    }
    return best;
}

// Whether no other function could fit better, whatever it takes.
static bool is_unbeatable(const Match *match, const Declaration *other) {
    bool may_qualify = false, is_exact = !match->is_template;
    for (const Token *token = other->parameters, *end = token_skip(token); token < end; token++)
        may_qualify |= token_is_any(token, "& && *");
    array_each (parameter, &match->parameters)
        is_exact &=
            parameter->conversion.rank == RANK_EXACT &&
            !(may_qualify && (parameter->conversion.detail ||
                              (parameter->type->is_reference && parameter->type->is_const)));
    return is_exact;
}

// A file's global functions overload those that CUDA declares there, which are no templates and
// take C's own types. Returns whether CUDA's is meant.
static bool yields_to_cuda(Parser *p, const Call *call, const Match *best) {
    bool has_class = false, is_promoted = true;
    array_each (argument, &call->arguments) {
        const CType *type = argument->type->target ? argument->type->target : argument->type;
        has_class |= ctype_is_class(type) || type->enumeration;
        is_promoted &= ctype_is_number(type) && type_promoted(type->scalar) == type->scalar &&
                       ctype_similar(type, ctype_leaf(call->arguments.items->type->target
                                                          ? call->arguments.items->type->target
                                                          : call->arguments.items->type));
    }
    unsigned rank = best ? worst_rank(best) : RANK_NONE;
    if (rank == RANK_EXACT &&
        (!best->is_template || call->has_list || (has_class && call->name.text[0] != '_')))
        return false;
    if (rank >= RANK_LENIENT || (!has_class && (rank == RANK_USER || is_promoted)))
        return true;
    c_unsupported(p, call->name.span,
                  arena_format(p->arena, "choosing between CUDA's '%s' and that of line %u",
                               call->name.text, span_locate(best->function->name->span).line));
    return false;
}

// A kernel can call no function that is only the host's, unless that is constexpr.
static bool may_be_called(const Parser *p, const Declaration *function) {
    if (!c_in_file(p) || !p->at.frame->function ||
        !(declaration_says(p->at.frame->function, "__global__") ||
          declaration_says(p->at.frame->function, "__device__")))
        return true;
    for (const Token *word = function->specifiers; word < function->name; word++)
        if (token_is_any(word, "__device__ constexpr") || token_is_capitals(word))
            return true;
    return false;
}

Match overload_resolve(Parser *p, const Call *call, Found found) {
    DeclarationList candidates = with_associated(p, call, found.declarations);
    bool meets_cuda =
        c_in_file(p) && (found.is_global || found.library) && c_is_cuda_function(call->name.text);
    if (!candidates.count && !meets_cuda) { // one that is declared too late is still the best guess
        Viewpoint from = c_viewpoint(p);
        from.limit = NULL;
        candidates =
            unit_lookup(p->arena, p->at.frame->unit, from, call->name.qualifier, call->name.text)
                .declarations;
    }
    Matches viable = {0}, unread = {0}, others = {0};
    array_each (candidate, &candidates) {
        if (!declaration_is_function(*candidate) || declaration_specializes(*candidate))
            continue;
        Match match = match_function(p, call, *candidate);
        bool is_unread = match.problem.message && may_be_called(p, *candidate);
        Matches *list = !match.is_viable || (match.problem.message && !is_unread) ? &others
                        : is_unread                                               ? &unread
                                                                                  : &viable;
        array_push(p->arena, list, match);
    }
    Match *best = viable.count ? find_best(p, call, &viable) : NULL;
    array_each (match, &unread)
        if (!best || !is_unbeatable(best, match->function))
            c_fail(p, match->problem.span, "%s%s", match->problem.message,
                   !best ? ""
                         : arena_format(p->arena, "; the call on line %u may mean this '%s'",
                                        span_locate(call->span).line, call->name.text));
    if (c_failed(p) || !candidates.count || (meets_cuda && yields_to_cuda(p, call, best)))
        return (Match){0};
    if (best)
        return *best;
    // With one candidate, binding the arguments says best what is wrong.
    const Match *only = others.count == 1 ? others.items : NULL;
    if (!only)
        c_fail(p, call->name.span, "no definition of '%s' fits this call", call->name.text);
    else if (only->problem.message)
        c_fail(p, only->problem.span, "%s", only->problem.message);
    return only && !c_failed(p) ? *only : (Match){0};
}

Declaration *overload_definition(Parser *p, const Call *call, const Match *match) {
    Call full = *call;
    full.given = match->template_arguments;
    Declaration *definition = NULL;
    for (Declaration *at = names_get(&match->function->unit->latest, call->name.text);
         at && !match->function->scope; at = at->namesake) {
        if (at->kind != DECLARES_FUNCTION || declaration_specializes(at))
            continue;
        Match other = match_function(p, &full, at);
        if (other.problem.message || !other.is_viable || !is_same_function(p, match, &other))
            continue;
        if (definition)
            c_unsupported(p, call->name.span, "a prototype that two definitions seem to fit");
        definition = at;
    }
    if (!definition)
        c_fail(p, call->name.span,
               "'%s' is declared on line %u, but this file does not define it in its namespace%s",
               call->name.text, span_locate(match->function->name->span).line,
               p->launcher ? "; a function under `functions` can stand in for it" : "");
    return c_failed(p) ? NULL : definition;
}

// C++ has words for some operators, and since C++20 rewrites one comparison as another.
static bool may_stand_for(const char *declared, const char *mark) {
    static const char *const kin[] = {"&& and",   "|| or",     "! not",       "~ compl",
                                      "& bitand", "| bitor",   "^ xor",       "&= and_eq",
                                      "|= or_eq", "^= xor_eq", "== != not_eq"};
    const Token first = {.text = declared}, second = {.text = mark};
    for (size_t i = 0; i < COUNT_OF(kin); i++)
        if (token_is_any(&first, kin[i]) && token_is_any(&second, kin[i]))
            return true;
    return token_is(&first, mark) ||
           (token_is(&first, "<=>") && token_is_any(&second, "< <= > >="));
}

void c_refuse_overloaded(Parser *p, const char *mark, const Operand *operands, size_t count) {
    const Unit *unit = p->at.frame->unit ? p->at.frame->unit : &p->functions;
    Call call = {.arguments = {(Operand *)operands, count, count}, .span = operands->span};
    bool has_own_type = false;
    array_each (operand, &call.arguments)
        has_own_type |= ctype_is_class(operand->type) || operand->type->enumeration;
    for (size_t i = 0; has_own_type && i < unit->operators.count; i++) {
        Declaration *function = unit->operators.items[i];
        Text spelling = {.arena = p->arena};
        for (const Token *token = function->name + 1; token < function->parameters; token++)
            text_add(&spelling, "%s", token->text);
        if (!may_stand_for(text_string(&spelling), mark) || function == p->at.frame->function)
            continue;
        // No operand is a struct, so an operator of structs can be ruled out without reading them.
        struct Launcher *launcher = p->launcher;
        p->launcher =
            operands[0].type->record || operands[count - 1].type->record ? launcher : NULL;
        Match match = match_function(p, &call, function);
        p->launcher = launcher;
        if (match.is_viable && worst_rank(&match) < RANK_USER)
            c_unsupported(p, call.span,
                          arena_format(p->arena, "the overloaded operator%s of line %u", mark,
                                       span_locate(function->name->span).line));
    }
}
