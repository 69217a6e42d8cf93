/* Opens the loader itself, by the name or path given, as OpenCV does. */
#include "clt.h"

#include <dlfcn.h>

#define FOUND(name) ((__typeof__(name) *)dlsym(library, #name))

int main(int argc, char **argv) {
  EXPECT(argc == 2);
  void *library = dlopen(argv[1], RTLD_LAZY);
  EXPECT(library);
  cl_platform_id platform;
  cl_device_id device;
  CHECK(FOUND(clGetPlatformIDs)(1, &platform, NULL));
  CHECK(FOUND(clGetDeviceIDs)(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
  cl_context context = FOUND(clCreateContext)(NULL, 1, &device, NULL, NULL, NULL);
  cl_command_queue queue = FOUND(clCreateCommandQueue)(context, device, 0, NULL);
  cl_mem buffer = FOUND(clCreateBuffer)(context, 0, sizeof argc, NULL, NULL);
  for (int i = 0; i < 5; i++) CHECK(FOUND(clEnqueueReadBuffer)(queue, buffer, CL_TRUE, 0, sizeof argc, &argc, 0, NULL, NULL));
  return dlclose(library);
}
