#include "storage/log/commit.h"

#include <assert.h>

#include "base/text.h"
#include "storage/connection/replication.h"

/* Lua's unpack() takes fewer than 8,000 values. */
enum { RUN_WORDS_MAX = 4000 };

/* Every key after the fourth has a run of arguments: a kind, a command, a count, and that many words. The field of a
 * log entry is named after its leadership. XADD is the one allowed write that can fail, so nothing that it would have
 * to undo comes before it. storage/snapshot/counts.h explains the counts. */
static struct store_script script = {
    // clang-format off
    "#!lua flags=allow-oom\n"
    "local meta, log, leader, kinds = unpack(KEYS, 1, 4)\n"
    "local format, old_leadership, old_sequence, leadership, sequence, entry, lease, lease_ms, trim_below,\n"
    "  records = unpack(ARGV, 1, 10)\n"
    "local head = redis.call('HMGET', meta, 'format', 'leadership', 'sequence', 'counted')\n"
    "if head[1] ~= format or head[2] ~= old_leadership or head[3] ~= old_sequence then\n"
    "  if entry == '' or (head[3] and tonumber(head[3]) < tonumber(sequence)) then return 'fenced' end\n"
    "  local found = redis.call('XRANGE', log, sequence, sequence)[1]\n"
    "  if not found then return 'forgotten' end\n"
    "  return found[2][1] == leadership and 'committed' or 'fenced'\n"
    "end\n"
    "if lease == 'claim' and redis.call('EXISTS', leader) == 1 then return 'leased' end\n"
    "if entry ~= '' then\n"
       STORE_LUA_CHECK_COMMANDS
    "  if head[4] ~= old_sequence then\n"
    "    for _, kind in ipairs(redis.call('SMEMBERS', kinds)) do\n"
    "      redis.call('HSET', meta, 'count:' .. kind, redis.call('HLEN', records .. ':' .. kind))\n"
    "    end\n"
    "  end\n"
    "  redis.call('XADD', log, sequence .. '-0', leadership, entry)\n"
    "  local at = 11\n"
    "  for key = 5, #KEYS do\n"
    "    local last = at + 2 + ARGV[at + 2]\n"
    "    redis.call('SADD', kinds, ARGV[at])\n"
    "    local added = redis.call(ARGV[at + 1], KEYS[key], unpack(ARGV, at + 3, last))\n"
    "    if ARGV[at + 1] == 'HDEL' then added = -added end\n"
    "    if added ~= 0 then\n"
    "      local count = 'count:' .. ARGV[at]\n"
    "      redis.call('HSET', meta, count, (redis.call('HMGET', meta, count)[1] or 0) + added)\n"
    "    end\n"
    "    at = last + 1\n"
    "  end\n"
    "  redis.call('HSET', meta, 'leadership', leadership, 'sequence', sequence, 'counted', sequence)\n"
    "end\n"
    "if trim_below ~= '0' then redis.call('XTRIM', log, 'MINID', trim_below) end\n"
    "if lease == 'free' then redis.call('DEL', leader)\n"
    "elseif lease ~= 'keep' then redis.call('SET', leader, leadership, 'PX', lease_ms) end\n"
    "return 'committed'\n",
    // clang-format on
};

static const char *const lease_names[] = {
    [STORE_LEASE_KEEP] = "keep",
    [STORE_LEASE_TAKE] = "take",
    [STORE_LEASE_CLAIM] = "claim",
    [STORE_LEASE_FREE] = "free",
};

static const char *const outcome_names[] = {
    [STORE_COMMITTED] = "committed",
    [STORE_LEASED] = "leased",
    [STORE_FENCED] = "fenced",
    [STORE_FORGOTTEN] = "forgotten",
    NULL,
};

struct commit_call {
    GArray *keys, *arguments; /* of struct bytes */
    GStringChunk *texts;
};

static void add_word(GArray *words, struct bytes word)
{
    g_array_append_val(words, word);
}

static struct bytes keep_number(struct commit_call *call, uint64_t number)
{
    return store_word(g_string_chunk_insert(call->texts, STORE_NUMBER(number).data));
}

