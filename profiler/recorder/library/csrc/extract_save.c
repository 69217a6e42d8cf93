/* Writing the folder of one candidate. */

struct launch_range {
  size_t offset[3], global[3], local[3]; /* 0 where not given */
};

struct save {
  const struct api *next;
  struct turn turn;
  struct kernel_state kernel; /* a copy */
  struct launch_range range;
  uint64_t id, recipe;
  uint32_t thread;
  uint64_t called_at; /* with the thread, this finds the launch in the recording */
  cl_context context; /* retained */
  cl_device_id device;
  struct view *views;
  struct storage *storages;
  cl_uint storage_count;
  uint64_t bytes; /* of all storages */
  struct problem problem;

  bool written[2];      /* by moment */
  cl_event launched;    /* the kernel's event */
  cl_event last;        /* that of the last command that we have enqueued */
  cl_event *events;     /* those of the probe and of the copies */
  size_t event_count;
  bool is_left_to_run;  /* we have stopped waiting, and enqueued copies if they fit */
  uint64_t held_bytes;  /* in those copies */
  struct save *another; /* in the list of unfinished saves */
};

static const char *launch_path(struct path *p, uint64_t id, const char *file) {
  return scratch_path(p, "launch-%" PRIu64 "/%s", id, file);
}

static const char *storage_path(struct path *p, uint64_t id, cl_uint storage, enum moment moment) {
  return scratch_path(p, "launch-%" PRIu64 "/%u.%s", id, storage, moment == BEFORE ? "before" : "after");
}

static void candidate_delete(struct candidate c) {
  struct path path;
  if (!c.id) return;
  unlink(launch_path(&path, c.id, "launch.json"));
  for (cl_uint i = 0; i < c.storages; i++) {
    unlink(storage_path(&path, c.id, i, BEFORE));
    unlink(storage_path(&path, c.id, i, AFTER));
  }
  rmdir(launch_path(&path, c.id, ""));
}

static bool save_fails(struct save *s, struct problem problem) {
  if (!s->problem.code) s->problem = problem;
  return false;
}

/* Gives up other candidates while the budget or the disk has no room. Some of the disk is
 * always left for the program's own files. */
static bool make_room(struct save *s) {
  enum { RESERVE = 128 * MEBIBYTE };
  for (uint64_t needed = 2 * s->bytes;;) {
    struct statvfs disk;
    if (statvfs(extraction.folder, &disk)) return save_fails(s, (struct problem){.code = "system", .number = errno});
    uint64_t available = disk.f_blocks ? (uint64_t)disk.f_bavail * disk.f_frsize : UINT64_MAX;
    bool fits = available >= needed + RESERVE;
    lock();
    struct candidate other = fits && schedule.disk_bytes + needed <= extraction.disk_bytes ? (struct candidate){0} : candidate_give_up();
    unlock();
    if (!other.id) return fits || save_fails(s, (struct problem){.code = "disk", .needed = needed + RESERVE, .available = available});
    candidate_delete(other);
  }
}

