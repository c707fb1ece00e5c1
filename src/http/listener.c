/* The listening socket: inherited from systemd, or bound here. */
#include "internal.h"

#include <errno.h>
#include <fcntl.h>
#include <gio/gio.h>
#include <netdb.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

static GSocket *bind_to(const char *address, GError **error)
{
    const char *colon = strrchr(address, ':');
    if (!colon || colon == address ||
        !g_ascii_string_to_unsigned(colon + 1, 10, 0, G_MAXUINT16, NULL, NULL)) {
        g_set_error(error, SONDE_ERROR, SONDE_ERROR_INVALID,
                    "it is not HOST:PORT, such as 127.0.0.1:8080 or [::]:8080");
        return NULL;
    }
    int brackets = address[0] == '[' && colon[-1] == ']';
    g_autofree char *host = g_strndup(address + brackets, colon - brackets - (address + brackets));
    struct addrinfo *found, hints = {.ai_socktype = SOCK_STREAM};
    int status = getaddrinfo(host, colon + 1, &hints, &found);
    if (status != 0) {
        g_set_error_literal(error, SONDE_ERROR, SONDE_ERROR_INVALID, gai_strerror(status));
        return NULL;
    }
    int fd = socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0), on = 1;
    bool bound = fd >= 0 && setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) == 0 &&
                 bind(fd, found->ai_addr, found->ai_addrlen) == 0 && listen(fd, SOMAXCONN) == 0;
    int cause = errno;
    freeaddrinfo(found);
    if (bound)
        return g_socket_new_from_fd(fd, error);
    if (fd >= 0)
        close(fd);
    g_set_error_literal(error, SONDE_ERROR, SONDE_ERROR_INVALID, g_strerror(cause));
    return NULL;
}

static GSocket *inherit(int count, GError **error)
{
    if (count == 1 && sd_is_socket_inet(SD_LISTEN_FDS_START, 0, SOCK_STREAM, 1, 0) > 0)
        return g_socket_new_from_fd(SD_LISTEN_FDS_START, error);
    g_set_error(error, SONDE_ERROR, SONDE_ERROR_INVALID, "it must be one listening TCP socket");
    return NULL;
}

bool listener_open(struct http_server *server, const char *address, GError **error)
{
    int inherited = sd_listen_fds(true);
    g_autoptr(GSocket) listener =
        inherited > 0 ? inherit(inherited, error) : bind_to(address, error);
    g_autoptr(GSocketAddress) bound = listener ? g_socket_get_local_address(listener, error) : NULL;
    if (!bound) {
        g_prefix_error(
            error, "cannot listen on %s: ", inherited > 0 ? "the socket from systemd" : address);
        return false;
    }
    GInetAddress *host = g_inet_socket_address_get_address(G_INET_SOCKET_ADDRESS(bound));
    g_autofree char *text = g_socket_connectable_to_string(G_SOCKET_CONNECTABLE(bound));
    server->loopback = g_inet_address_get_is_loopback(host);
    server->url = g_strconcat(server->tls_key ? "https://" : "http://", text, NULL);
    server->listener = fcntl(g_socket_get_fd(listener), F_DUPFD_CLOEXEC, 0); /* non-blocking */
    return true;
}
