#include "support/certificate.h"

#include <criterion/criterion.h>
#include <gnutls/x509.h>
#include <string.h>
#include <time.h>

#include "support/folder.h"

enum { DAY_S = 86400 };

static const char *write_pem(const char *name, const char *suffix, gnutls_datum_t pem)
{
    g_autofree char *file = g_strconcat(name, suffix, NULL), *text = g_strndup((const char *)pem.data, pem.size);
    gnutls_free(pem.data);
    return folder_write(file, text);
}

struct certificate certificate_make(const char *name)
{
    gnutls_x509_privkey_t key;
    gnutls_x509_privkey_init(&key);
    cr_assert_eq(
        gnutls_x509_privkey_generate(key, GNUTLS_PK_ECDSA, GNUTLS_CURVE_TO_BITS(GNUTLS_ECC_CURVE_SECP256R1), 0), 0);

    gnutls_x509_crt_t cert;
    gnutls_x509_crt_init(&cert);
    gnutls_x509_crt_set_version(cert, 3);
    gnutls_x509_crt_set_serial(cert, "\1", 1);
    gnutls_x509_crt_set_activation_time(cert, time(NULL) - DAY_S);
    gnutls_x509_crt_set_expiration_time(cert, time(NULL) + DAY_S);
    gnutls_x509_crt_set_dn_by_oid(cert, GNUTLS_OID_X520_COMMON_NAME, 0, name, (unsigned)strlen(name));
    gnutls_x509_crt_set_subject_alt_name(cert, GNUTLS_SAN_IPADDRESS, "\177\0\0\1", 4, GNUTLS_FSAN_SET);
    gnutls_x509_crt_set_basic_constraints(cert, true, -1);
    gnutls_x509_crt_set_key(cert, key);
    cr_assert_eq(gnutls_x509_crt_sign2(cert, cert, key, GNUTLS_DIG_SHA256, 0), 0);

    gnutls_datum_t cert_pem, key_pem;
    gnutls_x509_crt_export2(cert, GNUTLS_X509_FMT_PEM, &cert_pem);
    gnutls_x509_privkey_export2(key, GNUTLS_X509_FMT_PEM, &key_pem);
    gnutls_x509_crt_deinit(cert);
    gnutls_x509_privkey_deinit(key);
    return (struct certificate){write_pem(name, ".crt", cert_pem), write_pem(name, ".key", key_pem)};
}
