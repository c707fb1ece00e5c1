/* The HTTP server through real sockets, with handlers made for the purpose. */
#include "sonde/http/http.h"

#include <gio/gio.h>
#include <netinet/in.h>
#include <stdatomic.h>
#include <sys/socket.h>
#include <unistd.h>

#define GET(path) "GET " path " HTTP/1.1\r\nHost: localhost\r\n"
#define POST(path) "POST " path " HTTP/1.1\r\nHost: localhost\r\n"
#define assert_has(text, part) g_assert_nonnull(strstr(text, part))

struct fixture {
    struct http_server *server;
    GAsyncQueue *held; /* requests that wait for the test to answer them */
    atomic_int parts_made, streams_freed;
};

/* ---- Handlers ---- */

static void echo_names(struct http_request *request, G_GNUC_UNUSED void *context)
{
    GError *error = NULL;
    gint64 count = 7;
    bool flag = false;
    if (!http_query_only(request, (const char *[]){"q", "count", "flag", NULL}, &error) ||
        !http_query_integer(request, "count", 1, 9, &count, &error) ||
        !http_query_flag(request, "flag", &flag, &error)) {
        http_reply_error(request, error);
        return;
    }
    http_add_header(request, "X-Echo", http_param(request, "id"));
    http_reply_json(request, 200,
                    json_pack("[s s? s? i b]", http_param(request, "id"),
                              http_param(request, "rest"), http_query(request, "q"), (int)count,
                              flag));
}

static void digest_body(struct http_request *request, G_GNUC_UNUSED void *context)
{
    size_t size = 0;
    const char *body = g_bytes_get_data(http_body(request), &size);
    g_assert_cmpint(body[size], ==, '\0');
    g_autofree char *digest = g_compute_checksum_for_bytes(G_CHECKSUM_MD5, http_body(request));
    http_reply_text(request, 200, "text/plain", g_string_new(digest));
}

static void tagged(struct http_request *request, G_GNUC_UNUSED void *context)
{
    if (!http_reply_if_unchanged(request, "v1"))
        http_reply_text(request, 200, "text/plain", g_string_new("fresh"));
}

static void hold(struct http_request *request, void *context)
{
    g_async_queue_push(((struct fixture *)context)->held, request);
}

struct counting {
    struct fixture *fixture;
    gint64 left;
    bool fails;
};

static bool produce(GString *out, void *state, G_GNUC_UNUSED GError **error)
{
    struct counting *counting = state;
    if (counting->left-- == 0)
        return !counting->fails;
    counting->fixture->parts_made++;
    memset(g_string_set_size(out, 50000)->str, '#', 50000);
    return true;
}

static void counting_free(void *state)
{
    g_autofree struct counting *counting = state;
    counting->fixture->streams_freed++;
}

static void stream(struct http_request *request, void *context)
{
    struct counting counting = {context, G_MAXINT64, http_query(request, "fail") != NULL};
    http_query_integer(request, "parts", 0, 1000, &counting.left, NULL);
    http_reply_stream(request, "text/plain", produce, g_memdup2(&counting, sizeof counting),
                      counting_free);
}

static const struct http_route routes[] = {
    {"GET", "/names/{id}", HTTP_ADMIN, 0, echo_names},
    {"GET", "/names/{id}/files/{rest...}", HTTP_ADMIN, 0, echo_names},
    {"GET", "/blocking/{id}", HTTP_ADMIN, 0, echo_names, HTTP_BLOCKING},
    {"POST", "/small", HTTP_ADMIN, 1000, digest_body},
    {"POST", "/large", HTTP_ADMIN, 8 * MIB, digest_body, HTTP_BLOCKING},
    {"GET", "/tagged", HTTP_ADMIN, 0, tagged},
    {"GET", "/hold", HTTP_ADMIN, 0, hold},
    {"GET", "/stream", HTTP_ADMIN, 0, stream},
    {NULL},
};

