// Sharpens an image. Try: clscope run examples/sharpen.cl --arg in=1920x1080
// or, with a picture of your own, --arg in=@photo.jpg
__kernel void sharpen(__read_only image2d_t in, __write_only image2d_t out, sampler_t s) {
    int2 at = (int2)(get_global_id(0), get_global_id(1)), x = (int2)(1, 0), y = (int2)(0, 1);
    float4 around = read_imagef(in, s, at - x) + read_imagef(in, s, at + x) + read_imagef(in, s, at - y) + read_imagef(in, s, at + y);
    write_imagef(out, at, 5.0f * read_imagef(in, s, at) - around);
}
