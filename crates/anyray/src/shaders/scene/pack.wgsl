// Copies the fields of a cast's hits that were asked for into columns, so that nothing else crosses the bus.
// `columns` has the first word of each, or ANYRAY_NONE.

@group(0) @binding(0) var<uniform> columns: PackParams;
@group(0) @binding(1) var<storage> hits: array<vec4u>;
@group(0) @binding(2) var<storage> ids: array<vec2u>;
@group(0) @binding(3) var<storage> normals: array<u32>;
@group(0) @binding(4) var<storage, read_write> words: array<u32>;

fn hit_byte(row: u32) -> u32 {
    return u32(hits[min(row, columns.rows - 1u)].w != ANYRAY_NONE);
}

@compute @workgroup_size(ROWS_WORKGROUP)
fn main(
    @builtin(workgroup_id) id: vec3u,
    @builtin(num_workgroups) counts: vec3u,
    @builtin(local_invocation_index) lane: u32,
) {
    let row = workgroup_index(id, counts) * ROWS_WORKGROUP + lane;
    if row >= columns.rows {
        return;
    }
    if columns.t != ANYRAY_NONE {
        words[columns.t + row] = hits[row].x;
    }
    if columns.primitive != ANYRAY_NONE {
        words[columns.primitive + row] = hits[row].w;
    }
    if columns.geometry != ANYRAY_NONE {
        words[columns.geometry + row] = ids[row].y;
    }
    if columns.instance != ANYRAY_NONE {
        words[columns.instance + row] = ids[row].x;
    }
    if columns.uv != ANYRAY_NONE {
        words[columns.uv + 2u * row] = hits[row].y;
        words[columns.uv + 2u * row + 1u] = hits[row].z;
    }
    if columns.normal != ANYRAY_NONE {
        for (var word = row; word < 3u * columns.rows; word += columns.rows) {
            words[columns.normal + word] = normals[word];
        }
    }
    let first = 4u * row;
    if columns.is_hit != ANYRAY_NONE && first < columns.rows {
        let bytes = vec4u(hit_byte(first), hit_byte(first + 1u), hit_byte(first + 2u), hit_byte(first + 3u));
        words[columns.is_hit + row] = dot(bytes, vec4u(1u, 1u << 8u, 1u << 16u, 1u << 24u));
    }
}
