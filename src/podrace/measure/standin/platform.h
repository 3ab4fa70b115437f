/* What differs between the PE, which is built to be measured, and the native build, built for speed. */
#ifndef STANDIN_PLATFORM_H
#define STANDIN_PLATFORM_H

#include <stdint.h>

/* For small helpers without branches, which may be copied into every caller. */
#define INLINE static inline __attribute__((always_inline))

#ifdef __i386__

/* Exported and never inlined, so that each branch exists once and the export table names its function. */
#define FUNCTION __declspec(dllexport) __attribute__((noinline))
#define GLOBAL __declspec(dllexport)

typedef long double Real; /* stays on the x87, where the control word sets its precision */

/* Hides how a value was made, so that the compiler cannot turn its parts into separate branches. */
INLINE int32_t opaque(int32_t value)
{
    __asm__("" : "+r"(value));
    return value;
}

/* The quotient must fit 32 bits. C's own operator would call a library helper. */
INLINE uint32_t divide(uint64_t dividend, uint32_t divisor)
{
    uint32_t low = (uint32_t)dividend, high = (uint32_t)(dividend >> 32);
    __asm__("divl %2" : "+a"(low), "+d"(high) : "r"(divisor) : "cc");
    return low;
}

#else

#define FUNCTION static inline
#define GLOBAL static

typedef double Real;

INLINE int32_t opaque(int32_t value) { return value; }
INLINE uint32_t divide(uint64_t dividend, uint32_t divisor) { return (uint32_t)(dividend / divisor); }

#endif
#endif
