/* resident FOLDER: the program itself, kept alive between commands so that they share one start of
 * MPI. The linker redirects main, MPI_Init_thread and MPI_Finalize to this file.
 *
 * Each rank connects to FOLDER/socket, where resident.py listens. A message is a working folder and
 * a command line, each word ended by a zero byte. The answer is one byte, the exit code. Output is
 * appended to FOLDER/out and FOLDER/err. */
#include <fcntl.h>
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum { MESSAGE_BYTES = 1 << 16, MOST_WORDS = 256, EXIT_SANITIZER = 99 };

int __real_main(int argc, char **argv);
int __wrap_main(int argc, char **argv);
int __real_MPI_Init_thread(int *argc, char ***argv, int asked, int *given);
int __wrap_MPI_Init_thread(int *argc, char ***argv, int asked, int *given);
int __real_MPI_Finalize(void);
int __wrap_MPI_Finalize(void);

/* Null in a build without AddressSanitizer. */
__attribute__((weak)) void __sanitizer_purge_allocator(void);
__attribute__((weak)) int __lsan_do_recoverable_leak_check(void);

int __wrap_MPI_Init_thread(int *argc, char ***argv, int asked, int *given)
{
    int started = 0;
    MPI_Initialized(&started);
    return started ? MPI_Query_thread(given) : __real_MPI_Init_thread(argc, argv, asked, given);
}

int __wrap_MPI_Finalize(void)
{
    return MPI_SUCCESS;
}

static void require(bool holds, const char *what)
{
    if (!holds) {
        perror(what);
        _Exit(EXIT_FAILURE);
    }
}

static void append_to(const char *path, int descriptor)
{
    int file = open(path, O_WRONLY | O_APPEND);
    require(file >= 0 && dup2(file, descriptor) >= 0, path);
    close(file);
}

static int connect_to_test(void)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX, .sun_path = "socket"};
    int test = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    require(test >= 0 && connect(test, (struct sockaddr *)&address, sizeof address) == 0, "socket");
    return test;
}

/* A leak ends the process, or every later command would report it too. */
static void check_for_leaks(void)
{
    if (__lsan_do_recoverable_leak_check) {
        __sanitizer_purge_allocator(); /* it holds back up to 256 MiB of freed memory */
        if (__lsan_do_recoverable_leak_check()) {
            _Exit(EXIT_SANITIZER);
        }
    }
}

static unsigned char run_command(char *message, ssize_t bytes)
{
    char *words[MOST_WORDS + 1] = {0};
    int count = 0;
    for (char *word = message; word < message + bytes; word += strlen(word) + 1) {
        require(count < MOST_WORDS, "too many words");
        words[count++] = word;
    }
    require(chdir(message) == 0, message);
    int code = __real_main(count - 1, words + 1);
    require(chdir("/") == 0, "/"); /* so that the test can unmount its folder */
    check_for_leaks();
    return (unsigned char)code;
}

int __wrap_main(int argc, char **argv)
{
    require(argc == 2 && chdir(argv[1]) == 0, "resident FOLDER");
    append_to("out", STDOUT_FILENO);
    append_to("err", STDERR_FILENO);
    int test = connect_to_test();
    static char message[MESSAGE_BYTES];
    for (ssize_t bytes; (bytes = recv(test, message, sizeof message - 1, 0)) > 0;) {
        unsigned char code = run_command(message, bytes);
        require(send(test, &code, 1, 0) == 1, "send");
    }
    return __real_MPI_Finalize();
}
