const float PI = 3.14159265359;
const float HALF_MAX = 65000.0; // what a 16-bit or packed float holds, with room for rounding

float square(float x) { return x * x; }
float saturate(float x) { return clamp(x, 0.0, 1.0); }
float max3(vec3 v) { return max(v.x, max(v.y, v.z)); }

// Unlike `normalize`, it is defined for zero.
vec3 unit(vec3 v) { return v * inversesqrt(max(dot(v, v), 1e-37)); }
