/* Neighbouring releases read one another's bytes, so these spell them out. */
#include "agent/channel/channel.h"
#include "protocol/http/print.h"
#include "protocol/http/read.h"
#include "support/server.h"

#include <criterion/criterion.h>
#include <sys/socket.h>

TestSuite(protocol, .timeout = 120);

#define ORDER_START "{'id':'a-1','task':'j.2','job':'j','index':2,'attempt':3,'user':'ann','command':['x',''],"
#define ORDER_END "'gpus':[0,63],'time_limit':1.5,'kill_signal':'USR2','kill_grace':30,"

static const char *const ORDER = ORDER_START "'script':null,'env':{'A':'b=c'},'cwd':'/c','output':'o',"
                                             "'resources':{'cpu':0.25,'memory':8,'fpga':1}," ORDER_END
                                             "'health':{'command':['h'],'interval':2,'failures':3}}";

static struct task_spec *spec_from(const char *order)
{
    g_autoptr(cJSON) json = cJSON_Parse(jsonf("%s", order));
    return task_spec_read(json);
}

/* Frees the spec. */
static const char *printed(struct task_spec *spec)
{
    g_autoptr(GString) out = g_string_new(NULL);
    task_spec_print(spec, out);
    task_spec_free(spec);
    return textf("%s", out->str);
}

/* As "TAG=VALUE TAG=VALUE ". */
static const char *spelled(const GString *encoded)
{
    const char *text = "";
    for (struct codec_reader field = codec_read(bytes_of(encoded)); codec_next(&field);)
        text = textf("%s%u=%s ", text, field.tag,
                     field.bytes.length ? codec_text(&field) : textf("%lld", (long long)field.number));
    return text;
}

Test(protocol, an_order_is_printed_as_it_was_read)
{
    struct task_spec *spec = spec_from(ORDER);
    spec->resources_json = g_strdup(jsonf("{'cpu':0.25,'memory':8,'fpga':1}"));
    cr_assert_str_eq(printed(spec), jsonf("%s", ORDER));
}

Test(protocol, an_order_shows_what_is_absent)
{
    cr_assert_str_eq(printed(task_spec_new()),
                     jsonf("{'id':null,'task':null,'job':null,'index':0,'attempt':0,'user':null,'command':[],"
                           "'script':null,'env':{},'cwd':null,'output':null,'resources':null,'gpus':[],"
                           "'time_limit':null,'kill_signal':'TERM','kill_grace':0,'health':null}"));
}

Test(protocol, every_byte_of_a_text_is_printed_as_cjson_would)
{
    char text[256] = {0};
    for (int byte = 1; byte < 256; byte++)
        text[byte - 1] = (char)byte;
    struct task_spec *spec = task_spec_new();
    spec->script = g_strconcat(text, "é,", NULL);
    g_autofree char *valid = g_utf8_make_valid(spec->script, -1);
    g_autoptr(cJSON) string = cJSON_CreateString(valid);
    g_autofree char *expected = cJSON_PrintUnformatted(string);
    cr_assert(strstr(printed(spec), textf("\"script\":%s,", expected)));
}

Test(protocol, a_spec_keeps_its_tags)
{
    struct task_spec *spec = spec_from(ORDER);
    spec->changes_account = spec->meets_outage = true;
    spec->uid = UINT32_MAX - 1;
    g_array_append_vals(spec->groups, (gid_t[]){0, 7}, 2);
    spec->log_cap_bytes = 4096;
    g_autoptr(GString) encoded = g_string_new(NULL), again = g_string_new(NULL);
    task_spec_encode(spec, encoded);
    task_spec_free(spec);
    cr_assert_str_eq(spelled(encoded), "1=a-1 21=1 3=x 3= 5=A=b=c 6=/c 7=o 8=4294967294 9=0 10=0 10=7 11=250 12=8 "
                                       "43=-9223372036854775807 13=1500 14=4096 15=12 16=30000 17=h 18=2000 19=3 ");

    codec_put_text(encoded, 1000, "of a later release");
    spec = task_spec_decode(bytes_of(encoded));
    task_spec_encode(spec, again);
    task_spec_free(spec);
    cr_assert_str_eq(textf("%s1000=of a later release ", spelled(again)), spelled(encoded));
}

Test(protocol, no_two_rows_share_a_tag)
{
    const struct protocol_field *const tables[] = {TASK_SPEC_FIELDS, TASK_STATUS_FIELDS};
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        for (const struct protocol_field *field = tables[i]; field->type; field++)
            cr_expect(!field->tag || protocol_find_tag(tables[i], field->tag) == field, "tag %u", field->tag);
}

Test(protocol, a_status_keeps_its_tags_and_names)
{
    const struct task_status full = {REASON_LOST, 0, 9, true, 5, .message = "why"},
                             bare = {REASON_EXITED, NO_EXIT_CODE};
    g_autoptr(GString) out = g_string_new(NULL);
    task_status_encode(&full, out);
    task_status_encode(&bare, out);
    cr_assert_str_eq(spelled(out), "1=lost 2=why 3=5 4=9 6=1 5=0 1=exited ");
    task_status_print("a", &full, g_string_truncate(out, 0));
    task_status_print("b", &bare, out);
    cr_assert_str_eq(out->str, jsonf("{'id':'a','reason':'lost','exit_code':0,'signal':9,'peak_memory':5,"
                                     "'outage':true,'message':'why'}{'id':'b','reason':'exited'}"));
}

Test(protocol, a_node_repeats_a_reason_of_a_later_release)
{
    g_autoptr(GString) out = g_string_new(NULL);
    codec_put_text(out, 1, "melted");
    struct task_status status = {0};
    cr_assert(task_status_decode(bytes_of(out), &status));
    task_status_print("a", &status, g_string_truncate(out, 0));
    cr_assert_str_eq(out->str, jsonf("{'id':'a','reason':'melted'}"));
}

Test(protocol, a_greeting_gives_the_capabilities_that_both_ends_know)
{
    int fds[2];
    cr_assert_eq(socketpair(AF_UNIX, SOCK_STREAM, 0, fds), 0);
    struct channel *keeper = channel_new(fds[0]), *agent = channel_new(fds[1]);
    channel_send(keeper, &(struct message){MESSAGE_HELLO});
    channel_send(keeper, &(struct message){MESSAGE_HELLO, .capabilities = CAPABILITIES_ALL});
    size_t begun = codec_begin(keeper->out, MESSAGE_HELLO);
    codec_put_text(keeper->out, 13, "time_travel");
    codec_put_text(keeper->out, 13, "log_frames");
    codec_end(keeper->out, begun);
    channel_flush(keeper);
    channel_fill(agent);

    const capability_set expected[] = {0, CAPABILITIES_ALL, CAPABILITY_BIT(CAPABILITY_LOG_FRAMES)};
    for (size_t i = 0; i < G_N_ELEMENTS(expected); i++) {
        struct message hello;
        cr_assert(channel_next(agent, &hello));
        cr_assert_eq(hello.capabilities, expected[i]);
    }
    channel_free(keeper);
    channel_free(agent);
}

/* A row without a tag is lost between the agent and the keeper. */
Test(protocol, only_what_the_keeper_never_needs_lacks_a_tag)
{
    static const char *const agents_own[] = {"task",  "job",    "index",     "attempt",    "user", "resources",
                                             "image", "upload", "mpi_slots", "credential", NULL};
    for (const struct protocol_field *field = TASK_SPEC_FIELDS; field->type; field++)
        cr_expect_eq(field->tag == 0, field->name && g_strv_contains(agents_own, field->name), "%s", field->name);
}
