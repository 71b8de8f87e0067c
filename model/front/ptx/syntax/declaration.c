// Types, variables with their initializers, and the signatures of functions.
#include <string.h>

#include "model/front/ptx/syntax/module.h"
#include "model/numerics/floats.h"

static const DataType DATA_TYPES[] = {
    {".pred", TYPE_BOOL, 1, 1},    {".b8", TYPE_U8, 8, 1},        {".b16", TYPE_U16, 16, 1},
    {".b32", TYPE_U32, 32, 1},     {".b64", TYPE_U64, 64, 1},     {".b128", TYPE_VOID, 128, 1},
    {".u8", TYPE_U8, 8, 1},        {".u16", TYPE_U16, 16, 1},     {".u32", TYPE_U32, 32, 1},
    {".u64", TYPE_U64, 64, 1},     {".s8", TYPE_I8, 8, 1},        {".s16", TYPE_I16, 16, 1},
    {".s32", TYPE_I32, 32, 1},     {".s64", TYPE_I64, 64, 1},     {".f16", TYPE_F16, 16, 1},
    {".bf16", TYPE_BF16, 16, 1},   {".f32", TYPE_F32, 32, 1},     {".f64", TYPE_F64, 64, 1},
    {".f16x2", TYPE_F16, 32, 2},   {".bf16x2", TYPE_BF16, 32, 2}, {".f32x2", TYPE_F32, 64, 2},
    {".u16x2", TYPE_U16, 32, 2},   {".s16x2", TYPE_I16, 32, 2},   {".e4m3x2", TYPE_E4M3, 16, 2},
    {".e5m2x2", TYPE_E5M2, 16, 2},
};

const DataType *ptx_data_type(const char *name) {
    for (const DataType *type = DATA_TYPES; type < DATA_TYPES + COUNT_OF(DATA_TYPES); type++)
        if (*name && type->name[1] == name[1] && strcmp(type->name, name) == 0)
            return type;
    return NULL;
}

StateSpace ptx_state_space(const char *name) {
    static const struct {
        const char *name;
        StateSpace space;
    } SPACES[] = {
        {".global", STATE_GLOBAL},      {".const", STATE_CONST},
        {".shared", STATE_SHARED},      {".shared::cta", STATE_SHARED},
        {".local", STATE_LOCAL},        {".param", STATE_PARAM},
        {".param::entry", STATE_PARAM}, {".param::func", STATE_PARAM},
        {".reg", STATE_REGISTER},       {".shared::cluster", STATE_SHARED},
    };
    for (size_t at = 0; at < COUNT_OF(SPACES); at++)
        if (strcmp(SPACES[at].name, name) == 0)
            return SPACES[at].space;
    return STATE_GENERIC;
}

static void skip_parentheses(Lexer *lexer) {
    size_t depth = 0;
    do {
        depth += ptx_at(lexer, "(");
        depth -= depth && ptx_at(lexer, ")");
        ptx_next(lexer);
    } while (depth && !ptx_at_end(lexer));
}

static bool accept_linkage(Lexer *lexer) {
    return ptx_accept(lexer, ".visible") || ptx_accept(lexer, ".weak") ||
           ptx_accept(lexer, ".common") || ptx_accept(lexer, ".extern");
}

Symbol ptx_parse_specifiers(Lexer *lexer) {
    Symbol symbol = {SYMBOL_VARIABLE, .span = lexer->token.span};
    bool is_pointer = false; // what follows .ptr describes the memory that it points to
    while (lexer->token.kind == LEXEME_DOTTED) {
        symbol.is_extern |= ptx_at(lexer, ".extern");
        if (accept_linkage(lexer))
            continue;
        const char *word = ptx_expect_kind(lexer, LEXEME_DOTTED, "a type");
        if (strcmp(word, ".align") == 0) {
            uint32_t align = ptx_expect_count(lexer);
            if (!align || align & (align - 1))
                ptx_syntax_error(lexer, lexer->last, "an alignment must be a power of two");
            symbol.align = is_pointer ? symbol.align : align;
        } else if (strcmp(word, ".attribute") == 0) {
            skip_parentheses(lexer);
        } else if (strcmp(word, ".ptr") == 0) {
            is_pointer = true;
        } else if (ptx_state_space(word)) {
            symbol.space = is_pointer ? symbol.space : ptx_state_space(word);
        } else if (ptx_data_type(word) && ptx_data_type(word)->element) {
            symbol.type = ptx_data_type(word);
        } else {
            symbol.why = arena_format(lexer->arena, "a variable of type %s", word);
        }
    }
    if (!symbol.space || (!symbol.type && !symbol.why))
        ptx_syntax_error(lexer, symbol.span, "a declaration needs a state space and a type");
    symbol.type = symbol.type ? symbol.type : ptx_data_type(".b8");
    symbol.size = (uint64_t)type_size(symbol.type->element) * symbol.type->count;
    symbol.align = symbol.align ? symbol.align : (uint32_t)symbol.size;
    symbol.kind = symbol.why                       ? SYMBOL_UNSUPPORTED
                  : symbol.space == STATE_REGISTER ? SYMBOL_REGISTER
                                                   : SYMBOL_VARIABLE;
    return symbol;
}

