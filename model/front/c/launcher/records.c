// The structs that a launcher uses. Only their members' names and values matter here: how a
// kernel's argument is laid out is left to nvcc.
#include "model/front/c/call/call.h"
#include "model/front/c/launcher/launcher.h"

enum { MAX_RECORD_CELLS = 1 << 14 };

// Reads `<...>` at the parser's place, binds it to the template of `primary`, and spells it out.
static const char *parse_instance(Parser *p, Declaration *primary, Name name,
                                  const Symbol **scope) {
    bool was_probing = p->is_probing;
    p->is_probing = false;
    Call call = parse_callee(p, name);
    if (!call.has_list)
        c_unsupported(p, name.span, "a class template without its arguments");
    Span last = p->last;
    p->call_span = call.span;
    Position before = c_jump_to(p, c_inside(p, primary, primary->first));
    template_bind(p, primary, &call.given, NULL);
    *scope = p->at.locals;
    c_jump_to(p, before);
    p->last = last;
    p->is_probing = was_probing;
    Text text = {.arena = p->arena};
    array_each (argument, &call.given) {
        const char *spelling =
            argument->type || argument->value.type ? spell_argument(p, argument) : NULL;
        if (!spelling)
            c_unsupported(p, call.span, "a class template whose arguments depend on the params");
        text_add(&text, "%s%s", text.length ? ", " : "", spelling ? spelling : "");
    }
    return arena_format(p->arena, "<%s>", text_string(&text));
}

const CType *parse_alias_instance(Parser *p, Declaration *alias, Name name) {
    const Symbol *scope = NULL;
    parse_instance(p, alias, name, &scope);
    Span last = p->last;
    Position before = c_jump_to(p, c_inside(p, alias, alias->name + 2));
    p->at.locals = scope;
    c_nest(p);
    const CType *type = parse_type(p);
    c_unnest(p);
    c_expect(p, ";");
    c_jump_to(p, before);
    p->last = last;
    return type;
}

// The index has no name for a variable's specialization.
static bool may_be_specialized(const Declaration *variable) {
    array_each (stray, &variable->unit->strays)
        for (const Token *token = *stray; token_is(*stray, "template") &&
                                          token->kind != TOKEN_END && !token_is_any(token, "; = {");
             token++)
            if (token_is(token, variable->name->text))
                return true;
    return false;
}

Operand parse_variable_instance(Parser *p, Declaration *variable, Name name) {
    Declaration *instance = arena_copy(p->arena, variable, 1, sizeof *variable);
    instance->template_list = NULL;
    if (variable->scope || may_be_specialized(variable))
        return c_unsupported(p, name.span,
                             "a variable template that is a member or is specialized");
    parse_instance(p, variable, name, &instance->scope);
    c_nest(p);
    Operand value = c_failed(p) ? c_void_value(name.span)
                                : c_read_declared(p, instance, c_span_since(p, name.span));
    c_unnest(p);
    return c_failed(p) ? c_value_of(p, value) : value;
}

static bool is_specialization(const Declaration *declaration) {
    return declaration->template_list && token_is(declaration->name + 1, "<");
}

static bool is_same_record(const Declaration *a, const Declaration *b) {
    return a->kind == DECLARES_RECORD && strcmp(a->space, b->space) == 0;
}

// A specialization that is partial, or cannot be read, might be the one that is meant.
static void choose_specialization(Parser *p, Record *record, Declaration *primary,
                                  const char *instance) {
    for (Declaration *at = names_get(&primary->unit->latest, primary->name->text); at;
         at = at->namesake) {
        if (!is_same_record(at, primary) || !is_specialization(at))
            continue;
        Probe probe;
        Error problem;
        const Symbol *unused;
        probe_start(p, &probe, at, &problem);
        p->at.token = at->name + 1;
        if (!declaration_specializes(at))
            c_unsupported(p, at->name->span, "a partial specialization");
        const char *own = parse_instance(p, primary, (Name){"", .span = at->name->span}, &unused);
        probe_end(p, &probe);
        if (!problem.message && strcmp(own, instance) == 0) {
            *record = (Record){.declaration = at};
            return;
        }
        record->problem = problem.message ? problem : record->problem;
    }
}

