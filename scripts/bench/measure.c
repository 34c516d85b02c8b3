// Runs a command, then prints its CPU time in microseconds and its peak memory in KiB.
//
// A process inherits the peak memory of the one that started it, so a small compiler cannot be measured from
// Python; and GNU time rounds to 10 ms, which is more than swell needs for most modules.

#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static long microseconds(struct timeval time) {
    return time.tv_sec * 1000000 + time.tv_usec;
}

int main(int argc, char** argv) {
    if (argc < 3) {
        fputs("usage: measure CPU_SECONDS_LIMIT COMMAND...\n", stderr);
        return 2;
    }
    const pid_t child = fork();
    if (child == 0) {
        const rlim_t seconds = strtoul(argv[1], NULL, 10);
        setrlimit(RLIMIT_CPU, &(struct rlimit){seconds, seconds});
        execvp(argv[2], argv + 2);
        perror(argv[2]);
        _exit(127);
    }
    int status = 0;
    struct rusage usage;
    if (child < 0 || wait4(child, &status, 0, &usage) < 0) {
        perror("measure");
        return 127;
    }
    printf("%ld %ld\n", microseconds(usage.ru_utime) + microseconds(usage.ru_stime), usage.ru_maxrss);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