/* Adds the records from `index` on that one command can write, and returns the index after the last. */
static guint add_run(struct commit_call *call, const struct store *store, const GArray *records, guint index)
{
    const struct store_record *first = &g_array_index(records, struct store_record, index);
    g_autofree char *key = store_records_key(store, first->kind);
    add_word(call->keys, store_word(g_string_chunk_insert(call->texts, key)));
    add_word(call->arguments, store_word(first->kind));
    add_word(call->arguments, store_word(first->value.data ? "HSET" : "HDEL"));
    add_word(call->arguments, (struct bytes){0});

    guint begun = call->arguments->len;
    for (; index < records->len && call->arguments->len - begun < RUN_WORDS_MAX; index++) {
        const struct store_record *record = &g_array_index(records, struct store_record, index);
        if (!g_str_equal(record->kind, first->kind) || !record->value.data != !first->value.data)
            break;
        add_word(call->arguments, record->key);
        if (record->value.data)
            add_word(call->arguments, record->value);
    }
    g_array_index(call->arguments, struct bytes, begun - 1) = keep_number(call, call->arguments->len - begun);
    return index;
}

/* Redis limits the size of a word, not the number of words. The records are a word each, so only the entry can be too
 * large. The log then gets a text that is no entry, at which its readers load afresh; and so it does if it has none. */
static struct bytes text_for_log(const struct store_entry *entry, bool has_readers)
{
    bool fits = entry->encoded->len <= STORE_LOG_ENTRY_BYTES_MAX;
    return has_readers && fits ? bytes_of(entry->encoded) : store_word("left out");
}

static void add_commit(struct commit_call *call, const struct store *store, const struct store_commit *commit,
                       bool has_readers)
{
    const struct store_entry *entry = commit->entry;
    struct store_position next = entry ? entry->position : commit->expected_head;
    struct bytes keys[] = {store_word(store->keys.meta), store_word(store->keys.log), store_word(store->keys.leader),
                           store_word(store->keys.kinds)};
    struct bytes arguments[] = {
        keep_number(call, STORE_FORMAT),
        keep_number(call, commit->expected_head.leadership),
        keep_number(call, commit->expected_head.sequence),
        keep_number(call, next.leadership),
        keep_number(call, next.sequence),
        entry ? text_for_log(entry, has_readers) : store_word(""),
        store_word(lease_names[commit->lease]),
        keep_number(call, STORE_LEASE_MS),
        keep_number(call, commit->trim_below),
        store_word(store->keys.records),
    };
    g_array_append_vals(call->keys, keys, G_N_ELEMENTS(keys));
    g_array_append_vals(call->arguments, arguments, G_N_ELEMENTS(arguments));
    for (guint i = 0; entry && i < entry->records->len;)
        i = add_run(call, store, entry->records, i);
}

static redisReply *call_script(struct store_connection *connection, const struct store_commit *commit, bool has_readers,
                               struct error *error)
{
    g_autoptr(GArray) words = g_array_new(false, false, sizeof(struct bytes));
    g_autoptr(GArray) arguments = g_array_new(false, false, sizeof(struct bytes));
    g_autoptr(GStringChunk) texts = g_string_chunk_new(256);
    add_commit(&(struct commit_call){words, arguments, texts}, connection->store, commit, has_readers);
    unsigned key_count = words->len;
    g_array_append_vals(words, arguments->data, arguments->len);
    return store_call_script(connection, &script, key_count, &g_array_index(words, struct bytes, 0), words->len, error);
}

bool store_commit(struct store_connection *connection, const struct store_commit *commit, enum store_outcome *outcome,
                  struct error *error)
{
    assert(!commit->entry || store_entry_follows(commit->entry, commit->expected_head));
    /* The claim's entry is what fences the previous leader. */
    assert(commit->entry || commit->lease != STORE_LEASE_CLAIM);

    struct store *store = connection->store;
    pthread_mutex_lock(&store->scans_lock);
    g_autoptr(redisReply) reply = call_script(connection, commit, !store->private_redis || store->scans > 0, error);
    pthread_mutex_unlock(&store->scans_lock);
    if (!reply)
        return false;
    int index = text_index(reply_text(reply), outcome_names);
    *outcome = index < 0 ? STORE_FORGOTTEN : (enum store_outcome)index;
    return *outcome != STORE_COMMITTED || store_await_replicas(connection, error);
}
