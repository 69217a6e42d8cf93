// Scrambles every word `rounds` times. Each round needs the last and is not
// linear, so no compiler can shorten the loop.
__kernel void scramble(__global const uint4 *in, __global uint4 *out, uint rounds) {
    size_t i = get_global_id(0);
    uint4 x = in[i];
    for (uint round = 0; round < rounds; round++)
        x = (x ^ (x >> 15)) * 0x2c1b3c6du;
    out[i] = x;
}
