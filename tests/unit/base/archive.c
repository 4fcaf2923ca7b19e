#include <archive.h>
#include <archive_entry.h>
#include <criterion/criterion.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/archive/landing.h"
#include "base/archive/pack.h"
#include "base/archive/unpack.h"
#include "support/folder.h"

TestSuite(archives, .timeout = 120);

static struct error error;

static bool exists(const char *name)
{
    return lstat(folder_path("%s", name), &(struct stat){0}) == 0;
}

static bool unpack_into(int archive_fd, const char *name)
{
    g_mkdir_with_parents(folder_path("%s", name), 0700);
    lseek(archive_fd, 0, SEEK_SET);
    int folder_fd = open(folder_path("%s", name), O_PATH);
    bool is_whole = unpack_archive(&(struct unpack){archive_fd, folder_fd}, &error);
    close(folder_fd);
    return is_whole;
}

static int pack_folder(const char *name, const char *top)
{
    __attribute__((cleanup(pack_release))) struct pack pack = {folder_path("%s", name), top};
    int fd = memfd_create("archive", 0);
    cr_assert(pack_list(&pack, &error) && pack_write(&pack, fd, &error), "%s", error.message);
    return fd;
}

struct member {
    const char *name;
    mode_t mode;
    const char *link; /* a hard one, for a plain file */
};

static int forge(const struct member *members)
{
    int fd = memfd_create("archive", 0);
    struct archive *archive = archive_write_new();
    archive_write_set_format_gnutar(archive);
    archive_write_open_fd(archive, fd);
    for (; members->name; members++) {
        struct archive_entry *entry = archive_entry_new();
        archive_entry_set_pathname(entry, members->name);
        archive_entry_set_mode(entry, members->mode);
        if (members->link)
            (S_ISLNK(members->mode) ? archive_entry_set_symlink : archive_entry_set_hardlink)(entry, members->link);
        cr_assert_eq(archive_write_header(archive, entry), ARCHIVE_OK);
        archive_entry_free(entry);
    }
    archive_write_free(archive);
    return fd;
}

static void make_project(void)
{
    g_mkdir_with_parents(folder_path("project/a b/empty"), 0755);
    folder_write("project/a b/\xff\xc3\xa9", "bytes");
    chmod(folder_write("project/run", "#!/bin/sh\n"), 0755);
    cr_assert(symlink("/nowhere", folder_path("project/link")) == 0 && mkfifo(folder_path("project/pipe"), 0600) == 0);
}

Test(archives, files_folders_and_links_come_back_as_they_were_whatever_their_names)
{
    make_project();
    cr_assert(unpack_into(pack_folder("project", NULL), "copy"), "%s", error.message);
    cr_expect_str_eq(folder_read(folder_path("copy/a b/\xff\xc3\xa9")), "bytes");
    cr_expect_eq(access(folder_path("copy/run"), X_OK), 0);
    g_autofree char *link = g_file_read_link(folder_path("copy/link"), NULL);
    cr_expect_str_eq(link, "/nowhere");
    cr_expect(exists("copy/a b/empty") && !exists("copy/pipe"));
}

Test(archives, an_archive_that_is_cut_anywhere_before_its_end_mark_is_refused)
{
    make_project();
    int fd = pack_folder("project", LANDING_TOP);
    for (off_t length = lseek(fd, 0, SEEK_END) - 1024; length >= 0; length -= 256) {
        cr_assert_eq(ftruncate(fd, length), 0);
        g_autofree char *name = g_strdup_printf("copy-%jd", (intmax_t)length);
        cr_expect(!unpack_into(fd, name) && error.kind == ERROR_INVALID, "%s", name);
    }
}

Test(archives, nothing_is_made_or_linked_outside_the_folder)
{
    const char *kept = folder_write("kept", "mine");
    const struct member attempts[][4] = {
        {{"../out", S_IFREG | 0644}},
        {{"a/../../out", S_IFDIR | 0755}},
        {{folder_path("out"), S_IFREG | 0644}},
        {{"up", S_IFLNK | 0777, ".."}, {"up/out", S_IFREG | 0644}},
        {{"up", S_IFLNK | 0777, "../out"}, {"up", S_IFREG | 0644}},
        {{"up", S_IFLNK | 0777, ".."}, {"up", S_IFDIR | 0777}},
        {{"same", S_IFREG | 0644, "../kept"}},
        {{"up", S_IFLNK | 0777, ".."}, {"same", S_IFREG | 0644, "up/kept"}},
        {{"device", S_IFCHR | 0666}},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(attempts); i++) {
        g_autofree char *name = g_strdup_printf("copy-%zu", i);
        cr_expect(!unpack_into(forge(attempts[i]), name) && error.kind == ERROR_INVALID, "%s", name);
    }
    struct stat status;
    cr_expect(!exists("out") && stat(kept, &status) == 0 && status.st_nlink == 1);
    cr_assert(unpack_into(forge((struct member[]){{"./deep/tool", S_IFREG | 06755}, {0}}), "copy"));
    cr_expect(stat(folder_path("copy/deep/tool"), &status) == 0 && !(status.st_mode & (S_ISUID | S_ISGID)));
}

Test(archives, a_copy_follows_no_link_that_an_earlier_one_left_and_then_changes_nothing)
{
    g_mkdir_with_parents(folder_path("target/out"), 0755);
    cr_assert_eq(symlink(folder_root(), folder_path("target/out/z")), 0);
    int fd = forge((struct member[]){{"copy/a", S_IFREG | 0644}, {"copy/z/escaped", S_IFREG | 0644}, {0}});
    lseek(fd, 0, SEEK_SET);
    __attribute__((cleanup(landing_close))) struct landing landing;
    cr_assert(landing_open(&landing, "out", folder_path("target"), &error));
    cr_assert(unpack_archive(&(struct unpack){fd, landing.hidden_fd}, &error));
    cr_expect(!landing_finish(&landing, &error) && strstr(error.message, "in the way"));
    cr_expect(!exists("escaped") && !exists("target/out/a"));
}
