// The body of a function: its scopes, labels and instructions.
#include <assert.h>
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "model/front/ptx/syntax/module.h"

typedef struct NameScope {
    struct NameScope *outer;
    Names symbols;
    Names ranges; // `%r<9>` under "%r", as a Symbol whose `position` is 9
} NameScope;

// A name that no register or variable has where it stands. It may be that of a later label.
typedef struct Reference {
    NameScope *scope;
    Symbol *placeholder;
} Reference;

typedef struct BodyParser {
    Reader *reader;
    Lexer *lexer;
    Function *function;
    NameScope *scope;
    unsigned depth;
    Places places;
    bool is_labelled;
    ARRAY(Reference) references;
    SymbolList tables;
} BodyParser;

// A register of a range comes into being when it is first named.
static Symbol *find_in_ranges(BodyParser *p, NameScope *scope, const char *name) {
    enum { MAX_DIGITS = 9 };
    size_t length = strlen(name);
    for (size_t stem = length; scope->ranges.count && stem > 1 && length - stem < MAX_DIGITS &&
                               isdigit((unsigned char)name[stem - 1]);) {
        stem--;
        const Symbol *range = names_get(&scope->ranges, arena_string(p->lexer->arena, name, stem));
        if (!range || strtoul(name + stem, NULL, 10) >= range->position)
            continue;
        Symbol *symbol = arena_copy(p->lexer->arena, range, 1, sizeof *range);
        symbol->name = name;
        symbol->slot = p->function->slot_count++;
        names_set(p->lexer->arena, &scope->symbols, name, symbol);
        return symbol;
    }
    return NULL;
}

static Symbol *find_symbol(BodyParser *p, NameScope *scope, const char *name) {
    for (; scope; scope = scope->outer) {
        Symbol *symbol = names_get(&scope->symbols, name);
        if (symbol || (symbol = find_in_ranges(p, scope, name)))
            return symbol;
    }
    return NULL;
}

static Symbol *parse_name(BodyParser *p) {
    Lexer *lexer = p->lexer;
    Span span = lexer->token.span;
    const char *name = ptx_expect_kind(lexer, LEXEME_NAME, "a name");
    Symbol *symbol = find_symbol(p, p->scope, name);
    if (lexer->token.kind == LEXEME_DOTTED) {
        name = arena_format(lexer->arena, "%s%s", name, ptx_expect_kind(lexer, LEXEME_DOTTED, ""));
        if (symbol && symbol->kind != SYMBOL_UNSUPPORTED)
            ptx_syntax_error(lexer, span, "parts of a register, such as %s, are not supported",
                             name);
    }
    if (symbol && symbol->kind != SYMBOL_LABEL)
        return symbol;
    if (!symbol && *name == '%' && (symbol = names_get(&p->reader->symbols, name)))
        return symbol;
    symbol = arena_make(lexer->arena, Symbol);
    *symbol = (Symbol){SYMBOL_LABEL, name, span, .slot = (uint32_t)p->references.count};
    array_push(lexer->arena, &p->references, {p->scope, symbol});
    return symbol;
}

static Operand parse_operand(BodyParser *p, unsigned depth);

static OperandList parse_operands(BodyParser *p, const char *close, unsigned depth) {
    OperandList list = {0};
    if (depth > 2)
        ptx_unexpected(p->lexer, "a register or a number");
    while (!ptx_at_end(p->lexer) && !ptx_at(p->lexer, close)) {
        if (list.count)
            ptx_expect(p->lexer, ",");
        array_push(p->lexer->arena, &list, parse_operand(p, depth));
    }
    ptx_expect(p->lexer, close);
    return list;
}

static Operand parse_group(BodyParser *p, OperandKind kind, const char *close, unsigned depth) {
    OperandList list = parse_operands(p, close, depth + 1);
    return (Operand){kind, .count = (uint32_t)list.count, .items = list.items};
}

static bool at_name(const Lexer *lexer) {
    return lexer->token.kind == LEXEME_NAME && !ptx_at(lexer, "WARP_SZ");
}

