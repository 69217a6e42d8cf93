// The length of each packed 3-vector.
__kernel void norm(__global const float *vectors, __global float *lengths) {
    size_t i = get_global_id(0);
    float x = vectors[3 * i], y = vectors[3 * i + 1], z = vectors[3 * i + 2];
    lengths[i] = sqrt(x * x + y * y + z * z);
}
