/* Functions that programs find by name, and that would bypass us.
 *
 * We cannot know where an unknown enqueue function keeps its event, so its
 * command is recorded by name and without stamps. Every such function takes
 * only integers and pointers, and extra arguments are harmless in C, so one
 * signature forwards them all. */

#define ANY_PARAMS                                                                                                    \
  void *a, void *b, void *c, void *d, void *e, void *f, void *g, void *h, void *i, void *j, void *k, void *l, void *m, \
      void *n, void *o, void *p
#define ANY_ARGS a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p
typedef void *(*extension_function)(ANY_PARAMS);

static struct extension {
  const struct api *next;
  any_function function;
  char name[64];
  uint64_t id;
  uint32_t epoch;
} extensions[64];

static const char create_queue_name[] = "clCreateCommandQueueWithPropertiesKHR";

static bool recording(void);

static __attribute__((noinline)) void *extension_call(struct extension *x, ANY_PARAMS) {
  const struct api *next = x->next;
  if (!recording()) return ((extension_function)x->function)(ANY_ARGS);
  if (strcmp(x->name, create_queue_name) == 0)
    return create_queue_with_list(next, (clCreateCommandQueueWithProperties_function)x->function, a, b, c, d);

  lock();
  if (x->epoch != epoch) {
    const char *name = x->name;
    x->epoch = epoch;
    x->id = ++last_id;
    ring_write(RECORD_KERNEL, ESSENTIAL, WORDS(x->id, 0, 0, 0, 0, 0, 0, 0, 0), &name, 1);
  }
  struct request r = {.queue = table_get(&queues, a) ? a : NULL, .name = x->id, .eventless = true};
  unlock();
  struct command command;
  command_begin(&command, next, ID_EXTENSION, &r, NULL);
  void *result = ((extension_function)x->function)(ANY_ARGS);
  /* A function that maps returns an address; the others return a status. */
  command_end(&command, next, ID_EXTENSION, strstr(x->name, "Map") ? CL_SUCCESS : (cl_int)(intptr_t)result);
  return result;
}

#define EIGHT(X, high) X(high, 0) X(high, 1) X(high, 2) X(high, 3) X(high, 4) X(high, 5) X(high, 6) X(high, 7)
#define EACH_EXTENSION(X) EIGHT(X, 0) EIGHT(X, 1) EIGHT(X, 2) EIGHT(X, 3) EIGHT(X, 4) EIGHT(X, 5) EIGHT(X, 6) EIGHT(X, 7)

#define THUNK(high, low)                                                                                              \
  static void *thunk_##high##low(ANY_PARAMS) { return extension_call(&extensions[8 * high + low], ANY_ARGS); }
EACH_EXTENSION(THUNK)

#define THUNK_NAME(high, low) thunk_##high##low,
static const extension_function thunks[LENGTH(extensions)] = {EACH_EXTENSION(THUNK_NAME)};

static bool is_exported(const char *wanted) {
#define FN(id, version, how, result, name, params, args)                                                              \
  if (strcmp(wanted, #name) == 0) return true;
#include "functions.def"
#undef FN
  return false;
}

static void *extension_wrap(const struct api *next, const char *name, void *address) {
  if (!address || !name || strlen(name) >= sizeof extensions[0].name) return address;
  if (strcmp(name, create_queue_name) != 0 && (strncmp(name, "clEnqueue", 9) != 0 || is_exported(name))) return address;
  lock();
  for (size_t i = 0; i < LENGTH(extensions); i++) {
    struct extension *x = &extensions[i];
    if (!x->function) {
      x->next = next;
      x->function = (any_function)address;
      strcpy(x->name, name);
    }
    if (x->function == (any_function)address && strcmp(x->name, name) == 0) {
      address = (void *)thunks[i];
      break;
    }
  }
  unlock();
  return address;
}

static void write_mark(uint64_t kind, const char *text) {
  if (!recording()) return;
  lock();
  ring_write(RECORD_MARK, kind == MARK_PHASE ? DROPPABLE : ESSENTIAL, WORDS(kind), &text, 1);
  unlock();
}

static void mark_phase(const char *name) { write_mark(MARK_PHASE, name); }

static void *address_found(const struct api *next, struct call *c, const char *name, void *address) {
  quick_end(c, CL_SUCCESS, NO_WORDS);
  return name && strcmp(name, "clscope_mark") == 0 ? (void *)mark_phase : extension_wrap(next, name, address);
}

static void *traced_clGetExtensionFunctionAddress(const struct api *next, const char *name) {
  struct call c;
  quick_begin(&c, ID_clGetExtensionFunctionAddress);
  return address_found(next, &c, name, NEXT(clGetExtensionFunctionAddress)(name));
}

static void *traced_clGetExtensionFunctionAddressForPlatform(const struct api *next, cl_platform_id platform,
                                                             const char *name) {
  struct call c;
  quick_begin(&c, ID_clGetExtensionFunctionAddressForPlatform);
  return address_found(next, &c, name, NEXT(clGetExtensionFunctionAddressForPlatform)(platform, name));
}
