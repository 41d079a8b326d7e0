// Discrete distributions, stored as rising 31-bit totals so that even a tiny share is drawn with its stated chance.

struct Draw {
    index: u32,
    // Where the random number fell within that entry's share: a fresh uniform number.
    remainder: f32,
}

// The total before an entry, and the total with it.
fn share_of(first: u32, index: u32) -> vec2u {
    return vec2u(words[first + index], words[first + index + 1u]);
}

fn chance_of(first: u32, index: u32) -> f32 {
    let share = share_of(first, index);
    return f32(share.y - share.x) / f32(DISTRIBUTION_TOTAL);
}

// Draws among `count` entries, whose `count + 1` totals start at the word `first`.
fn draw_from(first: u32, count: u32, bits: u32) -> Draw {
    let point = bits >> 1u;
    var low = 0u;
    var high = count;
    while high - low > 1u {
        let middle = (low + high) / 2u;
        if words[first + middle] <= point {
            low = middle;
        } else {
            high = middle;
        }
    }
    let share = share_of(first, low);
    return Draw(low, min((f32(point - share.x) + 0.5) / f32(share.y - share.x), ALMOST_ONE));
}
