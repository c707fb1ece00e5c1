#include "outcome.h"

#include "sonde/formats/graph_file.h"
#include "sonde/session/fields.h"

struct example {
    const char *text, *expected;
    struct graph_file_options options;
    const char *second_text;
};

/* Nodes, a bar, the edges that were given, and then the notes in brackets. */
static void describe(GString *out, const struct graph_file *file)
{
    const struct graph *graph = file->graph;
    for (int i = 0; i < graph->node_count; i++) {
        const struct node *node = &graph->nodes[i];
        json_t *cost = json_object_get(json_object_get(file->settings, node->id), "cost");
        g_string_append(out, node->id);
        if (node->coordinates)
            g_string_append_printf(out,
                                   node->coordinates == COORDINATES_GLOBE ? "(%gE %gN)" : "(%g %g)",
                                   node->x, node->y);
        if (node->has_elevation)
            g_string_append_printf(out, "^%g", node->elevation);
        if (cost)
            g_string_append_printf(out, "$%g", json_number_value(cost));
        g_string_append_c(out, ' ');
    }
    g_string_append_c(out, '|');
    for (int e = 0; e < graph->edge_count && !graph->edges_derived; e++)
        g_string_append_printf(out, " %s-%s=%g", graph->nodes[graph->edges[e].source].id,
                               graph->nodes[graph->edges[e].target].id, graph->edges[e].weight);
    g_string_append_c(out, ';');
    for (size_t i = 0; i < json_array_size(file->notes); i++)
        g_string_append_printf(out, " [%s]", json_string_value(json_array_get(file->notes, i)));
}

static void check_all(const void *examples)
{
    for (const struct example *example = examples; example->text; example++) {
        const char *second = example->second_text;
        struct graph_text files[] = {{NULL, example->text, strlen(example->text)},
                                     {NULL, second, second ? strlen(second) : 0}};
        struct graph_file_options options = example->options;
        options.settings = NAMES("cost");
        g_auto(GraphFile) file = {0};
        g_autoptr(GError) error = NULL;
        g_autoptr(GString) out = g_string_new(NULL);
        if (graph_file_read(files, second ? 2 : 1, &options, &file, &error))
            describe(out, &file);
        else
            g_string_printf(out, "refused: %s", error->message);
        check_outcome(example->text, out->str, example->expected);
    }
}

#define PATH "a b c | a-b=0.5 b-c=2;*"
#define NUMBERED "1 2 3 | 1-2=0.5 2-3=2;*"
#define PLACES "id,lat,lon\na,48,2\nb,49,2\nc,49,3\n"
#define PLACED "a(2E 48N) b(2E 49N) c(3E 49N) | a-b=0.5 b-c=2;*"
#define EDGES "source,target,weight\na,b,0.5\nb,c,2\n"

static const struct example node_lists[] = {
    {"id,lat,lon,cost\n007,48.5,-4,3\n08,49,2,\n",
     "007(-4E 48.5N)$3 08(2E 49N) |; [*cost*] [*nearest neighbours]"},
    {"Stations, 2024\n\nName;Longitude (°);LATITUDE\na;2,125;48,250\nb;2;49\n",
     "a(2.125E 48.25N) b(2E 49N) |;*"},
    {"STN,name,x,y\nk1,Barn,0,1\nk2,Barn,2,3\n", "k1(0 1) k2(2 3) |;*"},
    {"id,name,x,y\n1,a,0,1\n2,b,2,3\n", "a(0 1) b(2 3) |;*", {.id = "name"}},
    {"lat,lon\n48,2\n49,3\n", "0(2E 48N) 1(3E 49N) |; [*numbered from 0*"},
    {"id\na\nb\n", "a b |; [there are no edges, and no lat and lon*"},
    {"id,lat,lon,cost\na,48,2,1\nb,49,2,2\nTotal,,,3\n",
     "a(2E 48N)$1 b(2E 49N)$2 |; [line 4 is read as a summary*"},
    {"id,name,x,y\n1,a,0,1\n2,b,2,3\n,Sum:,2,4\nAverage,,1,2\n", "1(0 1) 2(2 3) |;*"},
    {"id,x,y\na,0,1\nb,2,3\ntotal,5,5\n", "a(0 1) b(2 3) total(5 5) |;*"},
    {"id,x,y\na,0,0\na,1,1\n", "refused: line 3: node 'a' is listed twice"},
    {"id,lat,lon\na,91,0\n", "refused: line 2: *lat 91*"},
    {"id,lat,lon\na,48,\nb,49,2\n", "refused: line 2: *one coordinate*"},
    {"001,48.1,2.3\n002,48.2,2.4\n", "refused: *head nodes id,lat,lon*"},
    {PLACES, PLACED, .second_text = EDGES},
    {EDGES, PLACED, .second_text = PLACES},
    {PLACES EDGES, PLACED},
    {"\xEF\xBB\xBF"
     "from;to;weight\na;b;0,5\nb;c;2\x1E" PLACES,
     PLACED},
    {"time,b,a\n2024-01-01,1,\n", "b a |;*", {.format = "readings"}},
    {PLACES, PLACED, .second_text = "0,0.5,0\n0.5,0,2\n0,2,0\n"},
    {PLACES, "refused: *'d', which is not among the nodes", .second_text = "from,to\na,d\n"},
    {NULL},
};

