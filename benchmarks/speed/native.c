/* The native library: the rules behind flat arrays, so that a caller needs no pointer layout.
 * It holds one course and one race at a time, and trusts the indices that it is given. */
#include <stdlib.h>

#include "rules.c"

#ifdef _WIN32
#define EXPORT __declspec(dllexport)
#else
#define EXPORT __attribute__((visibility("default")))
#endif

typedef struct {
    int32_t gates, events, sections, lanes, nodes, links, points, lap_ends;
} Counts;

static Course loaded;
static Event *events;
static Node *nodes;
static Link *links, **node_links;
static int32_t *stamps;
static const int64_t *cursor;

static int32_t next(void) { return (int32_t)*cursor++; }

static void read_vector(Vector *v)
{
    for (int axis = 0; axis < 3; axis++)
        v->axis[axis] = next();
}

static void read_chain(Chain *chain)
{
    chain->events = events + next();
    chain->count = next();
}

/* Replaces an array with a zeroed one, and is true if there was memory for it. */
#define RENEW(array, count) (free(array), ((array) = calloc((size_t)(count) + 1, sizeof *(array))) != NULL)

static void read_gates(const Counts *n)
{
    for (Gate *gate = loaded.gates; gate < loaded.gates + n->gates; gate++) {
        for (int i = 0; i < 4; i++)
            read_vector(&gate->corners[i]);
        read_vector(&gate->normal);
        read_chain(&gate->along);
        read_chain(&gate->against);
    }
    for (Event *event = events; event < events + n->events; event++) {
        event->action = next();
        event->number = next();
    }
}

static void read_lanes(const Counts *n)
{
    for (Section *section = loaded.sections; section < loaded.sections + n->sections; section++) {
        section->lanes = loaded.lanes + next();
        section->lane_count = next();
    }
    for (Lane *lane = loaded.lanes; lane < loaded.lanes + n->lanes; lane++) {
        lane->section = loaded.sections + next();
        lane->level = next();
        lane->constraint = (uint32_t)next();
        int32_t entry = next();
        lane->entry = entry == NONE ? NULL : loaded.points + entry;
    }
}

static void read_graph(const Counts *n)
{
    for (Node *node = nodes; node < nodes + n->nodes; node++)
        read_vector(&node->position);
    for (Link *link = links; link < links + n->links; link++) {
        link->start = nodes + next();
        link->end = nodes + next();
        link->points = loaded.points + next();
        link->point_count = next();
        link->lane = loaded.lanes + next();
        link->start->leaving_count++;
        link->end->entering_count++;
    }
    for (Point *point = loaded.points; point < loaded.points + n->points; point++) {
        read_vector(&point->position);
        point->value = next();
        point->link = links + next();
        point->heading_x = next();
        point->heading_y = next();
        point->left = next();
        point->right = next();
        point->bank = next();
    }
}

static void list_links_at_nodes(const Counts *n)
{
    Link **unused = node_links;
    for (Node *node = nodes; node < nodes + n->nodes; node++) {
        node->leaving = unused;
        node->entering = node->leaving + node->leaving_count;
        unused = node->entering + node->entering_count;
        node->leaving_count = node->entering_count = 0;
    }
    for (Link *link = links; link < links + n->links; link++) {
        link->start->leaving[link->start->leaving_count++] = link;
        link->end->entering[link->end->entering_count++] = link;
    }
}

/* Returns 0 if memory ran out or there are too many gates. */
EXPORT int32_t standin_load_course(const int64_t *words)
{
    Counts n;
    cursor = words;
    car_count = 0;
    loaded.gate_count = n.gates = next();
    n.events = next();
    n.sections = next();
    n.lanes = next();
    n.nodes = next();
    n.links = next();
    loaded.point_count = n.points = next();
    loaded.lap_end_count = n.lap_ends = next();
    loaded.checkpoints = next();
    loaded.lap_length = next();
    if (!(RENEW(loaded.gates, n.gates) && RENEW(events, n.events) && RENEW(loaded.sections, n.sections) &&
          RENEW(loaded.lanes, n.lanes) && RENEW(nodes, n.nodes) && RENEW(links, n.links) &&
          RENEW(node_links, 2 * n.links) && RENEW(loaded.points, n.points) &&
          RENEW(loaded.lap_ends, n.lap_ends) && RENEW(loaded.legs, loaded.checkpoints + 1)))
        return 0;
    read_gates(&n);
    read_lanes(&n);
    read_graph(&n);
    list_links_at_nodes(&n);
    for (int32_t i = 0; i < n.lap_ends; i++)
        loaded.lap_ends[i] = loaded.points + next();
    for (int32_t i = 0; i <= loaded.checkpoints; i++) {
        loaded.legs[i].highest = next();
        loaded.legs[i].lowest = next();
    }
    course = &loaded;
    return start_up();
}

static int32_t stamps_per_car(void) { return race_laps * (loaded.checkpoints + 1); }

/* Returns 0 if memory ran out. */
EXPORT int32_t standin_start_race(const int64_t *grid, int32_t count, int32_t laps, int32_t edition)
{
    race_laps = laps;
    race_edition = edition;
    race_clock = race_finishers = car_count = 0;
    race_running = 1;
    if (!(RENEW(cars, count) && RENEW(order, count) && RENEW(stamps, count * stamps_per_car())))
        return 0;
    car_count = count;
    cursor = grid;
    for (int32_t i = 0; i < count; i++) {
        Vector position;
        cars[i].is_player = next();
        cars[i].level = next();
        cars[i].record.stamps = stamps + i * stamps_per_car();
        read_vector(&position);
        start_car(&cars[i], &position, i + 1);
    }
    return 1;
}

EXPORT void standin_run_frames(const Move *moves, const int32_t *lengths, int32_t frames)
{
    run_frames(moves, lengths, frames);
}

#define INDEX(pointer, array) ((pointer) ? (pointer) - (array) : NONE)

EXPORT void standin_read_race(int64_t *out)
{
    *out++ = race_clock;
    *out++ = race_finishers;
    for (const Car *car = cars; car < cars + car_count; car++) {
        const Record *r = &car->record;
        const Tracker *t = &car->tracker;
        const Follower *f = &car->follower;
        const int64_t row[] = {
            r->wrong_way_frames, r->wrong_way, r->wrong_way_time, r->place, r->lap, r->checkpoint,
            r->finished, r->missed_checkpoint, r->crossed_at, r->best_lap, r->total,
            INDEX(t->link, links), INDEX(t->point, loaded.points), t->value,
            f->run.x, f->run.y, f->run.z, f->runs_to_wait, f->distance_against,
            INDEX(car->lane, loaded.lanes),
        };
        for (size_t i = 0; i < sizeof row / sizeof *row; i++)
            *out++ = row[i];
        for (int32_t i = 0; i < stamps_per_car(); i++)
            *out++ = r->stamps[i];
    }
}
