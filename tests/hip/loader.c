// Says which library it got, from the link or, with an argument, from dlopen.
#include <dlfcn.h>
#include <stdio.h>

int hipRuntimeGetVersion(int*), hipFree(void*), hipGetLastError(void), hipIpcCloseMemHandle(void*);

int main(int argc, char** argv) {
    int version = 0;
#ifdef OPENS
    int (*get_version)(int*) = dlvsym(dlopen(argv[1], RTLD_NOW), "hipRuntimeGetVersion", "hip_4.2");
    get_version(&version);
    printf("%d\n", version / 10000000);
#else
    const int missing = argc > 1 ? hipIpcCloseMemHandle(argv) : hipFree(&version);
    hipRuntimeGetVersion(&version);
    printf("%d %d %d\n", version / 10000000, missing, hipGetLastError());
#endif
    return 0;
}
