#include "io/scratch.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

const char *pgmb_scratch_directory(void)
{
    const char *directory = getenv("TMPDIR");
    return directory && *directory ? directory : P_tmpdir;
}

int pgmb_scratch_open(void)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/pgm-batch-XXXXXX", pgmb_scratch_directory());
    int descriptor = mkostemp(path, O_CLOEXEC);
    if (descriptor >= 0)
        unlink(path);
    return descriptor;
}

bool pgmb_read_at(int descriptor, void *bytes, size_t size, size_t offset)
{
    for (size_t done = 0; done < size;) {
        ssize_t count =
            pread(descriptor, (char *)bytes + done, size - done, (off_t)(offset + done));
        if (count == 0)
            errno = EIO;
        if (count <= 0)
            return false;
        done += (size_t)count;
    }
    return true;
}

bool pgmb_write_at(int descriptor, const void *bytes, size_t size, size_t offset)
{
    for (size_t done = 0; done < size;) {
        ssize_t count =
            pwrite(descriptor, (const char *)bytes + done, size - done, (off_t)(offset + done));
        if (count < 0)
            return false;
        done += (size_t)count;
    }
    return true;
}
