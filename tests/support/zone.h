/* A time zone in which a schedule need not be waited for. A server finds it through TZDIR. */
#pragma once

/* Writes the zone "Soon", with one offset from UTC (RFC 8536), such that its next hour begins in a few seconds. */
void zone_write_soon(const char *database);
