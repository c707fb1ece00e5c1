#include "table_examples.h"

#define CLEAN T "a=1234.5; " T "b=-2;"

static const struct example saved_forms[] = {
    {"time,a,b\n2024-03-14T12:30:00Z,1234.5,-2\n", CLEAN},
    {"time,node,value\n2024-03-14 12:30,a,1234.5\n2024-03-14 12:30,b,-2", CLEAN},
    {"\xEF\xBB\xBFTIME,A,B\r\n2024-03-14 12:30,1234.5,-2\r\n", CLEAN},
    {"time,a,b\r2024-03-14 12:30,1234.5,-2\r", CLEAN},
    {"Zeit;a;b\n14.03.2024 12:30;1.234,5;-2\n", CLEAN},
    {"sep=;\ntime;a;b\n2024-03-14 12:30;1\u00a0234,5;\u22122\n", CLEAN},
    {"time\ta\t007\tb\n2024-03-14 12:30\t1234,5\t\t-2\n", CLEAN},
    {"\"time\", \"a\", \"b\"\n2024-03-14 12:30, \"1,234.5\", -2\n", CLEAN},
    {"time a b\n2024-03-14T12:30 1234.5   -2\n", CLEAN},
    {"Orchard, north side,,\nDate:,2024-05-01,\n,,\n\ntime,a,b\n\n2024-03-14 12:30,1234.5,-2\n,,\n",
     CLEAN},
    {"# logger 7\n# time,a,b\n2024-03-14 12:30,1234.5,-2\n# end\n", CLEAN},
    {"Date,Time,a (°C),b [°C]\n3/14/2024,12:30 PM,1234.5,-2\n", CLEAN},
    {",time,a,b,\n0,2024-03-14 12:30,1234.5,-2,\n", CLEAN},
    {",a,b\n2024-03-14 12:30,1234.5,-2\n", CLEAN},
    {"a,b,Timestamp (UTC)\n1234.5,-2,2024-03-14 12:30\n", CLEAN},
    {"time,a,007,=x,b\n2024-03-14 12:30,1234.5,NA,#N/A,-2\n2024-03-15,,nan,-,null\n", CLEAN},
    {"Sensor ID,Temp,Date/Time\na,1234.5,2024-03-14 12:30\nB,-2,2024-03-14 12:30\n", CLEAN},
    {"time,id,value,note\n2024-03-14 12:30,a,1234.5,\"x;\ny\"\n2024-03-14 12:30,b,-2,z;\n", CLEAN},
    {"at,who,rh,t\n1710419400,a,80,1234.5\n1710419400,b,81,-2\n",
     CLEAN,
     {.time_column = "at", .node_column = "who", .value_column = "T"}},
    {"time,node,value,id\n2024-03-14 12:30,'=x,0,'-k\n", T "=x=0 #-k;"},
    {"date,time,node,unit,value\n2024-03-14,1230,a,K,1234.5\n2024-03-14,1230,b,K,-2\n", CLEAN},
    {"time,node,value,id\n2024-03-14 12:30,a,1,\"p;q;r;s;t;u;v;w;x;y;z;;\"\n", T "a=1 #p;q;*"},
    {"node,value\n007,3\n", "now 007=3;"},
    {"time,node,value\n", ""},
    {NULL},
};

static void date_spellings(void)
{
    static const char *const spellings[] = {"2024/03/14 12:30",
                                            "2024.3.14 12:30:00",
                                            "14/03/2024 12:30",
                                            "3/14/2024 12:30:00 PM",
                                            "14-03-2024 12:30",
                                            "14.03.24 12:30",
                                            "14 March 2024 12:30",
                                            "14-Mar-24 12:30",
                                            "Thursday, March 14th, 2024 12:30 pm",
                                            "Thu, 14 Mar 2024 12:30:00 GMT",
                                            "2024-03-14 13:30:00 +0100",
                                            "2024-03-14 12:30:00 UTC",
                                            "20240314T123000Z",
                                            "20240314123000",
                                            "202403141230",
                                            "1710419400",
                                            "1710419400000",
                                            "1710419400000000000",
                                            "3/14/24, 12:30\u202fPM"};
    for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++) {
        g_autofree char *text = g_strdup_printf("time,a\n\"%s\",1\n", spellings[i]);
        check(&(struct example){text, T "a=1;"});
    }
}

