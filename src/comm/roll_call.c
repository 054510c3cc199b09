#include "comm/roll_call.h"

#include "base/host.h"
#include "base/quantity.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { TAG_QUESTION, TAG_FINAL_QUESTION, TAG_ANSWER, RANKS_NAMED = 4 };

/* Long enough for the caller to end the job. */
static const double HOLD_SECONDS = 30;

/* Nothing waits for a send here: the receiver may be dead. */
static Status send_and_forget(World *world, const void *data, int bytes, int rank, int tag)
{
    MPI_Request request;
    TRY_MPI(MPI_Isend(data, bytes, MPI_BYTE, rank, tag, world->links->watchdog.roll, &request));
    TRY_MPI(MPI_Request_free(&request));
    return OK;
}

/* `rank` is -1 if no such message has come. */
static Status receive(World *world, int tag, void *data, int bytes, int *rank)
{
    MPI_Comm among = world->links->watchdog.roll;
    MPI_Status found;
    int any;
    TRY_MPI(MPI_Iprobe(MPI_ANY_SOURCE, tag, among, &any, &found));
    *rank = any ? found.MPI_SOURCE : -1;
    if (any) {
        TRY_MPI(MPI_Recv(data, bytes, MPI_BYTE, *rank, tag, among, MPI_STATUS_IGNORE));
    }
    return OK;
}

Status roll_answer(World *world, const Wait *own)
{
    Watchdog *watchdog = &world->links->watchdog;
    for (int tag = TAG_QUESTION; tag <= TAG_FINAL_QUESTION; tag++) {
        int rank;
        TRY(receive(world, tag, NULL, 0, &rank));
        if (rank < 0) {
            continue;
        }
        if (tag == TAG_FINAL_QUESTION) {
            watchdog->hold_until = host_seconds() + HOLD_SECONDS;
        }
        Answer *answer = &watchdog->answer;
        *answer = (Answer){true, isinf(own->limit), host_seconds() - own->since, ""};
        snprintf(answer->what, sizeof answer->what, "%s", own->what);
        TRY(send_and_forget(world, answer, sizeof *answer, rank, TAG_ANSWER));
    }
    return OK;
}

static Status collect(World *world, const Wait *own, double patience, bool final, Answer *answers)
{
    Answer answer;
    for (int late = 0; late >= 0;) { /* to an earlier call */
        TRY(receive(world, TAG_ANSWER, &answer, sizeof answer, &late));
    }
    for (int rank = 0; rank < world->size; rank++) {
        if (rank != world->rank) {
            TRY(send_and_forget(world, NULL, 0, rank, final ? TAG_FINAL_QUESTION : TAG_QUESTION));
        }
    }
    answers[world->rank].present = true;
    double until = host_seconds() + patience;
    for (int missing = world->size - 1; missing > 0 && host_seconds() < until;) {
        int rank;
        TRY(roll_answer(world, own));
        TRY(receive(world, TAG_ANSWER, &answer, sizeof answer, &rank));
        if (rank >= 0) {
            missing -= !answers[rank].present;
            answers[rank] = answer;
        } else {
            host_sleep(1e-4);
        }
    }
    return OK;
}

#define APPEND(text, ...) snprintf((text) + strlen(text), sizeof(text) - strlen(text), __VA_ARGS__)

static void judge(const World *world, const Answer *answers, Roll *roll)
{
    const HostName *hosts = world->links->watchdog.hosts;
    int absent = 0;
    int busy = -1;
    for (int rank = 0; rank < world->size; rank++) {
        if (!answers[rank].present && absent++ < RANKS_NAMED) {
            roll->first_absent = absent == 1 ? rank : roll->first_absent;
            APPEND(roll->finding, "%s rank %d on %s", absent == 1 ? "no answer from" : ",", rank,
                   hosts[rank].text);
        }
        if (answers[rank].alone && (busy < 0 || answers[rank].seconds > answers[busy].seconds)) {
            busy = rank;
        }
    }
    if (absent > RANKS_NAMED) {
        APPEND(roll->finding, " and %d more", absent - RANKS_NAMED);
    } else if (absent == 0 && busy >= 0) {
        APPEND(roll->finding, "rank %d on %s has waited %s for %s", busy, hosts[busy].text,
               format_seconds(answers[busy].seconds).text, answers[busy].what);
    } else if (absent == 0) {
        APPEND(roll->finding, "every rank answers, so the network or the disk holds it up");
    }
}

Status roll_call(World *world, const Wait *own, double patience, bool final, Roll *roll)
{
    *roll = (Roll){.first_absent = -1};
    Answer *answers;
    TRY(ALLOCATE(answers, world->size));
    Status status = collect(world, own, patience, final, answers);
    judge(world, answers, roll);
    free(answers);
    return status;
}