const CType *parse_record_type(Parser *p, Declaration *declaration, Name name) {
    Declaration *primary = declaration;
    for (Declaration *at = names_get(&declaration->unit->latest, name.text);
         at && !declaration->scope; at = at->namesake)
        if (is_same_record(at, declaration) && !is_specialization(at) &&
            (at->body || is_specialization(primary)))
            primary = at;
    if (primary->scope)
        return c_unsupported(p, name.span, "a struct inside another").type;
    const Symbol *scope = NULL;
    const char *instance = primary->template_list ? parse_instance(p, primary, name, &scope) : "";
    const char *spelling = arena_format(p->arena, "%s%s%s", primary->space, name.text, instance);
    CType *type = names_get(&p->launcher->records, spelling);
    if (type || c_failed(p))
        return type ? type : ctype_scalar(TYPE_I32);
    type = arena_make(p->arena, CType);
    *type = (CType){SHAPE_RECORD, .width = 1, .spelling = spelling, arena_make(p->arena, Record)};
    *type->record = (Record){primary, .scope = scope};
    names_set(p->arena, &p->launcher->records, spelling, type);
    if (primary->template_list)
        choose_specialization(p, type->record, primary, instance);
    return type;
}

// ---- Members

void record_declare_members(Parser *p, const DeclarationList *members) {
    const Symbol *outer = p->at.locals;
    array_each (member, members) {
        const Symbol *known = p->at.locals;
        while (known != outer && !token_is((*member)->name, known->name))
            known = known->outer;
        Found *found = known != outer ? (Found *)known->used : arena_make(p->arena, Found);
        array_push(p->arena, &found->declarations, *member);
        p->at.frame->block_start = p->at.locals;
        if (known == outer)
            c_declare(p, (*member)->name, c_void_value(p->last))->used = found;
    }
    array_each (member, members)
        (*member)->scope = p->at.locals;
}

static void add_field(Parser *p, Record *record, RecordField field) {
    const Record *inner =
        field.type && field.type->record ? record_of(p, field.type, p->last) : NULL;
    field.first = record->cell_count;
    field.count = c_failed(p) || !field.type ? 0
                  : inner                    ? inner->cell_count
                                             : (size_t)ctype_scalar_count(field.type);
    if (field.type && (field.type->is_reference || (!inner && ctype_is_opaque(field.type)) ||
                       !field.count || field.first + field.count > MAX_RECORD_CELLS))
        c_unsupported(p, p->last, "a member of this type or size");
    if (inner && inner->gap.message && !record->gap.message)
        record->gap = inner->gap;
    if (inner && inner->special.message)
        record->special = inner->special;
    if (c_failed(p))
        return;
    record->cell_count += field.count;
    array_push(p->arena, &record->fields, field);
}

static void read_field(Parser *p, Record *record, Declaration *member) {
    Attempt attempt;
    member->scope = record->scope;
    c_attempt(p, &attempt);
    p->at = c_inside(p, member, member->first);
    RecordField field = {member->name->text, .declaration = member};
    field.type = parse_declared_type(p, member, &(Specifiers){0});
    field.initializer = c_at(p, "=") || c_at(p, "{") ? c_peek(p) : NULL;
    add_field(p, record, field);
    if (c_succeeds(p, &attempt))
        return;
    array_push(p->arena, &record->fields, {field.name, .problem = attempt.problem});
    record->gap = record->gap.message ? record->gap : attempt.problem;
}

