/* Tables in the shapes that loggers, portals and databases give them. */
#include "table_examples.h"

#define NOON "2024-03-14T12:00:00Z "
#define ONE T "a=1;"
#define BOTH T "a=1; " T "b=2;"
#define AT "2024-03-14 12:30"

static const struct example stated_zones[] = {
    {"\"Date Time, GMT-07:00\",a\n2024-03-14 05:30,1\n", ONE, {.zone = "Europe/Paris"}},
    {"Time (UTC),a\n" AT ",1\n", ONE, {.zone = "Europe/Paris"}},
    {"dateutc,a\n" AT ",1\n", ONE, {.zone = "Europe/Paris"}},
    {"Zeit (UTC+5:30),a\n2024-03-14 18:00,1\n", ONE},
    {"time_cet,a\n2024-03-14 13:30,1\n", ONE},
    {"time [America/Denver],a\n2024-03-14 06:30,1\n", ONE},
    {"Date,Time (EST),a\n2024-03-14,07:30,1\n", ONE},
    {"Date/Time (LST),a\n2024-03-14 07:30,1\n", ONE, {.zone = "America/Toronto"}},
    {"time,a\nUTC,K\n" AT ",1\n", ONE, {.zone = "Europe/Paris"}},
    {"# Time zone: UTC+2\ntime,a\n2024-03-14 14:30,1\n", ONE},
    {"lat,timezone\n52,Asia/Tokyo\n\ntime,a\n2024-03-14 21:30,1\n", ONE},
    {"time (EST/EDT),a\n2024-03-14 08:30,1\n", "refused: *'EST/EDT'*option zone*"},
    {"time (EST/EDT),a\n2024-03-14 08:30,1\n", ONE, {.zone = "America/New_York"}},
    {"time,tz_cd,a,b\n2024-03-14 08:30,EDT,1,\n2024-03-14 07:30,EST,,2\n", BOTH},
    {"time,tz,a,b\n2024-03-14 06:30,CST,1,\n2024-03-14 07:30,CDT,,2\n", BOTH},
    {"time,UTCOffset,a,b\n2024-03-14 18:00,5.5,1,\n2024-03-14 05:30,-0700,,2\n", BOTH},
    {"time,utc_offset_seconds,a\n2024-03-14 13:30,3600,1\n", ONE},
    {"time,timezone,node,value\n2024-03-14 21:30,Asia/Tokyo,a,1\n", ONE},
    {"time,tz,a\n" AT ",soon,1\n", "[2: 'soon' is not a zone*]"},
    {"time,zone,node,value\n" AT ",3,a,1\n", ONE},
    {"LocalDateTime,UTCOffset,DateTimeUTC,a\n2024-03-14 05:30,-7," AT ",1\n", ONE},
    {"time,UTC,a\n2024-03-14 05:30," AT ",1\n", ONE},
    {"datetime,epoch,a\n2024-03-14 05:30,1710419400,1\n", ONE},
    {"Date Local,Time Local,Date GMT,Time GMT,site,value\n2024-03-14,06:30,2024-03-14,12:30,a,1\n",
     ONE},
    {"time,received_utc,node,value\n" AT ",2024-03-15 01:00,a,1\n", ONE},
    {"time,a,b\n2024-03-14 14:30 CEST,1,\n2024-03-14 13:30:00 +0100 CET,,2\n", BOTH},
    {"time,a\n3/14/2024 5:30 AM (PDT),1\n", ONE},
    {"time,a\n2024-03-14 20:30 CST,1\n", "refused: *'CST' has several meanings*option zone*"},
    {"time,a\n2024-03-14 20:30 CST,1\n", ONE, {.zone = "Asia/Shanghai"}},
    {"time,a\n2024-03-14 20:30 PST,1\n", ONE, {.zone = "Asia/Manila"}},
    {"time,a\n2024-10-27 02:30 CET,1\n", "2024-10-27T01:30:00Z a=1;", {.zone = "Europe/Paris"}},
    {NULL},
};

