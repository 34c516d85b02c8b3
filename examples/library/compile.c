/* Compiles LLVM IR with libswell and lists its kernels: compile INPUT OUTPUT [FLAG...] */
#include <stdio.h>
#include <swell.h>

static char ir[16 << 20];

int main(int argc, char** argv) {
    FILE* input = argc >= 3 ? fopen(argv[1], "rb") : NULL;
    if (input == NULL) {
        fputs("usage: compile INPUT OUTPUT [FLAG...]\n", stderr);
        return SWELL_WRONG_USAGE;
    }
    size_t ir_size = fread(ir, 1, sizeof ir, input);
    fclose(input);

    swell_result* result = swell_compile(ir, ir_size, (const char* const*)argv + 3, (size_t)argc - 3, 0);
    swell_status status = swell_result_status(result);
    fputs(swell_result_message(result), stderr);
    for (size_t i = 0; i < swell_result_kernel_count(result); ++i) {
        const swell_kernel* kernel = swell_result_kernel(result, i);
        printf("%s: %u VGPRs, %u bytes of LDS, %u waves per SIMD\n", kernel->name, kernel->vgprs, kernel->lds_bytes,
               kernel->waves_per_simd);
    }
    if (status == SWELL_OK) {
        FILE* output = fopen(argv[2], "wb");
        size_t size = swell_result_output_size(result);
        if (output == NULL || fwrite(swell_result_output(result), 1, size, output) != size || fclose(output) != 0) {
            perror(argv[2]);
            status = SWELL_INVALID_INPUT;
        }
    }
    swell_result_free(result);
    return (int)status;
}