static void read_base(Parser *p, Record *record) {
    const Declaration *declaration = record->declaration;
    const Token *token = declaration->specifiers;
    while (token < declaration->body && !token_is(token, ":"))
        token = token_skip(token);
    if (token == declaration->body)
        return;
    p->at.token = token + 1 + token_is_any(token + 1, "public protected private");
    const CType *base = parse_type(p);
    if (p->at.token != declaration->body || !base->record)
        c_unsupported(p, token->span, "this base of a class");
    add_field(p, record, (RecordField){.type = base});
    // The base's names come before those of the template.
    for (const Symbol *symbol = c_failed(p) ? NULL : base->record->scope; symbol;
         symbol = symbol->outer)
        if (symbol->used && record_find_static(base->record, symbol->name) == symbol) {
            Symbol *copy = arena_copy(p->arena, symbol, 1, sizeof *symbol);
            copy->outer = p->at.locals;
            p->at.locals = copy;
        }
}

static bool mentions(TokenRange range, const char *word) {
    for (const Token *token = range.first; token < range.end; token++)
        if (token_is(token, word))
            return true;
    return false;
}

// Copying and destroying must do nothing but what they do by default.
static void read_function(Parser *p, Record *record, Declaration *member,
                          DeclarationList *statics) {
    const char *own = record->declaration->name->text;
    if (!member->body && token_is_any(member->end - 2, "default delete") &&
        !(token_is(member->name, own) && !token_is(member->name - 1, "~") &&
          token_is(member->parameters + 1, ")")))
        return;
    bool is_own = token_is(member->name, own);
    if (declaration_says(member, "virtual") || (is_own && token_is(member->name - 1, "~")) ||
        (is_own &&
         mentions((TokenRange){member->parameters, token_skip(member->parameters)}, own)) ||
        (token_is(member->name, "operator") && token_is(member->name + 1, "=")))
        error_set(&record->special, p->arena, member->name->span,
                  "a class that is virtual, or says how it is copied or destroyed, is outside the "
                  "subset");
    else if (is_own)
        array_push(p->arena, &record->constructors, member);
    else if (declaration_says(member, "static"))
        array_push(p->arena, statics, member);
    else
        array_push(p->arena, &record->methods, member);
}

static void read_members(Parser *p, Record *record) {
    Declaration *declaration = record->declaration;
    Unit *members = arena_make(p->arena, Unit);
    unit_index_members(p->arena, members, declaration);
    c_charge(p, (size_t)(declaration->end - declaration->first));
    DeclarationList statics = {0}, fields = {0};
    array_each (item, &members->declarations) {
        Declaration *member = *item;
        member->unit = declaration->unit;
        member->namesake = NULL;
        if (declaration_is_function(member))
            read_function(p, record, member, &statics);
        else if (member->kind == DECLARES_VARIABLE && !declaration_says(member, "static"))
            array_push(p->arena, &fields, member);
        else if (member->name->kind == TOKEN_NAME)
            array_push(p->arena, &statics, member);
        bool has_object =
            (member->kind == DECLARES_RECORD || member->kind == DECLARES_ENUM) && member->body &&
            (member->name->kind != TOKEN_NAME || !token_is(token_skip(member->body), ";"));
        if (has_object || (member->kind == DECLARES_VARIABLE &&
                           mentions((TokenRange){member->first, member->end}, ":")))
            array_push(p->arena, &members->strays, member->first);
    }
    array_each (stray, &members->strays)
        if (!token_is_any(*stray, "static_assert friend"))
            error_set(&record->gap, p->arena, (*stray)->span, "this member is outside the subset");
    // Every member has a scope, which tells it from what the file declares.
    c_declare(p, NULL, c_void_value(p->last));
    record_declare_members(p, &statics);
    record->scope = p->at.locals;
    array_each (field, &fields)
        read_field(p, record, *field);
}

