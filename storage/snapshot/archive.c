#include "storage/snapshot/archive.h"

#include <sodium.h>
#include <string.h>

#include "base/text.h"

enum { DIGEST_SIZE = 32 };
enum { TAG_RECORD = 1, TAG_CLUSTER, TAG_SEQUENCE, TAG_TAKEN_AT };

static const char magic[] = "berth-backup ";

static void digest(unsigned char out[DIGEST_SIZE], struct bytes bytes)
{
    crypto_generichash(out, DIGEST_SIZE, (const unsigned char *)bytes.data, bytes.length, NULL, 0);
}

struct store_archive_writer {
    crypto_generichash_state digest;
};

static void digest_from(struct store_archive_writer *writer, const GString *out, size_t begun)
{
    crypto_generichash_update(&writer->digest, (const unsigned char *)out->str + begun, out->len - begun);
}

struct store_archive_writer *store_archive_begin(GString *out)
{
    struct store_archive_writer *writer = g_aligned_alloc(1, sizeof *writer, _Alignof(struct store_archive_writer));
    crypto_generichash_init(&writer->digest, NULL, 0, DIGEST_SIZE);
    size_t begun = out->len;
    g_string_append_printf(out, "%s%d\n", magic, STORE_FORMAT);
    digest_from(writer, out, begun);
    return writer;
}

void store_archive_put(struct store_archive_writer *writer, GString *out, const struct store_record *record)
{
    size_t begun = out->len;
    store_record_put(out, TAG_RECORD, record);
    digest_from(writer, out, begun);
}

void store_archive_end(struct store_archive_writer *writer, GString *out, const struct store_meta *meta,
                       int64_t taken_at_ms)
{
    size_t begun = out->len;
    codec_put_text(out, TAG_CLUSTER, meta->cluster);
    codec_put_number(out, TAG_SEQUENCE, (int64_t)meta->head.sequence);
    codec_put_number(out, TAG_TAKEN_AT, taken_at_ms);
    digest_from(writer, out, begun);
    unsigned char sum[DIGEST_SIZE];
    crypto_generichash_final(&writer->digest, sum, sizeof sum);
    g_string_append_len(out, (const char *)sum, sizeof sum);
}

void store_archive_writer_free(struct store_archive_writer *writer)
{
    g_aligned_free(writer);
}

GBytes *store_archive_encode(const struct store_snapshot *snapshot, int64_t taken_at_ms)
{
    GString *out = g_string_new(NULL);
    struct store_archive_writer *writer = store_archive_begin(out);
    for (guint i = 0; i < snapshot->records->len; i++)
        store_archive_put(writer, out, &g_array_index(snapshot->records, struct store_record, i));
    store_archive_end(writer, out, &snapshot->meta, taken_at_ms);
    store_archive_writer_free(writer);
    return g_string_free_to_bytes(out);
}

static bool refuse_damaged(struct error *error)
{
    return error_invalid(error, NULL, "the backup is cut short or damaged; copy it again, as binary, or use another");
}

/* The format is read before the digest is checked, as a later format may end differently. */
static bool unwrap(struct bytes archive, struct bytes *fields, struct error *error)
{
    g_autofree char *start = g_strndup(archive.length ? archive.data : "", MIN(archive.length, 32));
    if (!g_str_has_prefix(start, magic))
        return error_invalid(error, NULL, "this is not a Berth backup; give a file that `berth backup` wrote");
    char *end;
    guint64 format = g_ascii_strtoull(start + strlen(magic), &end, 10);
    if (format > STORE_FORMAT)
        return error_invalid(error, NULL,
                             "the backup has the newer format %" G_GUINT64_FORMAT
                             ", and this release reads format %d; upgrade Berth",
                             format, STORE_FORMAT);
    size_t line_length = (size_t)(end - start) + 1;
    if (*end != '\n' || archive.length < line_length + DIGEST_SIZE)
        return refuse_damaged(error);

    unsigned char sum[DIGEST_SIZE];
    archive.length -= DIGEST_SIZE;
    digest(sum, archive);
    *fields = (struct bytes){archive.data + line_length, archive.length - line_length};
    return memcmp(sum, archive.data + archive.length, DIGEST_SIZE) == 0 || refuse_damaged(error);
}

struct store_snapshot *store_archive_decode(struct bytes archive, int64_t *taken_at_ms, struct error *error)
{
    struct bytes fields = {0};
    if (!unwrap(archive, &fields, error))
        return NULL;
    struct store_snapshot *snapshot = store_snapshot_new();
    struct codec_reader field = codec_read(fields);
    while (codec_next(&field)) {
        if (field.tag == TAG_RECORD) {
            struct store_record record = store_record_read(&field);
            store_snapshot_add(snapshot, &record);
        } else if (field.tag == TAG_CLUSTER) {
            g_strlcpy(snapshot->meta.cluster, codec_text(&field), sizeof snapshot->meta.cluster);
        } else if (field.tag == TAG_SEQUENCE) {
            snapshot->meta.head.sequence = (uint64_t)codec_number(&field, 0, INT64_MAX / 2);
        } else if (field.tag == TAG_TAKEN_AT) {
            *taken_at_ms = field.number;
        }
    }
    if (field.damaged || !text_is_name(snapshot->meta.cluster, "")) {
        store_snapshot_free(snapshot);
        refuse_damaged(error);
        return NULL;
    }
    store_snapshot_compact(snapshot);
    return snapshot;
}