static const struct example split_times[] = {
    {"date,hr,node,value\n2024-03-14,12,a,1\n2024-03-13,24,a,2\n",
     NOON "a=1; 2024-03-14T00:00:00Z a=2;"},
    {"date,time,a\n2024-03-14,12,1\n", NOON "a=1;"},
    {"Datum;Stunde;a\n14.03.2024;12;1\n", NOON "a=1;"},
    {"date,Hour (PST),a\n3/14/2024,0400,1\n3/14/2024,30,2\n", NOON "a=1; *T08:30:00Z a=2;"},
    {"date,hour,minute,a\n2024-03-14 00:00:00,12,30,1\n", ONE},
    {"date,hour,a,b\n2024-03-14,12.5,1,\n2024-03-14,12:30,,2\n", BOTH},
    {"date,hour,a\n2024-03-14,12 PM,1\n2024-03-14,,2\n", NOON "a=1; [3: *not a time*]"},
    {"time,hour,a\n" AT ",13,1\n", ONE},
    {"# STN,YYYYMMDD,HH,T\n007,20240314,12,1\n", NOON "007=1;"},
    {"Year,Month,Day,Hour,Minute,Second,a\n2024,3,14,12,30,0,1\n", ONE},
    {"No,year,month,day,hour,PM2.5,station\n1,2024,Mar,14.0,12,1,a\n", NOON "a=1;"},
    {"#YY  MM DD hh mm WSPD ATMP\n#yr  mo dy hr mn m/s degC\n2024 03 14 12 30 5.0 1\n2024 03 14 13 "
     "30 5.0 MM\n",
     ONE,
     {.node = "a", .value_column = "ATMP"}},
    {"YEAR,DOY,HHMM,a\n2024,74,1230,1\n2023,366,0,2\n", ONE " [3: *not a time*]"},
    {"date,hour,a\n45365,12,1\n", NOON "a=1;"},
    {"date,hour,a\n2024-03-14,12:00-13:00,1\n", NOON "a=1;"},
    {"date,start_hour,node,value\n2024-03-14,12,a,1\n",
     "refused: *time_column to 'date+start_hour' or 'date'"},
    {"year,month,a\n2024,3,1\n", "2024-03-01T00:00:00Z a=1;"},
    {"yy,mm,dd,a\n24,3,4,1\n", "2024-03-04T00:00:00Z a=1;"},
    {"Date/Time,Year,Month,Day,Time,a\n" AT ",2024,3,14,12:30,1\n", ONE},
    {"jour,creneau,node,value\n2024-03-14,11,a,1\n2024-03-14,12,a,2\n",
     "refused: *'creneau'*time_column*"},
    {"jour,creneau,node,value\n2024-03-14,12,a,1\n", NOON "a=1;", {.time_column = "jour+creneau"}},
    {"J,M,T,S,a\n2024,3,14,12,1\n", NOON "a=1;", {.time_column = "J+M+T+S"}},
    {NULL},
};

#define STACKED "time,node,what,value\n" AT ",a,t,1\n" AT ",b,t,2\n" AT ",a,rh,80\n"
#define COLUMNS "time,node,Air Temp (°C),RH,RH flag\n" AT ",a,1,80,ok\n"
#define PAIRS "time,a_temp,a_rh,b_temp,b_rh\n" AT ",1,80,2,81\n"

