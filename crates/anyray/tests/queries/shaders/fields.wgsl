// Writes down every field of every candidate and of the committed hit. The test declares `flags_of`.

struct Record {
    words: array<u32, 7>,
    // Where a candidate lies along the ray, which a box does not say by itself.
    place: f32,
    t: f32,
    barycentrics: array<f32, 2>,
    vectors: array<array<f32, 3>, 11>,
}

struct Outcome {
    committed: Record,
    count: u32,
    candidates: array<Record, 32>,
}

@group(0) @binding(1) var<storage, read_write> outcomes: array<Outcome>;
@group(1) @binding(0) var scene: acceleration_structure<vertex_return>;

fn record(hit: RayIntersection, place: f32, vertices: array<vec3f, 3>) -> Record {
    let m = hit.object_to_world;
    let n = hit.world_to_object;
    var vectors = array(m[0], m[1], m[2], m[3], n[0], n[1], n[2], n[3], vertices[0], vertices[1], vertices[2]);
    var out = Record();
    for (var i = 0; i < 11; i++) {
        out.vectors[i] = array(vectors[i].x, vectors[i].y, vectors[i].z);
    }
    out.words = array(
        hit.kind, u32(hit.front_face), hit.instance_index, hit.geometry_index, hit.primitive_index,
        hit.instance_custom_data, hit.sbt_record_offset,
    );
    out.place = place;
    out.t = hit.t;
    out.barycentrics = array(hit.barycentrics.x, hit.barycentrics.y);
    return out;
}

@compute @workgroup_size(32)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= arrayLength(&rays) {
        return;
    }
    let ray = rays[id.x];
    var count = 0u;
    var query: ray_query<vertex_return>;
    rayQueryInitialize(&query, scene, describe(ray, flags_of(ray)));
    while rayQueryProceed(&query) {
        let candidate = rayQueryGetCandidateIntersection(&query);
        let is_box = candidate.kind == RAY_QUERY_INTERSECTION_AABB;
        let place = select(candidate.t, sphere_time(ray, candidate), is_box);
        // An implementation may offer boxes that the ray misses.
        if !is_box || place >= ray.t_min {
            outcomes[id.x].candidates[count] = record(candidate, place, getCandidateHitVertexPositions(&query));
            count++;
        }
        if accepts(ray, candidate) {
            if is_box {
                rayQueryGenerateIntersection(&query, place);
            } else {
                rayQueryConfirmIntersection(&query);
            }
        }
    }
    let hit = rayQueryGetCommittedIntersection(&query);
    outcomes[id.x].committed = record(hit, hit.t, getCommittedHitVertexPositions(&query));
    outcomes[id.x].count = count;
}