static Operand parse_single(BodyParser *p, unsigned depth) {
    Lexer *lexer = p->lexer;
    if (ptx_accept(lexer, "{"))
        return parse_group(p, OPERAND_VECTOR, "}", depth);
    if (ptx_accept(lexer, "["))
        return parse_group(p, OPERAND_ADDRESS, "]", depth);
    if (ptx_accept(lexer, "_"))
        return (Operand){.kind = OPERAND_SINK};
    bool is_negated = ptx_accept(lexer, "!");
    if (is_negated || at_name(lexer)) {
        Operand operand = {OPERAND_SYMBOL, is_negated, .symbol = parse_name(p)};
        if (ptx_at(lexer, "+") || ptx_at(lexer, "-"))
            operand.bits = ptx_parse_constant(lexer).bits;
        return operand;
    }
    Lexer ahead = *lexer;
    if (ptx_accept(&ahead, "(") && (at_name(&ahead) || ptx_at(&ahead, ")"))) {
        *lexer = ahead;
        return parse_group(p, OPERAND_LIST, ")", depth);
    }
    Lexeme number = ptx_parse_constant(lexer);
    return (Operand){number.kind == LEXEME_FLOAT    ? OPERAND_FLOAT
                     : number.kind == LEXEME_DOUBLE ? OPERAND_DOUBLE
                                                    : OPERAND_INTEGER,
                     .bits = number.bits};
}

static Operand parse_operand(BodyParser *p, unsigned depth) {
    Operand first = parse_single(p, depth);
    if (!ptx_accept(p->lexer, "|"))
        return first;
    Operand both[] = {first, parse_single(p, depth)};
    return (Operand){OPERAND_PAIR, .count = 2,
                     .items = arena_copy(p->lexer->arena, both, 2, sizeof(Operand))};
}

// Whatever an instruction writes is in its first operand.
static void count_writes(const Operand *operand) {
    if (operand->kind == OPERAND_SYMBOL)
        operand->symbol->write_count++;
    for (uint32_t at = 0; operand->kind != OPERAND_ADDRESS && at < operand->count; at++)
        count_writes(&operand->items[at]);
}

static void parse_instruction(BodyParser *p, Instruction instruction) {
    Lexer *lexer = p->lexer;
    const char *qualifiers[PTX_MAX_QUALIFIERS];
    unsigned count = 0;
    while (lexer->token.kind == LEXEME_DOTTED && count < PTX_MAX_QUALIFIERS)
        qualifiers[count++] = ptx_expect_kind(lexer, LEXEME_DOTTED, "a qualifier");
    instruction.qualifiers = arena_copy(lexer->arena, qualifiers, count, sizeof *qualifiers);
    instruction.qualifier_count = count;
    instruction.operands = parse_operands(p, ";", 0);
    instruction.text = span_join(instruction.text, lexer->last);
    instruction.place = p->places.current.source ? p->places.current : instruction.text;
    instruction.is_labelled = p->is_labelled;
    p->is_labelled = false;
    if (instruction.operands.count)
        count_writes(instruction.operands.items);
    const Operand *operands = instruction.operands.items;
    if (instruction.operands.count == 2 && strcmp(instruction.name, "mov") == 0 &&
        operands->kind == OPERAND_SYMBOL)
        operands->symbol->moved = operands + 1;
    array_push(lexer->arena, &p->function->instructions, instruction);
    if (p->function->instructions.count > PTX_MAX_INSTRUCTIONS)
        ptx_syntax_error(lexer, p->function->entry.span,
                         "this function is past the limit of %d instructions",
                         PTX_MAX_INSTRUCTIONS);
}

static void declare(BodyParser *p, Names *names, Symbol *symbol) {
    if (names_get(names, symbol->name))
        ptx_syntax_error(p->lexer, symbol->span, "'%s' is declared twice", symbol->name);
    names_set(p->lexer->arena, names, symbol->name, symbol);
}

static void parse_label(BodyParser *p, const char *name, Span span) {
    Lexer *lexer = p->lexer;
    Symbol *label = arena_make(lexer->arena, Symbol);
    *label =
        (Symbol){SYMBOL_LABEL, name, span, .position = (uint32_t)p->function->instructions.count};
    if (ptx_accept(lexer, ".branchtargets")) {
        label->kind = SYMBOL_TARGETS;
        label->targets = parse_operands(p, ";", 1);
        array_push(lexer->arena, &p->tables, label);
    } else if (ptx_accept(lexer, ".callprototype") || ptx_accept(lexer, ".calltargets")) {
        label->kind = SYMBOL_UNSUPPORTED;
        label->why = "the type of a call, as a value";
        while (!ptx_at_end(lexer) && !ptx_accept(lexer, ";"))
            ptx_next(lexer);
    } else {
        p->is_labelled = true;
    }
    declare(p, &p->scope->symbols, label);
}