static const struct example several_quantities[] = {
    {STACKED, "refused: *'what'*where to 'what=t' or 'what=rh'*"},
    {STACKED, BOTH, {.where = "What=T"}},
    {STACKED, ONE, {.where = "what=t;node=a"}},
    {STACKED, BOTH " " T "a=80;", {.where = "what=t;what=rh"}},
    {STACKED, "refused: no row matches*such as 't'", {.where = "what=x"}},
    {STACKED, "refused: *no column 'who'*", {.where = "who=x"}},
    {STACKED, T "a.t=1; " T "b.t=2; " T "a.RH=80;", .quantities = "t,RH"},
    {STACKED, T "a.rh=80;", {.quantity = "rh"}, "t,rh"},
    {STACKED, "*b.t=2; [4: there is no quantity 'rh']", .quantities = "t,p"},
    {STACKED, T "a.wet=80;", {.where = "what=rh", .quantity = "wet"}, "t,wet"},
    {"ID,DATE,ELEMENT,DATA_VALUE,S_FLAG\na,20240314,TMAX,1,7\na,20240314,TMIN,0,7\n",
     "refused: *ELEMENT=TMAX*"},
    {"time,node,depth,value\n" AT ",a,0.1,1\n" AT ",a,0.3,2\n", "refused: *depth=0.1*"},
    {"time,node,type,value\n" AT ",a,t,1\n2024-03-15,a,rh,2\n", "refused: *type=t*"},
    {"time,node,type,value\n" AT ",a,DHT,1\n" AT ",b,BME,2\n", BOTH},
    {"time,what,a,b\n" AT ",t,1,2\n" AT ",rh,80,81\n", "refused: *what=t*"},
    {"time,what,a,b\n" AT ",t,1,2\n" AT ",rh,80,81\n", BOTH, {.where = "what=t"}},
    {"time,node,gateway,value\n" AT ",a,north,1\n" AT ",a,south,1\n", ONE " " ONE},
    {"time,node,value,id,quantity\n" AT ",a,1,k,t\n" AT ",a,2,k,rh\n",
     T "a.t=1 #k; " T "a.rh=2 #k;", .quantities = "t,rh"},
    {"time,station,sensor,value\n" AT ",a,t,1\n" AT ",a,rh,2\n", "refused: *sensor=t*"},
    {COLUMNS, "refused: *value_column to 'Air Temp (°C)' or 'RH'"},
    {COLUMNS, ONE, {.value_column = "temp"}},
    {COLUMNS, T "a=80;", {.value_column = "rh"}},
    {COLUMNS, T "a.air_temp=1; " T "a.rh=80;", .quantities = "air_temp,rh"},
    {"time,node,T1,T2\n" AT ",a,1,2\n",
     "refused: *'T' fits several*'T1' or 'T2'",
     {.value_column = "T"}},
    {PAIRS, "refused: *value_column*"},
    {PAIRS, BOTH, {.value_column = "temp"}},
    {PAIRS, T "a.temp=1; " T "a.rh=80; " T "b.temp=2; " T "b.rh=81;", .quantities = "temp,rh"},
    {PAIRS, T "a.rh=80; " T "b.rh=81;", {.quantity = "rh"}, "temp,rh"},
    {"time,a,b\n" AT ",1,2\n", T "a.rh=1; " T "b.rh=2;", {.quantity = "rh"}, "temp,rh"},
    {"Time,\"Temperature {room=\"\"a\"\"}\",Humidity a\n" AT ",1,80\n",
     ONE,
     {.value_column = "Temp"}},
    {"z6,a,a,b,b\n# Records: 1,T11,T11,T11,T11\nTimestamps,% Water,°C Soil,% Water,°C Soil\n" AT
     ",80,1,81,2\n",
     BOTH,
     {.value_column = "soil"}},
    {",a,a,b,b\n,t,rh,t,rh\ntime,,,,\n" AT ",1,80,2,81\n", BOTH, {.value_column = "t"}},
    {"time,a,b\n" AT ",1 °C,80 %\n", "refused: *is in*and another in*"},
    {NULL},
};

#define TOA5(columns, units)                                                                       \
    "\"TOA5\",\"hill\",\"CR300\",\"1\",\"Std\",\"CPU:x\",\"2\",\"Day\"\n\"TIMESTAMP\","            \
    "\"RECORD\"," columns "\n\"TS\",\"RN\"," units "\n\"\",\"\",\"Avg\",\"Avg\"\n"
