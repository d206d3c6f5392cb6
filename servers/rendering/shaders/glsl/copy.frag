// A picture, pixel for pixel, with its corner at a place in the target.
UNIFORMS(Copy) { ivec2 corner; } copy;
TEXTURE(sampler2D, source);
layout(location = 0) out vec4 out_color;

void main() { out_color = texelFetch(source, ivec2(gl_FragCoord.xy) - copy.corner, 0); }
