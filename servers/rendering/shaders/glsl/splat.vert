// One triangle around each Gaussian's image, by Zwicker's local affine projection. See `passes/splats.py`.
#define BETWEEN out
#include "tonemap.glsl"
#include "table.glsl"
#include "views.glsl"
#include "splat_varyings.glsl"
#ifdef LENS_RANGE
#include "lens_range.glsl"
#endif

TEXTURE(usampler2D, order);
TEXTURE(sampler2D, instances);
TEXTURE(sampler2D, shapes);
UNIFORMS(SplatSurface) {
    int count;
    int first_instance;
} surface;
#if defined(OBJECT_POSITION) || defined(MOTION)
TEXTURE(sampler2D, item_table);
#endif
#ifdef MOTION
#include "motion.glsl"
#endif

const float LOW_PASS = 0.3; // square pixels that are added to each variance, as in training

#if DEGREE > 0
TEXTURE(sampler2D, harmonics);
const int OTHERS = (DEGREE + 1) * (DEGREE + 1) - 1, TEXELS = (3 * OTHERS + 3) / 4;

vec3 view_dependent(int splat, vec3 direction) {
    vec4 texels[TEXELS];
    for (int nth = 0; nth < TEXELS; nth++) texels[nth] = texelFetch(harmonics, table_place(splat * TEXELS + nth), 0);
    float x = direction.x, y = direction.y, z = direction.z, xx = x * x, yy = y * y, zz = z * z;
    float basis[15] = float[](
        -0.48860251 * y, 0.48860251 * z, -0.48860251 * x,
        1.09254843 * x * y, -1.09254843 * y * z, 0.31539157 * (2.0 * zz - xx - yy), -1.09254843 * x * z, 0.54627422 * (xx - yy),
        -0.59004359 * y * (3.0 * xx - yy), 2.89061144 * x * y * z, -0.45704580 * y * (4.0 * zz - xx - yy),
        0.37317633 * z * (2.0 * zz - 3.0 * xx - 3.0 * yy), -0.45704580 * x * (4.0 * zz - xx - yy),
        1.44530572 * z * (xx - yy), -0.59004359 * x * (xx - 3.0 * yy)
    );
    vec3 sum = vec3(0.0);
#define COEFFICIENT(index) texels[(index) / 4][(index) % 4]
    for (int nth = 0; nth < OTHERS; nth++) {
        sum += basis[nth] * vec3(COEFFICIENT(3 * nth), COEFFICIENT(3 * nth + 1), COEFFICIENT(3 * nth + 2));
    }
    return sum;
}
#endif

vec4 of_instance(int instance, int field) { return texelFetch(instances, table_place(5 * instance + field), 0); }
vec4 of_splat(int splat, int field) { return texelFetch(shapes, table_place(4 * splat + field), 0); }

void main() {
    int entry = int(texelFetch(order, table_place(VERTEX_ID / 3), 0).x), corner = VERTEX_ID % 3;
    int copy = entry / surface.count, splat = entry - copy * surface.count, instance = surface.first_instance + copy;
    mat3x4 model = mat3x4(of_instance(instance, 0), of_instance(instance, 1), of_instance(instance, 2));
    vec4 center = of_splat(splat, 0);
    mat3x4 shape = mat3x4(of_splat(splat, 1), of_splat(splat, 2), of_splat(splat, 3));
    vec3 position = vec4(center.xyz, 1.0) * model;
    mat3 axes = transpose(mat3(model)) * mat3(shape);
    vec4 clip = vec4(position, 1.0) * CAMERA(0).clip;
    vec3 place = clip.xyz / clip.w;

    // Far outside the picture, the projection's slope would smear a Gaussian across it.
    vec2 middle = 1.0 - 2.0 * views.tile.xy - views.tile.zw;
    vec2 slope = clamp(place.xy, (middle - 1.3) / views.tile.zw, (middle + 1.3) / views.tile.zw);
    vec2 per_w = 0.5 * views.size / clip.w;
    vec3 right = (CAMERA(0).clip[0].xyz - slope.x * CAMERA(0).clip[3].xyz) * axes * per_w.x;
    vec3 down = (CAMERA(0).clip[1].xyz - slope.y * CAMERA(0).clip[3].xyz) * axes * per_w.y;
    float xx = dot(right, right) + LOW_PASS, xy = dot(right, down), yy = dot(down, down) + LOW_PASS;
    float sharp_area = dot(cross(right, down), cross(right, down)); // a determinant that does not cancel
    float area = sharp_area + LOW_PASS * (xx + yy - LOW_PASS);

    vec4 tint = of_instance(instance, 3);
    float opacity = center.w * tint.a;
#ifdef ANTIALIASED
    opacity *= sqrt(sharp_area / area);
#endif
#ifdef LENS_RANGE
    if (!is_in_lens_range(0, position)) opacity = 0.0;
#endif
    // The triangle touches the circle on which it fades to 1/255. Cholesky's factor takes that circle to the ellipse.
    float radius = sqrt(2.0 * log(max(255.0 * opacity, 1.0)));
    v_offset = radius * vec2(corner == 0 ? 0.0 : corner == 1 ? 1.7320508 : -1.7320508, corner == 0 ? 2.0 : -1.0);
    vec2 pixels = vec2(xx * v_offset.x, xy * v_offset.x + sqrt(area) * v_offset.y) * inversesqrt(xx);
    EMIT_POSITION(vec4(place.xy + 2.0 * pixels / views.size, saturate(place.z), 1.0));

    float depth = -dot(CAMERA(0).back, position);
    v_depth = vec2(depth, log2(max(depth, 1e-6)));
#ifdef ORTHOGRAPHIC
    vec3 ray = -CAMERA(0).back;
#else
    vec3 ray = position;
#endif
    vec3 color = 0.5 + 0.28209479 * vec3(shape[0].w, shape[1].w, shape[2].w);
#if DEGREE > 0 && defined(BLENDS)
    color += view_dependent(splat, unit(ray * inverse(mat3(model))));
#endif
    v_color = vec4(max(color, 0.0) * encode_srgb(tint.rgb), opacity);
#ifdef SURFACE_OUTPUTS
    vec3 sizes = vec3(length(axes[0]), length(axes[1]), length(axes[2]));
    int thinnest = sizes.x < min(sizes.y, sizes.z) ? 0 : sizes.y < sizes.z ? 1 : 2;
    vec3 normal = unit(cross(unit(axes[(thinnest + 1) % 3]), unit(axes[(thinnest + 2) % 3])));
    v_normal = faceforward(normal, ray, normal);
    uvec2 halves = uvec2(of_instance(instance, 4).xy);
    v_id = halves.x << 16 | halves.y;
#endif
#if defined(FACE)
    v_label = 0u;
#elif defined(OBJECT_POSITION)
    v_label = center.xyz + table_texel(item_table, uint(of_instance(instance, 4).z)).xyz;
#elif defined(MOTION)
    v_label = motion(earlier(uint(of_instance(instance, 4).z), splat), center.xyz, model);
#endif
}
