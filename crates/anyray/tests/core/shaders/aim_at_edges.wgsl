// Makes rays from random origins at random vertices, midpoints of edges and other points of edges.

@group(0) @binding(0) var<uniform> seed: u32;
// In w, 1 for an origin inside the mesh.
@group(0) @binding(1) var<storage> origins: array<vec4f>;
@group(0) @binding(2) var<storage> corners: array<vec4f>;
@group(0) @binding(3) var<storage, read_write> rays: array<array<vec4f, 2>>;

var<private> state: u32;

fn random() -> u32 {
    state = state * 747796405u + 2891336453u;
    let mixed = ((state >> ((state >> 28u) + 4u)) ^ state) * 277803737u;
    return (mixed >> 22u) ^ mixed;
}

@compute @workgroup_size(256)
fn main(@builtin(global_invocation_id) id: vec3u) {
    state = seed + id.x;
    state = random();
    let origin = origins[id.x % arrayLength(&origins)].xyz;
    let corner = random() % arrayLength(&corners);
    let start = corners[corner].xyz;
    let end = corners[corner / 3u * 3u + (corner + 1u) % 3u].xyz;
    let along = array(0.0, 0.5, f32(random() >> 29u) / 8.0, f32(random() >> 8u) * 0x1p-24f)[random() % 4u];
    rays[id.x] = array(vec4f(origin, 0.0), vec4f(start + (end - start) * along - origin, 0x1p127f));
}
