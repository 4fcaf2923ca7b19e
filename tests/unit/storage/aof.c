#include "storage/private_redis/aof.h"

#include <criterion/criterion.h>
#include <string.h>

#define COMMAND "*2\r\n$3\r\nDEL\r\n$4\r\n\r\n*1\r\n"
#define TRANSACTION "*1\r\n$5\r\nMULTI\r\n" COMMAND COMMAND "*1\r\n$4\r\nEXEC\r\n"

TestSuite(aof, .timeout = 120);

static size_t kept_of(const char *text, size_t length, size_t zeros)
{
    g_autofree char *file = g_malloc0(length + zeros);
    memcpy(file, text, length);
    return aof_length_to_keep((struct bytes){file, length + zeros});
}

Test(aof, a_transaction_that_is_torn_at_any_byte_is_cut_off_whole)
{
    static const char file[] = COMMAND TRANSACTION;
    for (size_t length = strlen(COMMAND); length < strlen(file); length++)
        cr_expect_eq(kept_of(file, length, 100), strlen(COMMAND), "torn at %zu", length);
}

Test(aof, whole_commands_are_kept_with_or_without_zeros_after_them)
{
    static const char file[] = TRANSACTION COMMAND;
    cr_expect_eq(kept_of(file, strlen(file), 0), strlen(file));
    cr_expect_eq(kept_of(file, strlen(file), 4096), strlen(file));
    cr_expect_eq(kept_of(file, 0, 4096), 0);
}

Test(aof, damage_with_commands_after_it_is_no_torn_write_and_nothing_is_cut)
{
    static const char file[] = COMMAND "\0\0\0\0" COMMAND;
    cr_expect_eq(kept_of(file, sizeof file - 1, 100), sizeof file - 1 + 100);
}
