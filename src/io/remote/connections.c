#include "io/remote/connections.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/memory.h"

enum { MOST_KEPT = 128, EVENTS_AT_ONCE = 64 };

struct Connections {
    const Libcurl *curl;
    CURLM *multi;
    int epoll_fd, wake_fd;
};

static void watch(const Connections *connections, int fd, uint32_t events) {
    struct epoll_event event = {.events = events, .data.fd = fd};
    if (epoll_ctl(connections->epoll_fd, EPOLL_CTL_ADD, fd, &event) != 0)
        epoll_ctl(connections->epoll_fd, EPOLL_CTL_MOD, fd, &event);
}

static int follow_socket(CURL *request, curl_socket_t fd, int what, void *context, void *unused) {
    (void)request, (void)unused;
    const Connections *connections = context;
    if (what == CURL_POLL_REMOVE)
        epoll_ctl(connections->epoll_fd, EPOLL_CTL_DEL, fd, NULL);
    else
        watch(connections, fd,
              (what & CURL_POLL_IN ? EPOLLIN : 0) | (what & CURL_POLL_OUT ? EPOLLOUT : 0));
    return 0;
}

Connections *connections_create(const Libcurl *curl, Error *error) {
    Connections *connections = NEW(Connections);
    *connections = (Connections){curl, curl->multi_init(), epoll_create1(EPOLL_CLOEXEC),
                                 eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};
    if (!connections->multi || connections->epoll_fd < 0 || connections->wake_fd < 0) {
        error_set(error, ERROR_SYSTEM, "can't prepare connections: %s", errno_text(errno));
        connections_destroy(connections);
        return NULL;
    }
    watch(connections, connections->wake_fd, EPOLLIN);
    curl->multi_setopt(connections->multi, CURLMOPT_MAXCONNECTS, (long)MOST_KEPT);
    curl->multi_setopt(connections->multi, CURLMOPT_SOCKETFUNCTION, follow_socket);
    curl->multi_setopt(connections->multi, CURLMOPT_SOCKETDATA, connections);
    return connections;
}

void connections_destroy(Connections *connections) {
    if (!connections)
        return;
    connections->curl->multi_cleanup(connections->multi);
    close(connections->epoll_fd);
    close(connections->wake_fd);
    free(connections);
}

void connections_add(Connections *connections, CURL *request) {
    connections->curl->multi_add_handle(connections->multi, request);
}

void connections_remove(Connections *connections, CURL *request) {
    connections->curl->multi_remove_handle(connections->multi, request);
}

static int until_due(const Connections *connections, int longest_ms) {
    long due_ms = -1;
    connections->curl->multi_timeout(connections->multi, &due_ms);
    return due_ms < 0 ? longest_ms : (int)MIN(due_ms, longest_ms);
}

static void act(const Connections *connections, curl_socket_t fd, uint32_t events) {
    int running;
    int ready = (events & (EPOLLIN | EPOLLHUP | EPOLLERR) ? CURL_CSELECT_IN : 0) |
                (events & EPOLLOUT ? CURL_CSELECT_OUT : 0);
    connections->curl->multi_socket_action(connections->multi, fd, ready, &running);
}

void connections_work(Connections *connections, int longest_ms) {
    struct epoll_event events[EVENTS_AT_ONCE];
    int count = epoll_wait(connections->epoll_fd, events, EVENTS_AT_ONCE,
                           until_due(connections, longest_ms));
    for (int i = 0; i < count; i++) {
        if (events[i].data.fd == connections->wake_fd)
            eventfd_read(connections->wake_fd, &(eventfd_t){0});
        else
            act(connections, events[i].data.fd, events[i].events);
    }
    act(connections, CURL_SOCKET_TIMEOUT, 0);
}

void connections_wake(Connections *connections) {
    eventfd_write(connections->wake_fd, 1);
}

CURL *connections_take_ended(Connections *connections, CURLcode *code) {
    int left;
    const CURLMsg *message = connections->curl->multi_info_read(connections->multi, &left);
    if (!message)
        return NULL;
    *code = message->data.result;
    return message->easy_handle;
}
