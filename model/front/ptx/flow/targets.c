// Finds where a call through a pointer may lead: to any function whose address the kernel can come
// by, in its code or in the initializer of a variable that it names, as a table of virtual
// functions.
#include <string.h>

#include "model/front/ptx/flow/graph.h"

typedef struct Search {
    Reader *reader;
    Names reached, taken;
    SymbolList pending, functions;
} Search;

static void reach(Search *search, Symbol *symbol, bool takes_address) {
    Arena *arena = search->reader->arena;
    if (!symbol || (symbol->kind != SYMBOL_FUNCTION && !symbol->relocations.count))
        return;
    if (symbol->kind == SYMBOL_FUNCTION && takes_address &&
        !names_get(&search->taken, symbol->name)) {
        names_set(arena, &search->taken, symbol->name, symbol);
        array_push(arena, &search->functions, symbol);
    }
    if (!names_get(&search->reached, symbol->name)) {
        names_set(arena, &search->reached, symbol->name, symbol);
        array_push(arena, &search->pending, symbol);
    }
}

static void scan_operand(Search *search, const Operand *operand, bool is_called) {
    if (operand->kind == OPERAND_SYMBOL)
        reach(search, operand->symbol, !is_called);
    for (uint32_t at = 0; at < operand->count; at++)
        scan_operand(search, &operand->items[at], false);
}

static void scan_function(Search *search, const Function *function) {
    array_each (instruction, &function->instructions)
        array_each (operand, &instruction->operands)
            scan_operand(search, operand, strcmp(instruction->name, "call") == 0);
}

SymbolList ptx_addressed_functions(Reader *reader, const Function *kernel) {
    Search search = {.reader = reader};
    scan_function(&search, kernel);
    for (size_t at = 0; at < search.pending.count; at++) {
        Symbol *symbol = search.pending.items[at];
        const Function *function =
            symbol->kind == SYMBOL_FUNCTION ? ptx_function(reader, symbol) : NULL;
        if (function)
            scan_function(&search, function);
        array_each (relocation, &symbol->relocations)
            reach(&search, ptx_module_symbol(reader, relocation->name), true);
    }
    return search.functions;
}

static bool lists_agree(const SymbolList *formals, const Operand *actuals) {
    bool agree = formals->count == actuals->count;
    for (size_t at = 0; agree && at < formals->count; at++) {
        const Symbol *formal = formals->items[at], *actual = actuals->items[at].symbol;
        bool is_parameter = actual && actual->space == STATE_PARAM;
        agree = formal->space == STATE_PARAM ? is_parameter && actual->size == formal->size
                                             : !is_parameter;
    }
    return agree;
}

bool ptx_call_fits(const CallOperands *call, const Function *function) {
    return lists_agree(&function->results, &call->results) &&
           lists_agree(&function->parameters, &call->arguments);
}

// Code lies in a window of its own, each function at the place of its text.
uint64_t ptx_function_address(const Symbol *function) {
    return CODE_WINDOW + (uint64_t)function->span.offset * 16;
}
