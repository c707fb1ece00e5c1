#include "outcome.h"

#include "sonde/formats/feed.h"
#include "sonde/formats/graph_json.h"
#include "sonde/session/fields.h"

#include <math.h>

/* JSON is written here with ' for ". */
struct example {
    const char *text, *expected, *mapping, *precision;
};

static char *requote(const char *text)
{
    return g_strdelimit(g_strdup(text), "'", '"');
}

static void describe(GString *out, const struct feed_batch *batch)
{
    for (unsigned i = 0; i < batch->items->len; i++) {
        const struct feed_item *item = &g_array_index(batch->items, struct feed_item, i);
        if (item->fault) {
            g_string_append_printf(out, "[%d: %s] ", (int)item->position, item->fault);
            continue;
        }
        g_string_append_printf(out, isnan(item->value) ? "%s=failed" : "%s=%g", item->node,
                               item->value);
        if (!isnan(item->time))
            g_string_append_printf(out, "@%.15g", item->time);
        g_string_append_printf(out, "%s%s ", item->id ? "#" : "", item->id ? item->id : "");
    }
    g_autofree char *chosen =
        batch->chosen ? json_dumps(batch->chosen, JSON_COMPACT) : g_strdup("");
    g_string_append(out, g_strdelimit(chosen, "\"", '\''));
}

static void check_all(enum feed_protocol protocol, const struct example *example)
{
    g_autoptr(json_t) body = json_pack("{s[{ss}{ss}{ss}{ss}]}", "nodes", "id", "a", "id", "b c,d=e",
                                       "id", "s1", "id", "urn:dev:00aa");
    g_autoptr(Graph) graph = graph_from_json(body, NULL, NULL);
    for (; example->text; example++) {
        g_autofree char *text = requote(example->text),
                        *setting = requote(example->mapping ? example->mapping : "{}");
        g_autoptr(json_t) mapping = json_loads(setting, 0, NULL);
        struct feed_options options = {mapping, graph, NULL, 2e9, example->precision};
        g_auto(FeedBatch) batch = {0};
        g_autoptr(GError) error = NULL;
        g_autoptr(GString) out = g_string_new(NULL);
        if (feed_check(mapping, &error) &&
            feed_read(protocol, text, strlen(text), &options, &batch, &error))
            describe(out, &batch);
        else
            g_string_printf(out, "refused: %s", error->message);
        check_outcome(text, g_strchomp(out->str), example->expected);
    }
}

#define AIR "{'influx':{'measurement':'air','field':'t'}}"

static void line_protocol(void)
{
    static const struct example examples[] = {
        {"air,node=a t=21.5 1700000000250000000",
         "a=21.5@1700000000.25 {'measurement':'air','field':'t'}"},
        {"# note\r\n\r\nair,node=a t=-3i\r\nair,node=a t=4u\nair,node=a t=1e-3", "a=-3 a=4 a=0.001",
         AIR},
        {"air,x\\ y=z,node=b\\ c\\,d\\=e s='x, \\'y\\' t=9',ok=T,t=2", "b c,d=e=2", AIR},
        {"my\\ air\\,1,node=a t\\=1=2", "a=2 {'measurement':'my air,1','field':'t=1'}"},
        {"air,node=a t=1 1700000000", "a=1@1700000000", AIR, "s"},
        {"air,node=a t=1 1700000000500", "a=1@1700000000.5", AIR, "ms"},
        {"air,node=a t=1 -86400000000000", "a=1@-86400", AIR},
        {"air,node=a t=1 1700000000", "[1: *early 1970: set precision*]", AIR},
        {"air,node=a t=1 1700000000000", "[1: *2200: set precision*]", AIR, "s"},
        {"air,node=a t=1", "refused: precision must*", AIR, "h"},
        {"cpu,host=x idle=9\nair,node=a rh=80,t=1\nair,node=a rh=81", "a=1", AIR},
        {"air,node=a rh=80,t=1", "[1: *which field*'rh' or 't': set feed.influx.field] [1: *]"},
        {"air,node=a value=1\nbattery,node=a value=3", "[1: *which measurement*] [2: *]"},
        {"air,node=a rh=80,value=1", "a=1 {'measurement':'air','field':'value'}"},
        {"air,dev_eui=00,device_name=s1,f_port=1 t=1", "s1=1", AIR},
        {"air,at=00AA t=1", "a=1 *", "{'influx':{'node_tag':'at'},'aliases':{'00AA':'a'}}"},
        {"air,node=z t=1\nair t=1\nair,node=a t='1'",
         "[1: there is no node 'z'] [2: *no tag 'node'*] [3: *string*]", AIR},
        {"air,node=a t=nan\nair,node=a t=0x1\nair,node=a t=1.5i\nair,node=a t=-1u\nair,node=a "
         "t=1e999",
         "[1: *] [2: *] [3: *] [4: *] [5: *not a number]", AIR},
        {"air,node= t=1\nair,node=a\nair,node=a t='x\nair,node=a t=1 1.5\nair,node=a t=1 "
         "9223372036854775808\n\xff\nair,node=a t=7",
         "[1: the tag*] [2: a field*] [3: the string*] [4: the timestamp*] [5: the timestamp*] [6: "
         "*UTF-8*] a=7",
         AIR},
        {"", "refused: feed.influx.tag is not one of*", "{'influx':{'tag':'x'}}"},
        {NULL},
    };
    check_all(FEED_INFLUX, examples);
}

/* Several units under one name, as in section 5.1.3 of RFC 8428. */
#define MIXED                                                                                      \
    "[{'bn':'urn:dev:00aa','bt':1.32e9,'bu':'%RH','v':20},{'u':'lon','v':24.3},{'t':60,'v':20.3}," \
    "{'u':'%EL','t':150,'v':98}]"

