/* Exits 0 unless ThreadSanitizer notices that two threads write one number. */
#include <pthread.h>
#include <unistd.h>

static void *count(void *counter) {
    for (int i = 0; i < 20; i++) {
        ++*(int *)counter;
        usleep(1000);
    }
    return NULL;
}

int main(void) {
    int counter = 0;
    pthread_t other;
    pthread_create(&other, NULL, count, &counter);
    count(&counter);
    pthread_join(other, NULL);
    return 0;
}
