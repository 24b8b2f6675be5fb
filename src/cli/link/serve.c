/* `stoker serve SOCKET TRAINER`: the engine that libstoker spawns. */

#include "cli/link/serve.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/link/engine_end.h"
#include "client/process.h"
#include "client/protocol.h"
#include "config/resolve.h"
#include "engine/own_signals.h"

typedef struct {
    int socket;
    const Settings *settings;
    const Host *host;
    Engine *engine;
    int64_t ahead; /* batches sent less batches requested */
    bool finished; /* the end or a failure has been sent */
    bool is_idle;  /* until the first request */
} Server;

/* The program's one mutable global, written once. Unlike a timer's signal, the one for a parent's
 * end can carry no pointer to its handler. */
static _Atomic pid_t trainer;

static void end_if_orphaned(int signal_number) {
    (void)signal_number;
    if (getppid() != trainer)
        _exit(EXIT_FAILURE);
}

/* The socket can't tell of the trainer's death: its forked children may hold it, and nobody listens
 * while the sources are read. The kernel also sends this signal when only the spawning thread has
 * ended, so the handler looks again. */
static void follow_trainer(pid_t pid) {
    trainer = pid;
    sigaction(SIGNAL_PARENT_ENDED,
              &(struct sigaction){.sa_handler = end_if_orphaned, .sa_flags = SA_RESTART}, NULL);
    prctl(PR_SET_PDEATHSIG, SIGNAL_PARENT_ENDED);
    end_if_orphaned(0);

    for (size_t i = 0; i < COUNT_OF(TRAINER_SIGNALS); i++)
        signal(TRAINER_SIGNALS[i], SIG_IGN);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

static void send_error(const Server *server, MessageKind kind, Error *error) {
    settings_explain(server->settings, error);
    wire_send_text(server->socket, (Message){.kind = kind, .item = error->kind}, error->message);
}

static void send_plain(const Server *server, Message message) {
    wire_send_all(server->socket, &message, 1);
}

static bool await_message(const Server *server, Received *received) {
    WireStatus status;
    while ((status = wire_receive(server->socket, received)) == WIRE_EMPTY)
        wire_wait(server->socket, -1);
    return status == WIRE_MESSAGE;
}

/* The consumer has the GPU, so it decides what --device comes to. */
static bool agree_on_use(Server *server, EngineUse *use) {
    DeviceRequest request = serve_device_request(server->settings);
    Message ask = {.kind = MESSAGE_DEVICE, .item = request.pin_memory, .value = request.local_rank};
    wire_send_text(server->socket, ask, request.device);
    Received answer;
    bool has_answer = await_message(server, &answer);
    *use = (EngineUse){.share_ring = true,
                       .host = server->host,
                       .device_finishes = answer.message.item,
                       .order_is_given = answer.message.value & STOKER_OPEN_GIVEN_ORDER};
    server->is_idle = answer.message.value & STOKER_OPEN_IDLE;
    wire_discard(&answer);
    return has_answer;
}

static void send_ready(const Server *server) {
    RingShape shape = engine_ring_shape(server->engine);
    Buffer json = {0};
    engine_describe(server->engine, &json);
    struct iovec parts[] = {{&shape, sizeof shape}, {json.data, json.size}};
    wire_send(server->socket, (Message){.kind = MESSAGE_READY}, parts, COUNT_OF(parts),
              engine_ring_fd(server->engine));
    buffer_free(&json);
}

static bool may_send_batch(const Server *server) {
    return !server->finished && !server->is_idle && server->ahead < WIRE_MAX_AHEAD;
}

/* Batches go out as they are finished, so the consumer finds the next one waiting. */
static void send_finished_batches(Server *server) {
    while (may_send_batch(server)) {
        Delivery delivery;
        Error error;
        EngineStatus status = engine_poll(server->engine, &delivery, &error);
        if (status == ENGINE_PENDING)
            return;
        server->finished = status != ENGINE_BATCH;
        if (status == ENGINE_FAILED) {
            send_error(server, MESSAGE_FAILED, &error);
        } else if (status == ENGINE_END) {
            send_plain(server, (Message){.kind = MESSAGE_END});
        } else {
            send_plain(
                server,
                (Message){.kind = MESSAGE_BATCH, .item = delivery.slot, .value = delivery.offset});
            server->ahead++;
        }
    }
}

static void answer_command(Server *server, const Command *command) {
    Answer answer;
    Error error;
    if (!serve_command(server->engine, command, &answer, &error)) {
        send_error(server, MESSAGE_REFUSED, &error);
        return;
    }
    if (verb_drops_batches(command->verb)) {
        server->ahead = 0;
        server->finished = false;
    }
    protocol_send_answer(server->socket, answer);
}

static bool take_message(Server *server, const Received *received) {
    const Message *message = &received->message;
    Command command;
    if (message->kind == MESSAGE_REQUEST) {
        engine_request(server->engine);
        server->ahead--;
        server->is_idle = false;
    } else if (message->kind == MESSAGE_RELEASE &&
               message->item < engine_ring_shape(server->engine).slot_count) {
        engine_release(server->engine, message->item);
    } else if (protocol_read_command(received, &command)) {
        answer_command(server, &command);
    } else {
        notice("libstoker sent an unexpected message: install both halves from one build");
        return false;
    }
    return true;
}

/* Returns false once the consumer has closed, or makes no sense. */
static bool take_messages(Server *server) {
    for (;;) {
        Received received;
        WireStatus status = wire_receive(server->socket, &received);
        if (status != WIRE_MESSAGE)
            return status == WIRE_EMPTY;
        bool taken = take_message(server, &received);
        wire_discard(&received);
        if (!taken)
            return false;
    }
}

static bool serve(Server *server, Error *error) {
    EngineUse use;
    if (!agree_on_use(server, &use))
        return true;
    server->engine = engine_open(server->settings, &use, error);
    if (!server->engine)
        return false;
    send_ready(server);
    bool has_message;
    do {
        send_finished_batches(server);
        has_message = may_send_batch(server) ? engine_wait(server->engine, server->socket, -1)
                                             : wire_wait(server->socket, -1);
    } while (!has_message || take_messages(server));
    engine_close(server->engine);
    return true;
}

static int parse_number(const char *word) {
    char *end;
    long number = strtol(word, &end, 10);
    return end == word || *end || number < 0 || number > INT_MAX ? -1 : (int)number;
}

static bool is_socket(int fd) {
    int type;
    return getsockopt(fd, SOL_SOCKET, SO_TYPE, &type, &(socklen_t){sizeof type}) == 0;
}

/* Takes a first word that is `prefix` and two numbers, as in "--process-group=1/8". */
static void take_pair(SettingsInput *input, const char *prefix, int *first, int *second) {
    if (input->count == 0 || strncmp(input->words[0], prefix, strlen(prefix)) != 0)
        return;
    char *slash;
    *first = (int)strtol(input->words[0] + strlen(prefix), &slash, 10);
    *second = *slash == '/' ? parse_number(slash + 1) : 0;
    input->count--;
    input->words++;
}

/* The Python package tells what PyTorch knows in first words of its own. */
bool serve_load_settings(int count, char *const *words, Settings *settings, Error *error) {
    SettingsInput input = {
        .count = count, .words = words, .environment = environ, .detect_ranks = true};
    take_pair(&input, "--process-group=", &input.group_rank, &input.group_size);
    take_pair(&input, "--current-gpu=", &input.current_gpu, &input.gpu_count);
    return settings_load(settings, &input, error);
}

static bool load_settings(const Received *received, Settings *settings, Error *error) {
    Buffer words = {0};
    for (size_t at = 0; at < received->message.size; at += strlen(received->payload + at) + 1)
        buffer_append(&words, &(char *){received->payload + at}, sizeof(char *));
    bool loaded = serve_load_settings((int)(words.size / sizeof(char *)), (char **)words.data,
                                      settings, error);
    buffer_free(&words);
    return loaded;
}

int serve_trainer(int socket, int parent, const Host *host) {
    Server server = {.socket = socket, .host = host};
    follow_trainer(parent);
    fcntl(server.socket, F_SETFD, FD_CLOEXEC);
    wire_send_text(server.socket, (Message){.kind = MESSAGE_HELLO}, WIRE_VERSION);

    Received request;
    if (!await_message(&server, &request))
        return EXIT_FAILURE;
    Settings settings;
    server.settings = &settings;
    Error error;
    bool served = load_settings(&request, &settings, &error) && serve(&server, &error);
    if (!served)
        send_error(&server, MESSAGE_FAILED, &error);
    settings_free(&settings);
    wire_discard(&request);
    return served ? EXIT_SUCCESS : EXIT_FAILURE;
}

int serve_main(int count, char **words) {
    int socket = count >= 2 ? parse_number(words[0]) : -1;
    if (is_socket(socket))
        return serve_trainer(socket, parse_number(words[1]), NULL);
    notice("serve: only libstoker starts this command; use `stoker run`");
    return 2;
}
