/* Notices that are sent as mail. */
#include <string.h>

#include "integration/cli/shell.h"
#include "integration/notices/receiver.h"
#include "support/expect.h"

TestSuite(mails, .timeout = 120);

#define DOMAINS ", 'domains': ['lab.test']"

static const char *end_job(const struct test_server *server, const char *name, const char *entry)
{
    const char *job = server_submit(server, textf("{'command': 'true', 'name': '%s', 'notify': [{%s}]}", name, entry));
    server_call(server, "DELETE", textf("/v1/jobs/%s", job), NULL);
    return job;
}

static void set_with_login(const struct test_server *server, const char *name, const struct receiver *receiver,
                           const char *ca_file)
{
    const char *scheme = receiver->kind == RECEIVER_SMTPS ? "smtps" : "smtp";
    server_call(server, "PUT", textf("/v1/hooks/%s", name),
                textf("{'url': '%s://ann%%40lab.test@127.0.0.1:%d', 'secret': 'word', 'ca_file': %s" DOMAINS "}",
                      scheme, receiver->port, ca_file ? textf("'%s'", ca_file) : "null"));
    server_call(server, "POST", textf("/v1/hooks/%s/test", name), "{'to': 'bob@lab.test'}");
}

Test(mails, a_mail_goes_to_its_entrys_address_or_else_to_its_user)
{
    struct test_server *server = test_server_start(NULL);
    struct receiver *relay = receiver_start(RECEIVER_SMTP);
    receiver_set_hook(relay, server, "mail", DOMAINS ", 'default_domain': 'lab.test'");
    const char *job = end_job(server, "train", "'hook': 'mail', 'to': 'ann@lab.test'");
    const struct received *mail = receiver_await(relay, 0);
    cr_expect(strstr(mail->head->str, "MAIL FROM:<berth@lab.test>\r\nRCPT TO:<ann@lab.test>\r\nDATA"));
    expect_match(mail->body->str, textf("^Subject: Job train \\(%s\\) of admin was cancelled\r?$", job));
    expect_match(mail->body->str, textf("^Message-ID: <%s.cancelled.0@lab.test>\r?$", job));
    expect_match(mail->body->str, "^To: ann@lab.test\r\nDate: \\w{3}, \\d\\d \\w{3} \\d{4} [:\\d]{8} \\+0000\r?$");
    end_job(server, "train", "'hook': 'mail'");
    cr_expect(strstr(receiver_await(relay, 1)->head->str, "RCPT TO:<admin@lab.test>"));
    test_server_stop(server);
}

Test(mails, sbatch_sends_its_mail_through_the_hook_named_mail)
{
    struct test_server *server = shell_cluster();
    struct receiver *relay = receiver_start(RECEIVER_SMTP);
    receiver_set_hook(relay, server, "mail", DOMAINS);
    shell_ok("ln -s \"$(command -v berth)\" sbatch;"
             "./sbatch -J train --mail-type=END,FAIL --mail-user=ann@lab.test --wrap 'exit 3'");
    expect_match(receiver_await(relay, 0)->body->str, "^To: ann@lab.test(?s:.*)^Subject: Job train .* exit code 3");
    expect_like(receiver_await_no_backlog(server, "mail"), "{'delivered': 1}");
    shell_stop();
}

Test(mails, sbatch_runs_a_job_whose_mail_cannot_be_sent_and_says_why)
{
    struct test_server *server = shell_cluster();
    receiver_set_hook(receiver_start(RECEIVER_SMTP), server, "mail", DOMAINS);
    shell_ok("ln -s \"$(command -v berth)\" sbatch");
    expect_match(shell_ok("./sbatch -W --mail-type=END --wrap true 2>&1"),
                 "no mail will be sent: .*knows no address for admin");
    expect_match(shell_ok("./sbatch -W --mail-type=END --mail-user=ann@else.test --wrap true 2>&1"),
                 "no mail will be sent: .*may not send mail to else.test");
    shell_stop();
}

