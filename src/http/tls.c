/* The server's certificate. Each connection keeps the one that it began with, so a renewed one can
 * take its place at any moment, which libmicrohttpd's own options do not allow. */
#include "internal.h"

#include <gnutls/abstract.h>

struct certificate {
    gnutls_certificate_credentials_t credentials;
};

static void clear_certificate(void *data)
{
    struct certificate *certificate = data;
    if (certificate->credentials)
        gnutls_certificate_free_credentials(certificate->credentials);
}

void certificate_unref(struct certificate *certificate)
{
    if (certificate)
        g_atomic_rc_box_release_full(certificate, clear_certificate);
}

static struct certificate *parse(const gnutls_datum_t *chain, const gnutls_datum_t *key,
                                 GError **error)
{
    struct certificate *certificate = g_atomic_rc_box_new0(struct certificate);
    int status = gnutls_certificate_allocate_credentials(&certificate->credentials);
    if (status >= 0)
        status = gnutls_certificate_set_x509_key_mem(certificate->credentials, chain, key,
                                                     GNUTLS_X509_FMT_PEM);
    if (status >= 0)
        return certificate;
    certificate_unref(certificate);
    g_set_error(error, SONDE_ERROR, SONDE_ERROR_INVALID,
                "the TLS certificate and key are not a matching pair in PEM (%s)",
                gnutls_strerror(status));
    return NULL;
}

bool http_server_read_certificate(struct http_server *server, GError **error)
{
    g_autofree char *chain = NULL, *key = NULL;
    size_t chain_size = 0, key_size = 0;
    if (!g_file_get_contents(server->tls_certificate, &chain, &chain_size, error) ||
        !g_file_get_contents(server->tls_key, &key, &key_size, error))
        return false;
    struct certificate *fresh = parse(&(gnutls_datum_t){(unsigned char *)chain, chain_size},
                                      &(gnutls_datum_t){(unsigned char *)key, key_size}, error);
    if (!fresh)
        return false;
    g_mutex_lock(&server->lock);
    struct certificate *old = server->certificate;
    server->certificate = fresh;
    g_mutex_unlock(&server->lock);
    certificate_unref(old);
    return true;
}

struct certificate *tls_begin(struct http_server *server, struct MHD_Connection *transport)
{
    if (!server->tls_key)
        return NULL;
    g_mutex_lock(&server->lock);
    struct certificate *certificate = g_atomic_rc_box_acquire(server->certificate);
    g_mutex_unlock(&server->lock);
    gnutls_credentials_set(
        MHD_get_connection_info(transport, MHD_CONNECTION_INFO_GNUTLS_SESSION)->tls_session,
        GNUTLS_CRD_CERTIFICATE, certificate->credentials);
    return certificate;
}

/* The library will not start without a certificate or a way to get one. */
static int offer_none(G_GNUC_UNUSED gnutls_session_t session,
                      G_GNUC_UNUSED const gnutls_datum_t *issuers, G_GNUC_UNUSED int issuer_count,
                      G_GNUC_UNUSED const gnutls_pk_algorithm_t *algorithms,
                      G_GNUC_UNUSED int algorithm_count, G_GNUC_UNUSED gnutls_pcert_st **chain,
                      G_GNUC_UNUSED unsigned *length, G_GNUC_UNUSED gnutls_privkey_t *key)
{
    return -1;
}

const struct MHD_OptionItem tls_options[] = {
    {MHD_OPTION_HTTPS_CERT_CALLBACK, 0, offer_none},
    {MHD_OPTION_HTTPS_PRIORITIES, 0, "NORMAL:-VERS-ALL:+VERS-TLS1.3:+VERS-TLS1.2"},
    {MHD_OPTION_END},
};
