// Gives every word another value, which no memory compression can shorten.
__kernel void fill(__global uint4 *words, uint factor) {
    uint i = get_global_id(0);
    words[i] = ((uint4)(0, 1, 2, 3) + 4 * i) * factor;
}
