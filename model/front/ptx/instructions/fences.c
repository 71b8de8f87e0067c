// Fences.
#include "model/front/ptx/instructions/translator.h"

static const ThreadScope SCOPES[] = {SCOPE_BLOCK, SCOPE_CLUSTER, SCOPE_DEVICE, SCOPE_SYSTEM};

static void add_fence(Translator *t, int scope, MemoryOrder order, bool is_sequential) {
    if (scope < 0 || t->at->operands.count)
        ptx_refuse(t, NULL);
    else
        ptx_add_sync(t, (Sync){SYNC_FENCE, .order = order, .scope = SCOPES[scope],
                               .is_sequential = is_sequential});
}

// It is fence.sc by another name.
void ptx_membar(Translator *t) {
    add_fence(t, PTX_TAKE_ONE(t, ".cta", ".cluster", ".gl", ".sys"), MEMORY_ACQUIRE_RELEASE, true);
}

void ptx_fence(Translator *t) {
    if (ptx_take(t, ".mbarrier_init")) {
        if (ptx_cluster_rank(t)->op != OP_CONSTANT)
            ptx_add_sync(t, (Sync){.kind = SYNC_INIT_FENCE});
        t->untaken = 0;
        return;
    }
    // The simulator has one copy of each tensor map, and no aliases, so these have nothing to
    // order.
    if (PTX_TAKE_ONE(t, ".tensormap::generic", ".alias") >= 0) {
        t->untaken = 0;
        return;
    }
    if (PTX_TAKE_ONE(t, ".sync_restrict::shared::cta", ".sync_restrict::shared::cluster") >= 0) {
        if (ptx_take(t, ".async::generic"))
            ptx_add_sync(t, (Sync){SYNC_PROXY_FENCE, .skips_global = true});
        else
            ptx_add_sync(t,
                         (Sync){SYNC_FENCE,
                                .order = ptx_take(t, ".acquire") ? MEMORY_ACQUIRE : MEMORY_RELEASE,
                                .scope = SCOPE_CLUSTER, .skips_global = true});
        t->untaken = 0;
        return;
    }
    if (!ptx_take(t, ".proxy")) {
        static const MemoryOrder ORDERS[] = {MEMORY_ACQUIRE, MEMORY_RELEASE,
                                             MEMORY_ACQUIRE_RELEASE};
        bool is_sequential = ptx_take(t, ".sc");
        int order = PTX_TAKE_ONE(t, ".acquire", ".release", ".acq_rel");
        add_fence(t, PTX_TAKE_ONE(t, ".cta", ".cluster", ".gpu", ".sys"),
                  order < 0 ? MEMORY_ACQUIRE_RELEASE : ORDERS[order], is_sequential);
        return;
    }
    if (!ptx_take(t, ".async") || t->at->operands.count)
        ptx_refuse(t, NULL);
    StateSpace space = ptx_take_space(t);
    if (space != STATE_GENERIC && space != STATE_GLOBAL && space != STATE_SHARED)
        ptx_refuse(t, NULL);
    ptx_add_sync(t, (Sync){SYNC_PROXY_FENCE, .skips_shared = space == STATE_GLOBAL,
                           .skips_global = space == STATE_SHARED});
}
