// How the views lie in the image that glass looks through. See `passes/refraction.py`.
UNIFORMS(GlassImage) {
    float rows;   // that a view's picture takes
    float stride; // from one view to the next
} glass_image;