Test(mails, a_name_adds_no_header_and_is_encoded_if_it_is_not_plain)
{
    struct test_server *server = test_server_start(NULL);
    struct receiver *relay = receiver_start(RECEIVER_SMTP);
    receiver_set_hook(relay, server, "mail", DOMAINS);
    end_job(server, "a\\r\\nBcc: x@else.test\\r\\n.\\r\\n", "'hook': 'mail', 'to': 'ann@lab.test'");
    expect_match(receiver_await(relay, 0)->body->str, "^Subject: Job a\\\\x0d\\\\nBcc: .* was cancelled\r?$");

    end_job(server, "größer als die Zeile einer Überschrift", "'hook': 'mail', 'to': 'ann@lab.test'");
    const char *mail = receiver_await(relay, 1)->body->str;
    cr_expect(g_str_is_ascii(mail));
    g_autoptr(GString) subject = g_string_new(NULL);
    for (const char *word = mail; (word = strstr(word, " =?UTF-8?B?")) && (word += strlen(" =?UTF-8?B?"));) {
        g_autofree char *encoded = g_strndup(word, strcspn(word, "?"));
        gsize length;
        const char *decoded = (const char *)g_base64_decode_inplace(encoded, &length);
        cr_expect(g_utf8_validate(decoded, (gssize)length, NULL));
        g_string_append_len(subject, decoded, (gssize)length);
    }
    expect_match(subject->str, "^Job größer als die Zeile einer Überschrift .* was cancelled$");
    test_server_stop(server);
}

Test(mails, a_password_goes_only_over_tls_to_a_server_that_is_trusted)
{
    struct test_server *server = test_server_start(NULL);
    struct receiver *bare = receiver_start(RECEIVER_SMTP), *unknown = receiver_start(RECEIVER_STARTTLS);
    set_with_login(server, "bare", bare, NULL);
    set_with_login(server, "unknown", unknown, NULL);
    expect_match(receiver_await_failure(server, "bare"), "offers no STARTTLS");
    expect_match(receiver_await_failure(server, "unknown"), "certificate");
    cr_expect_eq(bare->bare_logins + bare->tries + unknown->bare_logins + unknown->tries, 0);

    static const char login[] = "\0ann@lab.test\0word";
    g_autofree char *encoded = g_base64_encode((const guchar *)login, sizeof login - 1);
    for (enum receiver_kind kind = RECEIVER_STARTTLS; kind <= RECEIVER_SMTPS; kind++) {
        struct receiver *trusted = receiver_start(kind);
        set_with_login(server, textf("trusted-%d", kind), trusted, trusted->ca_file);
        cr_expect(strstr(receiver_await(trusted, 0)->head->str, encoded) && trusted->bare_logins == 0);
    }
    test_server_stop(server);
}

Test(mails, a_relay_that_needs_no_password_gets_tls_even_with_a_certificate_of_its_own)
{
    struct test_server *server = test_server_start(NULL);
    struct receiver *relay = receiver_start(RECEIVER_STARTTLS);
    receiver_set_hook(relay, server, "mail", DOMAINS);
    end_job(server, "train", "'hook': 'mail', 'to': 'ann@lab.test'");
    cr_expect(receiver_await(relay, 0)->had_tls);
    test_server_stop(server);
}

Test(mails, a_refused_recipient_holds_up_no_other_and_a_domain_is_checked_again_at_sending)
{
    struct test_server *server = test_server_start(NULL);
    struct receiver *relay = receiver_start(RECEIVER_SMTP);
    receiver_set_hook(relay, server, "mail", DOMAINS);
    end_job(server, "lost", "'hook': 'mail', 'to': 'nobody@lab.test'");
    cr_expect_str_eq(receiver_await_failure(server, "mail"), "the mail server answered 550");
    end_job(server, "found", "'hook': 'mail', 'to': 'ann@lab.test'");
    receiver_await(relay, 0);

    receiver_set_hook(relay, server, "mail", ", 'domains': ['else.test']");
    const cJSON *hook = receiver_await_no_backlog(server, "mail");
    expect_like(hook, "{'delivered': 1, 'dropped': 1}");
    expect_match(text_at(hook, "last_failure.message"), "may not send mail to lab.test");
    test_server_stop(server);
}