static void parse_declaration(BodyParser *p) {
    Lexer *lexer = p->lexer;
    Symbol specifiers = ptx_parse_specifiers(lexer);
    do {
        Symbol *symbol = ptx_parse_declarator(lexer, &specifiers);
        bool is_range = ptx_accept(lexer, "<");
        if (is_range) {
            symbol->position = ptx_expect_count(lexer);
            ptx_expect(lexer, ">");
        } else {
            symbol->slot = p->function->slot_count++;
        }
        declare(p, is_range ? &p->scope->ranges : &p->scope->symbols, symbol);
    } while (ptx_accept(lexer, ","));
    ptx_expect(lexer, ";");
}

static void open_scope(BodyParser *p) {
    NameScope *scope = arena_make(p->lexer->arena, NameScope);
    scope->outer = p->scope;
    p->scope = scope;
    if (++p->depth > PTX_MAX_NESTING)
        ptx_syntax_error(p->lexer, p->lexer->last, "this nests past the limit of %d levels",
                         PTX_MAX_NESTING);
}

static void parse_statement(BodyParser *p) {
    Lexer *lexer = p->lexer;
    Instruction instruction = {.text = lexer->token.span};
    if (ptx_accept(lexer, "{")) {
        open_scope(p);
    } else if (ptx_accept(lexer, "}")) {
        p->scope = p->scope->outer;
        p->depth--;
    } else if (ptx_accept(lexer, ".loc")) {
        ptx_parse_loc(p->reader->module, lexer, &p->places);
    } else if (ptx_accept(lexer, ".pragma")) {
        do
            ptx_expect_string(lexer);
        while (ptx_accept(lexer, ","));
    } else if (lexer->token.kind == LEXEME_DOTTED) {
        parse_declaration(p);
    } else if (!ptx_accept(lexer, ";")) {
        if (ptx_accept(lexer, "@")) {
            bool is_negated = ptx_accept(lexer, "!");
            instruction.guard = (Operand){OPERAND_SYMBOL, is_negated, .symbol = parse_name(p)};
        }
        instruction.name = ptx_expect_kind(lexer, LEXEME_NAME, "an instruction");
        if (!instruction.guard.kind && ptx_accept(lexer, ":"))
            parse_label(p, instruction.name, instruction.text);
        else
            parse_instruction(p, instruction);
    }
}

static void resolve(BodyParser *p, Operand *operand) {
    for (uint32_t at = 0; at < operand->count; at++)
        resolve(p, &operand->items[at]);
    if (operand->kind != OPERAND_SYMBOL || operand->symbol->kind != SYMBOL_LABEL)
        return;
    assert(p->references.items);
    const Reference *reference = &p->references.items[operand->symbol->slot];
    const char *name = reference->placeholder->name;
    Symbol *symbol = find_symbol(p, reference->scope, name);
    if (!symbol || symbol->kind == SYMBOL_REGISTER || symbol->kind == SYMBOL_VARIABLE)
        symbol = ptx_module_symbol(p->reader, name);
    if (symbol)
        operand->symbol = symbol;
    else
        ptx_syntax_error(p->lexer, reference->placeholder->span, "'%s' is not declared", name);
}

void ptx_parse_body(Reader *reader, Lexer *lexer, Function *function) {
    BodyParser *p = &(BodyParser){reader, lexer, function, .scope = NULL};
    ptx_expect(lexer, "{");
    open_scope(p);
    array_each (symbol, &function->results)
        declare(p, &p->scope->symbols, *symbol);
    array_each (symbol, &function->parameters)
        declare(p, &p->scope->symbols, *symbol);
    while (p->scope && !ptx_at_end(lexer))
        parse_statement(p);
    if (p->scope)
        ptx_unexpected(lexer, "'}'");
    array_each (instruction, &function->instructions) {
        resolve(p, &instruction->guard);
        array_each (operand, &instruction->operands)
            resolve(p, operand);
    }
    array_each (table, &p->tables)
        array_each (target, &(*table)->targets)
            resolve(p, target);
}
