#include "agent/keeper/data/place.h"

#define AT(member) offsetof(struct task_spec, member)

static const size_t MEMBERS[] = {AT(uid), AT(gid),        AT(groups),        AT(account_name), AT(umask),
                                 AT(cwd), AT(image_root), AT(image_workdir), AT(mounts),       AT(upload_path)};

char *place_of(const struct task_spec *spec)
{
    g_autoptr(GString) encoded = g_string_sized_new(128);
    for (const struct protocol_field *field = TASK_SPEC_FIELDS; field->type; field++)
        for (size_t i = 0; i < G_N_ELEMENTS(MEMBERS); i++)
            if (field->offset == MEMBERS[i])
                protocol_encode_field(field, spec, encoded);
    g_autofree char *text = g_base64_encode((const guchar *)encoded->str, encoded->len);
    return g_ref_string_new_intern(text);
}

struct task_spec *place_read(const char *place)
{
    size_t length;
    g_autofree guchar *encoded = g_base64_decode(place, &length);
    struct task_spec *spec = task_spec_new();
    if (!protocol_decode(TASK_SPEC_FIELDS, (struct bytes){(const char *)encoded, length}, spec))
        g_clear_pointer(&spec, task_spec_free);
    return spec;
}
