/* Self-signed certificates, as PEM files in the test's folder. Each is its own authority. */
#pragma once

struct certificate {
    const char *cert_path, *key_path;
};

/* Valid for the address 127.0.0.1, and for no host name. `name` is for the files. */
struct certificate certificate_make(const char *name);
