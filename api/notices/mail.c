#include "api/notices/mail.h"

#include <string.h>

#include "base/text.h"

/* Of what is written as it is. A line may have 998 bytes. */
enum { PLAIN_BYTES_MAX = 900 };
/* What makes a line of at most 76 characters in Base64, with what stands around it. */
enum { SUBJECT_WORD_BYTES = 39, TEXT_LINE_BYTES = 57 };

static bool is_plain(const char *text, const char *controls)
{
    for (const char *at = text; *at; at++)
        if (!g_ascii_isprint(*at) && !strchr(controls, *at))
            return false;
    return strlen(text) <= PLAIN_BYTES_MAX;
}

/* As encoded words (RFC 2047) if need be, which it also is for a subject that would read as one. */
static void write_subject(GString *out, const char *subject)
{
    g_string_append(out, "Subject:");
    if (is_plain(subject, "") && !strstr(subject, "=?")) {
        g_string_append_printf(out, " %s\r\n", subject);
        return;
    }
    while (*subject) {
        g_autofree char *word = text_cut(subject, SUBJECT_WORD_BYTES);
        g_autofree char *encoded = g_base64_encode((const guchar *)word, strlen(word));
        g_string_append_printf(out, " =?UTF-8?B?%s?=\r\n", encoded);
        subject += strlen(word);
    }
}

static void write_text(GString *out, const char *text)
{
    g_string_append(out, "MIME-Version: 1.0\r\nContent-Type: text/plain; charset=utf-8\r\n");
    if (is_plain(text, "\r\n")) {
        g_string_append_printf(out, "\r\n%s", text);
        return;
    }
    g_string_append(out, "Content-Transfer-Encoding: base64\r\n\r\n");
    for (size_t at = 0, length = strlen(text); at < length; at += TEXT_LINE_BYTES) {
        g_autofree char *line = g_base64_encode((const guchar *)text + at, MIN(length - at, TEXT_LINE_BYTES));
        g_string_append_printf(out, "%s\r\n", line);
    }
}

void mail_write(GString *out, const struct mail *mail)
{
    /* The program never sets a locale, so the names of the day and the month are English. */
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_utc(mail->at_ms / 1000);
    g_autofree char *date = g_date_time_format(time, "%a, %d %b %Y %T +0000");
    g_string_append_printf(out, "From: Berth <%s>\r\nTo: %s\r\nDate: %s\r\nMessage-ID: <%s%s>\r\n", mail->from,
                           mail->to, date, mail->id, strchr(mail->from, '@'));
    g_string_append(out, "Auto-Submitted: auto-generated\r\n");
    write_subject(out, mail->subject);
    write_text(out, mail->text);
}
