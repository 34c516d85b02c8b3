// An auditor for the dynamic loader (see rtld-audit(7)). It turns every request for libamdhip64 into one for the file
// beside it, whatever the program's RPATH says or dlopen is given, and costs other processes next to nothing.
#include <dlfcn.h>
#include <link.h>

#include <climits>
#include <cstdio>
#include <cstring>

unsigned la_version(unsigned version) {
    return version < LAV_CURRENT ? version : LAV_CURRENT;
}

char* la_objsearch(const char* name, uintptr_t*, unsigned stage) {
    constexpr char stem[] = "libamdhip64.so";
    const char* file = basename(name);
    Dl_info self;
    if (stage != LA_SER_ORIG || std::strncmp(file, stem, std::strlen(stem)) != 0 ||
        !dladdr(reinterpret_cast<void*>(la_objsearch), &self))
        return const_cast<char*>(name);
    // A full version, such as .6.3.42134, is cut after its first number.
    const char* version = file + std::strlen(stem);
    const char* end = *version == '.' ? strchrnul(version + 1, '.') : version;
    static char path[PATH_MAX];
    std::snprintf(path, sizeof path, "%.*s%.*s", static_cast<int>(basename(self.dli_fname) - self.dli_fname),
                  self.dli_fname, static_cast<int>(end - file), file);
    return path;
}
