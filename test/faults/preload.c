// This library is preloaded into every process of a test machine, git included. It simulates a full disk and a moving
// wall clock, and records each process. The campaign sets the controls in a file that every process maps.
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

static struct controls { int64_t is_limited, room_bytes, clock_offset_seconds; } defaults, *controls = &defaults;
static const char *disk;

__attribute__((constructor)) static void register_process(void) {
  disk = getenv("FAULTS_DISK");
  if (!disk) return;
  int file = open(getenv("FAULTS_CONTROLS"), O_RDWR);
  void *mapped = mmap(NULL, sizeof *controls, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  if (mapped != MAP_FAILED) controls = mapped;
  close(file);

  char line[1024];
  int status = open("/proc/self/stat", O_RDONLY), process_list = open(getenv("FAULTS_PROCESSES"), O_WRONLY | O_APPEND);
  syscall(SYS_write, process_list, line, read(status, line, sizeof line));
  close(status);
  close(process_list);
}

static int is_on_disk(const char *path) { return strncmp(path, disk, strlen(disk)) == 0; }

// Returns how much of a write fits. As on a real disk, only growth needs room, and the last write is cut short.
static size_t bytes_that_fit(int file, size_t count, off_t at) {
  struct stat status;
  char link[32], path[4096] = {0};
  if (!controls->is_limited || fstat(file, &status) || !S_ISREG(status.st_mode)) return count;
  snprintf(link, sizeof link, "/proc/self/fd/%d", file);
  if (readlink(link, path, sizeof path - 1) < 0 || !is_on_disk(path)) return count;
  if (at < 0) at = fcntl(file, F_GETFL) & O_APPEND ? status.st_size : lseek(file, 0, SEEK_CUR);
  int64_t growth = at + count - (at > status.st_size ? at : status.st_size);
  if (growth <= 0) return count;
  int64_t room = __atomic_fetch_sub(&controls->room_bytes, growth, __ATOMIC_SEQ_CST);
  return room >= growth ? count : count - growth + (room > 0 ? room : 0);
}

static int no_space(void) {
  errno = ENOSPC;
  return -1;
}

ssize_t write(int file, const void *bytes, size_t count) {
  size_t fit = bytes_that_fit(file, count, -1);
  return count && !fit ? no_space() : syscall(SYS_write, file, bytes, fit);
}

ssize_t pwrite64(int file, const void *bytes, size_t count, off64_t at) {
  size_t fit = bytes_that_fit(file, count, at);
  return count && !fit ? no_space() : syscall(SYS_pwrite64, file, bytes, fit, at);
}

ssize_t pwrite(int file, const void *bytes, size_t count, off_t at) { return pwrite64(file, bytes, count, at); }

ssize_t writev(int file, const struct iovec *parts, int count) {
  if (controls->is_limited && count > 0 && parts->iov_len > 0) return write(file, parts->iov_base, parts->iov_len);
  return syscall(SYS_writev, file, parts, count);
}

int mkdir(const char *path, mode_t mode) {
  int is_full = controls->is_limited && controls->room_bytes <= 0 && is_on_disk(path);
  return is_full && access(path, F_OK) ? no_space() : mkdirat(AT_FDCWD, path, mode);
}

int gettimeofday(struct timeval *restrict now, void *restrict zone) {
  struct timespec real;
  clock_gettime(CLOCK_REALTIME, &real);
  *now = (struct timeval){real.tv_sec + controls->clock_offset_seconds, real.tv_nsec / 1000};
  return 0;
}

time_t time(time_t *result) {
  struct timeval now;
  gettimeofday(&now, NULL);
  return result ? *result = now.tv_sec : now.tv_sec;
}
