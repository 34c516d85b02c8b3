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
    const uint other = (ID + (GROUPS > 1 ? ITEMS : 32)) % (GROUPS * ITEMS);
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

// Each workgroup has a flag of one byte, and the chosen one gathers what the others left.
KERNEL(byte_flags) {
    global char* flags = (global char*)FLAG;
    if (GROUP != chosen * 3) {
        memory[ID] = ITEM;
        STORE(flags + GROUP, 1, RELEASE, DEVICE);
        return;
    }
    for (uint group = 0; group < GROUPS; ++group) {
        if (group == GROUP) continue;
        while (!LOAD(flags + group, ACQUIRE, DEVICE)) {}
        out[ITEM] = memory[group * ITEMS + ITEM];
    }
}

KERNEL(flag_from_every_wave) {
    if (GROUP == chosen) {
        memory[ITEM] = 100 + ITEM;
        FENCE(RELEASE, "agent");
        BARRIER();
        STORE(FLAG, 1, RELEASE, DEVICE);
    } else {
        while (!LOAD(FLAG, ACQUIRE, DEVICE)) {}
        out[ITEM] = memory[ITEM];
    }
}

// The first wave to write back takes the other's stores along.
KERNEL(flag_for_each_wave) {
    if (GROUP == chosen) {
        memory[ITEM] = 100 + ITEM;
        BARRIER();
        STORE(memory + 512 + HALF, 1, RELEASE, DEVICE);
    } else {
        while (!LOAD(memory + 512 + HALF, ACQUIRE, DEVICE)) {}
        out[ITEM] = memory[ITEM];
    }
}

// The message goes to another wave, which passes it on to another workgroup.
KERNEL(relayed_message) {
    local int flag;
    if (ITEM == 0) flag = 0;
    BARRIER();
    if (ITEM % 64 >= 32) return;
    if (GROUP == 0 && HALF == chosen) {
        memory[ITEM % 64] = 100 + ITEM % 64;
        STORE(&flag, 1, RELEASE, WORKGROUP);
    } else if (GROUP == 0) {
        while (!LOAD(&flag, ACQUIRE, WORKGROUP)) {}
        STORE(FLAG, 1, RELEASE, DEVICE);
    } else if (HALF == 0) {
        while (!LOAD(FLAG, ACQUIRE, DEVICE)) {}
        out[ITEM] = memory[ITEM];
    }
}

// LDS keeps its accesses in order, so OpenCL's own atomics wait for nothing there.
KERNEL(message_without_waits) {
    local volatile int data[32], flag;
    if (ITEM == 0) flag = 0;
    BARRIER();
    if (ITEM % 64 >= 32) return;
    if (HALF == chosen) {
        data[ITEM % 64] = 100 + ITEM % 64;
        flag = 1;
    } else {
        while (!flag) {}
        out[ITEM % 64] = data[ITEM % 64];
    }
}

__attribute__((amdgpu_flat_work_group_size(1, 512))) KERNEL(many_flags_in_lds) {
    local int flags[8];
    if (ITEM < 8) flags[ITEM] = 0;
    BARRIER();
    if (ITEM % 64 != 0) return;
    STORE(flags + HALF, 1, RELEASE, WORKGROUP);
    int sum;
    do {
        sum = 0;
        for (int flag = 0; flag < 8; ++flag) sum += LOAD(flags + flag, ACQUIRE, WORKGROUP);
    } while (sum < 8);
    out[HALF] = sum;
}

// Some of the unrolled loads never have to wait.
KERNEL(queue_in_lds) {
    local int head, tail, ring[4];
    if (ITEM == 0) head = tail = 0;
    BARRIER();
    if (ITEM % 64 != 0) return;
    int sum = 0;
    for (int item = 0; item < 20; ++item) {
        if (HALF == chosen) {
            while (item - LOAD(&tail, ACQUIRE, WORKGROUP) >= 4) {}
            ring[item % 4] = item;
            STORE(&head, item + 1, RELEASE, WORKGROUP);
        } else {
            while (LOAD(&head, ACQUIRE, WORKGROUP) <= item) {}
            sum += ring[item % 4];
            STORE(&tail, item + 1, RELEASE, WORKGROUP);
        }
    }
    if (HALF != chosen) out[0] = sum;
}

