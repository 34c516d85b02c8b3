// c = a * b for square matrices whose size is a multiple of TILE. `./dev demo` compiles and runs it.
// It uses clang's built-in functions, so it needs no device library.

#define EDGE 8    // A workgroup is EDGE x EDGE work-items,
#define OUTPUTS 4 // each of which computes OUTPUTS x OUTPUTS elements.
#define TILE (EDGE * OUTPUTS)

static void workgroup_barrier(void) {
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
    __builtin_amdgcn_s_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

__attribute__((reqd_work_group_size(EDGE, EDGE, 1)))
kernel void matmul(global float* restrict c, global const float* restrict a, global const float* restrict b, int size) {
    local float a_tile[TILE][TILE], b_tile[TILE][TILE];
    const int x = __builtin_amdgcn_workitem_id_x() * OUTPUTS, y = __builtin_amdgcn_workitem_id_y() * OUTPUTS;
    const int column = __builtin_amdgcn_workgroup_id_x() * TILE + x, row = __builtin_amdgcn_workgroup_id_y() * TILE + y;
    float sums[OUTPUTS][OUTPUTS] = {0};

    for (int start = 0; start < size; start += TILE) {
        for (int i = 0; i < OUTPUTS; ++i) {
            for (int j = 0; j < OUTPUTS; ++j) {
                a_tile[y + i][x + j] = a[(row + i) * size + start + x + j];
                b_tile[y + i][x + j] = b[(start + y + i) * size + column + j];
            }
        }
        workgroup_barrier();
        for (int k = 0; k < TILE; ++k)
            for (int i = 0; i < OUTPUTS; ++i)
                for (int j = 0; j < OUTPUTS; ++j)
                    sums[i][j] += a_tile[y + i][k] * b_tile[k][x + j];
        workgroup_barrier();
    }

    for (int i = 0; i < OUTPUTS; ++i)
        for (int j = 0; j < OUTPUTS; ++j)
            c[(row + i) * size + column + j] = sums[i][j];
}
