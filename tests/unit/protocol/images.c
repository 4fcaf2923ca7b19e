#include "protocol/image_mount.h"
#include "protocol/image_reference.h"
#include "support/server.h"

#include <criterion/criterion.h>

TestSuite(image_names, .timeout = 120);

#define DIGEST "sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"

static struct error error;

Test(image_names, every_spelling_of_an_image_comes_to_the_full_one)
{
    static const char *const cases[][2] = {
        {"python", "docker.io/library/python:latest"},
        {"python:3.12", "docker.io/library/python:3.12"},
        {"index.docker.io/python:3.12", "docker.io/library/python:3.12"},
        {"pytorch/pytorch:2.4.0-cuda12.4", "docker.io/pytorch/pytorch:2.4.0-cuda12.4"},
        {"localhost:5000", "docker.io/library/localhost:5000"},
        {"localhost/a", "localhost/a:latest"},
        {"head:5000/a__b/c--d.e", "head:5000/a__b/c--d.e:latest"},
        {"r.test/a:V_1@" DIGEST, "r.test/a@" DIGEST},
    };
    struct image_reference reference;
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        cr_assert(image_reference_parse(cases[i][0], &reference, &error), "%s", error.message);
        cr_expect_str_eq(reference.full, cases[i][1]);
    }
    cr_expect_str_eq(image_reference_digest(&reference), DIGEST);
    cr_expect(reference.host_length == strlen("r.test") && reference.repository_length == strlen("r.test/a"));
}

Test(image_names, what_a_tool_could_take_for_a_flag_a_path_or_a_transport_is_no_image)
{
    g_autofree char *long_name = g_strnfill(600, 'a');
    const char *const cases[] = {"",     "-a", "--help",      "-h.test/a",       "../a",       "/a",         "a/",
                                 "a//b", "a:", "a:-1",        "Python",          "docker://a", "dir:/tmp/a", "a b",
                                 "a\n",  "a@", "a@sha256:00", ("a@" DIGEST "0"), "r.test:/a",  long_name};
    struct image_reference reference;
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        cr_expect_not(image_reference_parse(cases[i], &reference, &error), "%s", cases[i]);
}

Test(image_names, a_mount_has_a_source_and_may_have_a_target_and_a_mode)
{
    static const char *const cases[][2] = {{"/a", "/a /a rw"},
                                           {"/a/:ro", "/a/ /a ro"},
                                           {"/a://b/../c/", "/a /c rw"},
                                           {"/a:/ro:rw", "/a /ro rw"},
                                           {"/:/node:ro", "/ /node ro"}};
    struct image_mount mount;
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        cr_assert(image_mount_parse(cases[i][0], &mount, &error), "%s", error.message);
        cr_expect_str_eq(textf("%s %s %s", mount.source, mount.target, mount.is_read_only ? "ro" : "rw"), cases[i][1]);
        image_mount_clear(&mount);
    }
    static const char *const refused[] = {"",        "a",        "ro",          ":ro", "/a:",     "/a:b",
                                          "/a:/b:r", "/a:/b:/c", "/a:/b:ro:ro", "/",   "/a:/b/.."};
    for (size_t i = 0; i < G_N_ELEMENTS(refused); i++)
        cr_expect_not(image_mount_parse(refused[i], &mount, &error), "%s", refused[i]);
}
