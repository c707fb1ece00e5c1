#include "outcome.h"

#include "sonde/formats/feed.h"
#include "sonde/formats/graph_json.h"
#include "sonde/session/fields.h"

#include <math.h>

/* JSON is written here with ' for ". */
struct example {
    const char *text, *expected, *mapping, *precision, *unit;
};

static char *requote(const char *text)
{
    return g_strdelimit(g_strdup(text), "'", '"');
}

static void describe(GString *out, const struct feed_batch *batch)
{
    for (unsigned i = 0; i < batch->items->len; i++) {
        const struct raw_reading *item = &g_array_index(batch->items, struct raw_reading, i);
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
}

/* The readings, then the members that were chosen, or why nothing was read. */
static bool read_and_choose(const struct feed_message *message, const struct feed_options *options,
                            GString *out, GError **error)
{
    g_autoptr(FeedSurvey) survey = feed_survey_new(message->protocol);
    g_auto(FeedBatch) batch = {0};
    if (!feed_read(message, options, survey, &batch, error))
        return false;
    g_autoptr(json_t) chosen = feed_survey_choose(survey, options);
    if (chosen) {
        g_autoptr(json_t) patch = json_pack("{sO}", feed_protocol_name(message->protocol), chosen);
        json_object_update_recursive((json_t *)options->mapping, patch);
        g_assert_false(feed_open_quantities(message->protocol, options));
        g_assert_true(read_and_choose(message, options, out, NULL));
        g_autofree char *text = json_dumps(chosen, JSON_COMPACT);
        g_string_append(out, g_strdelimit(text, "\"", '\''));
        return true;
    }
    describe(out, &batch);
    g_autofree char *reason = feed_survey_explain(survey, options, 1);
    if (batch.passed && !batch.mapped)
        g_string_append_printf(out, "unread: %s", reason);
    return true;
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
        struct feed_options options = {mapping, graph, NULL, "strain", example->unit};
        struct feed_message message = {protocol, text, strlen(text), 2e9, example->precision};
        g_autoptr(GError) error = NULL;
        g_autoptr(GString) out = g_string_new(NULL);
        if (!feed_check(mapping, &error) || !read_and_choose(&message, &options, out, &error))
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
        {"my\\ air\\,1,node=a t\\=1=2", "a=2 {'measurement':'my air,1'}",
         "{'influx':{'field':'t=1'}}"},
        {"air,node=a t=1 1700000000", "a=1@1700000000", AIR, "s"},
        {"air,node=a t=1 1700000000500", "a=1@1700000000.5", AIR, "ms"},
        {"air,node=a t=1 -86400000000000", "a=1@-86400", AIR},
        {"air,node=a t=1 1700000000", "[1: *early 1970: set precision*]", AIR},
        {"air,node=a t=1 1700000000000", "[1: *2200: set precision*]", AIR, "s"},
        {"air,node=a t=1", "refused: precision must*", AIR, "d"},
        {"air,node=a t=1 1700000000500000", "a=1@1700000000.5", AIR, "u"},
        {"air,node=a t=1 1700000000000000000", "a=1@1700000000", AIR, "n"},
        {"air,node=a t=1 28000000", "a=1@1680000000", AIR, "m"},
        {"air,node=a t=1 470000", "a=1@1692000000", AIR, "h"},
        {"cpu,host=x idle=9\nair,node=a rh=80,t=1\nair,node=a rh=81", "a=1", AIR},
        {"air,node=a rh=80,t=1", "unread: *set feed.influx.measurement and feed.influx.field; "
                                 "seen: 'rh' of 'air', 't' of 'air'"},
        {"air,node=a rh=80", "unread: none of*feed.influx asks for; seen: 'rh' of 'air'", AIR},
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

static void line_breaks_in_strings(void)
{
    static const struct example examples[] = {
        {"air,node=a t=1,note='x\nair,node=s1 t=99\ny'\nair,node=z t=2", "a=1 [4: *'z']", AIR},
        {"air,node=a note='x\r\nair,node=s1 t=99\r\n',t=1,more='\n\n'\r\nair,node=s1 t=2",
         "a=1 s1=2", AIR},
        {"air,node=a note='\\'\nair,node=s1 t=99\n\\\\',t=1\nair,node=s1 t=2", "a=1 s1=2", AIR},
        /* A point that is refused takes its strings with it. */
        {"air,node=a t=warm,note='\nair,node=s1 t=99\n'\nair,node=s1 t=2", "[1: *warm*] s1=2", AIR},
        {"air,node=a t=1,note='\xff\nair,node=s1 t=99\n'", "[1: *UTF-8*]", AIR},
        {"air,node=a b t=1,note='\nair,node=s1 t=99\n'", "[1: a field*]", AIR},
        /* One that is never closed costs only its own point. */
        {"air,node=a t=1,note='x\nair,node=s1 t=2,note='y'\nair,node=a t=3",
         "[1: the string*] s1=2 a=3", AIR},
        {"air,node=a one='\nair,node=s1 t=99\n',two='x\nair,node=a t=3", "[1: the string*] a=3",
         AIR},
        {"air,node=a t=1,note='x\\", "[1: the string*]", AIR},
        /* Outside a field's value a quotation mark is a letter like any other. */
        {"# a='x\nair,node=a,size='5 t=1\nair,k\\ j='5,node=s1 t=2,note=','", "a=1 s1=2", AIR},
        {NULL},
    };
    check_all(FEED_INFLUX, examples);
}

#define FROM_CHIRPSTACK(name, value)                                                               \
    "device_frmpayload_data_" name ",device_name=a value=" value "\n"
#define LINK "device_uplink,device_name=a f_cnt=7i,rssi=-80i,snr=7.5,value=1i\n"

static void choosing_among_points(void)
{
    static const struct example examples[] = {
        {LINK, "unread: *"},
        {LINK, "unread: *", "{'influx':{'field':'value'}}"},
        {"device_status_battery_level,device_name=a value=48", "unread: *", .unit = "%"},
        {FROM_CHIRPSTACK("foo", "3") LINK,
         "unread: *seen: 'value' of 'device_frmpayload_data_foo', *"},
        {FROM_CHIRPSTACK("battery", "3") FROM_CHIRPSTACK("temperature", "21") LINK, "a=21 {*}"},
        {FROM_CHIRPSTACK("humidity", "60") FROM_CHIRPSTACK("temperature", "21"), "unread: *"},
        {FROM_CHIRPSTACK("humidity", "60") FROM_CHIRPSTACK("temperature", "21"), "a=60 {*}",
         .unit = "%RH"},
        {"air,node=a value=1\nbattery,node=a value=3", "a=1 {'measurement':'air','field':'value'}"},
        {"air,node=a value=1\nsoil,node=a value=3", "unread: *"},
        {"air,node=a value=1", "a=1 {*}", .unit = "°C"},
        {"air,node=a temperature=21,value=1", "unread: *", .unit = "°C"},
        {"humidity,node=a value=60", "unread: *", .unit = "°C"},
        {"cpu,node=a temp=60", "unread: *", .unit = "°C"},
        {"°C,entity_id=a value=21\nhPa,entity_id=a value=990", "a=21 {*}", .unit = "Cel"},
        {"battery,node=a value=3", "a=3 {'field':'value'}", "{'influx':{'measurement':'battery'}}"},
        {"air,node=a err=0i", "unread: *set feed.influx.field;*",
         "{'influx':{'measurement':'air'}}"},
        {"link,node=a rssi=-80", "a=-80 {'measurement':'link'}", "{'influx':{'field':'rssi'}}"},
        {"cpu,host=x idle=9\nair,node=a t=1", "a=1 {*}", "{'influx':{'field':'t'}}"},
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
        {MIXED, "urn:dev:00aa=20@* urn:dev:00aa=20.3@* {'name':'','unit':'%RH'}"},
        {MIXED, "unread: *set feed.senml.name and feed.senml.unit; seen: '' in %RH, *",
         .unit = "°C"},
        {"[{'n':'a','u':'%EL','v':98}]", "unread: *", .unit = "%"},
        {"[{'n':'a','u':'V','v':3.3}]", "unread: *"},
        {"[{'n':'a','u':'V','v':3.3}]", "a=3.3 {*}", .unit = "V"},
        {"[{'n':'a/x','u':'Cel','v':21},{'n':'a/y','u':'K','v':294}]", "a=21 {*}", .unit = "℃"},
        {"[{'n':'a/temp','u':'Cel','v':21}]", "unread: *", .unit = "°F"},
        {"[{'n':'a/x','u':'Cel','v':21},{'n':'a/y','u':'Cel','v':5}]", "unread: *", .unit = "°C"},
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
        {TTN("a", UPLINK(",'f_port':1,'decoded_payload':{'volt':3}")),
         "unread: none*; seen: 'volt'", FIELD_T},
        {TTN("a", UPLINK(",'f_port':1,'decoded_payload':{'t':null}")), "a=failed*", FIELD_T},
        {TTN("a", UPLINK(",'f_port':1,'decoded_payload':{'t':1,'volt':3}")), "a=1@* {'field':'t'}"},
        {TTN("a", UPLINK(",'f_port':1")), "[0: *not decoded*]"},
        {TTN("a", UPLINK("")), ""},
        {TTN("a", "'join_accept':{}"), ""},
        {TTN("a", "'simulated':true," UPLINK(",'f_port':1,'decoded_payload':{'t':1}")),
         "[0: *simulated*]"},
        {CHIRP("'fPort':2,'object':{'t':'21.5'}"), "s1=21.5@1700000000#u1", FIELD_T},
        {CHIRP("'fPort':2,'object':{'probes':[1,2]}"), "s1=2@*",
         "{'webhook':{'value':'/object/probes/1'}}"},
        {CHIRP("'batteryLevel':75"), ""},
        {CHIRP("'batteryLevel':75"), "s1=75@*", "{'webhook':{'value':'/batteryLevel'}}"},
        {"{'deviceInfo':{'deviceName':'x'},'at':'a','value':1}", "a=1",
         "{'webhook':{'node':'/at'}}"},
        {"{'node':'a','id':7,'temperature':21}", "unread: *; seen: 'temperature'"},
        {"{'node':'a','temperature':21,'battery':9}", "a=21 {*}", .unit = "°C"},
        {"{'node':'a','t':21}", "a=21", FIELD_T},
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

#define DECODED(members) TTN("a", UPLINK(",'f_port':1,'f_cnt':7,'decoded_payload':{" members "}"))
#define BY_EUI "{'webhook':{'field':'t','node':'/end_device_ids/dev_eui'},'aliases':{'00aa':'s1'}}"

static void one_pointer_leaves_the_rest(void)
{
    static const struct example examples[] = {
        {DECODED("'t':21"), "s1=21@1700000000.5#00AA:k:7", BY_EUI},
        {TTN("a", "'join_accept':{}"), "", BY_EUI},
        {TTN("a", "'simulated':true," UPLINK(",'f_port':1")), "[0: *simulated*]", BY_EUI},
        {CHIRP("'fPort':2,'object':{'t':1}"), "s1=1@1700000000#u1",
         "{'webhook':{'field':'t','node':'/deviceInfo/devEui'}}"},
        {DECODED("'t':21,'at':1600000000"), "a=21@1600000000#00AA:k:7",
         "{'webhook':{'field':'t','time':'/uplink_message/decoded_payload/at'}}"},
        {NULL},
    };
    check_all(FEED_WEBHOOK, examples);
}

static void aliases_in_any_letter_case(void)
{
    static const struct example examples[] = {
        {"air,node=0a t=1\nair,node=0A t=2", "a=1 a=2 *", "{'aliases':{'0A':'a'}}"},
        {"air,node=ab t=1\nair,node=Ab t=2", "a=1 [2: *'Ab']",
         "{'influx':{'field':'t','measurement':'air'},'aliases':{'ab':'a','AB':'s1'}}"},
        {"air,node=s1 t=1", "s1=1 *", "{'aliases':{'S1':'a'}}"},
        {NULL},
    };
    check_all(FEED_INFLUX, examples);
}

#define SENSECAP                                                                                   \
    "'err':0,'valid':true,'messages':[{'type':'upload_battery','battery':100},{'type':'report_"    \
    "telemetry','measurementId':4097,'measurementValue':21.4}]"

static void choosing_among_fields(void)
{
    static const struct example examples[] = {
        {DECODED(SENSECAP), "unread: *seen: 'messages.4097', 'err', 'messages.0.battery'",
         .unit = "°C"},
        {DECODED(SENSECAP), "a=21.4@*", "{'webhook':{'field':'messages.4097'}}"},
        {DECODED("'all':[{'channel':1,'name':'temperature','value':3},{'channel':2,'name':'rh','"
                 "value':9}]"),
         "a=3@* {'field':'all.temperature.1'}", .unit = "C"},
        {DECODED("'battery':92"), "unread: *set feed.webhook.field; seen: 'battery'"},
        {DECODED("'BatV':3.1"), "unread: *", .unit = "V"},
        {DECODED("'temperature':null,'humidity':60"), "unread: *'temperature', 'humidity'"},
        {DECODED("'temperature':null,'humidity':60"), "a=failed@* {*}", .unit = "°C"},
        {DECODED("'foo':1"), "unread: *"},
        {DECODED("'t':1700000000"), "unread: *"},
        {DECODED("'temperature':21,'foo':1"), "unread: *"},
        {DECODED("'temperature':21,'foo':1"), "a=21@* {*}", .unit = "deg C"},
        {DECODED("'temperature':21"), "unread: *", .unit = "veh/h"},
        {DECODED("'humidity':60"), "unread: *", .unit = "°C"},
        {DECODED("'temp_f':70"), "unread: *", .unit = "°C"},
        {DECODED("'temp_f':70,'temp_c':21"), "a=70@* {*}", .unit = "°F"},
        {DECODED("'TempC_SHT':21,'TempC_DS':4,'Hum_SHT':60"), "unread: *", .unit = "°C"},
        {DECODED("'TempC_SHT':21,'TempC_DS':4,'Hum_SHT':60"), "a=60@* {*}", .unit = "%"},
        {DECODED("'temperature':21,'temperature_max':40,'cpuTemp':55"), "a=21@* {*}", .unit = "°C"},
        {DECODED("'pm2_5':7,'co2':400,'pm10':9"), "unread: *", .unit = "µg/m³"},
        {DECODED("'pm2_5':7,'temperature':9"), "a=7@* {*}", .unit = "µg/m³"},
        {DECODED("'Strain':7,'temperature':9"), "a=7@* {'field':'Strain'}"},
        {NULL},
    };
    check_all(FEED_WEBHOOK, examples);
}

#define NORMALIZED(members)                                                                        \
    TTN("a", "'uplink_normalized':{'session_key_id':'k','f_port':1,'f_cnt':7,'normalized_payload'" \
             ":{" members "}}")
#define BOTH                                                                                       \
    TTN("a",                                                                                       \
        UPLINK(",'f_port':1,'f_cnt':7,'decoded_payload':{'t':21},'normalized_payload':[{'air':{'"  \
               "temperature':21}},{'time':'2023-11-14T22:00:00Z','air':{'temperature':20}}]"))

static void normalized_uplinks(void)
{
    static const struct example examples[] = {
        {NORMALIZED("'air':{'temperature':21,'relativeHumidity':60}"),
         "a=21@1700000000.5#00AA:k:7 {'field':'air.temperature'}", .unit = "°C"},
        {NORMALIZED("'air':{'temperature':21}"), "unread: *'air.temperature' in Cel", .unit = "°F"},
        {NORMALIZED("'air':{'temperature':21}"), "unread: none*'air.temperature' in Cel", FIELD_T},
        {NORMALIZED("'soil':{'depth':30,'moisture':12}"), "a=12@* {'field':'soil.30cm.moisture'}",
         .unit = "%"},
        {BOTH, "a=21@1700000000.5#00AA:k:7 {'field':'t'}", .unit = "°C"},
        {BOTH, "a=21@1700000000.5#00AA:k:7 a=20@1699999200#00AA:k:7",
         "{'webhook':{'field':'air.temperature'}}"},
        {NULL},
    };
    check_all(FEED_WEBHOOK, examples);
}

/* A field that was left out might be the rival. */
static void too_many_fields_leave_doubt(void)
{
    g_autoptr(GString) line = g_string_new("air,node=a temperature=1");
    for (int i = 1; i < FEED_MAX_FIELDS; i++)
        g_string_append_printf(line, ",x%d=1", i);
    check_all(FEED_INFLUX, (struct example[]){{line->str, "a=1 {*}", .unit = "°C"}, {NULL}});
    g_string_append(line, ",temp=2");
    check_all(FEED_INFLUX,
              (struct example[]){{line->str, "unread: * and 9?? more", .unit = "°C"}, {NULL}});
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/feeds/line_protocol", line_protocol);
    g_test_add_func("/feeds/senml", senml);
    g_test_add_func("/feeds/webhooks", webhooks);
    g_test_add_func("/feeds/line_breaks_in_strings", line_breaks_in_strings);
    g_test_add_func("/feeds/choosing_among_points", choosing_among_points);
    g_test_add_func("/feeds/choosing_among_fields", choosing_among_fields);
    g_test_add_func("/feeds/too_many_fields_leave_doubt", too_many_fields_leave_doubt);
    g_test_add_func("/feeds/one_pointer_leaves_the_rest", one_pointer_leaves_the_rest);
    g_test_add_func("/feeds/aliases_in_any_letter_case", aliases_in_any_letter_case);
    g_test_add_func("/feeds/normalized_uplinks", normalized_uplinks);
    return g_test_run();
}
