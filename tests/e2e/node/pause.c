/* Holds a pod's namespaces open. */
#include <signal.h>
#include <stddef.h>

int main(void) {
    sigset_t stop;
    int received;

    /* Reaps orphans in pods that share a process namespace. */
    signal(SIGCHLD, SIG_IGN);

    sigemptyset(&stop);
    sigaddset(&stop, SIGINT);
    sigaddset(&stop, SIGTERM);
    sigprocmask(SIG_BLOCK, &stop, NULL);
    return sigwait(&stop, &received);
}
