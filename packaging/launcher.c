/* The program named podrace: it hands its arguments to the Python beside it, or plays if it has
   none. On Windows it uses no C library, so that it starts on a machine with nothing installed. */

#ifdef _WIN32

#include <windows.h>

enum { LONGEST = 32768, UNUSABLE = 2 };
static WCHAR program[LONGEST + 32], command[2 * LONGEST + 64];

static const WCHAR *after_first_word(const WCHAR *at) {
    for (BOOL quoted = FALSE; *at && (quoted || *at > L' '); at++)
        quoted ^= *at == L'"';
    while (*at && *at <= L' ')
        at++;
    return at;
}

/* Python gets the same Ctrl-C, and decides what it means. */
static BOOL WINAPI leave_to_python(DWORD event) {
    if (event == CTRL_CLOSE_EVENT)
        Sleep(INFINITE); /* returning would end both of us before it has saved */
    return TRUE;
}

void start(void) {
    const WCHAR *arguments = after_first_word(GetCommandLineW());
    DWORD sharer, status;
    /* A console that nobody else uses was opened by a double click. */
    BOOL clicked = !*arguments && GetConsoleProcessList(&sharer, 1) == 1;
    if (clicked)
        FreeConsole();

    DWORD end = GetModuleFileNameW(NULL, program, LONGEST);
    while (end && program[end - 1] != L'\\')
        end--;
    lstrcpyW(program + end, clicked ? L"runtime\\pythonw.exe" : L"runtime\\python.exe");
    lstrcatW(lstrcatW(lstrcatW(command, L"\""), program), L"\" -m podrace ");
    lstrcatW(command, *arguments ? arguments : L"play --dialogs");

    /* Whoever ends this program ends Python too, but not what Python has opened for the player. */
    static JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits;
    limits.BasicLimitInformation.LimitFlags =
        JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_SILENT_BREAKAWAY_OK;
    HANDLE job = CreateJobObjectW(NULL, NULL);
    SetInformationJobObject(job, JobObjectExtendedLimitInformation, &limits, sizeof limits);
    SetConsoleCtrlHandler(leave_to_python, TRUE);

    static STARTUPINFOW startup;
    PROCESS_INFORMATION python;
    if (!clicked)
        GetStartupInfoW(&startup);
    startup.cb = sizeof startup;
    if (!CreateProcessW(program, command, NULL, NULL, !clicked, 0, NULL, NULL, &startup, &python)) {
        static const char cause[] = "podrace needs its runtime folder. Extract the whole zip.\r\n";
        if (clicked)
            MessageBoxA(NULL, cause, "podrace", MB_ICONERROR);
        else
            WriteFile(GetStdHandle(STD_ERROR_HANDLE), cause, sizeof cause - 1, &status, NULL);
        ExitProcess(UNUSABLE);
    }
    AssignProcessToJobObject(job, python.hProcess);
    WaitForSingleObject(python.hProcess, INFINITE);
    GetExitCodeProcess(python.hProcess, &status);
    ExitProcess(status);
}

#else

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { UNUSABLE = 2 };

int main(int count, char **arguments) {
    static char program[PATH_MAX + 32];
    if (readlink("/proc/self/exe", program, PATH_MAX) > 0) {
        strcpy(strrchr(program, '/'), "/runtime/bin/python3.11");
        char *words[count + 5];
        words[0] = program, words[1] = "-m", words[2] = "podrace", words[3] = "play";
        words[4] = "--dialogs", words[5] = NULL;
        if (count > 1)
            memcpy(words + 3, arguments + 1, count * sizeof *words);
        execv(program, words);
    }
    perror("podrace needs its runtime folder");
    return UNUSABLE;
}

#endif