#define AB "a(-3.25E 44.5N) b(3E -44N) |;*"
#define READINGS .format = "readings"

static const struct example places[] = {
    {"FID,Name,POINT_X,POINT_Y\n0,a,352100,6789400\n", "a(352100 6.7894e+06) |;*", {.id = "Name"}},
    {"Plot;UTM_E;UTM_N;Elev (m)\n1;10,5;20;312\n2;30;40;NA\n", "1(10.5 20)^312 2(30 40) |;*"},
    {"id,XCOORD,YCOORD,x1\na,1,2,3\n", "a(1 2) |;*"},
    {"site_no\tlat_va\tlong_va\tdec_lat_va\tdec_long_va\n15s\t16s\t16s\t16s\t16s\n"
     "01\t443000\t0031500\t44.5\t-3.25\n",
     "01(-3.25E 44.5N) |; [line 2 is read as units*"},
    {"id,lat,lon,alt\n,degrees_north,degrees_east,m\na,44.5,-3.25,100 ft\n",
     "a(-3.25E 44.5N)^30.48 |;*"},
    {"id,lat,lon\na,44°30'N,3°15′00″W\nb,44 S,3.0E\n", AB},
    {"id;lat;lon\na;N 44 30,0;W 3:15\nb;-44°;3°\n", AB},
    {"id,Latitude (N),Longitude (W)\na,44.5,3.25\nb,-44,3 E\n", AB},
    {"id,lat,lon\na,3 W,44 N\n", "refused: line 2: '44 N' is not a longitude*"},
    {"id,lat,lon\na,44°70'N,3\n", "refused: *not a latitude*"},
    {"name,shape\na,POINT(-3.25 44.5)\nb,Point (3 -44)\n", AB},
    {"wkt_geom\tid\nPointZ (500000 40 7)\ta\n", "a(500000 40)^7 |;*"},
    {"id,geom\na,SRID=2154;POINT(1 2)\n", "a(1 2) |;*"},
    {"WKT,id\n\"LINESTRING (1 2,3 4)\",a\n", "refused: *"},
    {"a,44.5,-3.25\nb,-44,3\n", AB, {.columns = "id,lat,lon"}},
    {"Nom,Nord,Est\na,44.5,-3.25\nb,-44,3\n", AB, {.columns = "id,lat,lon"}},
    {"1 21.5 23\n2 24.5 20\n", "1(21.5 23) 2(24.5 20) |; [*taken as id,x,y*", {.format = "nodes"}},
    {"a\nb\n", "a b |;*", {.format = "nodes"}},
    {"1,500,700\n2,510,720\n3,520,705\n4,515,730\n", "refused: *option columns*"},
    {"Plot,P,Q\n1,500,700\n2,510,720\n3,520,705\n", "refused: *option columns*"},
    {"id;lat;lon\nS\xFC"
     "d;48;9\n",
     "Süd(9E 48N) |;*",
     {.encoding = "latin1"}},
    {"PK\3\4..", "refused: this is a workbook*save its sheet as CSV"},
    {"station,lat,lon,time,pm\na,44.5,-3.25,2024-03-14,1\nb,,,2024-03-14,2\nb,-44,3,2024-03-15,2\n",
     AB,
     {READINGS}},
    {"#,\"Date Time, GMT-07:00\",\"Temp, °C\",\"RH, %\"\n1,2024-03-14 12:30,1,2\n",
     "refused: *one logger*option node*",
     {READINGS}},
    {"TIMESTAMP,RECORD,Ta,Ws\nTS,RN,C,m/s\n2024-03-14,1,2,3\n",
     "refused: *one logger*",
     {READINGS}},
    {"TIMESTAMP,RECORD,p,q,note\nTS,RN,C,C,\n2024-03-14,1,2,3,x\n", "p q |;*", {READINGS}},
    {"date,node,value\n2024-03-14,12:34:56,1\n2024-03-14,1-2-2024,1\n",
     "12:34:56 1-2-2024 |;*",
     {READINGS}},
    {"time,p temp,p rh,q temp\n2024-03-14,1,2,3\n",
     "p q |;*",
     {READINGS, .readings = &(struct table_words){.value_column = "temp"}}},
    {"z6,P1,,P2,\ntime,Water,Temp,Water,Temp\n2024-03-14,1,2,3,4\n",
     "P1 P2 |;*",
     {READINGS, .readings = &(struct table_words){.value_column = "temp"}}},
    {NULL},
};

