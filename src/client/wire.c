#include "client/wire.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

typedef union {
    struct cmsghdr aligned;
    char bytes[CMSG_SPACE(sizeof(int))];
} FdControl;

static void skip_sent(struct msghdr *header, size_t sent) {
    while (header->msg_iovlen > 0 && sent >= header->msg_iov->iov_len) {
        sent -= header->msg_iov->iov_len;
        header->msg_iov++;
        header->msg_iovlen--;
    }
    if (header->msg_iovlen > 0) {
        header->msg_iov->iov_base = (char *)header->msg_iov->iov_base + sent;
        header->msg_iov->iov_len -= sent;
    }
    header->msg_control = NULL;
    header->msg_controllen = 0;
}

static bool send_whole(int socket, struct msghdr *header) {
    while (header->msg_iovlen > 0) {
        ssize_t sent = sendmsg(socket, header, MSG_NOSIGNAL);
        if (sent >= 0)
            skip_sent(header, sent);
        else if (errno != EINTR)
            return false;
    }
    return true;
}

bool wire_send(int socket, Message message, const struct iovec *parts, int part_count, int fd) {
    struct iovec all[1 + WIRE_MAX_PARTS] = {{&message, sizeof message}};
    for (int i = 0; i < part_count; i++) {
        all[1 + i] = parts[i];
        message.size += parts[i].iov_len;
    }
    struct msghdr header = {.msg_iov = all, .msg_iovlen = 1 + part_count};
    FdControl control = {.bytes = {0}};
    if (fd >= 0) {
        control.aligned = (struct cmsghdr){
            .cmsg_len = CMSG_LEN(sizeof fd), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
        memcpy(control.bytes + CMSG_LEN(0), &fd, sizeof fd);
        header.msg_control = &control;
        header.msg_controllen = sizeof control;
    }
    return send_whole(socket, &header);
}

bool wire_send_text(int socket, Message message, const char *text) {
    return wire_send(socket, message, &(struct iovec){(char *)text, strlen(text)}, 1, -1);
}

bool wire_send_all(int socket, const Message *messages, size_t count) {
    struct iovec all = {(Message *)messages, count * sizeof *messages};
    return send_whole(socket, &(struct msghdr){.msg_iov = &all, .msg_iovlen = 1});
}

static bool receive_whole(int socket, char *at, size_t size) {
    while (size > 0) {
        ssize_t got = recv(socket, at, size, 0);
        if (got < 0 && errno == EINTR)
            continue;
        if (got <= 0)
            return false;
        at += got;
        size -= got;
    }
    return true;
}

static WireStatus receive_message(int socket, Received *received) {
    Message *message = &received->message;
    FdControl control;
    struct msghdr header = {.msg_iov = &(struct iovec){message, sizeof *message},
                            .msg_iovlen = 1,
                            .msg_control = &control,
                            .msg_controllen = sizeof control};
    ssize_t got = recvmsg(socket, &header, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
    if (got < 0 && (errno == EAGAIN || errno == EINTR))
        return WIRE_EMPTY;
    if (got <= 0)
        return WIRE_CLOSED;
    if (CMSG_FIRSTHDR(&header) && control.aligned.cmsg_type == SCM_RIGHTS)
        memcpy(&received->fd, control.bytes + CMSG_LEN(0), sizeof received->fd);
    if (!receive_whole(socket, (char *)message + got, sizeof *message - got))
        return WIRE_CLOSED;
    if (message->size == 0)
        return WIRE_MESSAGE;

    received->payload = message->size < SIZE_MAX ? malloc(message->size + 1) : NULL;
    if (!received->payload)
        return WIRE_NO_MEMORY;
    received->payload[message->size] = '\0';
    return receive_whole(socket, received->payload, message->size) ? WIRE_MESSAGE : WIRE_CLOSED;
}

WireStatus wire_receive(int socket, Received *received) {
    *received = (Received){.fd = -1};
    WireStatus status = receive_message(socket, received);
    if (status != WIRE_MESSAGE)
        wire_discard(received);
    return status;
}

void wire_discard(Received *received) {
    free(received->payload);
    if (received->fd >= 0)
        close(received->fd);
    *received = (Received){.fd = -1};
}

bool wire_wait(int socket, int timeout_ms) {
    return poll(&(struct pollfd){.fd = socket, .events = POLLIN}, 1, timeout_ms) > 0;
}
