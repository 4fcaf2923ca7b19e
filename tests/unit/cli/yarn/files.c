#include <string.h>

#include "cli/yarn/import.h"
#include "unit/cli/yarn/reading.h"

TestSuite(yarn_files, .timeout = 120);

static const char *const SAMPLE = "<?xml version='1.0' encoding='UTF-8'?>\n<!-- Zoë's -->\n<allocations>\n"
                                  "<queue name='a'><weight><!-- 3 -->\n<![CDATA[2]]>\n</weight>\n"
                                  "<aclSubmitApps>ann &#x67;uests</aclSubmitApps></queue></allocations>\n";

Test(yarn_files, marks_line_ends_and_wide_encodings_change_nothing)
{
    const cJSON *clean = reading_of(SAMPLE);
    expect_queue("a", "{'weight': 2}");
    expect_notes("dropped", "7:aclSubmitApps");
    g_autoptr(GString) saved = g_string_new(textf("\xef\xbb\xbf%s", SAMPLE));
    g_string_replace(saved, "\n", "\r\n", 0);
    const char *const encodings[] = {"UTF-8", "UTF-16LE", "UTF-16BE"};
    for (size_t index = 0; index < G_N_ELEMENTS(encodings); index++) {
        gsize length;
        struct error error;
        g_autofree char *bytes = g_convert(saved->str, -1, encodings[index], "UTF-8", NULL, &length, NULL);
        g_autoptr(cJSON) result = yarn_import(bytes, (int)length, &error);
        cr_expect(cJSON_Compare(result, clean, true), "%s", encodings[index]);
    }
}

Test(yarn_files, bad_xml_is_refused_with_its_line)
{
    expect_refusal("", 1, "bad XML: the file is empty");
    expect_refusal("<allocations>\n<queue name='a'>\n</allocations>", 3, "<queue> of line 2");
    expect_refusal("<allocations>\n<queue name='a'>\n", 3, "bad XML: the file ends inside the <queue> of line 2");
    expect_refusal("<allocations>\n<!-- \xe9 --></allocations>", 2, "bad XML");
    expect_refusal("<?xml version='1.0' encoding='GBK'?><allocations/>", 1, "save the file as UTF-8");
    expect_refusal("\n<project/>", 2, "<allocations>");
    expect_refusal("<configuration/>", 1, "root.queues");
    g_autoptr(GString) deep = g_string_new(NULL);
    for (int depth = 0; depth < 100000; depth++)
        g_string_append(deep, "<a>");
    expect_refusal(deep->str, 1, "too deep");
}

Test(yarn_files, entities_are_refused_and_a_bare_doctype_is_not)
{
    expect_refusal("<!DOCTYPE allocations [\n<!ENTITY w '2'>]><allocations>&w;</allocations>", 2, "not expanded");
    expect_refusal("<!DOCTYPE allocations [\n<!ENTITY w SYSTEM 'other.xml'>]><allocations/>", 2, "not expanded");
    expect_refusal("<!DOCTYPE allocations SYSTEM 'a.dtd'>\n<allocations>&w;</allocations>", 2, "not expanded");
    expect_refusal("<allocations>\n&w;</allocations>", 2, "undefined entity");
    reading_of("<!DOCTYPE allocations><allocations/>");
    cr_expect_not_null(queue_at("root"));
}
