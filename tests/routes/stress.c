/* stress THREADS ROUNDS FILE...: each thread compiles the files in turn, and must get what a lone thread got.
 * Prints each file's status. Built with LeakSanitizer, which reports at exit. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <swell.h>

enum { most_files = 16, most_threads = 16, largest_file_bytes = 1 << 16 };

static struct {
    char ir[largest_file_bytes];
    size_t size;
    swell_result* expected;
} files[most_files];
static int file_count, rounds;

static swell_result* compile(int file, int with_assembly) {
    const char* flags[] = {"-mcpu=gfx942", "-j2"};
    return swell_compile(files[file].ir, files[file].size, flags, 2, with_assembly ? SWELL_KEEP_ASSEMBLY : 0);
}

static void* compile_repeatedly(void* unused) {
    for (int round = 0; round < rounds; ++round) {
        int with_assembly = round / file_count % 8 == 0;
        const swell_result* expected = files[round % file_count].expected;
        swell_result* result = compile(round % file_count, with_assembly);
        size_t size = swell_result_output_size(result);
        if (size != swell_result_output_size(expected) ||
            memcmp(swell_result_output(result), swell_result_output(expected), size) != 0 ||
            strcmp(swell_result_message(result), swell_result_message(expected)) != 0 ||
            strcmp(swell_result_assembly(result), with_assembly ? swell_result_assembly(expected) : "") != 0)
            abort();
        swell_result_free(result);
    }
    return unused;
}

int main(int argc, char** argv) {
    int thread_count = atoi(argv[1]);
    rounds = atoi(argv[2]);
    file_count = argc - 3;
    for (int i = 0; i < file_count; ++i) {
        FILE* file = fopen(argv[3 + i], "rb");
        files[i].size = fread(files[i].ir, 1, largest_file_bytes, file);
        fclose(file);
        files[i].expected = compile(i, 1);
        printf("%d\n", swell_result_status(files[i].expected));
    }
    pthread_t threads[most_threads];
    for (int i = 0; i < thread_count; ++i) pthread_create(&threads[i], NULL, compile_repeatedly, NULL);
    for (int i = 0; i < thread_count; ++i) pthread_join(threads[i], NULL);
    for (int i = 0; i < file_count; ++i) swell_result_free(files[i].expected);
    return 0;
}
