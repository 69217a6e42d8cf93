/* The thread that keeps the view moving while the program does not wait, or
 * waits long. Reading stamps in mid-stream slows some drivers, so it leaves a
 * queue alone as long as the program's own waits collect it. */
#include <signal.h>

enum { POLL_PERIOD = 15 * MILLISECOND, POLL_PATIENCE = 30 * MILLISECOND };

static atomic_bool poller_parked;
static pid_t session_pid;

static void ring_close(void);

/* At exit the driver's destructors run while our thread might be inside it.
 * This only parks the thread: nothing is collected at exit. It is registered
 * after the driver has started, so it runs before them. */
static void poller_park(void) {
  poller_parked = true;
  struct thread *t = current_thread();
  if (collect_begin(t)) collect_end(t);
}

static bool session_gone(void) {
  return !ring.header || ring.header->closed || (session_pid > 0 && kill(session_pid, 0) != 0 && errno == ESRCH);
}

static void *poller_run(void *unused) {
  (void)unused;
  struct thread *t = current_thread();
  pthread_setname_np(pthread_self(), "clscope-poll");
  for (bool needed = true; needed;) {
    nanosleep(&(struct timespec){0, POLL_PERIOD}, NULL);
    if (!collect_begin(t)) continue;
    lock();
    if (!poller_parked) collect_busy(NULL, now() - POLL_PATIENCE, MANY_MISSES);
    ring_catch_up();
    burst_report_skipped();
    if (session_gone()) ring_close();
    needed = !poller_parked && (ring.header || busy_queues);
    unlock();
    collect_end(t);
  }
  return NULL;
}

/* The lock is held. The thread takes none of the program's signals. */
static COLD void poller_start(void) {
  int saved_errno = errno;
  poller_epoch = epoch;
  sigset_t all, old;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &old);
  pthread_t thread;
  if (pthread_create(&thread, NULL, poller_run, NULL) == 0) {
    pthread_detach(thread);
    atexit(poller_park);
  }
  pthread_sigmask(SIG_SETMASK, &old, NULL);
  errno = saved_errno;
}
