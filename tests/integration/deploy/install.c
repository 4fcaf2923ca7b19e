#include "integration/cli/shell.h"
#include "support/port.h"

TestSuite(install, .timeout = 120);

static void install(void)
{
    g_autofree char *build = g_path_get_dirname(BERTH_PROGRAM);
    shell_ok("cmake --install '%s' --prefix ~/prefix", build);
}

Test(install, the_installed_program_runs_a_job)
{
    install();
    int port = port_reserve();
    struct shell *dev = shell_begin(textf("exec prefix/bin/berth dev --listen 127.0.0.1:%d", port));
    WAIT_UNTIL(strstr(shell_printed(dev), "Berth is ready"));
    cr_expect_str_eq(shell_ok("prefix/bin/berth run --server http://127.0.0.1:%d -- echo hello", port), "hello");
    cr_assert_eq(process_stop(dev->process), 0);
}

Test(install, the_manual_page_and_the_completions_are_where_man_and_the_shells_look)
{
    install();
    expect_match(shell_ok("gzip -dc prefix/share/man/man1/berth.1.gz"), "^\\.TH ");
    expect_match(shell_ok(". prefix/share/bash-completion/completions/berth; complete -p berth"), " berth$");
    expect_match(shell_ok("head -n 1 prefix/share/zsh/site-functions/_berth"), "^#compdef berth$");
}

Test(install, each_unit_starts_a_command_that_the_program_has)
{
    install();
    const char *helps = shell_ok("sed -n 's|^ExecStart=\\(.*\\)|prefix/bin/\\1 --help|p' "
                                 "prefix/lib/systemd/system/*.service | sh -e");
    expect_match(helps, "^Usage: berth agent(?s:.*)^Usage: berth keeper(?s:.*)^Usage: berth server");
}

Test(install, slurms_commands_are_installed_only_when_asked_for_and_are_those_that_the_program_has)
{
    install();
    cr_expect_str_eq(shell_ok("ls prefix/bin"), "berth");
    g_autofree char *build = g_path_get_dirname(BERTH_PROGRAM);
    shell_ok("cmake --install '%s' --prefix ~/prefix --component slurm; berth slurm-links links", build);
    cr_expect_str_eq(shell_ok("for name in $(ls links); do prefix/bin/$name --version || echo $name; done | uniq"),
                     shell_ok("links/sbatch --version"));
}
