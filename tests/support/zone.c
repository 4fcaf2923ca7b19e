#include "support/zone.h"

#include "base/clock.h"
#include "support/server.h"

#include <criterion/criterion.h>

void zone_write_soon(const char *database)
{
    struct {
        char head[20];
        uint32_t counts[6];
        uint32_t offset_s;
        char flags[2], name[4];
    } __attribute__((packed)) zone = {"TZif", {[4] = GUINT32_TO_BE(1), GUINT32_TO_BE(4)}, .name = "SON"};
    zone.offset_s = GUINT32_TO_BE(3600 - (clock_wall_ms() / 1000 + 4) % 3600);
    cr_assert(g_file_set_contents(textf("%s/Soon", database), (const char *)&zone, sizeof zone, NULL));
}