/* The launch's time is disturbed, and so is that of commands that run from `from` to `to`. */
static void log_save(const struct save *s, uint64_t from, uint64_t to) {
  struct path path;
  struct stat info;
  char line[128];
  int length = snprintf(line, sizeof line, "%" PRIu32 " %" PRIu64 " %" PRIu64 " %" PRIu64 "\n", s->thread, s->called_at, from, to);
  int fd = open(scratch_path(&path, "saves"), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
  if (fd < 0) return;
  if (fstat(fd, &info) == 0 && file_may_reach((uint64_t)info.st_size + MEBIBYTE / 1024)) TEMP_FAILURE_RETRY(write(fd, line, (size_t)length));
  close(fd);
}

/* The commands that the moment follows have ended. */
static bool write_moment(struct save *s, enum moment moment) {
  uint64_t began = now();
  size_t largest_part = 1;
  for (cl_uint i = 0; i < s->storage_count; i++)
    if (largest_part_of(&s->storages[i]) > largest_part) largest_part = largest_part_of(&s->storages[i]);
  struct reader r = {.next = s->next};
  bool ok = reader_open(&r, s->context, s->device, largest_part);
  for (cl_uint i = 0; ok && i < s->storage_count; i++) {
    struct path path;
    struct storage *storage = &s->storages[i];
    if (moment == AFTER) ok = compare_storage(&r, storage, storage_path(&path, s->id, i, BEFORE));
    if (ok && (moment == BEFORE || storage->changed)) ok = write_storage(&r, storage, moment, storage_path(&path, s->id, i, moment));
  }
  reader_close(&r);
  uint64_t ended = now();
  log_save(s, began, ended);
  schedule_charge(ended - began);
  return (s->written[moment] = ok) || save_fails(s, r.problem);
}

static void json_extent(FILE *out, const char *name, const size_t extent[3]) {
  fprintf(out, ",\"%s\":[%zu,%zu,%zu]", name, extent[0], extent[1], extent[2]);
}

static void json_argument(FILE *out, const struct argument *a, const struct view *v, const struct storage *storages) {
  if (a->kind == ARG_LOCAL) {
    fprintf(out, "{\"kind\":\"local\",\"bytes\":%zu", a->size);
  } else if (a->kind == ARG_SAMPLER) {
    fprintf(out, "{\"kind\":\"sampler\",\"normalized\":%s,\"addressing\":%u,\"linear\":%s", json_bool(a->sampling.normalized),
            a->sampling.addressing, json_bool(a->sampling.filter == CL_FILTER_LINEAR));
  } else if (a->kind == ARG_VALUE) {
    fprintf(out, "{\"kind\":\"value\",\"holds_pointers\":%s,\"value\":[", json_bool(holds_svm_pointer((char *)a->value, a->size)));
    for (size_t i = 0; i < a->size; i++) fprintf(out, "%s%u", json_comma(i), a->value[i]);
    fputc(']', out);
  } else {
    fprintf(out, "{\"kind\":\"buffer\",\"storage\":%u,\"offset\":%" PRIu64 ",\"bytes\":%" PRIu64 ",\"flags\":%" PRIu64, v->storage,
            v->start - storages[v->storage].view.start, v->bytes, (uint64_t)v->flags);
  }
  if (v->image.type) {
    fprintf(out, ",\"image\":{\"type\":%u,\"channels\":%u,\"channel_type\":%u,\"pixel_bytes\":%zu,\"row_pitch\":%zu,\"of_buffer\":%s",
            v->image.type, v->image.format.image_channel_order, v->image.format.image_channel_data_type, v->image.pixel_bytes,
            v->image.row_pitch, json_bool(v->handle != a->handle));
    json_extent(out, "region", v->image.region);
    fputc('}', out);
  }
  fputc('}', out);
}

static void json_launch(FILE *out, const struct save *s) {
  fprintf(out, ",\"recipe\":%" PRIu64 ",\"uses_other_svm\":%s", s->recipe, json_bool(s->kernel.uses_other_svm));
  json_extent(out, "offset", s->range.offset);
  json_extent(out, "global", s->range.global);
  json_extent(out, "local", s->range.local);
  fputs(",\"args\":[", out);
  for (cl_uint i = 0; i < s->kernel.count; i++) {
    fputs(json_comma(i), out);
    json_argument(out, &s->kernel.arguments[i], &s->views[i], s->storages);
  }
  fputs("],\"storages\":[", out);
  for (cl_uint i = 0; i < s->storage_count; i++) {
    const struct storage *t = &s->storages[i];
    fprintf(out, "%s{\"bytes\":%" PRIu64 ",\"flags\":%" PRIu64 ",\"was_zero\":%s,\"changed\":%s,\"holds_pointers\":%s,", json_comma(i),
            t->view.bytes, (uint64_t)t->view.flags, json_bool(t->was_zero), json_bool(t->changed), json_bool(t->holds_pointers));
    fprintf(out, "\"is_svm\":%s,\"start\":%" PRIu64 "}", json_bool(t->view.is_svm), t->view.start);
  }
  fputc(']', out);
}

/* Writes launch.json, which describes either the launch or its problem. */
static int write_description(const struct save *s) {
  const struct problem *p = &s->problem;
  struct path path;
  struct text text;
  if (!text_open(&text)) return ENOMEM;
  fprintf(text.out, "{\"thread\":%" PRIu32 ",\"called_at\":%" PRIu64 ",\"number\":%" PRIu64 ",\"is_first\":%s,\"kernel\":", s->thread,
          s->called_at, s->turn.number, json_bool(s->turn.is_first));
  json_string(text.out, s->kernel.name);
  if (p->code)
    fprintf(text.out, ",\"problem\":{\"code\":\"%s\",\"argument\":%" PRIu64 ",\"needed\":%" PRIu64 ",\"available\":%" PRIu64 ",\"number\":%d}",
            p->code, p->argument, p->needed, p->available, p->number);
  else
    json_launch(text.out, s);
  fputc('}', text.out);
  int error = text_close(&text) ? file_publish(launch_path(&path, s->id, "launch.json"), text.data, text.size) : ENOMEM;
  free(text.data);
  return error;
}

static uint64_t event_duration(const struct api *next, cl_event event) {
  cl_ulong start = 0, end = 0;
  NEXT(clGetEventProfilingInfo)(event, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL);
  NEXT(clGetEventProfilingInfo)(event, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL);
  return end > start ? end - start : 0;
}

/* Makes the folder a candidate if it is complete, and otherwise deletes it. Only the
 * first problem of a kernel is written. */
static void save_conclude(struct save *s) {
  struct path path;
  struct candidate c = {.id = s->id, .size = s->turn.size, .is_first = s->turn.is_first, .storages = s->storage_count};
  int error = s->written[AFTER] ? write_description(s) : 0;
  if (error) save_fails(s, (struct problem){.code = "system", .number = error});
  if (s->written[AFTER] && !error) {
    c.nanoseconds = event_duration(s->next, s->launched);
    for (cl_uint i = 0; i < s->storage_count; i++) c.disk_bytes += s->storages[i].view.bytes * (1 + s->storages[i].changed);
    lock();
    c = candidate_add(s->turn.kernel, c);
    unlock();
  }
  candidate_delete(c);
  if (!s->problem.code) return;
  lock();
  bool is_news = !s->turn.kernel->problem_written;
  s->turn.kernel->problem_written = true;
  unlock();
  if (is_news && mkdir(launch_path(&path, s->id, ""), 0700) == 0) write_description(s);
}