static void set_up(struct fixture *f, const void *given)
{
    struct http_options options = given ? *(struct http_options *)given : (struct http_options){0};
    options.listen = "127.0.0.1:0";
    f->held = g_async_queue_new();
    f->server = http_server_new(&options, NULL);
    http_server_add_routes(f->server, routes, f);
    g_assert_true(http_server_start(f->server, NULL));
}

static void tear_down(struct fixture *f, G_GNUC_UNUSED const void *given)
{
    http_server_free(f->server);
    g_async_queue_unref(f->held);
}

/* ---- A client ---- */

static int dial(const struct fixture *f)
{
    guint64 port = g_ascii_strtoull(strrchr(http_server_url(f->server), ':') + 1, NULL, 10);
    struct sockaddr_in address = {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
    struct timeval patience = {30};
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    g_assert_no_errno(setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience));
    g_assert_no_errno(connect(fd, (struct sockaddr *)&address, sizeof address));
    return fd;
}

static int say(int fd, const char *text)
{
    g_assert_cmpint(send(fd, text, strlen(text), MSG_NOSIGNAL), ==, strlen(text));
    return fd;
}

/* Everything up to the server's closing the connection. */
static char *hear_all(int fd)
{
    GString *heard = g_string_new(NULL);
    char part[65536];
    ssize_t size = 0;
    while ((size = recv(fd, part, sizeof part, 0)) > 0)
        g_string_append_len(heard, part, size);
    g_assert_no_errno((int)size);
    close(fd);
    return g_string_free(heard, FALSE);
}

static void expect_on(int fd, int status, const char *part)
{
    g_autofree char *reply = hear_all(fd);
    g_autofree char *line = g_strdup_printf("HTTP/1.1 %d ", status);
    if (!g_str_has_prefix(reply, line) || !strstr(reply, part))
        g_error("expected %d with '%s', but heard: %.2000s", status, part, reply);
}

static int ask(const struct fixture *f, const char *head)
{
    return say(say(dial(f), head), "Connection: close\r\n\r\n");
}

static void expect(const struct fixture *f, const char *head, int status, const char *part)
{
    expect_on(ask(f, head), status, part);
}

static void expect_upload(const struct fixture *f, const char *head, GBytes *body, bool chunked,
                          int status, const char *part)
{
    size_t size = g_bytes_get_size(body);
    g_autofree char *framing =
        g_strdup_printf(chunked ? "%sTransfer-Encoding: chunked\r\nConnection: close\r\n\r\n%zx\r\n"
                                : "%sContent-Length: %zu\r\nConnection: close\r\n\r\n",
                        head, size);
    int fd = say(dial(f), framing);
    g_assert_cmpint(send(fd, g_bytes_get_data(body, NULL), size, MSG_NOSIGNAL), ==, size);
    expect_on(chunked ? say(fd, "\r\n0\r\n\r\n") : fd, status, part);
}

static GBytes *random_text(size_t size)
{
    char *text = g_malloc(size);
    for (size_t i = 0; i < size; i++)
        text[i] = (char)(i % 64 ? 'a' : g_test_rand_int_range('a', 'z'));
    return g_bytes_new_take(text, size);
}

/* In two members, as concatenated files are. */
static GBytes *gzipped(GBytes *plain)
{
    size_t size = 0, room = g_bytes_get_size(plain) + 100, total = 0;
    const char *text = g_bytes_get_data(plain, &size);
    char *out = g_malloc(room);
    for (int member = 0; member < 2; member++) {
        g_autoptr(GZlibCompressor) gzip = g_zlib_compressor_new(G_ZLIB_COMPRESSOR_FORMAT_GZIP, 1);
        size_t read = 0, written = 0;
        g_assert_cmpint(g_converter_convert(G_CONVERTER(gzip), text + member * (size / 2),
                                            member ? size - size / 2 : size / 2, out + total,
                                            room - total, G_CONVERTER_INPUT_AT_END, &read, &written,
                                            NULL),
                        ==, G_CONVERTER_FINISHED);
        total += written;
    }
    return g_bytes_new_take(out, total);
}

/* ---- Tests ---- */

