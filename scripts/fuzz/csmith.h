// Stands in for Csmith's runtime, which needs a C library. On the GPU a kernel stores the checksum; the host prints it.
#include <float.h>
#include <limits.h>
#include <stdint.h>

#define STATIC static
#define UNDEFINED(value) (value)
#define LOG_INDEX
#define LOG_EXEC
#define FUNC_NAME(name) (safe_##name)
// Only the wrappers for floats, which no program calls, use these.
#define fabs __builtin_fabs
#define fabsf __builtin_fabsf
#include <csmith/safe_math.h>

static uint64_t checksum;

#define transparent_crc(value, name, prints) (checksum = checksum * 0x100000001b3 + (uint64_t)(value))
#define crc32_gentab()
#define platform_main_begin()
#define platform_main_end(...)
#define printf(...)

static int program(void);

#ifdef __AMDGCN__
__attribute__((amdgpu_kernel, visibility("protected"))) void run(__attribute__((address_space(1))) uint64_t* out) {
    program();
    *out = checksum;
}
#else
int(printf)(const char*, ...);
void _Exit(int);

// Called in every block. Many programs never end, and a count tells so in the same way on any machine.
__attribute__((no_sanitize("coverage"))) void __sanitizer_cov_trace_pc(void) {
    static long blocks;
    if (++blocks > 100000) _Exit(TOO_LONG);
}

int main(void) {
    program();
    (printf)("%llu\n", (unsigned long long)checksum);
    return 0;
}
#endif

#define main program
