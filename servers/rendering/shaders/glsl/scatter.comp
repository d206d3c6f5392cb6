// Copies records into scattered rows of a table.
layout(local_size_x = 128) in;

readonly STORAGE(Rows) { uint count, width, rows[]; };
readonly STORAGE(Records) { uvec4 records[]; };
writeonly STORAGE(Table) { uvec4 table[]; };

void main() {
    uint nth = gl_GlobalInvocationID.x;
    if (nth >= count) return;
    for (uint word = 0u; word < width; word++) table[rows[nth] * width + word] = records[nth * width + word];
}
