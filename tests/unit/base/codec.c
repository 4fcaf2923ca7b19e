#include <criterion/criterion.h>

#include "base/codec.h"

TestSuite(codec, .timeout = 120);

Test(codec, numbers_texts_and_long_nested_fields_come_back)
{
    g_autoptr(GString) out = g_string_new(NULL);
    g_autofree char *long_text = g_strnfill(300, 'x');
    codec_put_number(out, 1, INT64_MIN);
    size_t begun = codec_begin(out, 200);
    codec_put_text(out, 1, long_text);
    codec_end(out, begun);

    struct codec_reader field = codec_read(bytes_of(out));
    cr_assert(codec_next(&field) && field.tag == 1 && field.number == INT64_MIN);
    cr_assert(codec_next(&field) && field.tag == 200);
    struct codec_reader inner = codec_read(field.bytes);
    cr_assert(codec_next(&inner));
    cr_assert_str_eq(codec_text(&inner), long_text);
    cr_assert(!codec_next(&field) && !field.damaged);
}

Test(codec, a_field_cut_anywhere_is_damage)
{
    g_autoptr(GString) out = g_string_new(NULL);
    codec_put_text(out, 300, "hello");
    for (size_t length = 1; length < out->len; length++) {
        struct codec_reader field = codec_read((struct bytes){out->str, length});
        cr_assert(!codec_next(&field) && field.damaged, "cut at %zu", length);
    }
}
