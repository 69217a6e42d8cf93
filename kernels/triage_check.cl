// Integer and float arithmetic, local memory and a barrier, with results that
// the host can match bit for bit. SALT is new in every run, so that no cache
// of the driver's holds this program and its build time is a real one.
__kernel void check(__global uint *out, __local uint *shared) {
    uint i = get_global_id(0), lane = get_local_id(0);
    uint x = (i + SALT) * 0x9e3779b1u;
    x ^= x >> 15;
    float product = (float)(x & 0xfff) * (float)(x >> 20);
    shared[lane] = x + (uint)product + x / (i + 1);
    barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = shared[get_local_size(0) - 1 - lane];
}
