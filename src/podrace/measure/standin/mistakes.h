/* Planted mistakes, to show that a comparison notices them. Each is 0 unless the build defines it. */
#ifndef STANDIN_MISTAKES_H
#define STANDIN_MISTAKES_H

#ifndef MISTAKE_P5_MEAN_KEPT
#define MISTAKE_P5_MEAN_KEPT 0
#endif
#ifndef MISTAKE_F6_HEIGHT_KEPT
#define MISTAKE_F6_HEIGHT_KEPT 0
#endif
#ifndef MISTAKE_O3_FIXED
#define MISTAKE_O3_FIXED 0
#endif
#ifndef MISTAKE_O4_FIXED
#define MISTAKE_O4_FIXED 0
#endif
#ifndef MISTAKE_F1_LIMIT
#define MISTAKE_F1_LIMIT 0
#endif
#ifndef MISTAKE_F2_LIMIT
#define MISTAKE_F2_LIMIT 0
#endif
#ifndef MISTAKE_F3_LIMIT
#define MISTAKE_F3_LIMIT 0
#endif
#ifndef MISTAKE_F6_LIMIT
#define MISTAKE_F6_LIMIT 0
#endif
#ifndef MISTAKE_N3_ROUNDED_DOWN
#define MISTAKE_N3_ROUNDED_DOWN 0
#endif

#endif
