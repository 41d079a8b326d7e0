// Looks at a sample of each job's centroids, in one workgroup a job. Writes a pivot below their bounds, and their
// Morton codes in order: the splitters that share the key space out by density. Also resets the job's counters.
// A job of one tile is its own sample, so this writes its order, and it needs no keys.

@group(0) @binding(1) var<storage> primitives: array<PrimitiveRows>;
@group(0) @binding(2) var<storage, read_write> pivots: array<vec4f>;
@group(0) @binding(3) var<storage, read_write> splitters: array<vec2u>;
@group(0) @binding(4) var<storage, read_write> counters: array<u32>;
@group(0) @binding(5) var<storage, read_write> order: array<u32>;

// Centroids beyond this many times the typical distance do not move the pivot.
const OUTLIER_DISTANCE = 32.0;
// The pivot goes this share of the bounds below them, to get under the centroids that were not sampled too.
const PIVOT_MARGIN = 0.125;

var<workgroup> lowest: array<atomic<u32>, 3>;
var<workgroup> middle_lane: atomic<u32>;
var<workgroup> middle: vec3f;
var<workgroup> exponent_sum: atomic<u32>;
var<workgroup> exponent_count: atomic<u32>;
var<workgroup> codes: array<vec2u, TILE>;

// One of `samples` centroids from evenly spaced runs of the job, with w = 0 if it is inactive.
fn sample_centroid(span: Span, index: u32, samples: u32) -> vec4f {
    let jitter = f32(mix_bits(index + 1u) >> 8u) * 0x1p-24f;
    let place = select(u32((f32(index) + jitter) * (f32(span.count) / f32(samples))), index, span.tile_count == 1u);
    if place >= span.count || (index >= samples && span.tile_count > 1u) {
        return vec4f();
    }
    let primitive = unpack_primitive(primitives[span.first_leaf + place]);
    return vec4f(centre_of(bounds_of(primitive)), f32(is_active(primitive)));
}

// Bounds the centroids, leaving out outliers: those far from one arbitrary centroid, as against the geometric mean.
fn find_pivot(span: Span, lane: u32) -> vec3f {
    let centroid = sample_centroid(span, lane, TILE);
    if lane == 0u {
        for (var axis = 0u; axis < 3u; axis++) {
            atomicStore(&lowest[axis], ANYRAY_NONE);
        }
        atomicStore(&middle_lane, ANYRAY_NONE);
        atomicStore(&exponent_sum, 0u);
        atomicStore(&exponent_count, 0u);
        middle = vec3f();
    }
    workgroupBarrier();
    let from_middle = (lane + TILE / 2u) % TILE;
    if centroid.w != 0.0 {
        atomicMin(&middle_lane, from_middle);
    }
    workgroupBarrier();
    if from_middle == atomicLoad(&middle_lane) {
        middle = centroid.xyz;
    }
    workgroupBarrier();
    let distance = anyray_largest(abs(centroid.xyz - middle));
    if centroid.w != 0.0 {
        let ordered = to_ordered(centroid.xyz);
        for (var axis = 0u; axis < 3u; axis++) {
            atomicMin(&lowest[axis], ordered[axis]);
        }
        if distance > 0.0 {
            atomicAdd(&exponent_sum, bitcast<u32>(distance) >> 23u);
            atomicAdd(&exponent_count, 1u);
        }
    }
    workgroupBarrier();
    if atomicLoad(&exponent_count) == 0u {
        return middle;
    }
    let typical = bitcast<f32>((atomicLoad(&exponent_sum) / atomicLoad(&exponent_count) + 1u) << 23u);
    let low = from_ordered(vec3u(atomicLoad(&lowest[0]), atomicLoad(&lowest[1]), atomicLoad(&lowest[2])));
    let pivot = max(low, middle - typical * OUTLIER_DISTANCE) - typical * PIVOT_MARGIN;
    // Pieces are cut at round coordinates, so the curve should turn at those too.
    return select(pivot, floor(pivot / typical) * typical, span.holds_pieces != 0u);
}

// How many codes come before this lane's. Those from `count` on must not.
fn rank_code(lane: u32, count: u32) -> u32 {
    let own = codes[lane];
    var rank = 0u;
    for (var first = 0u; first < count; first += LEAST_BUCKETS) {
        for (var i = 0u; i < LEAST_BUCKETS; i++) {
            rank += u32(is_before(codes[first + i], own));
        }
    }
    return rank;
}

@compute @workgroup_size(TILE)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
    let span = spans[id.x];
    let centroid = sample_centroid(span, lane, span.bucket_count - 1u);
    let pivot = find_pivot(span, lane);
    // The lane in the lowest bits makes all codes differ.
    let code = select(vec2u(ANYRAY_NONE), morton_code(centroid.xyz, pivot), centroid.w != 0.0);
    codes[lane] = vec2u(code.x, (code.y & ~(TILE - 1u)) | lane);
    workgroupBarrier();
    if span.tile_count == 1u {
        // Padding keeps its place.
        var rank = lane;
        if lane < span.count {
            rank = rank_code(lane, span.count);
        }
        order[span.first_leaf + rank] = span.first_leaf + lane;
    } else if lane < span.bucket_count {
        splitters[span.first_bucket + rank_code(lane, span.bucket_count)] = codes[lane];
    }
    if lane == 0u {
        pivots[span.job] = vec4f(pivot, 0.0);
    }
    if lane == 0u && span.holds_pieces == 0u {
        counters[counter(span, ABSENT_COUNT)] = 0u;
        counters[counter(span, NEXT_RECORD)] = span.first_block;
        counters[counter(span, NEXT_STAGED)] = span.first_staged;
        counters[counter(span, DROPPED_COUNT)] = 0u;
    }
}
