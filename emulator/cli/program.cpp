#include "cli/program.h"

#include "base/error.h"

#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <filesystem>

namespace emu {
namespace {

namespace fs = std::filesystem;

// As a shell has them.
enum Status : u8 { faulted = 1, not_runnable = 126, not_found = 127 };

constexpr int forwarded_signals[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};

pid_t child = 0;

std::string quoted(const std::vector<std::string>& words) {
    std::string text;
    for (const std::string& word : words) {
        text += text.empty() ? "'" : " '";
        for (const char letter : word)
            text += letter == '\'' || letter == '\\' ? format("'\\%c'", letter) : std::string{letter};
        text += '\'';
    }
    return text;
}

void prepend(const char* variable, const std::string& entry) {
    const char* old = std::getenv(variable);
    setenv(variable, (old && *old ? entry + ':' + old : entry).c_str(), 1);
}

// The terminal sends its signals to the program too.
void forward(int number, siginfo_t* info, void*) {
    if (info->si_code != SI_KERNEL) kill(child, number);
}

[[noreturn]] void become(std::vector<std::string> words) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    std::vector<char*> arguments;
    arguments.reserve(words.size() + 1);
    for (std::string& word : words) arguments.push_back(word.data());
    arguments.push_back(nullptr);
    execvp(arguments[0], arguments.data());
    const int reason = errno;
    std::fprintf(stderr, "swell-run: error: cannot run %s: %s\n", arguments[0], std::strerror(reason));
    _exit(reason == ENOENT ? not_found : not_runnable);
}

// Returns the status as waitpid gives it.
int run_child(const std::vector<std::string>& words) {
    // Signals are held back until there is a child to pass them to.
    sigset_t all, blocked;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &blocked);
    std::signal(SIGCHLD, SIG_DFL);
    if ((child = fork()) < 0) bad_input(format("cannot start a process: %s", std::strerror(errno)));
    struct sigaction action{};
    action.sa_sigaction = forward;
    action.sa_flags = SA_SIGINFO | SA_RESTART;
    if (child != 0)
        for (const int number : forwarded_signals) sigaction(number, &action, nullptr);
    sigprocmask(SIG_SETMASK, &blocked, nullptr);
    if (child == 0) become(words);
    int status = 0;
    if (waitpid(child, &status, 0) != child) bad_input(format("cannot wait for the program: %s", std::strerror(errno)));
    return status;
}

// So that the caller sees what it would have seen of the program. A core file of swell-run would be of no use.
int die_of(int number) {
    const rlimit no_core{};
    setrlimit(RLIMIT_CORE, &no_core);
    std::signal(number, SIG_DFL);
    std::raise(number);
    return 128 + number;
}

} // namespace

std::string hip_library_path() {
    std::error_code error;
    const fs::path bin = fs::read_symlink("/proc/self/exe", error).parent_path();
    const fs::path library = (bin / ".." / SWELL_HIP_DIRECTORY / "libamdhip64.so").lexically_normal();
    if (!fs::exists(library, error)) bad_input("the stand-in for HIP's runtime is missing: " + library.string());
    return library;
}

int run_program(const CommandLine& line) {
    const fs::path auditor = fs::path(hip_library_path()).replace_filename("libswell-hip-audit.so");
    if (auditor.string().find(':') != std::string::npos)
        bad_input("the dynamic loader cannot be given a path with a colon: " + auditor.string());
    const int faults = memfd_create(fault_file_name, MFD_CLOEXEC);
    if (faults < 0) bad_input(format("cannot make a file in memory: %s", std::strerror(errno)));
    prepend("LD_AUDIT", auditor);
    setenv(options_variable, quoted(line.runtime_words).c_str(), 1);
    setenv(fault_file_variable, format("/proc/%d/fd/%d", getpid(), faults).c_str(), 1);
    const int status = run_child(line.program_words);
    if (lseek(faults, 0, SEEK_END) > 0) return faulted;
    return WIFEXITED(status) ? WEXITSTATUS(status) : die_of(WTERMSIG(status));
}

} // namespace emu
