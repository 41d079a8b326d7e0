// Turns the film's fixed-point sums into floats.
//
// Input: a band of the film. Output: `developed`, with each pixel's channels side by side.

@compute @workgroup_size(LANES)
fn main(
    @builtin(workgroup_id) group: vec3u,
    @builtin(num_workgroups) groups: vec3u,
    @builtin(local_invocation_index) lane: u32,
) {
    let sum = workgroup_index(group, groups) * LANES + lane;
    if sum < frame.film_pixels * frame.film_channels {
        developed[sum] = bitcast<u32>(film_sum(sum / frame.film_channels, sum % frame.film_channels));
    }
}
