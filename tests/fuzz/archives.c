/* Whatever an archive holds, unpacking it makes nothing beside its folder. The first byte says whether the checksums of
 * its headers are to be mended, without which few changes would get past the reader. */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/archive/landing.h"
#include "base/archive/unpack.h"
#include "fuzz/support/fuzz.h"

enum { BLOCK_BYTES = 512, CHECKSUM_AT = 148, CHECKSUM_BYTES = 8, MAGIC_AT = 257 };

static void mend_checksum(uint8_t *block)
{
    if (memcmp(block + MAGIC_AT, "ustar", strlen("ustar")) != 0)
        return;
    memset(block + CHECKSUM_AT, ' ', CHECKSUM_BYTES);
    unsigned sum = 0;
    for (int i = 0; i < BLOCK_BYTES; i++)
        sum += block[i];
    g_snprintf((char *)block + CHECKSUM_AT, CHECKSUM_BYTES - 1, "%06o", sum);
}

static unsigned count_entries(const char *path)
{
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    unsigned count = 0;
    while (g_dir_read_name(folder))
        count++;
    return count;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < 2)
        return 0;
    g_autofree uint8_t *archive = g_memdup2(data + 1, --size);
    for (size_t at = 0; data[0] % 2 && at + BLOCK_BYTES <= size; at += BLOCK_BYTES)
        mend_checksum(archive + at);
    g_autofree char *outer = g_dir_make_tmp("berth-fuzz-XXXXXX", NULL), *inner = g_build_filename(outer, "in", NULL);
    int archive_fd = memfd_create("archive", MFD_CLOEXEC);
    g_assert(mkdir(inner, 0700) == 0 && pwrite(archive_fd, archive, size, 0) == (ssize_t)size);
    int folder_fd = open(inner, O_PATH | O_CLOEXEC);
    struct error error;
    unpack_archive(&(struct unpack){archive_fd, folder_fd}, &error);
    g_assert(count_entries(outer) == 1);
    close(archive_fd);
    close(folder_fd);
    landing_remove_tree(outer);
    return 0;
}