#define INFLUX(columns)                                                                            \
    "#group,false,false,false,false,true,true\n#datatype,string,long,dateTime:RFC3339,double,"     \
    "string,string\n#default,_result,,,,,\n,result,table,_time,_value," columns "\n"

static const struct example headers[] = {
    {"time,a,b\n" AT ",1,\ntime,b,a\n" AT ",2,\n", BOTH},
    {"Zeit;a\n" AT ";1\nZeit;007;b\n" AT ";;2\n" AT ";;\n2024-03-15;NA;NA\n", BOTH},
    {"time,a\n" AT ",1\n\xEF\xBB\xBF"
     "b,timestamp\n2," AT "\n",
     BOTH},
    {"time,a\n" AT ",1\nvalue,node,time\n2,b," AT "\n", BOTH},
    {"time,node,t\n" AT ",a,1\ntime,node,rh\n" AT ",b,2\n",
     "refused: line 3: *'rh' where an earlier one has 't'*"},
    {"time,a (°C)\n" AT ",1\ntime,a (°F)\n" AT ",2\n", "refused: line 3: *'°F' where*"},
    {"time,a\ntime,b\n" AT ",2\n", T "b=2;"},
    {",a\n" AT ",1\n,b\n" AT ",2\n", BOTH},
    {"time,a\n" AT ",1\ntime,c\n" AT ",2\n", "refused: line 3: the columns are not nodes*"},
    {"time,a\n" AT ",1\nbroken,x\ntime,b\n" AT ",2\n", ONE " [3: *not a time*] " T "b=2;"},
    {TOA5("a,b", "C,C") AT ",0,1,NAN\n" TOA5("b,a", "C,C") AT ",1,2,NAN\n", BOTH},
    {INFLUX("_field,host") ",,0," AT ",1,t,a\n\n" INFLUX("host,_field") ",,1," AT ",2,b,t\n", BOTH},
    {INFLUX("_field,host") ",,0," AT ",1,t,a\n\n" INFLUX("_field,host") ",,1," AT ",2,rh,a\n",
     "refused: *_field=t*"},
    {INFLUX("_field,host") ",,0," AT ",on,mode,a\n\n" INFLUX("_field,host") ",,1," AT ",1,t,a\n",
     ONE,
     {.where = "_field=t"}},
    {NULL},
};

static const struct example loggers[] = {
    {TOA5("Batt,AirT_Avg", "V,C") AT ",7,12,1\n", ONE, {.node = "a", .value_column = "AirT"}},
    {TOA5("Batt,AirT_Avg", "V,C") AT ",7,12,1\n", "refused: *option node*"},
    {TOA5("Batt,AirT_Avg", "V,C") AT ",7,12,1\n",
     "refused: *value_column to 'Batt' or 'AirT_Avg'",
     {.node = "a"}},
    {"time,t\n" AT ",1\n", "refused: there is no node 'c'", {.node = "c"}},
    {"created_at,entry_id,field1\n" AT ":00 UTC,9,1\n", ONE, {.node = "a"}},
    {"Plot Title: x\n#,Date Time,a,Coupler Attached\n1," AT ",1,\n2,2024-03-15,,Logged\n", ONE},
    {"time,a,note\n" AT ",1,fine\n2024-03-15,,7\n", "[1: a column is left out*'note'] " ONE},
    {"time,node,pm\n" AT ",a,\"1,234.5\"\n", T "a=1234.5;"},
    {"Sample,time,a,b\n7," AT ",1,\n8," AT ",,2\n", BOTH},
    {"entity_id,state,last_changed\na,unavailable,2024-03-13\na,1," AT "\nb,unknown," AT "\n", ONE},
    {"# gauges\nsite_no\tdatetime\t1_00010\t1_00010_cd\n15s\t20d\t14n\t10s\n007\t" AT "\t1\tA\n",
     T "007=1;"},
    {"room,time,pH,t\n,UTC,1,K\na," AT ",1,280\n", ONE, {.value_column = "pH"}},
    {"time;a;b\n" AT ";'-1,5 °C;1.200,5°C\n", T "a=-1.5; " T "b=1200.5;"},
    {"time,a\n" AT ",1 µg/m3\n2024-03-15,0\n", ONE " * a=0;"},
    {"time,a\n2024-03-12,950 W\n2024-03-13,1.2 kW\n" AT ",1 W\n",
     "* a=950; [3: *not in 'W'*] " ONE},
    {"time,a\n" AT ",1\n2024-03-15,12abc\n2024-03-16,0x10\n",
     ONE " [3: *not a number] [4: *not a number]"},
    {"time;a (\xB0"
     "C)\n" AT ";1\n",
     ONE,
     {.encoding = "windows-1252"}},
    {"time;a (\xB0"
     "C)\n" AT ";1\n",
     "refused: line 1 is not UTF-8*option encoding*"},
    {"time,a\n", "refused: 'klingon' is not an encoding*", {.encoding = "klingon"}},
    {"\xD0\xCF\x11\xE0", "refused: this is a workbook: save its sheet as CSV"},
    {NULL},
};