// `name`, or `generic(name)`, and an offset.
static Relocation parse_address(Lexer *lexer) {
    Relocation address = {.is_generic = ptx_accept(lexer, "generic")};
    if (address.is_generic)
        ptx_expect(lexer, "(");
    address.name = ptx_expect_kind(lexer, LEXEME_NAME, "a name");
    if (address.is_generic)
        ptx_expect(lexer, ")");
    if (ptx_at(lexer, "+") || ptx_at(lexer, "-"))
        address.addend = (int64_t)ptx_parse_constant(lexer).bits;
    return address;
}

static uint64_t encode(Lexer *lexer, Type type, Lexeme number) {
    if (number.kind == LEXEME_INTEGER && type != TYPE_F32 && type != TYPE_F64)
        return number.bits;
    Type given = number.kind == LEXEME_FLOAT ? TYPE_F32 : TYPE_F64;
    if (number.kind != LEXEME_INTEGER && type_size(type) == type_size(given))
        return number.bits;
    if (!type_is_float(type))
        ptx_syntax_error(lexer, number.span, "this float does not suit the variable's type");
    return float_encode(type_is_float(type) ? type : given, number.kind == LEXEME_INTEGER
                                                                ? (double)(int64_t)number.bits
                                                                : float_decode(given, number.bits));
}

static void parse_initial_value(Lexer *lexer, Symbol *symbol) {
    unsigned size = type_size(symbol->type->element) * symbol->type->count;
    Lexeme number = {LEXEME_INTEGER, .bits = 0};
    Relocation address = {0};
    if (lexer->token.kind == LEXEME_NAME) {
        address = parse_address(lexer);
    } else {
        number = ptx_parse_constant(lexer);
        if (number.bits && ptx_accept(lexer, "(")) { // a mask, which picks one byte of an address
            address = parse_address(lexer);
            address.shift = (unsigned)__builtin_ctzll(number.bits);
            number.bits = 0;
            ptx_expect(lexer, ")");
        }
    }
    address.offset = (uint32_t)symbol->initial.count;
    address.size = size;
    if (address.name)
        array_push(lexer->arena, &symbol->relocations, address);
    uint64_t bits = encode(lexer, symbol->type->element, number);
    for (unsigned byte = 0; byte < size; byte++)
        array_push(lexer->arena, &symbol->initial, (uint8_t)(bits >> 8 * byte));
}

// `sizes` has the bytes of the whole, of a row, and so on down to one element, and then 0.
static void parse_initializer(Lexer *lexer, Symbol *symbol, const uint64_t sizes[]) {
    if (!sizes[1]) {
        parse_initial_value(lexer, symbol);
        return;
    }
    ptx_expect(lexer, "{");
    for (uint64_t start = symbol->initial.count; !ptx_at_end(lexer) && !ptx_at(lexer, "}");
         start += sizes[1]) {
        if (start >= PTX_MAX_INITIAL_BYTES) {
            ptx_syntax_error(lexer, symbol->span, "this initializer is past the limit of %d bytes",
                             PTX_MAX_INITIAL_BYTES);
            return;
        }
        if (symbol->initial.count > start)
            ptx_syntax_error(lexer, lexer->last, "this row has more values than its extent");
        while (symbol->initial.count < start)
            array_push(lexer->arena, &symbol->initial, 0);
        parse_initializer(lexer, symbol, sizes + 1);
        if (!ptx_accept(lexer, ","))
            break;
    }
    ptx_expect(lexer, "}");
}

