#include "stages/decode/calltree/system_calls.h"

#include "pipeline/base/intern.h"
#include "pipeline/image/a64.h"

#include <inttypes.h>

/* clang-format off */
static const char *const names[] = {
    "io_setup", "io_destroy", "io_submit", "io_cancel", "io_getevents", "setxattr", "lsetxattr",
    "fsetxattr", "getxattr", "lgetxattr", "fgetxattr", "listxattr", "llistxattr", "flistxattr",
    "removexattr", "lremovexattr", "fremovexattr", "getcwd", "lookup_dcookie", "eventfd2",
    "epoll_create1", "epoll_ctl", "epoll_pwait", "dup", "dup3", "fcntl", "inotify_init1",
    "inotify_add_watch", "inotify_rm_watch", "ioctl", "ioprio_set", "ioprio_get", "flock",
    "mknodat", "mkdirat", "unlinkat", "symlinkat", "linkat", "renameat", "umount2", "mount",
    "pivot_root", "nfsservctl", "statfs", "fstatfs", "truncate", "ftruncate", "fallocate",
    "faccessat", "chdir", "fchdir", "chroot", "fchmod", "fchmodat", "fchownat", "fchown",
    "openat", "close", "vhangup", "pipe2", "quotactl", "getdents64", "lseek", "read", "write",
    "readv", "writev", "pread64", "pwrite64", "preadv", "pwritev", "sendfile", "pselect6",
    "ppoll", "signalfd4", "vmsplice", "splice", "tee", "readlinkat", "newfstatat", "fstat",
    "sync", "fsync", "fdatasync", "sync_file_range", "timerfd_create", "timerfd_settime",
    "timerfd_gettime", "utimensat", "acct", "capget", "capset", "personality", "exit",
    "exit_group", "waitid", "set_tid_address", "unshare", "futex", "set_robust_list",
    "get_robust_list", "nanosleep", "getitimer", "setitimer", "kexec_load", "init_module",
    "delete_module", "timer_create", "timer_gettime", "timer_getoverrun", "timer_settime",
    "timer_delete", "clock_settime", "clock_gettime", "clock_getres", "clock_nanosleep",
    "syslog", "ptrace", "sched_setparam", "sched_setscheduler", "sched_getscheduler",
    "sched_getparam", "sched_setaffinity", "sched_getaffinity", "sched_yield",
    "sched_get_priority_max", "sched_get_priority_min", "sched_rr_get_interval",
    "restart_syscall", "kill", "tkill", "tgkill", "sigaltstack", "rt_sigsuspend", "rt_sigaction",
    "rt_sigprocmask", "rt_sigpending", "rt_sigtimedwait", "rt_sigqueueinfo", "rt_sigreturn",
    "setpriority", "getpriority", "reboot", "setregid", "setgid", "setreuid", "setuid",
    "setresuid", "getresuid", "setresgid", "getresgid", "setfsuid", "setfsgid", "times",
    "setpgid", "getpgid", "getsid", "setsid", "getgroups", "setgroups", "uname", "sethostname",
    "setdomainname", "getrlimit", "setrlimit", "getrusage", "umask", "prctl", "getcpu",
    "gettimeofday", "settimeofday", "adjtimex", "getpid", "getppid", "getuid", "geteuid",
    "getgid", "getegid", "gettid", "sysinfo", "mq_open", "mq_unlink", "mq_timedsend",
    "mq_timedreceive", "mq_notify", "mq_getsetattr", "msgget", "msgctl", "msgrcv", "msgsnd",
    "semget", "semctl", "semtimedop", "semop", "shmget", "shmctl", "shmat", "shmdt", "socket",
    "socketpair", "bind", "listen", "accept", "connect", "getsockname", "getpeername", "sendto",
    "recvfrom", "setsockopt", "getsockopt", "shutdown", "sendmsg", "recvmsg", "readahead", "brk",
    "munmap", "mremap", "add_key", "request_key", "keyctl", "clone", "execve", "mmap",
    "fadvise64", "swapon", "swapoff", "mprotect", "msync", "mlock", "munlock", "mlockall",
    "munlockall", "mincore", "madvise", "remap_file_pages", "mbind", "get_mempolicy",
    "set_mempolicy", "migrate_pages", "move_pages", "rt_tgsigqueueinfo", "perf_event_open",
    "accept4", "recvmmsg", [260] = "wait4", "prlimit64", "fanotify_init", "fanotify_mark",
    "name_to_handle_at", "open_by_handle_at", "clock_adjtime", "syncfs", "setns", "sendmmsg",
    "process_vm_readv", "process_vm_writev", "kcmp", "finit_module", "sched_setattr",
    "sched_getattr", "renameat2", "seccomp", "getrandom", "memfd_create", "bpf", "execveat",
    "userfaultfd", "membarrier", "mlock2", "copy_file_range", "preadv2", "pwritev2",
    "pkey_mprotect", "pkey_alloc", "pkey_free", "statx", "io_pgetevents", "rseq",
    "kexec_file_load", [424] = "pidfd_send_signal", "io_uring_setup", "io_uring_enter",
    "io_uring_register", "open_tree", "move_mount", "fsopen", "fsconfig", "fsmount", "fspick",
    "pidfd_open", "clone3", "close_range", "openat2", "pidfd_getfd", "faccessat2",
    "process_madvise", "epoll_pwait2", "mount_setattr", "quotactl_fd", "landlock_create_ruleset",
    "landlock_add_rule", "landlock_restrict_self", "memfd_secret", "process_mrelease",
    "futex_waitv", "set_mempolicy_home_node", "cachestat", "fchmodat2", "map_shadow_stack",
    "futex_wake", "futex_wait", "futex_requeue", "statmount", "listmount", "lsm_get_self_attr",
    "lsm_set_self_attr", "lsm_list_modules", "mseal",
};
/* clang-format on */