/* A long series of one quantity comes before the other, so its rows are far apart. */
static void distant_rows_clash_too(void)
{
    g_autoptr(GString) text = g_string_new("time,node,code,value\n");
    for (int code = 60; code <= 61; code++)
        for (int i = 0; i < 30000; i++)
            g_string_append_printf(text, "%d,a,%d,%d\n", 1710419400 + i, code, code + i % 7);
    check(&(struct example){text->str, "refused: *'code=60' or 'code=61'*"});
}

static void repeats_are_not_quantities(void)
{
    g_autoptr(GString) text = g_string_new("time,node,rssi,value\n");
    for (int i = 0; i < 400; i++)
        g_string_append_printf(text, "%d,a,%d,%d\n", 1710419400 + i - (i % 50 == 1), -80 - i % 9,
                               i);
    check(&(struct example){text->str, T "a=0; " T "a=1; * a=399;"});
}

static void a_late_number_in_a_spare_column_is_reported(void)
{
    g_autoptr(GString) text = g_string_new("time,a,spare\n");
    for (int i = 0; i < 100; i++)
        g_string_append_printf(text, "%d,1,%s\n", 1710419400 + i, i < 98 ? "" : "7");
    check(&(struct example){text->str, ONE
                            "*Z a=1; [1: a column is left out*'spare'] 2024-03-14T12:31:39Z a=1;"});
}

static void rejects_are_counted_by_cause(void)
{
    g_autoptr(GString) text = g_string_new("time,a\n" AT ",1\n");
    for (int i = 0; i < 150; i++)
        g_string_append_printf(text, AT ",it's %d\n", i);
    g_string_append(text, "never,1\n");
    g_autoptr(Table) table = table_load(text->str, text->len, &(struct table_options){0}, NULL);
    g_assert_cmpint(table->causes.count, ==, 2);
    g_assert_cmpstr(table->causes.list[0].text, ==, "node '…': '…' is not a number");
    g_assert_cmpint(table->causes.list[0].count, ==, 150);
    g_assert_true(
        g_str_has_prefix(table->rejects->pdata[TABLE_LISTED_REJECTS], "line 153: 'never'"));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_data_func("/exports/stated_zones", stated_zones, check_all);
    g_test_add_data_func("/exports/split_times", split_times, check_all);
    g_test_add_data_func("/exports/several_quantities", several_quantities, check_all);
    g_test_add_data_func("/exports/several_headers", headers, check_all);
    g_test_add_data_func("/exports/loggers_and_portals", loggers, check_all);
    g_test_add_func("/exports/distant_rows_clash_too", distant_rows_clash_too);
    g_test_add_func("/exports/repeats_are_not_quantities", repeats_are_not_quantities);
    g_test_add_func("/exports/rejects_are_counted_by_cause", rejects_are_counted_by_cause);
    g_test_add_func("/exports/a_late_number_is_reported",
                    a_late_number_in_a_spare_column_is_reported);
    return g_test_run();
}
