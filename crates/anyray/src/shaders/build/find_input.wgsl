// Finding an invocation's work in `inputs`, which the including stage binds, in the order of their first invocations.

fn input_of(invocation: u32) -> Input {
    var low = 0u;
    var count = inputs[0].input_count;
    while count > 1u {
        let half = count >> 1u;
        low += select(0u, half, inputs[low + half].first_invocation <= invocation);
        count -= half;
    }
    return inputs[low];
}
