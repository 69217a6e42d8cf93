"""Averages video frames, slowly or quickly.

    clscope record -- python3 frame_average.py naive
    clscope record -- python3 frame_average.py fixed

The naive version makes two buffers for each frame, sends the running sum to the
device and reads it back. The fixed one leaves the sum there and sends 8-bit
frames in batches.
"""

import argparse
import time

import numpy as np
import pyopencl as cl

WIDTH, HEIGHT, FRAMES, BATCH = 480, 320, 60, 20
PIXELS = WIDTH * HEIGHT
MEM = cl.mem_flags

SOURCE = """
kernel void add_frame(global float *sum, global const float *frame) {
    sum[get_global_id(0)] += frame[get_global_id(0)];
}

kernel void add_frames(global float16 *sum, global const uchar16 *frames, uint count, uint start) {
    size_t i = get_global_id(0);
    float16 total = start ? (float16)(0.0f) : sum[i];
    for (uint frame = 0; frame < count; frame++)
        total += convert_float16(frames[frame * get_global_size(0) + i]);
    sum[i] = total;
}
"""


def naive(queue, program, video):
    add, frames = program.add_frame, video.astype(np.float32)

    def average():
        total = np.zeros(PIXELS, np.float32)
        for frame in frames:
            total_buffer = cl.Buffer(queue.context, MEM.READ_WRITE | MEM.COPY_HOST_PTR, hostbuf=total)
            frame_buffer = cl.Buffer(queue.context, MEM.READ_ONLY | MEM.COPY_HOST_PTR, hostbuf=frame)
            add(queue, (PIXELS,), None, total_buffer, frame_buffer)
            cl.enqueue_copy(queue, total, total_buffer)
        return total / FRAMES

    return average


def pinned(queue, shape, dtype):
    """Returns an array in memory that a GPU reaches at the link's full speed."""
    buffer = cl.Buffer(queue.context, MEM.ALLOC_HOST_PTR, int(np.prod(shape)) * np.dtype(dtype).itemsize)
    return cl.enqueue_map_buffer(queue, buffer, cl.map_flags.READ | cl.map_flags.WRITE, 0, shape, dtype)[0]


def fixed(queue, program, video):
    add = program.add_frames
    add.set_scalar_arg_dtypes([None, None, np.uint32, np.uint32])
    frames, total = pinned(queue, video.shape, np.uint8), pinned(queue, (PIXELS,), np.float32)
    frames[:] = video
    total_buffer = cl.Buffer(queue.context, MEM.READ_WRITE, total.nbytes)
    batch_buffer = cl.Buffer(queue.context, MEM.READ_ONLY, BATCH * PIXELS)

    def average():
        copies = []  # dropping a copy's event would wait for it
        for first in range(0, FRAMES, BATCH):
            copies.append(cl.enqueue_copy(queue, batch_buffer, frames[first:first + BATCH], is_blocking=False))
            add(queue, (PIXELS // 16,), None, total_buffer, batch_buffer, BATCH, first == 0)
        copies.append(cl.enqueue_copy(queue, total, total_buffer, is_blocking=False))
        queue.finish()
        return total / FRAMES

    return average


def main():
    variants = {"naive": naive, "fixed": fixed}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("variant", choices=variants)
    parser.add_argument("--repeat", type=int, default=10, help="averages to compute")
    args = parser.parse_args()

    context = cl.create_some_context(interactive=False)
    queue = cl.CommandQueue(context)
    video = np.random.default_rng(1).integers(0, 256, (FRAMES, PIXELS), np.uint8)
    average = variants[args.variant](queue, cl.Program(context, SOURCE).build(), video)

    result = average()  # the first launch compiles, on some drivers
    began = time.perf_counter()
    for _ in range(args.repeat):
        result = average()
    print(f"{args.repeat} averages of {FRAMES} frames: {time.perf_counter() - began:.4f} s")
    np.testing.assert_allclose(result, video.mean(axis=0), rtol=1e-5)


if __name__ == "__main__":
    main()