static const struct example edge_lists[] = {
    {EDGES, "a b c | a-b=0.5 b-c=2;"},
    {"Links\r\nWeight;Target;SOURCE;Type\r\n0,5;b;a;x\r\n2;c;b;x\r\n", PATH},
    {",source,target,weight\n0,a,b,0.5\n1,b,c,2\n", PATH},
    {"a,b,0.5\nb,c,2\n", PATH},
    {"left,right,weight\na,b,0.5\nb,c,2\n", PATH},
    {"# from to\n% more\n1 2 0.5\n\n2\t3  2 # note\n", NUMBERED},
    {"# FromNodeId\tToNodeId\n1\t2\n2 3\n", "1 2 3 | 1-2=1 2-3=1;"},
    {"% sym\n1 2\t0.5 99\n2 3\t2 99\n", NUMBERED},
    {"a b {'weight': 0.5, 'k': 1}\nb c {'k': 1, 'weight': np.float64(2)}\n", PATH},
    {"a\tb\t{'k': 1, 'weight': 0.5}\nb\tc\t{'weight': 2}\n", PATH},
    {"0 1\n0 2\n1 2\n", "0 1 2 | 0-1=1 0-2=1 1-2=1;"},
    {"New York\tRome\nRome\tSan José\n", "New York Rome San José | *"},
    {"station_a,station_b\np,q\n", "p q | p-q=1;"},
    {"node3,node1\nnode1,node2\n",
     "node3 node1 node2 | node3-node1=1 node1-node2=1; [line 1 is read as an edge*]"},
    {"0 1 5\n1 2 6\n2 3 7\n", "0 1 2 3 | 0-1=5 1-2=6 2-3=7;"},
    {EDGES "b,a,0.25\nc,b,1\na,a,1\nc,d,0\n",
     "a b c d | a-b=0.5 b-c=2; [self-loops dropped: 1] [*larger weight: 2]"},
    {"from,to,distance\na,b,10\nb,c,30\nc,d,20\nd,e,0\n",
     "*| a-b=0.8 b-c=0.307692 c-d=0.5 d-e=1;",
     {.distance = "distance"}},
    {"from,to,distance\na,b,10\n", "a b | a-b=1; [*'distance', name it with the option distance]"},
    {"from,to\nBarn,b\nbarn,b\n", "*[ids that differ only in letter case*"},
    {EDGES, "refused: the edges have no attribute 'km'", {.distance = "km"}},
    {EDGES "c,d,-1\n", "refused: line 4: *'c' to 'd' has a negative weight, -1"},
    {EDGES "c,d,-1\n", "a b c d | a-b=1 b-c=1 c-d=1;", {.weight = "none"}},
    {EDGES "c,d,heavy\n", "refused: line 4: 'heavy' is not a number"},
    {"source,weight\na,1\n", "refused: *both a source and a target"},
    {"time,a,b\n2024-01-01,1,2\n", "refused: *no graph*"},
    {NULL},
};