#define ORDERS "time,a\n03/04/2024,1\n"

static const struct example ambiguities[] = {
    {ORDERS "04/04/2024,2\n", "refused: line 2: *'03/04/2024' is ambiguous*dates to dmy*or mdy*"},
    {ORDERS, "2024-04-03T* a=1;", {.dates = "dmy"}},
    {ORDERS, "2024-03-04T* a=1;", {.dates = "mdy"}},
    {ORDERS "13/04/2024,2\n", "2024-04-03T* a=1; 2024-04-13T* a=2;"},
    {ORDERS "03/13/2024,2\n", "2024-03-04T* a=1; 2024-03-13T* a=2;"},
    {ORDERS "13/04/2024,2\n04/14/2024,3\n",
     "refused: the dates on lines 3 and 4 *different orders*"},
    {"time,a\n2024-01-01,1\n03/04/2024,2\n", "2024-01-01T* a=1; [3: *ambiguous*]"},
    {"time,a\n24/03/04,1\n", "refused: *dmy*or ymd*"},
    {"time,a\n1/13/68,1\n", "1968-01-13T* a=1;"},
    {"time,a\n1948-02,1\nMar 1948,2\n", "1948-02-01T* a=1; 1948-03-01T* a=2;"},
    {"time,a\n45365.5208333333,1\n", "refused: *unix*or serial*"},
    {"time,a\n17533,1\n", "refused: *unix*or serial*"},
    {"time,a\n45365.520833,1\n", T "a=1;", {.dates = "serial"}},
    {"time,a\n0,1\n3600,2\n", "1970-01-01T00:00:00Z a=1; 1970-01-01T01:00:00Z a=2;"},
    {"time,a\n2024031412,1\n", "refused: *ymd*or unix*"},
    {"time;a\n2024-03-14;1,234\n", "refused: line 2: '1,234' is ambiguous*decimal*"},
    {"time;a\n2024-03-14;1.234\n", "refused: line 2: '1.234' is ambiguous*"},
    {"time;a\n2024-03-14;1,234\n", "* a=1234;", {.decimal = "point"}},
    {"time;a\n2024-03-14;1,234\n2024-03-15;0,5\n", "* a=1.234; * a=0.5;"},
    {"time;a\n2024-03-14;0,5\n2024-03-15;2.5\n", "* a=0.5; [3: *decimal mark, the comma]"},
    {"time,a\n2024-03-14,1.234\n", "* a=1.234;"},
    {NULL},
};

static const struct example zones[] = {
    {"time,a\n2024-03-14 13:30,1\n2024-03-14T12:30Z,2\n",
     T "a=1; " T "a=2;",
     {.zone = "Europe/Paris"}},
    {"time,a,b\n2024-10-27 02:30,1,\n2024-10-27 02:30,2,3\n",
     "*T00:30:00Z a=1; *T01:30:00Z a=2; *T01:30:00Z b=3;",
     {.zone = "Europe/Paris"}},
    {"time,node,value\n2024-10-27 02:00,a,1\n2024-10-27 02:00,b,2\n2024-10-27 02:00,a,3\n",
     "*T00:00:00Z a=1; *T00:00:00Z b=2; *T01:00:00Z a=3;",
     {.zone = "Europe/Paris"}},
    {"time,a\n2024-10-27 03:00,1\n2024-10-27 02:00,2\n2024-10-27 02:00,3\n",
     "*T02:00:00Z a=1; *T01:00:00Z a=2; *T00:00:00Z a=3;",
     {.zone = "Europe/Paris"}},
    {"time,a\n2024-03-31 02:30,1\n", "[2: *clocks went forward]", {.zone = "Europe/Paris"}},
    {NULL},
};

