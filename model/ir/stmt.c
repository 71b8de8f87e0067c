#include "model/ir/stmt.h"

const char *sync_name(SyncKind kind) {
    static const char *const names[SYNC_KIND_COUNT] = {
#define X(kind, name) [kind] = (name),
        SYNC_KINDS(X)
#undef X
    };
    return names[kind];
}

void block_walk(const Block *block, void (*visit)(Stmt *stmt, void *context), void *context) {
    array_each (item, block) {
        Stmt *stmt = *item;
        visit(stmt, context);
        if (stmt->kind == STMT_IF) {
            block_walk(&stmt->branch.then, visit, context);
            block_walk(&stmt->branch.otherwise, visit, context);
        } else if (stmt->kind == STMT_LOOP) {
            block_walk(&stmt->loop.head, visit, context);
            block_walk(&stmt->loop.body, visit, context);
            block_walk(&stmt->loop.step, visit, context);
        } else if (stmt->kind == STMT_SCOPE) {
            block_walk(&stmt->scope.body, visit, context);
        }
    }
}

void stmt_each_address(Stmt *stmt, void (*visit)(Address *address, void *context), void *context) {
    switch (stmt->kind) {
    case STMT_LOAD:
    case STMT_STORE: visit(&stmt->access.address, context); break;
    case STMT_ATOMIC: visit(&stmt->atomic.address, context); break;
    case STMT_TEAM:
        array_each (operand, &stmt->team.sources)
            visit(&operand->address, context);
        array_each (operand, &stmt->team.destinations)
            visit(&operand->address, context);
        break;
    case STMT_COPY:
        visit(&stmt->copy.destination, context);
        visit(&stmt->copy.source, context);
        visit(&stmt->copy.through, context);
        break;
    case STMT_SYNC:
        for (size_t at = 0; at < COUNT_OF(stmt->sync.objects); at++)
            if (stmt->sync.objects[at].pointer)
                visit(&stmt->sync.objects[at], context);
        break;
    default: break;
    }
}