static void senml(void)
{
    static const struct example examples[] = {
        {"[{'n':'a','u':'Cel','v':23.1}]", "a=23.1 {'name':'','unit':'Cel'}"},
        {MIXED, "urn:dev:00aa=20@1320000000 urn:dev:00aa=20.3@1320000060 *",
         "{'senml':{'unit':'%RH'}}"},
        {MIXED, "[0: *which unit*set feed.senml.unit]*"},
        {"[{'bn':'urn:dev:00aa:','bver':5,'n':'volt','v':120},{'n':'amp','t':-5,'v':1.2},{'n':'"
         "open','vb':true}]",
         "urn:dev:00aa=1.2@1999999995 *", "{'senml':{'name':'amp'}}"},
        {"[{'bn':'a','bv':100,'bt':268435455,'v':1},{'t':1,'v':2},{'bn':'s','bv':0,'bt':0,'n':'1','"
         "v':3}]",
         "a=101@2268435455 a=102@268435456 s1=3 *"},
        {"[{'bn':'a'},{'v':null},{'v':0,'later':1}]", "a=failed a=0 *"},
        {"[{'bn':'s1','n':'0','v':1},{'bn':'a-b','v':1}]",
         "[0: there is no node 's10'] [1: there is no node 'a-b']"},
        {"[{'bn':'a_','n':'t','v':1},{'bn':'','n':'s1/t','v':2}]",
         "a=1 s1=2 {'name':'t','unit':''}"},
        {"[{'n':'a','v':'1'},{'n':'a','v':1,'vb':true},{'n':'a'}]",
         "[0: v must be a number] [1: *exactly one*] [2: *exactly one*]"},
        {"[{'n':'a','v':1,'must_':1}]", "refused: record 0: *'must_'*"},
        {"[{'bver':11,'n':'a','v':1}]", "refused: *bver*"},
        {"[{'bver':5,'n':'a','v':1},{'bver':6}]", "refused: record 1: bver*"},
        {"{'n':'a','v':1}", "refused: *array*"},
        {NULL},
    };
    check_all(FEED_SENML, examples);
}

#define TTN(device, rest)                                                                          \
    "{'end_device_ids':{'device_id':'" device                                                      \
    "','dev_eui':'00AA'},'received_at':'2023-11-14T22:13:20.500000000Z'," rest "}"
#define UPLINK(rest) "'uplink_message':{'session_key_id':'k'" rest "}"
#define CHIRP(rest)                                                                                \
    "{'deduplicationId':'u1','time':'2023-11-14T22:13:20+00:00','deviceInfo':{'deviceName':'Barn'" \
    ",'devEui':'s1'}," rest "}"
#define FIELD_T "{'webhook':{'field':'t'},'aliases':{'00AA':'s1'}}"

static void webhooks(void)
{
    static const struct example examples[] = {
        {TTN("a", UPLINK(",'f_port':1,'f_cnt':7,'decoded_payload':{'t':21.5,'mode':'on'}")),
         "a=21.5@1700000000.5#00AA:k:7 {'field':'t'}"},
        {TTN("x", UPLINK(",'f_port':1,'decoded_payload':{'t':0,'volt':3}")), "s1=0@*#00AA:k:0",
         FIELD_T},
        {TTN("a", UPLINK(",'f_port':1,'decoded_payload':{'volt':3}")), "", FIELD_T},
        {TTN("a", UPLINK(",'f_port':1,'decoded_payload':{'t':null}")), "a=failed*", FIELD_T},
        {TTN("a", UPLINK(",'f_port':1,'decoded_payload':{'t':1,'volt':3}")),
         "[0: *set feed.webhook.field]*"},
        {TTN("a", UPLINK(",'f_port':1")), "[0: *not decoded*]"},
        {TTN("a", UPLINK("")), ""},
        {TTN("a", "'join_accept':{}"), ""},
        {TTN("a", "'simulated':true," UPLINK(",'f_port':1,'decoded_payload':{'t':1}")),
         "[0: *simulated*]"},
        {CHIRP("'fPort':2,'object':{'t':'21.5'}"), "s1=21.5@1700000000#u1", FIELD_T},
        {CHIRP("'fPort':2,'object':{'probes':[1,2]}"), "s1=2@*",
         "{'webhook':{'value':'/object/probes/1'}}"},
        {CHIRP("'batteryLevel':75"), ""},
        {CHIRP("'fPort':2"), "[0: this is no event of ttn]", "{'webhook':{'preset':'ttn'}}"},
        {"[{'node':'a','value':1},{'node':'a'},{'value':1},{'node':'a','value':true}]",
         "a=1 [1: *no number at /value*] [2: *no node at /node*] [3: *no number*]"},
        {"{'d':{'a/b':'a'},'v~':2,'ms':1700000000500,'n':9}", "a=2@1700000000.5#9",
         "{'webhook':{'node':'/d/a~1b','value':'/v~0','time':'/ms','id':'/n'}}"},
        {"{'node':'a','value':1}", "[0: there is no time at /at]", "{'webhook':{'time':'/at'}}"},
        {"{}", "refused: feed.webhook.value must be a JSON pointer*", "{'webhook':{'value':'t'}}"},
        {"\x0a\x24 protobuf", "refused: bad JSON*"},
        {NULL},
    };
    check_all(FEED_WEBHOOK, examples);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/feeds/line_protocol", line_protocol);
    g_test_add_func("/feeds/senml", senml);
    g_test_add_func("/feeds/webhooks", webhooks);
    return g_test_run();
}