#define TEST(name) static void name(struct fixture *f, G_GNUC_UNUSED const void *given)

TEST(paths_and_queries_are_split_then_decoded)
{
    expect(f, GET("/names/a%2Fb?q=x%26y+z&flag"), 200, "[\"a/b\",null,\"x&y z\",7,true]");
    expect(f, GET("/names/a+b/files/c/d.js?count=2"), 200, "[\"a+b\",\"c/d.js\",null,2,false]");
    expect(f, GET("/blocking/%C3%A9"), 200, "[\"é\",");
    expect(f, GET("/names/a%0D%0AX:%201"), 200, "X-Echo: a  X: 1\r\n");
    expect(f, GET("/names/a%00b"), 400, "UTF-8");
    expect(f, GET("/names/%ff"), 400, "UTF-8");
    expect(f, GET("/names/a?q=%ff"), 400, "UTF-8");
    expect(f, GET("/names/a?q=1&q=2"), 400, "'q' twice");
    expect(f, GET("/names/a?cuont=1"), 422, "'cuont'; this request takes q, count, flag");
    expect(f, GET("/names/a?count=10"), 422, "from 1 to 9");
    expect(f, GET("/names/a?flag=maybe"), 422, "true or false");
}

TEST(other_paths_and_methods_are_problems)
{
    expect(f, GET("/names/"), 404, "application/problem+json");
    expect(f, GET("/names/a/b"), 404, "nothing at /names/a/b");
    expect(f, GET("/\xff"), 404, "nothing at");
    expect(f, POST("/tagged"), 405, "Allow: GET, HEAD\r\n");
    g_autofree char *head = hear_all(ask(f, "HEAD /tagged HTTP/1.1\r\nHost: localhost\r\n"));
    assert_has(head, "Content-Length: 5\r\n");
    g_assert_true(g_str_has_suffix(head, "\r\n\r\n"));
}

TEST(a_known_version_is_not_sent_again)
{
    expect(f, GET("/tagged") "If-None-Match: \"v0\", W/\"v1\"\r\n", 304, "ETag: \"v1\"");
    expect(f, GET("/tagged") "If-None-Match: \"v11\"\r\n", 200, "fresh");
}

TEST(only_local_clients_are_served)
{
    expect(f, GET("/tagged") "Origin: http://localhost\r\n", 200, "fresh");
    expect(f, "GET /tagged HTTP/1.1\r\nHost: [::1]:80\r\n", 200, "fresh");
    expect(f, "GET /tagged HTTP/1.1\r\nHost: 127.0.0.1.example.com\r\n", 403, "Host");
    expect(f, "GET /tagged HTTP/1.1\r\nHost: localhost.example.com\r\n", 403, "Host");
    expect(f, GET("/tagged") "Origin: http://localhost:8000\r\n", 403, "Origin");
    expect(f, GET("/tagged") "Origin: null\r\n", 403, "Origin");
    expect(f, GET("/tagged") "x-forwarded-for: 127.0.0.1\r\n", 403, "X-Forwarded-For");
}

TEST(ambiguous_framing_is_refused)
{
    expect(f, POST("/small") "Content-Length: 0\r\nContent-Length: 5\r\n", 400, "twice");
    expect(f, POST("/small") "Content-Length: 0\r\nTransfer-Encoding: chunked\r\n", 400,
           "together");
    expect(f, POST("/small") "Transfer-Encoding: gzip, chunked\r\n", 400, "only be chunked");
    expect(f, POST("/small") "Content-Length : 5\r\n", 400, "");
    expect(f, POST("/small") "Host: example.com\r\n", 400, "Host is given twice");
}

