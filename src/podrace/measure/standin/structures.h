/* The course and the cars. INTERFACE.md gives the 32-bit offsets. A NONE pointer is null. */
#ifndef STANDIN_STRUCTURES_H
#define STANDIN_STRUCTURES_H

#include <stddef.h>
#include <stdint.h>

enum { ONE = 65536, NONE = -1 };
enum { GOLD, FIRST_EDITION };
enum { LAP_LINE, LAP_LINE_BACKWARDS, CHECKPOINT, CHECKPOINT_BACKWARDS, NEW_SECTION };

typedef struct Point Point;
typedef struct Link Link;
typedef struct Section Section;

typedef union {
    struct { int32_t x, y, z; };
    int32_t axis[3];
} Vector;

struct Point {
    Vector position;
    int32_t value;
    Link *link;
    int32_t heading_x, heading_y;
    int32_t left, right, bank;
    Point *next_in_cell; /* written by start_up */
};

typedef struct {
    Vector position;
    Link **leaving;
    int32_t leaving_count;
    Link **entering;
    int32_t entering_count;
} Node;

typedef struct {
    Section *section;
    int32_t level;
    uint32_t constraint;
    Point *entry;
} Lane;

struct Link {
    Node *start, *end;
    Point *points;
    int32_t point_count;
    Lane *lane;
};

struct Section {
    Lane *lanes;
    int32_t lane_count;
};

typedef struct {
    int32_t action, number;
} Event;

typedef struct {
    Event *events;
    int32_t count;
} Chain;

typedef struct {
    Vector corners[4];
    Vector normal;
    Chain along, against;
} Gate;

typedef struct {
    int32_t highest, lowest;
} Leg;

typedef struct {
    Gate *gates;
    int32_t gate_count;
    Point *points;
    int32_t point_count;
    Point **lap_ends;
    int32_t lap_end_count;
    Section *sections;
    Lane *lanes;
    Leg *legs;
    int32_t checkpoints;
    int32_t lap_length;
} Course;

typedef struct {
    int32_t wrong_way_frames;
    uint8_t wrong_way;
    int32_t wrong_way_time;
    int32_t place, lap, checkpoint;
    int32_t finished, missed_checkpoint;
    int32_t crossed_at, best_lap, total;
    int32_t *stamps;
} Record;

typedef struct {
    Link *link;
    Point *point;
    int32_t value;
} Tracker;

typedef struct {
    Vector run;
    int32_t runs_to_wait;
    int32_t distance_against;
} Follower;

typedef struct {
    Record record;
    Tracker tracker;
    Follower follower;
    Lane *lane;
    int32_t is_player, level;
} Car;

typedef struct {
    Vector from, to;
    int32_t wanted_lane; /* an index, so that moves are plain numbers in either build */
} Move;

#endif
