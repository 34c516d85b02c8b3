// Kernels in which waves share memory. Each takes a buffer of zeros, one for results, and the number of a workgroup or
// wave that plays a special part, so that both orders of running are tried.
#define KERNEL(name) kernel void name(global int* memory, global int* out, uint chosen)
#define ITEM __builtin_amdgcn_workitem_id_x()
#define GROUP __builtin_amdgcn_workgroup_id_x()
#define ITEMS __builtin_amdgcn_workgroup_size_x()
#define GROUPS (__builtin_amdgcn_grid_size_x() / ITEMS)
#define ID (GROUP * ITEMS + ITEM)
#define HALF __builtin_amdgcn_readfirstlane(ITEM / 64)
#define DEVICE __MEMORY_SCOPE_DEVICE
#define WORKGROUP __MEMORY_SCOPE_WRKGRP
#define LOAD(place, order, scope) __scoped_atomic_load_n(place, __ATOMIC_##order, scope)
#define STORE(place, value, order, scope) __scoped_atomic_store_n(place, value, __ATOMIC_##order, scope)
#define ADD(place, value, order, scope) __scoped_atomic_fetch_add(place, value, __ATOMIC_##order, scope)
#define SWAP_IF(place, old, value, order, scope) \
    __scoped_atomic_compare_exchange_n(place, old, value, false, __ATOMIC_##order, __ATOMIC_RELAXED, scope)
#define FENCE(order, scope) __builtin_amdgcn_fence(__ATOMIC_##order, scope)
#define KEEP_ORDER() __atomic_signal_fence(__ATOMIC_SEQ_CST)
#define BARRIER() (FENCE(RELEASE, "workgroup"), __builtin_amdgcn_s_barrier(), FENCE(ACQUIRE, "workgroup"))
#define FLAG (memory + 1024)

#define MESSAGE(role, item, data, flag, scope)     \
    if (role == chosen) {                                \
        data[item] = 100 + item;                         \
        if (item == 0) STORE(flag, 1, RELEASE, scope);   \
    } else {                                             \
        while (!LOAD(flag, ACQUIRE, scope)) {}           \
        out[item] = data[item];                          \
    }

KERNEL(message_to_workgroup) {
    MESSAGE(GROUP, ITEM, memory, FLAG, DEVICE)
}

KERNEL(message_to_wave) {
    if (ITEM % 64 < 32) MESSAGE(HALF, ITEM % 64, memory, FLAG, WORKGROUP)
}

KERNEL(message_in_lds) {
    local int data[32], flag;
    if (ITEM == 0) flag = 0;
    BARRIER();
    if (ITEM % 64 < 32) MESSAGE(HALF, ITEM % 64, data, &flag, WORKGROUP)
}

KERNEL(barrier_in_memory) {
    memory[ITEM] = 100 + (ITEM ^ 64);
    BARRIER();
    out[ITEM] = memory[ITEM ^ 64];
}

KERNEL(barrier_in_lds) {
    local int data[128];
    data[ITEM] = 100 + (ITEM ^ 64);
    BARRIER();
    out[ITEM] = data[ITEM ^ 64];
}

// The workgroup that comes last adds up what the others left.
KERNEL(last_workgroup) {
    local int ticket;
    memory[ID] = ID;
    FENCE(RELEASE, "agent");
    BARRIER();
    if (ITEM == 0) ticket = ADD(FLAG, 1, ACQ_REL, DEVICE);
    BARRIER();
    if (ticket != GROUPS - 1) return;
    int sum = 0;
    for (uint group = 0; group < GROUPS; ++group) sum += memory[group * ITEMS + ITEM];
    out[ITEM] = sum;
}

// ROCm's grid barrier has its only fence first. With `chosen`, the old value is loaded after that.
KERNEL(grid_barrier) {
    const uint other = (ID + ITEMS) % (GROUPS * ITEMS);
    memory[other] = 100 + other;
    FENCE(SEQ_CST, "agent");
    if (chosen) __asm volatile("" ::"v"(memory[other]));
    __builtin_amdgcn_s_barrier();
    if (ITEM == 0) {
        ADD(FLAG, 1, RELAXED, DEVICE);
        while (LOAD(FLAG, RELAXED, DEVICE) < GROUPS) __builtin_amdgcn_s_sleep(1);
    }
    __builtin_amdgcn_s_barrier();
    KEEP_ORDER();
    out[ID] = memory[ID];
}

KERNEL(lock) {
    if (ITEM % 64 != 0) return;
    for (int round = 0; round < 3; ++round) {
        for (bool done = false; !done;) {
            int unlocked = 0;
            if (SWAP_IF(FLAG, &unlocked, 1, ACQUIRE, DEVICE)) {
                out[ITEM / 1024] = ++memory[ITEM / 1024];
                STORE(FLAG, 0, RELEASE, DEVICE);
                done = true;
            }
            KEEP_ORDER();
        }
    }
}

#define MULTIPLY(place, scope) for (int old = *(place); !SWAP_IF(place, &old, old * 3 + 1, RELAXED, scope);) {}

KERNEL(compare_and_swap) {
    local int product;
    if (ITEM == 0) product = 0;
    BARRIER();
    MULTIPLY(&product, WORKGROUP)
    MULTIPLY(memory, DEVICE)
    MULTIPLY(memory, DEVICE)
    BARRIER();
    if (ITEM == 0) out[GROUP] = product;
}

// Each workgroup needs the sum of all after it, so none ends before the last has begun.
KERNEL(chain) {
    if (ITEM != 0) return;
    int sum = 1;
    if (GROUP + 1 < GROUPS)
        while ((sum = LOAD(memory + GROUP + 1, RELAXED, DEVICE) + 1) == 1) {}
    STORE(memory + GROUP, sum, RELAXED, DEVICE);
    out[GROUP] = sum;
}

KERNEL(same_value) {
    local int shared;
    shared = 7;
    KEEP_ORDER();
    memory[ITEM / 1024] = shared;
    out[ID] = shared;
}

KERNEL(neighbouring_bytes) {
    ((global char*)out)[ITEM * GROUPS + GROUP] = 1;
}

// The rest are wrong.
KERNEL(read_after_write) {
    local int data[128];
    if (HALF == chosen) data[ITEM] = ITEM;
    KEEP_ORDER();
    out[ITEM] = data[ITEM ^ 64];
}

KERNEL(overwrite_after_barrier) {
    local int data[128];
    for (int round = 0; round < 2; ++round) {
        data[ITEM] = ITEM + round;
        BARRIER();
        out[ITEM] += data[ITEM ^ 64];
        KEEP_ORDER();
    }
}

KERNEL(write_after_write) {
    if (ITEM == 0) memory[0] = GROUP + 1;
}

KERNEL(lost_update) {
    if (ITEM == 0) memory[0] += 1;
}

KERNEL(read_neighbour) {
    if (GROUP == chosen) memory[ITEM] = 1; else out[ITEM] = memory[ITEM];
}

KERNEL(one_byte) {
    global char* bytes = (global char*)memory;
    if (GROUP == chosen) bytes[ITEM * 4 + 2] = 1; else out[ITEM] = memory[ITEM];
}

KERNEL(histogram_too_early) {
    local int bins[128];
    bins[ITEM] = 0;
    KEEP_ORDER();
    ADD(bins + (ITEM ^ 64), 1, RELAXED, WORKGROUP);
    BARRIER();
    out[ITEM] = bins[ITEM];
}

KERNEL(histogram_read_too_early) {
    local int bins[128];
    bins[ITEM] = 0;
    BARRIER();
    ADD(bins + (ITEM ^ 64), 1, RELAXED, WORKGROUP);
    KEEP_ORDER();
    out[ITEM] = bins[ITEM];
}

KERNEL(flag_before_data) {
    if (GROUP == chosen) {
        STORE(FLAG, 1, SEQ_CST, DEVICE);
        KEEP_ORDER();
        memory[ITEM] = 1;
    } else {
        while (!LOAD(FLAG, ACQUIRE, DEVICE)) {}
        out[ITEM] = memory[ITEM];
    }
}

KERNEL(wait_for_nobody) {
    if (GROUP >= chosen)
        while (!LOAD(FLAG, ACQUIRE, DEVICE)) {}
}

KERNEL(wait_at_barriers) {
    local int seen;
    do {
        BARRIER();
        if (ITEM == 0) seen = LOAD(FLAG, ACQUIRE, DEVICE);
        BARRIER();
    } while (!seen);
}

KERNEL(count_attempts) {
    int attempts = 0;
    while (!LOAD(FLAG, ACQUIRE, DEVICE)) ++attempts;
    out[0] = attempts;
}