static const struct example faults[] = {
    {"time,a,b\n\n2024-03-14 12:30,warm,-2\n", "[3: node 'a': 'warm' is not a number] " T "b=-2;"},
    {"time,a\n2024-02-30,1\n2024-03-14 12:30,2\nTotal,3\n,4\n",
     "[2: *no real date*] " T "a=2; [4: 'Total' is not a time*] [5: the time is missing]"},
    {"time,a\n2024-03-14,1,5\n2024-03-14 12:30,2\n",
     "[2: the row has 3 cells but the header has 2] " T "a=2;"},
    {"time,a\n2024-03-14,\"1\n2024-03-14 12:30,2\n",
     "[2: a quotation mark is never closed] " T "a=2;"},
    {"time,a\n2024-03-14,1e101\n2024-03-14,inf\n", "[2: *beyond*] [3: *not a number]"},
    {"time,a,7\n2024-03-14 12:30,1,2\n", "[1: *no node '7', but there is '007'*] " T "a=1;"},
    {"time,a,,b\n2024-03-14 12:30,1,2,\n", "[1: *column 3 has no heading] " T "a=1;"},
    {"time,node,value\n2024-03-14,c,1\n2024-03-14,a\n",
     "[2: there is no node 'c'] [3: the row ends before its value]"},
    {"time,a,A\n2024-03-14,1,2\n", "refused: line 1: node 'A' heads two columns*"},
    {"time,c,d\n2024-03-14,1,2\n", "refused: *not nodes*'c'*option node*"},
    {"time,node,t,rh\n2024-03-14,a,1,2\n", "refused: *value_column to 't' or 'rh'"},
    {"time,node,parameter,value\n2024-03-14,a,t,1\n2024-03-14,a,rh,80\n",
     "refused: *where to 'parameter=t' or 'parameter=rh'*"},
    {"a,b\n1,2\n", "refused: *no time column*"},
    {"2024-03-14,1,2\n2024-03-15,1,2\n", "refused: line 1: the table has no header*"},
    {"month,day,a\n3,14,1\n", "refused: *no whole date*time_column*"},
    {"time,a\n2024-03-14,1\n\xB0\n", "refused: line 3 is not UTF-8*"},
    {"\n\n", "refused: the table is empty"},
    {NULL},
};

static void a_table_loads_as_a_matrix(void)
{
    static const char text[] =
        "time,node,value\n2024-01-02,b,4\n2024-01-01,a,1\n2024-01-02,b,6\nx,a,1\n";
    g_autoptr(Table) table = table_load(text, strlen(text), &(struct table_options){0}, NULL);
    g_assert_cmpstrv(table->nodes, NAMES("b", "a"));
    g_assert_cmpuint(table->row_count, ==, 2);
    g_assert_cmpfloat(table->times[1] - table->times[0], ==, 86400);
    g_assert_true(isnan(table->values[0]) && table->values[1] == 1);
    g_assert_true(table->values[2] == 5 && isnan(table->values[3]));
    g_assert_true(table->reject_count == 1 &&
                  g_str_has_prefix(table->rejects->pdata[0], "line 5: "));

    static const char untimed[] = "1,2,3\n0.5,,7\n1.5,,8\n";
    g_autoptr(Table) signals =
        table_load(untimed, strlen(untimed), &(struct table_options){.allow_untimed = true}, NULL);
    g_assert_cmpstrv(signals->nodes, NAMES("1", "2", "3"));
    g_assert_true(!signals->times && signals->row_count == 2 && signals->values[5] == 8);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_data_func("/tables/saved_forms_give_the_clean_result", saved_forms, check_all);
    g_test_add_func("/tables/date_spellings", date_spellings);
    g_test_add_data_func("/tables/ambiguity_is_settled_or_refused", ambiguities, check_all);
    g_test_add_data_func("/tables/zones_and_clock_changes", zones, check_all);
    g_test_add_data_func("/tables/faults_are_named_by_line", faults, check_all);
    g_test_add_func("/tables/load_as_a_matrix", a_table_loads_as_a_matrix);
    return g_test_run();
}