Symbol *ptx_parse_declarator(Lexer *lexer, const Symbol *specifiers) {
    enum { MAX_EXTENTS = 8 };
    Symbol *symbol = arena_copy(lexer->arena, specifiers, 1, sizeof *specifiers);
    symbol->span = lexer->token.span;
    symbol->name = ptx_expect_kind(lexer, LEXEME_NAME, "a name");
    uint64_t sizes[MAX_EXTENTS + 2] = {0};
    size_t rank = 0;
    for (; rank < MAX_EXTENTS && ptx_accept(lexer, "["); rank++) {
        sizes[rank] = rank == 0 && ptx_at(lexer, "]") ? 0 : ptx_parse_constant(lexer).bits;
        ptx_expect(lexer, "]");
    }
    sizes[rank] = symbol->size;
    for (size_t at = rank; at-- > 0;)
        if (__builtin_mul_overflow(sizes[at], sizes[at + 1], &sizes[at]) || sizes[at] >> 40)
            ptx_syntax_error(lexer, symbol->span, "this array is past the limit of 2^40 bytes");
    symbol->is_array = rank > 0;
    symbol->size = sizes[0];
    if (ptx_accept(lexer, "=")) {
        parse_initializer(lexer, symbol, sizes);
        symbol->size = symbol->size ? symbol->size : symbol->initial.count;
    }
    if (symbol->initial.count > symbol->size)
        ptx_syntax_error(lexer, symbol->span, "the initializer is larger than the variable");
    if (symbol->space == STATE_PARAM && symbol->size > PTX_MAX_PARAMETER_BYTES)
        ptx_syntax_error(lexer, symbol->span, "this parameter is past the limit of %d bytes",
                         PTX_MAX_PARAMETER_BYTES);
    return symbol;
}

static SymbolList parse_parameters(Lexer *lexer, Function *function) {
    SymbolList symbols = {0};
    if (!ptx_accept(lexer, "(") || ptx_accept(lexer, ")"))
        return symbols;
    do {
        Symbol specifiers = ptx_parse_specifiers(lexer);
        if (specifiers.space != STATE_PARAM && specifiers.space != STATE_REGISTER)
            ptx_syntax_error(lexer, specifiers.span, "a parameter must be in .param or .reg");
        Symbol *symbol = ptx_parse_declarator(lexer, &specifiers);
        symbol->slot = function->slot_count++;
        array_push(lexer->arena, &symbols, symbol);
    } while (ptx_accept(lexer, ","));
    ptx_expect(lexer, ")");
    return symbols;
}

static void parse_extents(Lexer *lexer, uint32_t extents[3]) {
    for (int axis = 0; axis < 3; axis++)
        extents[axis] = axis == 0 || ptx_accept(lexer, ",") ? ptx_expect_count(lexer) : 1;
}

static void parse_attribute(Lexer *lexer, PtxEntry *entry) {
    if (ptx_accept(lexer, ".reqntid")) {
        parse_extents(lexer, entry->required_block);
    } else if (ptx_accept(lexer, ".maxntid")) {
        parse_extents(lexer, entry->max_block);
    } else if (ptx_accept(lexer, ".reqnctapercluster")) {
        parse_extents(lexer, entry->required_cluster);
    } else if (ptx_accept(lexer, ".minnctapersm")) {
        entry->min_blocks_per_sm = ptx_expect_count(lexer);
    } else if (ptx_accept(lexer, ".maxnreg")) {
        entry->max_registers = ptx_expect_count(lexer);
    } else if (ptx_accept(lexer, ".maxclusterrank")) {
        entry->max_cluster_blocks = ptx_expect_count(lexer);
    } else if (ptx_accept(lexer, ".explicitcluster")) {
        entry->needs_cluster = true;
    } else if (ptx_accept(lexer, ".abi_preserve") || ptx_accept(lexer, ".abi_preserve_control")) {
        ptx_expect_count(lexer);
    } else if (ptx_accept(lexer, ".pragma")) {
        do
            ptx_expect_string(lexer);
        while (ptx_accept(lexer, ","));
        ptx_expect(lexer, ";");
    } else if (!ptx_accept(lexer, ".noreturn")) {
        ptx_unexpected(lexer, "a body, or an attribute that is supported");
    }
}

void ptx_parse_signature(Lexer *lexer, Function *function) {
    PtxEntry *entry = &function->entry;
    while (accept_linkage(lexer))
        continue;
    if (!ptx_accept(lexer, ".entry"))
        ptx_expect(lexer, ".func");
    if (ptx_accept(lexer, ".attribute"))
        skip_parentheses(lexer);
    function->results = parse_parameters(lexer, function);
    entry->span = lexer->token.span;
    entry->name = ptx_expect_kind(lexer, LEXEME_NAME, "a name");
    function->parameters = parse_parameters(lexer, function);
    while (lexer->token.kind == LEXEME_DOTTED)
        parse_attribute(lexer, entry);
    array_each (item, &function->parameters) {
        const Symbol *symbol = *item;
        array_push(lexer->arena, &entry->parameters,
                   {symbol->name, (uint32_t)symbol->size, symbol->align,
                    symbol->is_array ? TYPE_VOID : symbol->type->element});
    }
}