/* Encodings of Arm DDI 0487. Linux takes the call's number in X8. */
#define SVC_MASK 0xffe0001fU
#define SVC 0xd4000001U
#define MOVZ_MASK 0x7fe0001fU
#define MOVZ_8 0x52800008U
#define PAIR_MASK 0x3a000000U
#define PAIR 0x28000000U
enum { NUMBER_REGISTER = 8, REGISTER_MASK = 31, RT2_SHIFT = 10, IMM16_SHIFT = 5 };

static bool may_write_number(uint32_t word) {
    return (word & REGISTER_MASK) == NUMBER_REGISTER ||
           ((word & PAIR_MASK) == PAIR && (word >> RT2_SHIFT & REGISTER_MASK) == NUMBER_REGISTER);
}

uint64_t system_call_number(const struct call_stack *stack) {
    const struct block *block = vec_last(&stack->frames)->last;
    if (!block || block->set != SET_A64 || stack->next.kind != GO_ONWARD || stack->next.unreadable)
        return NO_SYSTEM_CALL;
    struct bytes code = bytes_slice(module_code_at(block->module, block->address), 0, block->size);
    size_t count = code.size / A64_WIDTH;
    if (!count || (load_u32(code.data + --count * A64_WIDTH) & SVC_MASK) != SVC)
        return NO_SYSTEM_CALL;
    while (count--) {
        uint32_t word = load_u32(code.data + count * A64_WIDTH);
        if (may_write_number(word))
            return (word & MOVZ_MASK) == MOVZ_8 ? (uint16_t)(word >> IMM16_SHIFT) : NO_SYSTEM_CALL;
    }
    return NO_SYSTEM_CALL;
}

const char *system_call_name(uint64_t number) {
    return number < COUNT_OF(names) && names[number] ? intern(names[number])
                                                     : intern_format("number %" PRIu64, number);
}
