/* Windows has bcryptprimitives.dll, and Wine 8 does not. Libraries written in Rust import this
   one function of it. It goes into our Wine prefix, and never into a download. */

#include <windows.h>

BOOLEAN WINAPI SystemFunction036(void *bytes, ULONG count); /* RtlGenRandom */

__declspec(dllexport) BOOL WINAPI ProcessPrng(BYTE *bytes, SIZE_T count) {
    return SystemFunction036(bytes, (ULONG)count);
}

BOOL WINAPI start(void) {
    return TRUE;
}
