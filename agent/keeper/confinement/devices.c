#include "agent/keeper/confinement/devices.h"

#include <fcntl.h>
#include <linux/bpf.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

enum { VERDICT = BPF_REG_0, CONTEXT = BPF_REG_1, TYPE = BPF_REG_2, MAJOR = BPF_REG_3, MINOR = BPF_REG_4 };
enum { DENY, ALLOW };

#define LOAD(target, member)                                                                      \
    {                                                                                             \
        BPF_LDX | BPF_MEM | BPF_W, (target), CONTEXT, offsetof(struct bpf_cgroup_dev_ctx, member) \
    }
#define KEEP_BITS(target, mask)                            \
    {                                                      \
        BPF_ALU | BPF_AND | BPF_K, (target), .imm = (mask) \
    }
#define SKIP_UNLESS(source, value, count)                                        \
    {                                                                            \
        BPF_JMP | BPF_JNE | BPF_K, (source), .off = (count), .imm = (int)(value) \
    }
#define RETURN(verdict)                                       \
    {BPF_ALU64 | BPF_MOV | BPF_K, VERDICT, .imm = (verdict)}, \
    {                                                         \
        BPF_JMP | BPF_EXIT                                    \
    }

static GArray *compile(const char *const *paths)
{
    /* The upper half of `access_type` says how the device is wanted, which makes no difference here. */
    const struct bpf_insn start[] = {LOAD(TYPE, access_type), KEEP_BITS(TYPE, 0xffff), LOAD(MAJOR, major),
                                     LOAD(MINOR, minor)};
    const struct bpf_insn end[] = {RETURN(ALLOW)};
    GArray *program = g_array_new(FALSE, FALSE, sizeof(struct bpf_insn));
    g_array_append_vals(program, start, G_N_ELEMENTS(start));
    for (struct stat file; *paths; paths++) {
        if (stat(*paths, &file) != 0 || !S_ISCHR(file.st_mode))
            continue;
        const struct bpf_insn rule[] = {SKIP_UNLESS(TYPE, BPF_DEVCG_DEV_CHAR, 4),
                                        SKIP_UNLESS(MAJOR, major(file.st_rdev), 3),
                                        SKIP_UNLESS(MINOR, minor(file.st_rdev), 2), RETURN(DENY)};
        g_array_append_vals(program, rule, G_N_ELEMENTS(rule));
    }
    return g_array_append_vals(program, end, G_N_ELEMENTS(end));
}

/* Returns its descriptor, or -1. */
static int load(const GArray *program)
{
    union bpf_attr request;
    memset(&request, 0, sizeof request); /* the kernel refuses any stray byte */
    request.prog_type = BPF_PROG_TYPE_CGROUP_DEVICE;
    request.insns = (uintptr_t)program->data;
    request.insn_cnt = program->len;
    request.license = (uintptr_t) "";
    return (int)syscall(SYS_bpf, BPF_PROG_LOAD, &request, sizeof request);
}

/* The programs of the groups above, such as systemd's, go on having their say. */
static bool attach(int program_fd, int group_fd)
{
    union bpf_attr request;
    memset(&request, 0, sizeof request);
    request.target_fd = (unsigned)group_fd;
    request.attach_bpf_fd = (unsigned)program_fd;
    request.attach_type = BPF_CGROUP_DEVICE;
    request.attach_flags = BPF_F_ALLOW_MULTI;
    return syscall(SYS_bpf, BPF_PROG_ATTACH, &request, sizeof request) == 0;
}

bool devices_deny(const char *group, const char *const *paths, struct error *error)
{
    g_autoptr(GArray) program = compile(paths);
    int group_fd = open(group, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    int program_fd = group_fd >= 0 ? load(program) : -1;
    bool is_attached = (program_fd >= 0 && attach(program_fd, group_fd)) ||
                       error_system(error, "cannot attach a filter of devices to the cgroup %s", group);
    if (program_fd >= 0)
        close(program_fd);
    if (group_fd >= 0)
        close(group_fd);
    return is_attached;
}
