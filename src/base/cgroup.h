/* The limits that Linux control groups, of version 1 or 2, put on a process. */
#ifndef PGMB_BASE_CGROUP_H
#define PGMB_BASE_CGROUP_H

#include <stddef.h>

/* Each is SIZE_MAX if there is none. */
typedef struct pgmb_cgroup {
    size_t memory_bytes; /* past which the process is killed, or slowed to a crawl */
    size_t n_cpus;       /* that the quota of CPU time comes to, rounded up */
} pgmb_cgroup;

/* Read once. Thread-safe. */
pgmb_cgroup pgmb_cgroup_of_process(void);

/* `membership` is a file like /proc/self/cgroup, and `mount` a directory like /sys/fs/cgroup. */
pgmb_cgroup pgmb_cgroup_read(const char *membership, const char *mount);

#endif