TEST(bodies_arrive_whole_however_they_are_sent)
{
    const size_t sizes[] = {1, 65536, 131072, MIB, MIB + 1, 2 * MIB, 8 * MIB};
    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++) {
        g_autoptr(GBytes) body = random_text(sizes[i]);
        g_autoptr(GBytes) packed = gzipped(body);
        g_autofree char *digest = g_compute_checksum_for_bytes(G_CHECKSUM_MD5, body);
        expect_upload(f, POST("/large"), body, i % 2, 200, digest);
        expect_upload(f, POST("/large") "Content-Encoding: gzip\r\n", packed, i % 3, 200, digest);
    }
    expect(f, POST("/small"), 200, "d41d8cd98f00b204e9800998ecf8427e");
}

TEST(a_refusal_reaches_a_client_that_is_still_sending)
{
    static const char gzip[] = POST("/small") "Content-Encoding: gzip\r\n";
    g_autoptr(GBytes) large = random_text(20 * MIB);
    expect_upload(f, POST("/small"), large, false, 413, "limit of 1000 bytes");
    expect_upload(f, POST("/small"), large, true, 413, "limit of 1000 bytes");
    expect(f, POST("/small") "Content-Length: 99999999999\r\n", 413, "limit");

    g_autoptr(GBytes) over = random_text(1001);
    g_autoptr(GBytes) packed = gzipped(over);
    g_autoptr(GBytes) cut = g_bytes_new_from_bytes(packed, 0, 20);
    expect_upload(f, gzip, packed, false, 413, "limit of 1000 bytes");
    expect_upload(f, gzip, cut, false, 400, "cut short");
    expect_upload(f, POST("/large") "Content-Encoding: gzip\r\n", over, false, 400, "not valid");
    expect_upload(f, POST("/small") "Content-Encoding: br\r\n", cut, false, 415, "br");
}

TEST(a_full_spool_is_temporary)
{
    g_autoptr(GBytes) over = random_text(4 * MIB);
    g_autoptr(GBytes) within = random_text(2 * MIB);
    expect_upload(f, POST("/large"), over, false, 503, "Retry-After: 1");
    for (int i = 0; i < 3; i++)
        expect_upload(f, POST("/large"), within, false, 200, "");
}

TEST(a_connection_outlives_a_refusal_and_a_late_reply)
{
    int fd = say(dial(f), POST("/nowhere") "Content-Length: 2\r\n\r\n{}" GET("/hold") "\r\n" GET(
                              "/tagged") "Connection: close\r\n\r\n");
    http_reply_empty(g_async_queue_pop(f->held), 204);
    g_autofree char *replies = hear_all(fd);
    g_assert_true(g_regex_match_simple("(?s)^HTTP/1.1 404.*HTTP/1.1 204.*fresh$", replies, 0, 0));
}

TEST(no_number_of_connections_stalls)
{
    const int counts[] = {127, 128, 129, 256, 1000};
    for (size_t c = 0; c < G_N_ELEMENTS(counts); c++) {
        g_autofree int *sockets = g_new(int, counts[c]);
        g_autoptr(GPtrArray) waiting = g_ptr_array_new();
        for (int i = 0; i < counts[c]; i++)
            sockets[i] = ask(f, GET("/hold"));
        for (int i = 0; i < counts[c]; i++)
            g_ptr_array_add(waiting, g_async_queue_pop(f->held));
        for (int i = 0; i < counts[c]; i++)
            http_reply_empty(waiting->pdata[i], 204);
        for (int i = 0; i < counts[c]; i++)
            expect_on(sockets[i], 204, "");
    }
}

TEST(a_client_that_left_is_noticed)
{
    int fd = ask(f, GET("/hold"));
    struct http_request *request = g_async_queue_pop(f->held);
    g_assert_false(http_client_left(request));
    shutdown(fd, SHUT_WR);
    while (!http_client_left(request))
        g_usleep(1000);
    http_reply_empty(request, 204);
    expect_on(fd, 204, ""); /* having only half closed, it still gets its reply */
}