static void read_record(Parser *p, Record *record) {
    Declaration *declaration = record->declaration;
    if (!declaration->body)
        c_fail(p, declaration->name->span, "'%s' is not defined in this file",
               declaration->name->text);
    else if (mentions((TokenRange){declaration->specifiers, declaration->body}, "union"))
        c_unsupported(p, declaration->name->span, "a union");
    if (c_failed(p))
        return;
    p->at = c_inside(p, declaration, declaration->first);
    p->at.locals = record->scope;
    record->cell_count = 1;
    read_base(p, record);
    read_members(p, record);
}

const Record *record_of(Parser *p, const CType *type, Span span) {
    Record *record = type->record;
    if (!record->is_read && !record->problem.message && !c_failed(p)) {
        Attempt attempt;
        bool was_probing = p->is_probing;
        record->is_read = record->is_open = true;
        p->is_probing = false;
        c_attempt(p, &attempt);
        c_nest(p);
        read_record(p, record);
        c_unnest(p);
        p->at = attempt.position;
        p->last = attempt.last;
        if (!c_succeeds(p, &attempt))
            record->problem = attempt.problem;
        p->is_probing = was_probing;
        record->is_open = false;
    }
    if (record->is_open)
        c_fail(p, span, "'%s' is defined by itself", ctype_name(p->arena, type));
    else if (record->problem.message)
        c_fail(p, span, "'%s' is needed here, and %s", ctype_name(p->arena, type),
               launcher_cause(p, record->problem));
    return c_failed(p) ? NULL : record;
}

const Symbol *record_find_static(const Record *record, const char *name) {
    const Symbol *symbol = record->scope;
    while (symbol && !(symbol->used && strcmp(symbol->name, name) == 0))
        symbol = symbol->outer;
    return symbol;
}

// ---- Names inside a struct

// The struct that the next name stands for, if `::` follows. It reads namespaces on the way.
static const CType *parse_qualifying_record(Parser *p) {
    const Token *first = c_peek(p);
    if (c_consume(p, "decltype"))
        return ctype_plain(p->arena, parse_decltype(p));
    Text qualifier = {.arena = p->arena};
    text_add(&qualifier, "%s", c_consume(p, "::") ? "::" : "");
    while (c_peek(p)->kind == TOKEN_NAME && token_is_any(c_peek(p) + 1, ":: <")) {
        const Token *word = c_next(p);
        Name name = {text_string(&qualifier), word->text, word->span, first};
        Meaning meaning = c_resolve(p, &name);
        const DeclarationList *found = &meaning.found.declarations;
        bool is_class = meaning.symbol ? meaning.symbol->alias != NULL
                                       : found->count && declaration_is_type(found->items[0]) &&
                                             found->items[0]->kind != DECLARES_ENUM;
        if (is_class && token_is(c_at(p, "<") ? token_skip_angles(c_peek(p)) : c_peek(p), "::"))
            return parse_type_meant(p, meaning, name);
        if (!c_consume(p, "::"))
            break;
        text_add(&qualifier, "%s::", word->text);
    }
    return NULL;
}

bool parse_static_member(Parser *p, Meaning *meaning, Name *name) {
    const Token *first = c_peek(p);
    Span last = p->last;
    const CType *type = parse_qualifying_record(p);
    if (!type || !type->record) {
        p->at.token = first;
        p->last = last;
        return false;
    }
    do {
        c_expect(p, "::");
        const Token *word = c_next(p);
        const Record *record = record_of(p, type, word->span);
        const Symbol *member = record ? record_find_static(record, word->text) : NULL;
        if (!member)
            c_fail(p, word->span, "'%s' has no static member '%s' that can be read",
                   ctype_name(p->arena, type), word->text);
        *name = (Name){"::", word->text, c_span_since(p, first->span), word};
        *meaning = member ? (Meaning){.found = *member->used} : (Meaning){0};
        type = c_at(p, "::") ? parse_type_meant(p, *meaning, *name) : NULL;
    } while (type && type->record);
    return true;
}
