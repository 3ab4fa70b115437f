/* The 32-bit DLL: the rules, with entries in the calling conventions of a 1997 game. */
#include "rules.c"

_Static_assert(sizeof(Point) == 44 && sizeof(Node) == 28 && sizeof(Link) == 20 && sizeof(Lane) == 16 &&
                   sizeof(Gate) == 76 && sizeof(Course) == 44 && sizeof(Car) == 92 && sizeof(Move) == 28,
               "INTERFACE.md gives these layouts");

FUNCTION void normalise(const Vector *v, Vector *unit)
{
    Offset offset = {v->x, v->y, v->z};
    normalise_offset(&offset, unit);
}

/* Watcom passes EAX, EDX, EBX and ECX, then the stack, which the callee pops. A cdecl function ignores
 * spare arguments, so one thunk serves any count up to four. It keeps every register but EAX. */
#define WATCOM_THUNK(name, push_stack_arguments, argument_bytes, return_instruction)                  \
    __declspec(dllexport) __attribute__((naked)) void watcom_##name(void)                             \
    {                                                                                                 \
        __asm__("push %ecx; push %edx;" push_stack_arguments "push %ecx; push %ebx; push %edx; push %eax;" \
                "call _" #name "; add $" #argument_bytes ", %esp; pop %edx; pop %ecx;" return_instruction); \
    }
#define WATCOM(name) WATCOM_THUNK(name, "", 16, "ret")
#define WATCOM_FIVE_ARGUMENTS(name) WATCOM_THUNK(name, "pushl 12(%esp);", 20, "ret $4")

WATCOM(start_up)
WATCOM(start_car)
WATCOM(normalise)
WATCOM_FIVE_ARGUMENTS(gate_test)
WATCOM(run_event)
WATCOM(step_tracker)
WATCOM(choose_lane)
WATCOM(scan)
WATCOM(reorder_forwards)
WATCOM(reorder_backwards)
WATCOM(relocate)
WATCOM(find_fold)
WATCOM(follow)
WATCOM(run_frame)

/* The label keeps "@12" out of the exported name. */
FUNCTION void __stdcall stdcall_run_frames(const Move *moves, const int32_t *lengths, int32_t frames)
    __asm__("_stdcall_run_frames");

FUNCTION void __stdcall stdcall_run_frames(const Move *moves, const int32_t *lengths, int32_t frames)
{
    run_frames(moves, lengths, frames);
}

/* The linker wants an entry point. Nothing needs to call it. */
int __stdcall DllMainCRTStartup(void *module, uint32_t reason, void *reserved)
{
    (void)module, (void)reason, (void)reserved;
    return 1;
}
