
// anyray added the rest, in place of wgpu's ray tracing pipeline.

$LAUNCH_STRUCT

@group($GROUP) @binding(0) var<uniform> anyray_pipeline_launch: anyray_pipeline_Launch;
@group($GROUP) @binding(1) var<storage, read_write> anyray_pipeline_faults: atomic<u32>;

var<private> anyray_pipeline_invocation: vec3u;
var<private> anyray_pipeline_subgroup: vec2u;

// A stage that waits for its traceRay: where it resumes, and the values that it still needs.
struct anyray_pipeline_Frame {
    entry: u32,$SLOTS
}

var<private> anyray_pipeline_frames: array<anyray_pipeline_Frame, max($DEPTH - 1, 1)>;

// wgpu drops a traceRay with conflicting flags, an empty or negative range, or numbers that are not finite.
fn anyray_pipeline_is_valid(ray: RayDesc) -> bool {
    let exclusive = vec3u(
        RAY_FLAG_FORCE_OPAQUE | RAY_FLAG_FORCE_NO_OPAQUE | RAY_FLAG_CULL_OPAQUE | RAY_FLAG_CULL_NO_OPAQUE,
        RAY_FLAG_SKIP_TRIANGLES | RAY_FLAG_SKIP_AABBS,
        RAY_FLAG_SKIP_TRIANGLES | RAY_FLAG_CULL_BACK_FACING | RAY_FLAG_CULL_FRONT_FACING,
    );
    // Compilers may assume that no float is NaN or infinite, so this looks at the bits.
    const INFINITY = 0x7f800000u;
    let start = bitcast<vec4u>(vec4f(ray.origin, ray.tmin)) & vec4u(0x7fffffffu);
    let end = bitcast<vec4u>(vec4f(ray.dir, ray.tmax)) & vec4u(0x7fffffffu);
    return all(countOneBits(exclusive & vec3u(ray.flags)) <= vec3u(1u)) & (ray.tmin >= 0.0) & (ray.tmin <= ray.tmax)
        & all(start < vec4u(INFINITY)) & all(end < vec4u(vec3u(INFINITY), INFINITY + 1u));
}

// Whether a stage that runs with `level` others waiting gets to trace this ray.
fn anyray_pipeline_may_trace(level: u32, ray: RayDesc) -> bool {
    if level + 1u >= $DEPTH {
        atomicOr(&anyray_pipeline_faults, $TOO_DEEP);
        return false;
    }
    return anyray_pipeline_is_valid(ray);
}

// The ray as a query takes it. No stage intersects boxes, and only an any-hit stage needs to see candidates.
fn anyray_pipeline_describe(ray: RayDesc) -> RayDesc {
    var flags = (ray.flags & ~RAY_FLAG_SKIP_TRIANGLES) | RAY_FLAG_SKIP_AABBS;
    let sees_opacity = $HAS_ANY_HIT | ((flags & (RAY_FLAG_CULL_OPAQUE | RAY_FLAG_CULL_NO_OPAQUE)) != 0u);
    flags = select((flags & ~RAY_FLAG_FORCE_NO_OPAQUE) | RAY_FLAG_FORCE_OPAQUE, flags, sees_opacity);
    let cull_mask = select(ray.cull_mask, 0u, (ray.flags & RAY_FLAG_SKIP_TRIANGLES) != 0u);
    return RayDesc(flags, cull_mask, ray.tmin, ray.tmax, ray.origin, ray.dir);
}

fn anyray_pipeline_run_any_hit(hit: RayIntersection, ray: ptr<function, RayDesc>) {
    switch hit.sbt_record_offset {$ANY_HIT_CASES
        default: {}
    }
}

// Where the stage for a finished ray starts, or zero if it has none.
fn anyray_pipeline_choose(hit: RayIntersection, flags: u32) -> u32 {
    if hit.kind == RAY_QUERY_INTERSECTION_NONE {
        return $MISS_ENTRY;
    }
    if (flags & RAY_FLAG_SKIP_CLOSEST_HIT_SHADER) == 0u {
        switch hit.sbt_record_offset {$CLOSEST_HIT_CASES
            default: { atomicOr(&anyray_pipeline_faults, $NO_HIT_GROUP); }
        }
    }
    return 0u;
}

// Starts or resumes a stage. It returns true if the stage now waits for `ray` to be traced in structure `scene`.
fn anyray_pipeline_run(entry: u32, level: u32, hit: RayIntersection, ray: ptr<function, RayDesc>, scene: ptr<function, u32>) -> bool {
    switch entry {$ENTRY_CASES
        default: {}
    }
    return false;
}

@compute @workgroup_size($WORKGROUP)
fn anyray_pipeline_main(
    @builtin(workgroup_id) workgroup: vec3u,
    @builtin(num_workgroups) workgroups: vec3u,
    @builtin(local_invocation_index) lane: u32,$SUBGROUP_INPUTS
) {
    _ = &anyray_pipeline_faults;$SUBGROUP_STATEMENT
    let launch = anyray_pipeline_launch;
    var tile = vec3u(workgroup.y * workgroups.x + workgroup.x, 0u, 0u);
    // A launch of one row never pays for these divisions.
    if tile.x >= launch.tiles.x {
        let row = tile.x / launch.tiles.x;
        tile = vec3u(tile.x % launch.tiles.x, row % launch.tiles.y, row / launch.tiles.y);
    }
    let shape = vec3u(1u << launch.tile_shift, $WORKGROUP >> launch.tile_shift, 1u);
    anyray_pipeline_invocation = tile * shape + vec3u(lane & (shape.x - 1u), lane >> launch.tile_shift, 0u);
    if all(anyray_pipeline_invocation < launch.size) {
        $RAY_GENERATION
    }
}