TEST(silent_and_trickling_clients_are_dropped)
{
    int silent = dial(f), held = ask(f, GET("/hold"));
    int trickling[] = {say(dial(f), GET("/tagged") "X-Slow: "),
                       say(dial(f), POST("/small") "Content-Length: 1000\r\n\r\n")};
    for (int i = 0; i < 2; i++)
        for (int sent = 0; send(trickling[i], "x", 1, MSG_NOSIGNAL) == 1; sent++) {
            g_assert_cmpint(sent, <, 200);
            send(trickling[1], "x", 1, MSG_NOSIGNAL);
            g_usleep(100000);
        }
    g_autofree char *heard = hear_all(silent);
    g_assert_cmpstr(heard, ==, "");
    http_reply_empty(g_async_queue_pop(f->held), 204); /* a long poll is not idle */
    expect_on(held, 204, "");
    close(trickling[0]);
    close(trickling[1]);
}

TEST(idle_connections_make_room_for_new_ones)
{
    int idle[200];
    for (size_t i = 0; i < G_N_ELEMENTS(idle); i++)
        idle[i] = dial(f);
    expect(f, GET("/tagged"), 200, "fresh");
    for (size_t i = 0; i < G_N_ELEMENTS(idle); i++)
        close(idle[i]);
}

TEST(a_stream_ends_properly_only_if_it_is_whole)
{
    g_autofree char *whole = hear_all(ask(f, GET("/stream?parts=40")));
    g_autofree char *broken = hear_all(ask(f, GET("/stream?parts=2&fail")));
    int size = 0;
    for (const char *c = whole; *c; c++)
        size += *c == '#';
    g_assert_cmpint(size, ==, 40 * 50000);
    g_assert_true(g_str_has_suffix(whole, "\r\n0\r\n\r\n"));
    g_assert_false(g_str_has_suffix(broken, "\r\n0\r\n\r\n"));
}

TEST(a_stream_keeps_to_its_readers_pace_and_ends_with_the_server)
{
    int fd = ask(f, GET("/stream"));
    for (int made = 0; made == 0 || made != f->parts_made; g_usleep(100000))
        made = f->parts_made;
    g_assert_cmpint(f->parts_made, <, 1000);
    http_server_drain(f->server);
    g_assert_cmpint(f->streams_freed, ==, 1);
    close(fd);
}

TEST(draining_finishes_what_was_begun)
{
    int late = say(dial(f), GET("/tagged")), begun = ask(f, GET("/hold"));
    struct http_request *request = g_async_queue_pop(f->held);
    http_server_drain(f->server);
    expect_on(say(late, "\r\n"), 503, "shutting down");
    http_reply_text(request, 200, "text/plain", g_string_new("kept"));
    g_clear_pointer(&f->server, http_server_free);
    expect_on(begun, 200, "kept");
}

#define ADD(name, options)                                                                         \
    g_test_add("/http/" #name, struct fixture, options, set_up, name, tear_down)

int main(int argc, char **argv)
{
    static const struct http_options small_spool = {.body_spool = 3 * MIB},
                                     impatient = {.idle_seconds = 1},
                                     crowded = {.max_connections = 20};
    g_test_init(&argc, &argv, NULL);
    ADD(paths_and_queries_are_split_then_decoded, NULL);
    ADD(other_paths_and_methods_are_problems, NULL);
    ADD(a_known_version_is_not_sent_again, NULL);
    ADD(only_local_clients_are_served, NULL);
    ADD(ambiguous_framing_is_refused, NULL);
    ADD(bodies_arrive_whole_however_they_are_sent, NULL);
    ADD(a_refusal_reaches_a_client_that_is_still_sending, NULL);
    ADD(a_full_spool_is_temporary, &small_spool);
    ADD(a_connection_outlives_a_refusal_and_a_late_reply, NULL);
    ADD(no_number_of_connections_stalls, NULL);
    ADD(a_client_that_left_is_noticed, NULL);
    ADD(silent_and_trickling_clients_are_dropped, &impatient);
    ADD(idle_connections_make_room_for_new_ones, &crowded);
    ADD(a_stream_ends_properly_only_if_it_is_whole, NULL);
    ADD(a_stream_keeps_to_its_readers_pace_and_ends_with_the_server, NULL);
    ADD(draining_finishes_what_was_begun, NULL);
    return g_test_run();
}
