// What the addon needs of the operating system: address space and threads.
#pragma once
#include <stdbool.h>
#include <stddef.h>

#ifdef _WIN32
#include <windows.h>

static inline void *reserve_pages(size_t bytes) {
  return VirtualAlloc(NULL, bytes, MEM_RESERVE, PAGE_NOACCESS);
}
static inline bool commit_pages(void *start, size_t bytes) {
  return VirtualAlloc(start, bytes, MEM_COMMIT, PAGE_READWRITE);
}
// Pages that are only discarded would still count against the system's commit limit.
static inline void decommit_pages(void *start, size_t bytes) {
  VirtualFree(start, bytes, MEM_DECOMMIT);
}
static inline void free_pages(void *start, size_t bytes) {
  (void)bytes, VirtualFree(start, 0, MEM_RELEASE);
}

typedef HANDLE Thread;
typedef DWORD ThreadResult;
typedef struct {
  SRWLOCK mutex;
  CONDITION_VARIABLE changed;
} Monitor;

static inline bool start_thread(Thread *thread, ThreadResult (*work)(void *), void *argument) {
  return (*thread = CreateThread(NULL, 0, work, argument, 0, NULL));
}
static inline void join_thread(Thread thread) {
  WaitForSingleObject(thread, INFINITE), CloseHandle(thread);
}
static inline void yield_thread(void) { SwitchToThread(); }

static inline void create_monitor(Monitor *monitor) {
  *monitor = (Monitor){SRWLOCK_INIT, CONDITION_VARIABLE_INIT};
}
static inline void destroy_monitor(Monitor *monitor) { (void)monitor; }
static inline void enter_monitor(Monitor *monitor) { AcquireSRWLockExclusive(&monitor->mutex); }
static inline void leave_monitor(Monitor *monitor) { ReleaseSRWLockExclusive(&monitor->mutex); }
static inline void await_change(Monitor *monitor) {
  SleepConditionVariableSRW(&monitor->changed, &monitor->mutex, INFINITE, 0);
}
static inline void announce_change(Monitor *monitor) {
  WakeAllConditionVariable(&monitor->changed);
}

#else
#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>

static inline void *reserve_pages(size_t bytes) {
  void *start = mmap(NULL, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) return NULL;
#ifdef MADV_HUGEPAGE
  // Every run reads all the weights, which small pages would pay for in address translation.
  madvise(start, bytes, MADV_HUGEPAGE);
#endif
  return start;
}
static inline bool commit_pages(void *start, size_t bytes) {
  return mprotect(start, bytes, PROT_READ | PROT_WRITE) == 0;
}
// A fresh mapping, since macOS takes MADV_DONTNEED as a hint. It reads as zeros, and counts against
// no limit.
static inline void decommit_pages(void *start, size_t bytes) {
  (void)mmap(start, bytes, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
}
static inline void free_pages(void *start, size_t bytes) { munmap(start, bytes); }

typedef pthread_t Thread;
typedef void *ThreadResult;
typedef struct {
  pthread_mutex_t mutex;
  pthread_cond_t changed;
} Monitor;

static inline bool start_thread(Thread *thread, ThreadResult (*work)(void *), void *argument) {
  return pthread_create(thread, NULL, work, argument) == 0;
}
static inline void join_thread(Thread thread) { pthread_join(thread, NULL); }
static inline void yield_thread(void) { sched_yield(); }

static inline void create_monitor(Monitor *monitor) {
  pthread_mutex_init(&monitor->mutex, NULL);
  pthread_cond_init(&monitor->changed, NULL);
}
static inline void destroy_monitor(Monitor *monitor) {
  pthread_cond_destroy(&monitor->changed);
  pthread_mutex_destroy(&monitor->mutex);
}
static inline void enter_monitor(Monitor *monitor) { pthread_mutex_lock(&monitor->mutex); }
static inline void leave_monitor(Monitor *monitor) { pthread_mutex_unlock(&monitor->mutex); }
static inline void await_change(Monitor *monitor) {
  pthread_cond_wait(&monitor->changed, &monitor->mutex);
}
static inline void announce_change(Monitor *monitor) { pthread_cond_broadcast(&monitor->changed); }
#endif
