/* A URL that is accepted has an address, and the form of it that is shown is the same URL without its login. */
#include <string.h>

#include "fuzz/support/fuzz.h"
#include "storage/transport/url.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = fuzz_text(data, size);
    struct error error;
    struct store_url *url = store_url_parse(text, &error);
    if (!url)
        return 0;
    g_assert(url->address_count >= 1 && url->address_count <= STORE_ADDRESSES_MAX && url->addresses[0].host[0]);
    struct store_url *shown = store_url_parse(url->shown, &error);
    g_assert(shown && !shown->user && !shown->password);
    g_assert(shown->address_count == url->address_count && shown->database == url->database);
    g_assert(strcmp(shown->addresses[0].host, url->addresses[0].host) == 0);
    store_url_free(shown);
    store_url_free(url);
    return 0;
}