static const struct example matrices[] = {
    {",a,b,c\na,0,0.5,0\nb,0.5,0,2\nc,0,2,0\n", PATH},
    {"id;C;B;A\na;;0,5;\nb;2;;\nc;;;\n", PATH},
    {"a,b,c\n0,0.5,0\n0.5,0,2\n0,2,0\n", PATH},
    {"a,0,0.5,0\nb,0.5,0,2\nc,0,2,0\n", PATH},
    {"\"a\" \"b\" \"c\"\n\"a\" 0 0.5 0\n\"b\" 0.5 0 2\n\"c\" 0 2 0\n", PATH},
    {"1,2,3\n0,0.5,0\n0.5,0,2\n0,2,0\n", NUMBERED},
    {"1 0.5 0 0\n0 1 2 0\n0 0 1 0\n0 0 0 1\n", "0 1 2 3 | 0-1=0.5 1-2=2;*"},
    {"0,1,0\n0,0,2\n0,0,0\n", "0 1 2 | 0-1=1 1-2=2;*", {.format = "matrix"}},
    {"0,5,inf\n5,0,5\ninf,5,0\n", "0 1 2 | 0-1=0.5 1-2=0.5;*", {.distance = "km"}},
    {",a,b,c\na,x,1,0\nb,1,0,2\nc,0,2,0\n", "refused: *"},
    {"id,a,b,c\na,0,1,0\nb,1,0,2\n", "refused: *not a square matrix*"},
    {"0,1,0,0,1\n1,0,1,0,0\n", "refused: *not a square matrix*"},
    {"%%MatrixMarket matrix coordinate real general\n%\n3 3 3\n1 2 .5\n3 2 2e0\n1 3 0\n", NUMBERED},
    {"%MatrixMarket matrix coordinate pattern symmetric\n3 3 1\n2 1\n", "1 2 3 | 1-2=1;"},
    {"%%MatrixMarket matrix array real symmetric\n3 3\n0\n0.5\n0\n0\n2\n0\n", NUMBERED},
    {"%%MatrixMarket matrix coordinate real general\n3 3 2\n1 2 1\n",
     "refused: *declares 2 entries but has 1"},
    {"%%MatrixMarket matrix coordinate real general\n3 3 1\n1 4 1\n",
     "refused: line 3: the column*"},
    {"%%MatrixMarket matrix coordinate real general\n3 4 0\n", "refused: *square"},
    {"%%MatrixMarket matrix coordinate real general\n2 2 1\n1 1 -1\n", "refused: *negative*"},
    {"%%MatrixMarket matrix coordinate real general\n999999999 999999999 0\n",
     "refused: *1 to 250000*"},
    {NULL},
};

#define KEY(scope, name) "<key id='" name "' for='" scope "' attr.name='" name "'/>"
#define DATA(key, text) "<data key='" key "'>" text "</data>"
#define XY(id, x) "<node id='" id "'>" DATA("x", x) DATA("y", "48") "</node>"
#define NAMED(id, name) "<node id='" id "'>" DATA("name", name) "</node>"

static const struct example graphml[] = {
    {"<?xml version='1.0'?><graphml><key id='d0' for='edge' "
     "attr.name='weight'><default>2</default></key><graph><edge source='a' target='b'>" DATA(
         "d0", " 0.5 ") "</edge><node id='a'/><node id='b'/><node id='c'/><edge source='c' "
                        "target='b'/></graph></graphml>",
     PATH},
    {"<graphml>" KEY("node", "name") "<graph>" NAMED("n0", "R&amp;D")
         NAMED("n1", "<![CDATA[<b>]]>") "<edge source='n1' target='n0'/></graph></graphml>",
     "R&D <b> | R&D-<b>=1;*"},
    {"<graphml>" KEY("node", "x") KEY("node", "y") KEY("graph", "crs")
         KEY("edge", "length") "<graph>" XY("1", "2")
             XY("2", "3") "<edge source='1' target='2'>" DATA("length", "55") "</edge>" DATA(
                 "crs", "epsg:4326") "</graph></graphml>",
     "1(2E 48N) 2(3E 48N) | 1-2=0.5;",
     {.distance = "length"}},
    {"<graphml>" KEY("node", "x") KEY("node", "y") KEY("node", "r") KEY("node", "g")
         KEY("node", "b") "<graph>" XY("a", "2")
             XY("b", "3") "<edge source='a' target='b'/></graph></graphml>",
     "a b | a-b=1; [*drawing]"},
    {"<graphml><graph><node id='a'/>\n<edge source='a'/></graph></graphml>",
     "refused: line 2: a node's id is missing"},
    {"<graphml><graph><node id='a'>", "refused: bad XML*"},
    {"<!DOCTYPE g [<!ENTITY e 'b'>]><graphml><graph><node id='&e;'/></graph></graphml>",
     "refused: bad XML*"},
    {"<graphml><key id='i' for='edge' attr.name='weight'/><key id='r' for='edge' "
     "attr.name='weight'/>"
     "<graph><edge source='a' target='b'>" DATA(
         "r", "0.5") "</edge><edge source='b' target='c'>" DATA("i",
                                                                "2") "</edge></graph></graphml>",
     PATH},
    {"<gexf/>", "refused: *not <graphml>"},
    {"graph [\n node [ id 1 ]\n]\n", "refused: *save the graph as GraphML"},
    {NULL},
};

