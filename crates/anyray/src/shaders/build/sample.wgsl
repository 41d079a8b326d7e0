// Looks at a sample of each job's centroids, in one workgroup a job. Writes a pivot below their bounds, and their
// Morton codes in order: the splitters that share the key space out by density. Also resets the job's counters.

@group(0) @binding(1) var<storage> primitives: array<Primitive>;
@group(0) @binding(2) var<storage, read_write> pivots: array<vec4f>;
@group(0) @binding(3) var<storage, read_write> splitters: array<vec2u>;
@group(0) @binding(4) var<storage, read_write> counters: array<u32>;

const SAMPLES_PER_LANE = MAX_BUCKETS / TILE;
// Centroids beyond this many times the typical distance do not move the pivot.
const OUTLIER_DISTANCE = 32.0;
// The pivot goes this share of the bounds below them, to get under the centroids that were not sampled too.
const PIVOT_MARGIN = 0.125;

var<workgroup> job: Span;
var<workgroup> lowest: array<atomic<u32>, 3>;
var<workgroup> middle_lane: atomic<u32>;
var<workgroup> middle: vec3f;
var<workgroup> exponent_sum: atomic<u32>;
var<workgroup> exponent_count: atomic<u32>;
var<workgroup> codes: array<vec2u, MAX_BUCKETS>;

// One of `samples` centroids from evenly spaced runs of the job, with w = 0 if it is inactive.
fn sample_centroid(span: Span, index: u32, samples: u32) -> vec4f {
    let jitter = f32(mix_bits(index + 1u) >> 8u) * 0x1p-24f;
    let place = u32((f32(index) + jitter) * (f32(span.count) / f32(samples)));
    if place >= span.count {
        return vec4f();
    }
    let primitive = primitives[span.first_tile * TILE + place];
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
    return max(low, middle - typical * OUTLIER_DISTANCE) - typical * PIVOT_MARGIN;
}

// A bitonic sort of the first `count` codes, a power of two.
fn sort_codes(count: u32, lane: u32) {
    for (var run = 2u; run <= count; run <<= 1u) {
        for (var gap = run >> 1u; gap > 0u; gap >>= 1u) {
            workgroupBarrier();
            for (var pair = lane; pair < count / 2u; pair += TILE) {
                let first = 2u * pair - (pair & (gap - 1u));
                let a = codes[first];
                let b = codes[first + gap];
                if is_before(b, a) == ((first & run) == 0u) {
                    codes[first] = b;
                    codes[first + gap] = a;
                }
            }
        }
    }
    workgroupBarrier();
}

@compute @workgroup_size(TILE)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
    if lane == 0u {
        job = spans[id.x];
    }
    let span = workgroupUniformLoad(&job);
    var centroids: array<vec4f, SAMPLES_PER_LANE>;
    for (var i = 0u; i < SAMPLES_PER_LANE; i++) {
        centroids[i] = sample_centroid(span, i * TILE + lane, span.bucket_count - 1u);
    }
    let pivot = find_pivot(span, lane);
    for (var i = 0u; i < SAMPLES_PER_LANE; i++) {
        codes[i * TILE + lane] = select(vec2u(ANYRAY_NONE), morton_code(centroids[i].xyz, pivot), centroids[i].w != 0.0);
    }
    sort_codes(span.bucket_count, lane);
    for (var i = lane; i < span.bucket_count; i += TILE) {
        splitters[span.first_bucket + i] = codes[i];
    }
    if lane == 0u {
        pivots[span.job] = vec4f(pivot, 0.0);
        counters[counter(span, NEXT_RECORD)] = span.first_block;
        counters[counter(span, NEXT_STAGED)] = span.first_staged;
        counters[counter(span, DROPPED_COUNT)] = 0u;
    }
}
