// As little as a kernel can do and still prove that every launch ran.
__kernel void tick(__global uint *count) {
    count[0] += 1;
}