#define POINT(members, x)                                                                          \
    "{" members "\"geometry\":{\"type\":\"Point\",\"coordinates\":[" x ",48,9]}}"

static const struct example json[] = {
    {"{\"nodes\":[{\"id\":\"a\"},{\"id\":\"b\"},{\"id\":\"c\"}],\"links\":[{\"source\":\"a\","
     "\"target\":\"b\",\"weight\":0.5},{\"source\":\"b\",\"target\":\"c\",\"weight\":2}]}",
     PATH},
    {"{\"nodes\":[{\"name\":\"a\"},{\"name\":\"b\"},{\"name\":\"c\"}],\"links\":[{\"source\":0,"
     "\"target\":1,\"value\":0.5},{\"source\":1,\"target\":2,\"value\":2}]}",
     PATH},
    {"{\"nodes\":[{\"id\":1},{\"id\":2},{\"id\":3}],\"edges\":[{\"source\":1,\"target\":2}]}",
     "1 2 3 | 1-2=1;"},
    {"{\"nodes\":[{\"id\":1},{\"id\":2},{\"id\":3}],\"links\":[{\"source\":0,\"target\":2}]}",
     "1 2 3 | 1-3=1;"},
    {"{\"nodes\":[{\"id\":[0,0],\"pos\":[1,2]},{\"id\":[0,1],\"pos\":[3,4]}],\"edges\":[{"
     "\"source\":[0,0],\"target\":[0,1]}]}",
     "[0,0](1 2) [0,1](3 4) | [0,0]-[0,1]=1;"},
    {"{\"nodes\":[{\"id\":\"a\"}],\"links\":[{\"source\":\"a\"}]}",
     "refused: links[0]: it has no target"},
    {"{\"features\":[" POINT("\"id\":7,", "2") "," POINT("\"id\":\"08\",",
                                                         "3") ",{\"geometry\":null}]}",
     "7(2E 48N)^9 08(3E 48N)^9 |; [*not points: 1]*"},
    {"{\"features\":[" POINT("\"properties\":{\"code\":1,\"name\":\"a\"},", "2") "," POINT(
         "\"properties\":{\"code\":1,\"name\":\"b\"},", "3") "]}",
     "a(2E 48N)^9 b(3E 48N)^9 |;*"},
    {"{\"crs\":{\"properties\":{\"name\":\"EPSG:2154\"}},\"features\":[" POINT("\"id\":1,",
                                                                               "5000") "]}",
     "1(5000 48)^9 |;*"},
    {"{\"features\":[]}", "refused: *no Point features"},
    {"{\"nodes\":[{\"id\":\"\\\"NaN\",\"y\":1,\"rank\":NaN}],\"links\":[]}", "\"NaN |;*"},
    {"[1]", "refused: *neither node-link*"},
    {"{\n\"nodes\":", "refused: bad JSON at line 2*"},
    {NULL},
};

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_data_func("/graph_files/places_as_they_are_saved", places, check_all);
    g_test_add_data_func("/graph_files/node_lists", node_lists, check_all);
    g_test_add_data_func("/graph_files/edge_lists", edge_lists, check_all);
    g_test_add_data_func("/graph_files/matrices", matrices, check_all);
    g_test_add_data_func("/graph_files/graphml", graphml, check_all);
    g_test_add_data_func("/graph_files/json", json, check_all);
    return g_test_run();
}