KERNEL(petersons_lock) {
    if (ITEM != 0) return;
    const int other = 1 - GROUP;
    STORE(memory + 512 + GROUP, 1, SEQ_CST, DEVICE);
    STORE(FLAG, other + 1, SEQ_CST, DEVICE);
    while (LOAD(memory + 512 + other, SEQ_CST, DEVICE) & (LOAD(FLAG, SEQ_CST, DEVICE) == other + 1)) {}
    out[ITEM / 1024] = ++memory[ITEM / 1024];
    STORE(memory + 512 + GROUP, 0, SEQ_CST, DEVICE);
}

KERNEL(latest_wins) {
    if (ITEM != 0) return;
    STORE(FLAG, GROUP + 1, RELAXED, DEVICE);
    out[GROUP] = LOAD(FLAG, RELAXED, DEVICE) != 0;
}

// The waiting workgroup keeps changing memory.
KERNEL(semaphore) {
    if (ITEM != 0) return;
    if (GROUP == chosen) {
        memory[ITEM / 1024] = 5;
        ADD(FLAG, 1, RELEASE, DEVICE);
    } else {
        while (ADD(FLAG, -1, ACQUIRE, DEVICE) <= 0) ADD(FLAG, 1, RELAXED, DEVICE);
        out[0] = memory[ITEM / 1024];
    }
}

// Together, the workgroups look at the flag for longer than a deadlock would be given.
KERNEL(work_until_stopped) {
    for (int step = 0; step < 2500 && !LOAD(FLAG, RELAXED, DEVICE); ++step)
#pragma unroll
        for (int part = 0; part < 100; ++part) __asm volatile("s_nop 0");
    out[GROUP] = 1;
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

KERNEL(earlier_byte) {
    global volatile char* bytes = (global char*)memory;
    if (GROUP == chosen) {
        bytes[ITEM * 4] = 1;
        bytes[ITEM * 4 + 1] = 1;
    } else {
        out[ITEM] = ((global char*)memory)[ITEM * 4];
    }
}

// Only the first work-item's store repeats a value.
KERNEL(one_same_value) {
    if (GROUP == 0 && ITEM == 0) memory[0] = 1;
    KEEP_ORDER();
    if (GROUP == 1) memory[ITEM] = 1;
    KEEP_ORDER();
    if (GROUP == 2) out[ITEM] = memory[ITEM];
}

// The first work-item looks up one entry again and again, which is not polling.
KERNEL(table_too_early) {
    local int table[64];
    if (HALF == chosen) table[ITEM % 64] = ITEM;
    KEEP_ORDER();
    int sum = 0;
#pragma nounroll
    for (uint step = 1; step < 9; ++step) sum += table[ITEM * step % 64];
    out[ITEM] = sum;
}

KERNEL(total_too_early) {
    ADD(memory + ITEM, 1, RELAXED, DEVICE);
    KEEP_ORDER();
    if (GROUP == GROUPS - 1) out[ITEM] = memory[ITEM];
}

KERNEL(barrier_after_relaxed_flag) {
    if (GROUP == chosen) {
        memory[ITEM] = 100 + ITEM;
        KEEP_ORDER();
        STORE(FLAG, 1, RELAXED, DEVICE);
        BARRIER();
    } else {
        while (!LOAD(FLAG, ACQUIRE, DEVICE)) {}
        out[ITEM] = memory[ITEM];
    }
}

// Nothing in the kernel seems to change the count before it is read, so llc uses a scalar load.
KERNEL(lock_without_fences) {
    while (__scoped_atomic_exchange_n(FLAG, 1, __ATOMIC_RELAXED, DEVICE)) {}
    out[0] = ++memory[0];
    KEEP_ORDER();
    STORE(FLAG, 0, RELAXED, DEVICE);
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

KERNEL(count_attempts_in_lds) {
    local int flag;
    flag = 0;
    BARRIER();
    int attempts = 0;
    while (!LOAD(&flag, ACQUIRE, WORKGROUP)) ++attempts;
    out[0] = attempts;
}
