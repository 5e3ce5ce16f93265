// Runs a kernel of kernels.cl on the host, with a thread for each work-item of a workgroup:
//   host KERNEL X,Y,Z X,Y,Z N OUTPUT_BYTES < input > output

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#define ulong kernel_ulong
#include "kernels.cl"

_Thread_local struct triple item;
struct triple group, group_size, grid_size;

static pthread_barrier_t barrier;
static void (*chosen)(const uint *, uint *, uint, uint *);
static _Alignas(8) uint input[4096], shared[1024];
static uint *output, number;

void group_barrier(void) { pthread_barrier_wait(&barrier); }

static void *run_item(void *place) {
  item = *(struct triple *)place;
  chosen(input, output, number, shared);
  return NULL;
}

#define EACH_ITEM(axis) \
  for (item.axis = 0; item.axis < group_size.axis && ID(axis) < grid_size.axis; item.axis++)
#define EACH_GROUP(axis) \
  for (group.axis = 0; group.axis * group_size.axis < grid_size.axis; group.axis++)

static void run_group(void) {
  struct triple items[1024];
  pthread_t threads[1024];
  uint count = 0;
  EACH_ITEM(z) EACH_ITEM(y) EACH_ITEM(x) items[count++] = item;
  pthread_barrier_init(&barrier, NULL, count);
  for (uint i = 0; i < count; i++)
    if (pthread_create(&threads[i], NULL, run_item, &items[i]))
      abort();
  for (uint i = 0; i < count; i++)
    pthread_join(threads[i], NULL);
  pthread_barrier_destroy(&barrier);
}

static struct triple sizes(const char *text) {
  struct triple read = {1, 1, 1};
  sscanf(text, "%u,%u,%u", &read.x, &read.y, &read.z);
  return read;
}

int main(int count, char **arguments) {
  if (count != 6 || fread(input, sizeof input, 1, stdin) != 1)
    return 1;
  chosen = dlsym(dlopen(NULL, RTLD_NOW), arguments[1]);
  grid_size = sizes(arguments[2]);
  group_size = sizes(arguments[3]);
  number = atoi(arguments[4]);
  size_t size = atoi(arguments[5]);
  output = calloc(size, 1);
  EACH_GROUP(z) EACH_GROUP(y) EACH_GROUP(x) run_group();
  return fwrite(output, size, 1, stdout) != 1;
}
